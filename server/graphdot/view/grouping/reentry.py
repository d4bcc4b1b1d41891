"""Parts a scope that the flow leaves and enters again, as when a module is called twice."""

import heapq

from graphdot.view.grouping.flow import Siblings
from graphdot.view.groups import positions_of


def visits(siblings: Siblings) -> list[tuple[int, list[int]]]:
    """Each stay of the flow in a child: its index, and the positions. No cycle runs between the stays."""
    flow, index_at = siblings.flow, siblings.index_at
    # For each position and for each child, how many edges from elsewhere in the group it still waits for.
    waiting = dict.fromkeys(index_at, 0)
    child_waiting = [0] * len(siblings.children)
    for at, n in index_at.items():
        for source in flow.sources[at]:
            if source in index_at:
                waiting[at] += 1
                child_waiting[n] += index_at[source] != n
    ready: list[list[int]] = [[] for _ in siblings.children]
    on_cycle = _between_cycles(siblings.sources)
    queue: list[tuple[bool, bool, int, int]] = []

    def offer(at: int) -> None:
        # A child that can be done whole goes first. Otherwise one that is part of the knot has to give way.
        n = index_at[at]
        heapq.heappush(queue, (child_waiting[n] > 0, n not in on_cycle, flow.rank[at], n))

    for at, n in index_at.items():
        if not waiting[at]:
            ready[n].append(at)
            offer(at)
    found = []
    while queue:
        n = heapq.heappop(queue)[-1]
        stay, ready[n] = ready[n], []
        for at in stay:
            for reader in flow.readers[at]:
                if (other := index_at.get(reader)) is None:
                    continue
                waiting[reader] -= 1
                child_waiting[other] -= other != n
                if not waiting[reader]:
                    (stay if other == n else ready[other]).append(reader)
                if other != n and ready[other]:
                    offer(ready[other][0])
        if stay:
            is_whole = len(stay) == len(positions_of(siblings.children[n]))
            found.append((n, stay if is_whole else sorted(stay, key=flow.rank.__getitem__)))
    return found


def _between_cycles(sources: list[list[int]]) -> set[int]:
    """What is left when the vertices that nothing reads are taken away, again and again."""
    readers = [0] * len(sources)
    for found in sources:
        for source in found:
            readers[source] += 1
    unread = [n for n, count in enumerate(readers) if not count]
    for n in unread:
        for source in sources[n]:
            readers[source] -= 1
            if not readers[source]:
                unread.append(source)
    return set(range(len(sources))).difference(unread)
