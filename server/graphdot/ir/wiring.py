"""Every edge of one graph, resolved, and the walks over them."""

from __future__ import annotations

import graphlib
import heapq
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from graphdot.caching import lazy
from graphdot.errors import InvalidGraph
from graphdot.ir.members import Member, Node, Ref
from graphdot.toposort import toposort

# A `capture` leads to the node whose subgraph reads the value. A `back` edge closes a legal loop.
EdgeKind = Literal["data", "control", "capture", "back"]

_NAMED_ON_CYCLE = 12


class WiredEdge(NamedTuple):
    """`source` and `target` are positions in `Wiring.members`. A capture's `slot` is -1."""

    source: int
    port: int
    target: int
    slot: int
    kind: EdgeKind


class Dangling(NamedTuple):
    """An input that this graph does not define. An outer one may."""

    target: int
    slot: int
    ref: Ref


class Wiring:
    def __init__(
        self, members: Sequence[Member], definitions: Mapping[str, Member], port: Callable[[Member, Ref], int]
    ) -> None:
        """`port` tells which output of its producer an input means."""
        self.members = members
        self.position = position = {member: index for index, member in enumerate(self.members)}
        self.incoming: list[list[WiredEdge]] = [[] for _ in self.members]
        self.outgoing: list[list[WiredEdge]] = [[] for _ in self.members]
        self.dangling: list[Dangling] = []
        for target, member in enumerate(self.members):
            node = member if isinstance(member, Node) else None
            if node is None and not member.inputs:
                continue
            reads: Iterable[tuple[int, Ref]] = enumerate(member.refs)
            if node and node.bodies:
                captured = {symbol for _, body in node.bodies for symbol in body.captured}
                reads = [*reads, *((-1, Ref(symbol)) for symbol in sorted(captured))]
            incoming = self.incoming[target]
            for slot, ref in reads:
                producer = definitions.get(ref.symbol)
                if producer is None:
                    if ref.symbol:
                        self.dangling.append(Dangling(target, slot, ref))
                    continue
                kind: EdgeKind = "capture" if slot < 0 else "control" if ref.control else "data"
                if node and node.is_back_edge(slot, producer):
                    kind = "back"
                source = position[producer]
                edge = WiredEdge(source, port(producer, ref), target, slot, kind)
                incoming.append(edge)
                self.outgoing[source].append(edge)

    @lazy
    def acyclic_order(self) -> list[int]:
        """Producers first, and else in file order. What lies on or after an illegal cycle is left out."""
        sources = self._sources()
        # Declared values that read nothing go first, so that nodes which are in order already stay so.
        leaves = [
            at for at, member in enumerate(self.members) if not (isinstance(member, Node) or sources[at])
        ]
        order, stuck = toposort(sources, [*leaves, *range(len(sources))])
        if not stuck:
            return order
        for at in order:
            if not stuck.isdisjoint(sources[at]):
                stuck.add(at)
        return [at for at in order if at not in stuck]

    @lazy
    def order(self) -> list[int]:
        """Every position: `acyclic_order`, then the rest in file order."""
        placed = set(self.acyclic_order)
        return self.acyclic_order + [index for index in range(len(self.members)) if index not in placed]

    def strict_order(self) -> list[int]:
        """What programs are given: of all that could come next, the first in the file."""
        if self.cycles:
            raise InvalidGraph(f"the graph has a cycle: {self.describe_cycle(self.cycles[0])}")
        sorter = graphlib.TopologicalSorter(dict(enumerate(self._sources())))
        sorter.prepare()
        # Declared values go first, so that they hold no node back.
        ready: list[tuple[bool, int]] = []
        order = []
        while sorter.is_active():
            for at in sorter.get_ready():
                heapq.heappush(ready, (isinstance(self.members[at], Node), at))
            order.append(heapq.heappop(ready)[1])
            sorter.done(order[-1])
        return order

    @lazy
    def cycles(self) -> list[list[WiredEdge]]:
        """Illegal cycles that share no node, each as its edges in the direction of flow."""
        stuck = set(self.order[len(self.acyclic_order) :])
        seen: set[int] = set()
        cycles = []
        for start in sorted(stuck):
            # Each stuck member has a stuck producer, so walking upstream must come round.
            path: dict[int, WiredEdge] = {}
            index = start
            while index not in seen:
                seen.add(index)
                path[index] = next(e for e in self.incoming[index] if e.source in stuck and e.kind != "back")
                index = path[index].source
            if index in path:
                cycles.append(list(path.values())[list(path).index(index) :][::-1])
        return cycles

    def describe_cycle(self, cycle: list[WiredEdge]) -> str:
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

    def _sources(self) -> list[list[int]]:
        return [[edge.source for edge in edges if edge.kind != "back"] for edges in self.incoming]
