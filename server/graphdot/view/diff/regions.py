"""What a picture of two merged graphs shows: the changes, their neighbours, and closed regions."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from graphdot.view.diff.merged import Merged, MergedMember
from graphdot.view.partition import Partition
from graphdot.view.request import BOX_BUDGET, ViewOptions

# A region of more items opens into this many stretches of the flow, not into its items.
_MAX_OPENED = 48
_STRETCHES = 12
# A change with more neighbours than this is a hub, and they tell nothing of where it is.
_MAX_NEIGHBOURS = 8


@dataclass(eq=False)
class Unit:
    """One item, a region of them, or a whole graph."""

    key: str
    items: Sequence[MergedMember]
    is_region: bool = True
    # The graph's id, for a whole graph other than the main one.
    title: str = ""
    # Only an open region has any.
    children: list[Unit] = field(default_factory=list)

    def walk(self) -> Iterator[tuple[Unit, Unit]]:
        """Every unit inside with its parent, parents first."""
        pending = [(child, self) for child in reversed(self.children)]
        while pending:
            unit, parent = pending.pop()
            yield unit, parent
            pending += [(child, unit) for child in reversed(unit.children)]


def arrange(graphs: Sequence[Merged], options: ViewOptions) -> Unit:
    """The root, which is not drawn. A function or a subgraph is there only if it differs."""
    root, room = Unit("", []), BOX_BUDGET
    for merged in graphs:
        wanted = [merged.graph.by_key[key] for key in options.reveal if key in merged.graph.by_key]
        revealed = {merged.item_of[member] for member in wanted if member in merged.item_of}
        if merged is not graphs[0] and not (merged.differs or revealed):
            continue
        if not merged.items:
            continue
        units = _units(merged.items, revealed, options, max(room, _MAX_OPENED))
        if merged is graphs[0]:
            root.children += units
        else:
            whole = Unit(f"graph|{merged.items[0].key}", merged.items, title=merged.graph.id)
            is_open = whole.key in options.open or revealed or len(units) <= room
            whole.children = units if is_open and whole.key not in options.closed else []
            root.children.append(whole)
        room -= len(units)
    pending = [unit for unit, _ in root.walk()]
    while pending:
        unit = pending.pop()
        if unit.is_region and not unit.title and unit.key in options.open:
            unit.children = _opened(unit.items)
            pending += unit.children
    return root


def _units(
    items: list[MergedMember], revealed: set[MergedMember], options: ViewOptions, room: int
) -> list[Unit]:
    if options.collapse == "none":
        return [_unit([item]) for item in items]
    changed = {item for item in items if item.status} | revealed
    for shown in (changed | _neighbours(items, changed), changed):
        if len(shown) <= room and len(units := _with_regions(items, shown)) <= room:
            return units
    return _opened(items)


def _neighbours(items: list[MergedMember], changed: Collection[MergedMember]) -> set[MergedMember]:
    around: dict[MergedMember, list[MergedMember]] = {item: [] for item in changed}
    for item in items:
        for source, control in item.sources:
            for near, far in ((item, source), (source, item)):
                if near in around and not control:
                    around[near].append(far)
    return {far for found in around.values() if len(found) <= _MAX_NEIGHBOURS for far in found}


def _with_regions(items: list[MergedMember], shown: Collection[MergedMember]) -> list[Unit]:
    """A region is connected, and has as many shown items before each of its own, so it closes no cycle."""
    depth: dict[MergedMember, int] = {}
    joined = Partition[MergedMember]()
    find = joined.leader

    for item in items:
        depth[item] = max((depth.get(source, 0) for source, _ in item.sources), default=0) + (item in shown)
        for source, _ in () if item in shown else item.sources:
            if source not in shown and depth.get(source) == depth[item]:
                joined.join(item, source)
    touching = {find(source) for item in shown for source, _ in item.sources}
    touching |= {find(item) for item in items if any(source in shown for source, _ in item.sources)}
    regions: dict[MergedMember | int, list[MergedMember]] = {}
    for item in items:
        # All that is as far down the flow, and touches nothing on show, is one region.
        head = find(item)
        regions.setdefault(head if item in shown or head in touching else depth[item], []).append(item)
    return [_unit(found) for found in regions.values()]


def _opened(items: Sequence[MergedMember]) -> list[Unit]:
    size = 1 if len(items) <= _MAX_OPENED else math.ceil(len(items) / _STRETCHES)
    return [_unit(items[start : start + size]) for start in range(0, len(items), size)]


def _unit(items: Sequence[MergedMember]) -> Unit:
    if len(items) == 1:
        return Unit(items[0].key, items, is_region=False)
    return Unit(f"region|{len(items)}|{items[0].key}", items)
