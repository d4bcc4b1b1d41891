"""Labels and costs of nodes and edges: the built-in ones, and how costs become sizes."""

import json
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphdot.analysis.costs.cost import Cost
from graphdot.analysis.costs.examples import flops_at_examples
from graphdot.analysis.costs.model import cost_model_of
from graphdot.analysis.costs.units import format_bytes
from graphdot.analysis.costs.wording import flops_text, parameters_text
from graphdot.caching import lazy
from graphdot.drawing.edge import Edge
from graphdot.errors import InvalidOption
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Member, Node
from graphdot.ir.types import UNKNOWN, ValueType, dtype_bits, format_shape
from graphdot.view.scene import ArrowEdge


def _bytes(types: Iterable[ValueType]) -> int | None:
    """A dimension that is not a number counts as 1, which gives the size per example."""
    known = [(found.shape, dtype_bits(found.dtype)) for found in types]
    sizes = [
        math.prod(d for d in shape if isinstance(d, int)) * bits
        for shape, bits in known
        if bits and shape is not None
    ]
    return math.ceil(sum(sizes) / 8) if sizes else None


def _elements(types: Iterable[ValueType]) -> int | None:
    sizes = [
        math.prod(d for d in found.shape if isinstance(d, int)) for found in types if found.shape is not None
    ]
    return sum(sizes) if sizes else None


def _shapes(types: Iterable[ValueType]) -> str:
    return ", ".join(filter(None, (format_shape(found.shape) for found in types)))


def _cost(analysis: Analysis, graph: Graph, member: Member) -> Cost:
    """While inference is running, the shapes that the file states may be out of date."""
    cost = cost_model_of(analysis).cost(graph, [graph.wiring.position[member]])
    return replace(cost, flops=None, formulas=None) if analysis.pending else cost


def _flops(cost: Cost) -> int | None:
    return flops_at_examples(cost).amount


def _carried(analysis: Analysis, graph: Graph, edge: Edge) -> Cost:
    parameters, size = cost_model_of(analysis).carried(Value(graph, edge.source, edge.port)) or (None, None)
    return Cost(parameters, size, None, None)


# The built-ins. An edge has the FLOPs of the op that it leaves, and the parameters that it carries.
# Adding a row adds the choice everywhere.
NODE_COSTS: Mapping[str, Callable[[Analysis, Graph, Node], float | None]] = {
    "shape": lambda analysis, graph, node: _elements(analysis.output_types(graph, node)),
    "bytes": lambda analysis, graph, node: _bytes(analysis.output_types(graph, node)),
    "flops": lambda analysis, graph, node: _flops(_cost(analysis, graph, node)),
    "parameters": lambda analysis, graph, node: _cost(analysis, graph, node).parameters,
}
NODE_LABELS: Mapping[str, Callable[[Analysis, Graph, Node], str]] = {
    "shape": lambda analysis, graph, node: _shapes(analysis.output_types(graph, node)),
    "bytes": lambda analysis, graph, node: format_bytes(_bytes(analysis.output_types(graph, node))),
    "flops": lambda analysis, graph, node: flops_text(_cost(analysis, graph, node)),
    "parameters": lambda analysis, graph, node: parameters_text(_cost(analysis, graph, node)),
}
EDGE_COSTS: Mapping[str, Callable[[Analysis, Graph, Edge], float | None]] = {
    "shape": lambda analysis, graph, edge: _elements([edge.type]),
    "bytes": lambda analysis, graph, edge: _bytes([edge.type]),
    "flops": lambda analysis, graph, edge: _flops(_cost(analysis, graph, edge.source)),
    "parameters": lambda analysis, graph, edge: _carried(analysis, graph, edge).parameters,
}
EDGE_LABELS: Mapping[str, Callable[[Analysis, Graph, Edge], str]] = {
    "shape": lambda analysis, graph, edge: _shapes([edge.type]),
    "bytes": lambda analysis, graph, edge: format_bytes(_bytes([edge.type])),
    "flops": lambda analysis, graph, edge: flops_text(_cost(analysis, graph, edge.source)),
    "parameters": lambda analysis, graph, edge: parameters_text(_carried(analysis, graph, edge)),
}


