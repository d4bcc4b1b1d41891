"""Every edge of one graph, resolved, and the walks over them."""

from __future__ import annotations

import heapq
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple

from graphdot.errors import InvalidGraph
from graphdot.ir.members import Member, Node, Ref
from graphdot.lazy import lazy

if TYPE_CHECKING:
    from graphdot.ir.graph import Graph, Value

# A `capture` leads to the node whose subgraph reads the value. A `back` edge closes a legal loop.
EdgeKind = Literal["data", "control", "capture", "back"]

_NAMED_ON_CYCLE = 12


class Edge(NamedTuple):
    """`source` and `target` are positions in `Wiring.members`. A capture's `slot` is -1."""

    source: int
    port: int
    target: int
    slot: int
    kind: EdgeKind


class Dangling(NamedTuple):
    """An input that this graph does not define: it is `value` of an outer graph, or unknown."""

    target: int
    slot: int
    ref: Ref
    value: Value | None


class Wiring:
    def __init__(self, graph: Graph) -> None:
        # The nodes come first, so a node's position is its index in the graph.
        self.members: list[Member] = [*graph.nodes, *graph.declared]
        self.position = position = {member: index for index, member in enumerate(self.members)}
        self.incoming: list[list[Edge]] = [[] for _ in self.members]
        self.outgoing: list[list[Edge]] = [[] for _ in self.members]
        self.dangling: list[Dangling] = []
        definitions, outer = graph.definitions, graph.outer
        for target, member in enumerate(self.members):
            if not isinstance(member, Node) and not member.inputs:
                continue
            reads = list(enumerate(member.refs))
            if isinstance(member, Node) and member.bodies:
                captured = {symbol for _, body in member.bodies for symbol in body.captured}
                reads += [(-1, Ref(symbol)) for symbol in sorted(captured)]
            for slot, ref in reads:
                producer = definitions.get(ref.symbol)
                if producer is None:
                    if ref.symbol:
                        self.dangling.append(
                            Dangling(target, slot, ref, outer.resolve(ref) if outer else None)
                        )
                    continue
                kind: EdgeKind = "capture" if slot < 0 else "control" if ref.control else "data"
                if isinstance(member, Node) and member.is_back_edge(slot, producer):
                    kind = "back"
                edge = Edge(position[producer], producer.port(ref, graph), target, slot, kind)
                self.incoming[target].append(edge)
                self.outgoing[edge.source].append(edge)

    @lazy
    def acyclic_order(self) -> list[int]:
        """Producers first, ties in file order. What lies on or after an illegal cycle is left out."""
        waiting = [sum(edge.kind != "back" for edge in edges) for edges in self.incoming]
        # Declared values go first, so that nodes which are in order already stay so.
        nodes = sum(isinstance(member, Node) for member in self.members)
        ready = [(index < nodes, index) for index, count in enumerate(waiting) if not count]
        heapq.heapify(ready)
        order = []
        while ready:
            index = heapq.heappop(ready)[1]
            order.append(index)
            for edge in self.outgoing[index]:
                if edge.kind != "back":
                    waiting[edge.target] -= 1
                    if not waiting[edge.target]:
                        heapq.heappush(ready, (True, edge.target))
        return order

    @lazy
    def order(self) -> list[int]:
        """Every position: `acyclic_order`, then the rest in file order."""
        placed = set(self.acyclic_order)
        return self.acyclic_order + [index for index in range(len(self.members)) if index not in placed]

    def strict_order(self) -> list[int]:
        if self.cycles:
            raise InvalidGraph(f"the graph has a cycle: {self.describe_cycle(self.cycles[0])}")
        return self.acyclic_order

    @lazy
    def cycles(self) -> list[list[Edge]]:
        """Illegal cycles that share no node, each as its edges in the direction of flow."""
        stuck = set(self.order[len(self.acyclic_order) :])
        seen: set[int] = set()
        cycles = []
        for start in sorted(stuck):
            # Each stuck member has a stuck producer, so walking upstream must come round.
            path: dict[int, Edge] = {}
            index = start
            while index not in seen:
                seen.add(index)
                path[index] = next(e for e in self.incoming[index] if e.source in stuck and e.kind != "back")
                index = path[index].source
            if index in path:
                cycles.append(list(path.values())[list(path).index(index) :][::-1])
        return cycles

    def describe_cycle(self, cycle: list[Edge]) -> str:
        names = [self.members[edge.source].label for edge in cycle[:_NAMED_ON_CYCLE]]
        more = [f"… ({len(cycle):,} nodes)"] if len(cycle) > _NAMED_ON_CYCLE else []
        return " → ".join([*names, *more, names[0]])

    def reachable(
        self, starts: Iterable[int], *, upstream: bool = False, depth: int | None = None
    ) -> set[int]:
        """`starts`, and all within `depth` steps of them."""
        found = set(starts)
        frontier = found.copy()
        while frontier and depth != 0:
            if upstream:
                frontier = {edge.source for index in frontier for edge in self.incoming[index]} - found
            else:
                frontier = {edge.target for index in frontier for edge in self.outgoing[index]} - found
            found |= frontier
            depth = None if depth is None else depth - 1
        return found
