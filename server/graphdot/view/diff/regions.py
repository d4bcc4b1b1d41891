"""What a picture of two merged graphs shows: the changes, their neighbours, and closed regions."""

from collections.abc import Collection, Sequence

from graphdot.analysis.diff.compare import Comparison
from graphdot.view.diff.grouped import grouping_of
from graphdot.view.diff.merged import Merged, MergedMember, merged_graphs
from graphdot.view.diff.units import MAX_OPENED, Unit, stretches, unit_of
from graphdot.view.partition import Partition
from graphdot.view.request import BOX_BUDGET, ViewOptions

# Up to this many changes stand among their neighbours. More are shown in the model's own groups.
_MAX_UNGROUPED = 12
# A change with more neighbours than this is a hub, and they tell nothing of where it is.
_MAX_NEIGHBOURS = 8


def arrange(comparison: Comparison, options: ViewOptions) -> Unit:
    """The root, which is not drawn. A function or a subgraph is there only if it differs."""
    root, room = Unit("", []), BOX_BUDGET
    graphs = merged_graphs(comparison)
    for merged in graphs:
        revealed = {item for key in options.reveal if (item := merged.find(key))}
        if not (merged is graphs[0] or merged.differs or revealed) or not merged.items:
            continue
        units = _units(comparison, merged, revealed, options, max(room, MAX_OPENED))
        _follow_clicks(units, revealed, options)
        boxes = sum(1 for _ in Unit("", [], children=units).walk())
        if merged is graphs[0]:
            root.children += units
        else:
            whole = Unit(_graph_key(merged), merged.items, title=merged.graph.id)
            is_open = whole.key in options.open or revealed or boxes <= room
            whole.children = units if is_open and whole.key not in options.closed else []
            root.children.append(whole)
        room -= boxes
    return root


def way_to(comparison: Comparison, merged: Merged, item: MergedMember) -> list[str]:
    """The keys of the frames around an item, outermost first, and its own."""
    way = [] if merged is merged_graphs(comparison)[0] else [_graph_key(merged)]
    units = grouping_of(comparison, merged).first_look() if _is_grouped(merged) else []
    while around := next((unit for unit in units if unit.is_region and item in unit.items), None):
        way.append(around.key)
        units = around.parts
    return [*way, item.key]


def _graph_key(merged: Merged) -> str:
    return f"graph|{merged.items[0].key}"


def _follow_clicks(units: Sequence[Unit], revealed: set[MergedMember], options: ViewOptions) -> None:
    pending = [unit for unit in units if unit.is_region]
    while pending:
        unit = pending.pop()
        if unit.key in options.closed:
            unit.children = []
        elif unit.key in options.open or (revealed and not revealed.isdisjoint(unit.items)):
            unit.children = unit.parts
        pending += [child for child in unit.children if child.is_region]


def _is_grouped(merged: Merged) -> bool:
    return sum(bool(item.status) for item in merged.items) > _MAX_UNGROUPED


def _units(
    comparison: Comparison, merged: Merged, revealed: set[MergedMember], options: ViewOptions, room: int
) -> list[Unit]:
    items = merged.items
    if options.collapse == "none":
        return [unit_of([item]) for item in items]
    if _is_grouped(merged):
        return grouping_of(comparison, merged).first_look()
    changed = {item for item in items if item.status} | revealed
    for shown in (changed | _neighbours(items, changed), changed):
        if len(shown) <= room and len(units := _with_regions(items, shown)) <= room:
            return units
    return stretches(items)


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
    return [unit_of(found) for found in regions.values()]
