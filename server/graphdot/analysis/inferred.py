"""The inferred types of a model's tensors, as programs ask for them."""

from graphdot.errors import NodeNotFound
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph, NodeLike
from graphdot.ir.members import Declared, Node
from graphdot.ir.types import ValueType


class Shapes:
    """Each type has `dtype`, `shape` and `size`. Without a `graph`, the first that has the node is meant."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self.notes = list(analysis.notes)

    def tensor(self, name: str, graph: Graph | None = None) -> ValueType:
        """The type of an input, a weight, an output or any tensor between."""
        for each in [graph] if graph else self._analysis.model.graphs:
            if value := each.resolve(each.model.parse_ref(name)):
                return self._analysis.type_of(value)
            if member := each.interface_value(name):
                return self._analysis.declared_type(each, member)
        raise NodeNotFound(f"no tensor named {name!r}")

    def outputs(self, node: NodeLike | Declared, graph: Graph | None = None) -> list[ValueType]:
        """One for each output. A declared value has just its own."""
        graph, member = self._find(node, graph)
        if isinstance(member, Declared):
            return [self._analysis.declared_type(graph, member)]
        return list(self._analysis.output_types(graph, member))

    def inputs(self, node: NodeLike | Declared, graph: Graph | None = None) -> list[ValueType]:
        """One for each input but a control input. Nothing is known of one that is omitted."""
        graph, member = self._find(node, graph)
        values = member.data_inputs(graph) if isinstance(member, Node) else []
        return [self._analysis.type_of(value) for value in values]

    def _find(self, node: NodeLike | Declared, graph: Graph | None) -> tuple[Graph, Node | Declared]:
        failures = []
        for each in [graph] if graph else self._analysis.model.graphs:
            try:
                return each, each.member(node)
            except NodeNotFound as error:
                failures.append(error)
        raise failures[0]
