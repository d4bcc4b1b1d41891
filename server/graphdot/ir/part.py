"""A part of a model, as analysis chooses it and a dialect's writer turns it into a model of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Member, Node
from graphdot.ir.types import ValueType


@dataclass(frozen=True)
class Part:
    """Of a main graph, or of a signature's own."""

    graph: Graph
    # The nodes and declared values that stay, producers first.
    members: Sequence[Member]
    # The values that become inputs, and those that become outputs.
    cuts: Mapping[Value, ValueType]
    outputs: Mapping[Value, ValueType]

    @property
    def nodes(self) -> list[Node]:
        return [member for member in self.members if isinstance(member, Node)]


@dataclass(frozen=True)
class Body:
    """A function or a subgraph that is to be cut."""

    graph: Graph
    # By symbol: its inputs, and the values that it captures.
    given: Mapping[str, ValueType]
    # For each graph, the nodes that run it: each in its own graph, and with the attribute that names it.
    calls: Mapping[Graph, Sequence[tuple[Graph, Node, str]]]


def called_functions(graph: Graph, nodes: Sequence[Node]) -> list[Graph]:
    """Those that the nodes run, directly or not, in file order."""
    seen: set[Graph] = set()
    pending = [(graph, nodes)] if graph.root.functions else []
    while pending:
        current, inside = pending.pop()
        for node in inside:
            for _, body in node.runs(current):
                if body not in seen:
                    seen.add(body)
                    pending.append((body, body.nodes))
    return [function for function in graph.root.functions if function in seen]
