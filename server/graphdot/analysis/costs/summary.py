"""A whole model's costs: in total, by op type, by scope and by node."""

from dataclasses import dataclass

from graphdot.analysis.costs.cost import Cost, CostJson, cost_json
from graphdot.analysis.costs.model import CostModel, cost_model_of
from graphdot.analysis.costs.wording import cost_notes
from graphdot.caching import lazy
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph, NodeLike

# Deeper scopes are summed into the one around them. No model nests so deep.
_MAX_SCOPE_DEPTH = 24


@dataclass(frozen=True)
class OpCost:
    """All nodes of one op type. `flops` is None if any of them could not be counted."""

    nodes: int
    flops: int | None


class Costs:
    """What `graphdot.costs` gives."""

    def __init__(self, cost_model: CostModel) -> None:
        self._cost_model = cost_model
        self._main = cost_model.analysis.model.main

    def __repr__(self) -> str:
        return f"<Costs: {self.total.parameters} parameters, {self.total.flops} FLOPs>"

    @lazy
    def total(self) -> Cost:
        """Of one run: a SavedModel's first signature, or else the whole main graph."""
        return self._cost_model.cost(self._main, self._cost_model.running(self._main))

    @lazy
    def ops(self) -> dict[str, OpCost]:
        """Dearest first. A function's ops count once for each call."""
        tally = self._cost_model.tally(self._main, self._cost_model.running(self._main))
        return {
            op: OpCost(count, None if op in tally.uncounted or op in tally.unsized else tally.flops[op])
            for op, count in sorted(tally.nodes.items(), key=lambda item: (-tally.flops[item[0]], -item[1]))
        }

    @property
    def notes(self) -> list[str]:
        """What the total assumes and leaves out."""
        return list(cost_notes(self.total))

    def node(self, node: NodeLike, graph: Graph | None = None) -> Cost:
        """With the weights that it reads and the graphs that it runs."""
        graph = graph or self._main
        return self._cost_model.cost(graph, [graph.index(node)])

    def scopes(self, graph: Graph | None = None) -> dict[str, Cost]:
        """By path, each with the scopes inside it."""
        graph = graph or self._main
        inside: dict[tuple[str, ...], list[int]] = {}
        for position, node in enumerate(graph.nodes):
            scope = node.scope[:_MAX_SCOPE_DEPTH]
            for depth in range(1, len(scope) + 1):
                inside.setdefault(scope[:depth], []).append(position)
        return {"/".join(scope): self._cost_model.cost(graph, found) for scope, found in inside.items()}


def costs_of(analysis: Analysis) -> Costs:
    return Costs(cost_model_of(analysis))


class CostsJson(CostJson):
    batchAssumed: bool
    uncounted: dict[str, int]
    unsized: dict[str, int]
    notes: list[str]
    ops: dict[str, dict[str, int | None]]


def costs_json(costs: Costs) -> CostsJson:
    total = costs.total
    return {
        **cost_json(total),
        "batchAssumed": total.batch_assumed,
        "uncounted": dict(total.uncounted),
        "unsized": dict(total.unsized),
        "notes": costs.notes,
        "ops": {op: vars(cost) for op, cost in costs.ops.items()},
    }
