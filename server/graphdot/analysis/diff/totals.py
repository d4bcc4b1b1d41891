"""Two models' op counts, dtypes, bytes and FLOPs, side by side."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple, TypedDict

from graphdot.analysis.costs.cost import CostJson, cost_json
from graphdot.analysis.costs.examples import flops_at_examples
from graphdot.analysis.costs.model import cost_model_of
from graphdot.analysis.costs.summary import Costs
from graphdot.analysis.costs.units import format_bytes
from graphdot.analysis.costs.wording import flops_text
from graphdot.analysis.diff.compare import Comparison
from graphdot.analysis.running import running_nodes
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Model
from graphdot.ir.members import Node
from graphdot.ir.types import dtype_bits
from graphdot.text.wording import first_few

# Inferring the shapes of more nodes takes longer than comparing them.
MAX_COSTED_NODES = 10_000
_LISTED_DTYPES = 3

Analyser = Callable[[Model], Analysis]


class TotalsJson(TypedDict):
    nodes: int
    ops: dict[str, int]
    bytesByDtype: dict[str, int]
    costs: CostJson | None


class Row(NamedTuple):
    name: str
    old: str
    new: str
    # As a percentage; empty where it is none, or not known.
    change: str = ""


class Totals:
    """Of one model: for a SavedModel, of what its signatures run."""

    def __init__(self, model: Model, analysis: Analysis | None) -> None:
        running = running_nodes(model, model.main.signatures)
        self.ops = Counter(node.distinct_op for _, node in running if not node.info.is_literal)
        self.bytes = _bytes_by_dtype(model, [node for _, node in running])
        self.cost = Costs(cost_model_of(analysis)).total if analysis else None

    def json(self) -> TotalsJson:
        return {
            "nodes": self.ops.total(),
            "ops": dict(self.ops.most_common()),
            "bytesByDtype": dict(self.bytes.most_common()),
            "costs": cost_json(self.cost) if self.cost else None,
        }

    def figures(self) -> dict[str, tuple[str, int | None]]:
        """Each as it reads, and as a number that may be compared."""
        total, cost = self.bytes.total(), self.cost
        shares = [
            f"{dtype} {size / total:.0%}" for dtype, size in self.bytes.most_common() if size > total / 200
        ]
        figures: dict[str, tuple[str, int | None]] = {"ops": (f"{self.ops.total():,}", self.ops.total())}
        if cost and cost.parameters is not None:
            figures["parameters"] = f"{cost.parameters:,}", cost.parameters
        figures["weights"] = format_bytes(total), total
        figures["dtypes"] = first_few(shares, _LISTED_DTYPES).removesuffix(" 100%"), None
        if cost and flops_text(cost):
            amount = None if cost.formula_is_partial else flops_at_examples(cost).amount
            figures["FLOPs"] = flops_text(cost).replace(" FLOPs", ""), amount
        return figures


def _bytes_by_dtype(model: Model, nodes: list[Node]) -> Counter[str]:
    """Of its constants and variables."""
    members = [*nodes, *(weight for graph in model.graphs for weight in graph.initializers)]
    tensors = [tensor for member in members if (tensor := member.constant)]
    types = [tensor.type for tensor in tensors if not tensor.compression]
    variables = (node for node in nodes if node.info.is_variable)
    types += [found.element or found for node in variables for found in node.stated_types(model.main)]
    sizes = Counter[str]()
    for found, count in Counter(types).items():
        sizes[found.dtype or ""] += count * (found.size or 0) * (dtype_bits(found.dtype) or 0) // 8
    for way, size in (tensor.compression for tensor in tensors if tensor.compression):
        sizes[way] += size
    return +sizes


def is_costed(comparison: Comparison) -> bool:
    models = comparison.old, comparison.new
    return all(sum(map(len, model.graphs)) <= MAX_COSTED_NODES for model in models)


def total_rows(old: Totals, new: Totals) -> list[Row]:
    before, after = old.figures(), new.figures()
    rows = []
    for name in {**before, **after}:
        (was, a), (now, b) = (figures.get(name, ("?", None)) for figures in (before, after))
        if was or now:
            rows.append(Row(name, was, now, _percentage(a, b) if was != now else ""))
    return rows


def op_rows(old: Totals, new: Totals) -> list[Row]:
    """The op types whose counts differ: the new types first, and then by the size of the change."""
    differing = [op for op in {**new.ops, **old.ops} if old.ops[op] != new.ops[op]]
    differing.sort(key=lambda op: (op in old.ops, -abs(new.ops[op] - old.ops[op]), op))
    return [Row(op, f"{old.ops[op]:,}", f"{new.ops[op]:,}") for op in differing]


def _percentage(old: int | None, new: int | None) -> str:
    if not old or new is None:
        return ""
    share = new / old - 1
    return f"{share:+.0%}" if abs(share) >= 0.01 else f"{share:+.2%}" if abs(share) >= 0.0001 else ""
