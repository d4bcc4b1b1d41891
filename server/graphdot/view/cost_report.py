"""A model's costs together with its modules: for Python, as JSON, and as rows to print."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypedDict

from graphdot.analysis.costs.cost import CostJson, cost_json
from graphdot.analysis.costs.model import cost_model_of
from graphdot.analysis.costs.summary import Costs
from graphdot.analysis.costs.wording import flops_figure
from graphdot.analysis.size_names import size_names
from graphdot.caching import lazy
from graphdot.errors import InvalidOption
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph
from graphdot.ir.members import Node
from graphdot.ir.types import Dim
from graphdot.text.wording import cut_middle, printable
from graphdot.view.locate import scope_paths
from graphdot.view.model_view import ModelView
from graphdot.view.module_tree import Module, module_tree
from graphdot.view.request import ViewOptions

# Unless told how many, the table has as many levels as fit in about a screen.
_FITTING_ROWS = 48
_NAME_CHARACTERS = 44


class OutputJson(TypedDict):
    name: str
    dtype: str | None
    shape: list[Dim] | None


class ModuleJson(CostJson):
    name: str
    moduleClass: str
    kind: str
    repeats: int
    sharesParameters: bool
    outputs: list[OutputJson]
    children: list["ModuleJson"]


class TableRow(NamedTuple):
    """The lines of the tree are part of `name`."""

    name: str
    module_class: str
    output: str
    parameters: str
    flops: str
    key: str | None


class ModelCosts(Costs):
    """What `graphdot.costs` gives."""

    def __init__(self, analysis: Analysis, options: ViewOptions) -> None:
        """`options` are those of the default picture."""
        super().__init__(cost_model_of(analysis))
        self._model_view = ModelView(analysis.model, options)

    @lazy
    def modules(self) -> Module:
        """The whole model, with its modules as `children`."""
        return module_tree(self, self._cost_model, self._model_view)

    def summary(self, levels: int | None = None) -> str:
        """The modules as the table that `graphdot inspect` prints."""
        rows = self.table(levels)
        flops = "FLOPs at batch 1" if self.total.batch_assumed and self.total.flops else "FLOPs"
        lines = [("Module", "Class", "Output", "Parameters", flops), *(row[:5] for row in rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        shapes = [module.outputs[0].shape for module in _walk(self.modules) if module.outputs]
        words = set(re.findall(r"\w+", " ".join(row.output for row in rows)))
        short = size_names(self._cost_model.analysis).explanations(shapes)
        key = ", ".join(f"{name} = {meaning}" for name, meaning in short if name in words)
        return "\n".join([*(_aligned(line, widths) for line in lines), *[printable(key)] * bool(key)])

    def table(self, levels: int | None = None) -> list[TableRow]:
        """The last row is the total."""
        if levels is not None and levels < 0:
            raise InvalidOption(f"bad value {levels} for levels: give a whole number, 0 or more")
        root = self.modules
        if levels is None:
            levels = 1
            while _count(root, levels) < _count(root, levels + 1) <= _FITTING_ROWS:
                levels += 1
        rows = [self._row(module, lines + _title(module)) for lines, module in _branches(root, levels, None)]
        return [*rows, self._row(root, "Total")]

    def scope_paths(self, graph: Graph) -> Mapping[Node, str]:
        return scope_paths(self._model_view, graph)

    def _row(self, module: Module, name: str) -> TableRow:
        names, cost = size_names(self._cost_model.analysis), module.cost
        output = names.shape_text(module.outputs[0].shape) if module.outputs else ""
        more = f" +{len(module.outputs) - 1:,}" if output and len(module.outputs) > 1 else ""
        parameters = "?" if cost.parameters is None else f"{cost.parameters:,}" if cost.parameters else ""
        if module.shares_parameters:
            parameters = f"(shared) {parameters}".strip()
        flops = flops_figure(cost)
        module_class = printable(cut_middle(module.module_class, _NAME_CHARACTERS))
        return TableRow(name, module_class, printable(output + more), parameters, flops, module.key)


def module_json(module: Module) -> ModuleJson:
    return {
        "name": module.name,
        "moduleClass": module.module_class,
        "kind": module.kind,
        "repeats": module.repeats,
        **cost_json(module.cost),
        "sharesParameters": module.shares_parameters,
        "outputs": [
            {"name": name, "dtype": dtype, "shape": None if shape is None else list(shape)}
            for name, dtype, shape in module.outputs
        ],
        "children": list(map(module_json, module.children)),
    }


def _branches(module: Module, levels: int, indent: str | None) -> Iterator[tuple[str, Module]]:
    """Each row with the lines before its name. The top level, whose `indent` is None, has none."""
    shown = [child for child in module.children if not _is_idle(child)] if levels else []
    for child in shown:
        is_last = child is shown[-1]
        yield "" if indent is None else indent + ("└ " if is_last else "├ "), child
        inner = "" if indent is None else indent + ("  " if is_last else "│ ")
        yield from _branches(child, levels - 1, inner)


def _walk(root: Module) -> Iterator[Module]:
    modules = [root]
    for module in modules:
        yield module
        modules += module.children


def _count(root: Module, levels: int) -> int:
    return sum(1 for _ in _branches(root, levels, None))


def _is_idle(module: Module) -> bool:
    """Ops that only move values add nothing to a column."""
    return module.kind == "rest" and module.cost.parameters == 0 and not flops_figure(module.cost)


def _title(module: Module) -> str:
    name = printable(cut_middle(module.name, _NAME_CHARACTERS))
    if module.kind == "rest":
        return f"({name})"
    return f"{name} ×{module.repeats:,}" if module.repeats > 1 else name


def _aligned(cells: Sequence[str], widths: Sequence[int]) -> str:
    """Words to the left, figures to the right."""
    columns = zip(cells, "<<<>>", widths, strict=True)
    return "  ".join(f"{text:{side}{width}}" for text, side, width in columns).rstrip()
