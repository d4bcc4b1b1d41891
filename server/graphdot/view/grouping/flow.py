"""The flow between a graph's boxes, and between the children of one group."""

import itertools
from collections.abc import Sequence

from graphdot.caching import lazy
from graphdot.toposort import flow_order, toposort
from graphdot.view.folding import Folding
from graphdot.view.groups import Child, positions_of


class Flow:
    """Indexed by position. It has no cycle: an edge that closes one is left out."""

    def __init__(self, folding: Folding, shown: Sequence[int]) -> None:
        self.folding = folding
        self.infos = folding.infos
        self.members = folding.graph.wiring.members
        wiring = folding.graph.wiring
        wanted = set(shown)
        # Producers first.
        self.order = [at for at in wiring.order if at in wanted]
        # For each box, the boxes that it reads, in the order of its inputs.
        self.sources: list[Sequence[int]] = [()] * len(self.members)
        seen: set[int] = set()
        passed = folding.passed_on
        for at in self.order:
            edges = wiring.incoming[at]
            if passed:
                edges = [passed.get(edge.source, edge) for edge in edges]
            self.sources[at] = [edge.source for edge in edges if edge.source in seen]
            seen.add(at)

    @lazy
    def readers(self) -> list[list[int]]:
        found: list[list[int]] = [[] for _ in self.members]
        for at in self.order:
            for source in self.sources[at]:
                found[source].append(at)
        return found

    @lazy
    def rank(self) -> dict[int, int]:
        return dict(zip(self.order, range(len(self.order)), strict=True))

    def is_layer(self, at: int) -> bool:
        return self.infos[at].category == "layer"

    def has_layer(self, child: Child) -> bool:
        return any(map(self.is_layer, positions_of(child)))


class Siblings:
    """Some children of one group, by index."""

    def __init__(self, flow: Flow, children: Sequence[Child]) -> None:
        self.flow = flow
        self.children = children
        self.index_at = index_at = {at: n for n, child in enumerate(children) for at in positions_of(child)}
        # For each child, the siblings that it reads, in the order of its inputs.
        self.sources: list[list[int]] = []
        for n, child in enumerate(children):
            read = [index_at.get(source, n) for at in positions_of(child) for source in flow.sources[at]]
            self.sources.append([source for source in dict.fromkeys(read) if source != n])

    def has_cycle(self, head: Sequence[int] | None = None) -> bool:
        """With `head`, whether there would be one if all children with the same head were one box."""
        sources = self.sources
        if head:
            sources = [[] for _ in head]
            for n, found in enumerate(self.sources):
                sources[head[n]] += [head[source] for source in found if head[source] != head[n]]
        return bool(toposort(sources, range(len(sources))).cyclic)

    def in_flow_order(self) -> "Siblings":
        """Producers first, one branch at a time. So any run of them can be one box without a cycle."""
        order = flow_order(self.sources)
        depth = [0] * len(order)
        readers: list[list[int]] = [[] for _ in order]
        for n in order:
            depth[n] = max([depth[source] + 1 for source in self.sources[n]], default=0)
            for source in self.sources[n]:
                readers[source].append(n)
        # What every repeat takes, such as a mask, goes before them all, and not into the first.
        shared = [n for n in order if len(readers[n]) > 2 and self._is_shared(readers[n], depth)]
        ends = sorted((n for n in order if not readers[n]), key=depth.__getitem__)
        # What collects from many takes them as they come, whatever the order of its inputs.
        sources = [
            sorted(found, key=depth.__getitem__) if len(found) > 3 else found for found in self.sources
        ]
        order = toposort(sources, [*shared, *ends, *order]).order
        if order == list(range(len(order))):
            return self
        return Siblings(self.flow, [self.children[n] for n in order])

    @lazy
    def crossings(self) -> list[int]:
        """In the order of the flow: before each child, how many values are held for it or a later one."""
        # By the child that gives it, or by its position if it comes from outside.
        spans: dict[tuple[bool, int], list[int]] = {}
        for n, child in enumerate(self.children):
            for at in positions_of(child):
                for source in self.flow.sources[at]:
                    giver = self.index_at.get(source)
                    key = (False, source) if giver is None else (True, giver)
                    spans.setdefault(key, [n if giver is None else giver, n])[1] = n
        change = [0] * (len(self.children) + 1)
        for first, last in spans.values():
            change[first + 1] += 1
            change[last + 1] -= 1
        return list(itertools.accumulate(change))

    def _is_shared(self, readers: list[int], depth: list[int]) -> bool:
        """Whether ops of one type read it at three depths or more."""
        depths: dict[str, set[int]] = {}
        for n in readers:
            first = self.flow.members[positions_of(self.children[n])[0]]
            depths.setdefault(first.what, set()).add(depth[n])
        return any(len(found) > 2 for found in depths.values())
