"""The one topological sort. This also runs in workers, under the rules in workers/child.py."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

_UNSEEN = -1


class Ordering(NamedTuple):
    # Each vertex comes after its sources, unless a cycle forbids it.
    order: list[int]
    # At least one vertex of every cycle, and none that is on no cycle.
    cyclic: set[int]


def toposort(sources: Sequence[Sequence[int]], starts: Iterable[int]) -> Ordering:
    """Depth first from each of `starts` in turn, so vertices that are in order already stay so."""
    # A vertex on the current path has its depth here, and one that is placed has `placed`.
    placed = len(sources)
    depths = [_UNSEEN] * placed
    order: list[int] = []
    cyclic: set[int] = set()
    for start in starts:
        if depths[start] != _UNSEEN:
            continue
        depths[start] = 0
        path = [start]
        pending = [iter(sources[start])]
        # For each vertex on the path: the least depth that leads to it by an edge still to be closed.
        lowest = [placed]
        while path:
            for source in pending[-1]:
                depth = depths[source]
                if depth == _UNSEEN:
                    depths[source] = len(path)
                    path.append(source)
                    pending.append(iter(sources[source]))
                    lowest.append(placed)
                    break
                if depth < lowest[-1]:
                    lowest[-1] = depth
            else:
                vertex = path.pop()
                reached = lowest.pop()
                pending.pop()
                if reached <= len(path):
                    cyclic.add(vertex)
                if reached < len(path):
                    lowest[-1] = min(lowest[-1], reached)
                depths[vertex] = placed
                order.append(vertex)
    return Ordering(order, cyclic)


def flow_order(sources: Sequence[Sequence[int]]) -> list[int]:
    """Every vertex, one branch at a time."""
    read = {source for found in sources for source in found}
    return toposort(sources, sorted(range(len(sources)), key=read.__contains__)).order