class Measures:
    """The four options, each a built-in's name or a callable, applied to one picture of `graph`."""

    def __init__(
        self,
        analysis: Analysis,
        graph: Graph,
        *,
        node_label: Any,
        edge_label: Any,
        node_cost: Any,
        edge_cost: Any,
    ) -> None:
        self._analysis, self._graph = analysis, graph
        if isinstance(node_cost, str) and node_cost not in NODE_COSTS:
            table = _read_costs(Path(node_cost))
            node_cost = lambda node: table.get(node.label)  # noqa: E731
        self._node_label = _bound(node_label, NODE_LABELS)
        self._edge_label = _bound(edge_label, EDGE_LABELS)
        self._node_cost = _bound(node_cost, NODE_COSTS)
        self._edge_cost = _bound(edge_cost, EDGE_COSTS)

    def node_label(self, graph: Graph, member: Member | None) -> str:
        if not self._node_label or not isinstance(member, Node):
            return ""
        label = self._node_label(self._analysis, graph, member)
        return "" if label is None else str(label)

    def edge_label(self, parts: list[ArrowEdge]) -> str:
        if not self._edge_label:
            return ""
        labels = (self._edge_label(self._analysis, part.graph, self._edge(part)) for part in parts)
        return "\n".join(dict.fromkeys(str(label) for label in labels if label not in (None, "")))

    def node_size(self, graph: Graph, member: Member | None) -> dict[str, str]:
        if not isinstance(member, Node) or self._mean_node_cost <= 0:
            return {}
        ratio = abs(self._cost_of_node(graph, member) / self._mean_node_cost)
        return {"fontsize": str(8 + int(4 * min(math.sqrt(ratio), 8))), "width": "0", "height": "0"}

    def edge_size(self, parts: list[ArrowEdge]) -> dict[str, str]:
        if not parts or not self._mean_edge_cost:
            return {}
        ratio = abs(sum(map(self._cost_of_edge, parts)) / self._mean_edge_cost)
        return {"penwidth": str(1 + int(min(5, 2 * ratio))), "weight": str(1 + int(min(99, 100 * ratio)))}

    @lazy
    def _mean_node_cost(self) -> float:
        costs = (
            [self._cost_of_node(self._graph, node) for node in self._graph.nodes] if self._node_cost else []
        )
        return sum(costs) / len(costs) if costs else 0

    @lazy
    def _mean_edge_cost(self) -> float:
        """0 unless some edge costs something."""
        if not self._edge_cost:
            return 0
        wiring = self._graph.wiring
        readers = [*self._graph.nodes, *self._graph.outputs]
        edges = [edge for member in readers for edge in wiring.incoming[wiring.position[member]]]
        costs = [self._cost_of_edge(ArrowEdge(self._graph, edge)) for edge in edges]
        return sum(costs) / len(costs) if max(costs, default=0) > 0 else 0

    def _cost_of_node(self, graph: Graph, node: Node) -> float:
        assert self._node_cost
        return _number(self._node_cost(self._analysis, graph, node), "node_cost", node.label)

    def _cost_of_edge(self, part: ArrowEdge) -> float:
        assert self._edge_cost
        edge = self._edge(part)
        return _number(self._edge_cost(self._analysis, part.graph, edge), "edge_cost", edge.name)

    def _edge(self, part: ArrowEdge) -> Edge:
        members, edge = part.graph.wiring.members, part.edge
        value, control = Value(part.graph, members[edge.source], edge.port), edge.kind == "control"
        name, found = (
            (value.producer.label, UNKNOWN) if control else (value.name, self._analysis.type_of(value))
        )
        return Edge(value.producer, members[edge.target], edge.port, edge.slot, control, name, found)


def _bound(choice: Any, built_ins: Mapping[str, Any]) -> Callable[[Analysis, Graph, Any], Any] | None:
    if choice is None:
        return None
    return built_ins[choice] if isinstance(choice, str) else lambda analysis, graph, subject: choice(subject)


def _number(cost: Any, option: str, name: str) -> float:
    try:
        if math.isfinite(cost or 0):
            return float(cost or 0)
    except (TypeError, OverflowError):
        pass
    raise InvalidOption(f"{option} gave {cost!r:.40} for {name!r}: expected a finite number")


def _read_costs(path: Path) -> dict[str, Any]:
    try:
        costs = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InvalidOption(f"cannot read the node costs in {path}: {cause}") from None
    if not isinstance(costs, dict):
        raise InvalidOption(f"the node costs in {path} must be an object of node names and numbers")
    return costs
