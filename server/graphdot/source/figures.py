"""A line's shapes, ops and costs over all its calls."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from graphdot.analysis.costs.cost import Cost
from graphdot.analysis.costs.model import Part, cost_model_of
from graphdot.analysis.size_names import size_names
from graphdot.caching import kept_on, lazy
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph
from graphdot.ir.members import Node
from graphdot.ir.types import ValueType
from graphdot.source.calls import calls_of, lost_its_end, results_of
from graphdot.source.python_text import comparable
from graphdot.source.records import RecordedLine
from graphdot.text.wording import printable

_LISTED_RESULTS = 3
# Beside code there is more room than in a picture's box.
_SHAPE_CHARACTERS = 48

Results = tuple[ValueType, ...]


def figures_of(analysis: Analysis, line: RecordedLine, *, is_in_loop: bool) -> "LineFigures":
    known = kept_on(analysis, _new_figures)
    key = line, is_in_loop
    return known.get(key) or known.setdefault(key, LineFigures(analysis, line, is_in_loop))


class LineFigures:
    def __init__(self, analysis: Analysis, line: RecordedLine, is_in_loop: bool) -> None:
        self._analysis = analysis
        self._line = line
        self._is_in_loop = is_in_loop

    @property
    def nodes(self) -> list[Node]:
        return [use.node for use in self._line.uses]

    @lazy
    def ops(self) -> Counter[str]:
        return Counter(node.distinct_op for node in self.nodes)

    @lazy
    def results(self) -> list[Results]:
        """For each call, in order; empty where the model no longer has them."""
        calls = calls_of(self._line, is_in_loop=self._is_in_loop)
        code = comparable(self._line.frame.text)
        return [() if lost_its_end(code, call) else results_of(self._analysis, call) for call in calls]

    @lazy
    def hint(self) -> str:
        """`batch×length×32`; empty if no shape is known."""
        known = [results for results in self.results if any(r.shape is not None for r in results)]
        different = list(dict.fromkeys(map(self.shapes_text, known)))
        if len(different) < 2:
            return "".join(different)
        return f"{different[0]} {'|' if len(different) == 2 else '…'} {different[-1]} (calls differ)"

    def shapes_text(self, results: Results) -> str:
        names = size_names(self._analysis)
        shapes = [printable(names.shape_text(result.shape, _SHAPE_CHARACTERS)) or "?" for result in results]
        if len(shapes) > 1 and len(set(shapes)) == 1:
            return f"{len(shapes)} of {shapes[0]}"
        return ", ".join(shapes[:_LISTED_RESULTS]) + ", …" * (len(shapes) > _LISTED_RESULTS)

    @lazy
    def cost(self) -> Cost:
        costs = cost_model_of(self._analysis)
        own = _outermost([(use.graph, use.node) for use in self._line.uses])
        if len(own) == 1:
            return costs.cost_of(*next(iter(own.items())))
        parts = [Part((), graph, [graph.wiring.position[n] for n in nodes]) for graph, nodes in own.items()]
        stored = costs.weights.measure([weight for part in parts for weight in costs.weights_of(part)])
        parameters, weight_bytes = stored or (None, None)
        return replace(costs.work_of(parts), parameters=parameters, weight_bytes=weight_bytes)


def _outermost(members: Sequence[tuple[Graph, Node]]) -> dict[Graph, list[Node]]:
    """Without those in a graph that another of them runs, and whose cost that one has already."""
    inner: set[Graph] = set()
    pending = [body for graph, node in members for _, body in node.runs(graph)]
    while pending:
        if (graph := pending.pop()) not in inner:
            inner.add(graph)
            pending += [body for node in graph.nodes for _, body in node.runs(graph)]
    own: dict[Graph, list[Node]] = {}
    for graph, node in members:
        if graph not in inner:
            own.setdefault(graph, []).append(node)
    return own


def _new_figures(analysis: Analysis) -> dict[tuple[RecordedLine, bool], LineFigures]:
    return {}
