"""Lays two merged graphs out in the model's own groups and stacks."""

from collections import Counter, deque
from collections.abc import Hashable, Sequence
from functools import partial
from itertools import groupby

from graphdot.analysis.diff.change import Change
from graphdot.analysis.diff.compare import Comparison
from graphdot.caching import kept_on
from graphdot.ir.graph import Graph
from graphdot.ir.members import Member, Node
from graphdot.view.diff.events import reasons_key
from graphdot.view.diff.merged import Merged, MergedMember, merged_graphs
from graphdot.view.diff.places import outline_of
from graphdot.view.diff.rewrites import Rewrite, rewrites_of
from graphdot.view.diff.units import MAX_OPENED, Unit, stretches, unit_of
from graphdot.view.folding import NOWHERE
from graphdot.view.groups import Group

# About two screens.
_FIRST_BOXES = 24


def grouping_of(comparison: Comparison, merged: Merged) -> "Grouping":
    return kept_on(merged, Grouping, rewrites_of(comparison))


def lineage(comparison: Comparison, graph: Graph, member: Member) -> list[Group]:
    """The groups around a member of either model, outermost first."""
    merged = next(each for each in merged_graphs(comparison) if graph in each.graphs)
    return grouping_of(comparison, merged).lineage(merged.item_of[member])


class Grouping:
    def __init__(self, merged: Merged, rewrites: Sequence[Rewrite]) -> None:
        self._merged = merged
        self._outline = outline_of(_best_named(merged))
        self._rewrites = [rewrite for rewrite in rewrites if rewrite.new_graph is merged.graph]
        # The ops that one rewrite removed share a box.
        self._rewrite_of = {
            merged.item_of[node]: rewrite
            for rewrite in self._rewrites
            for node in rewrite.old
            if merged.item_of[node].status == "removed"
        }
        # For each item, the box of the model's own picture that it goes with.
        self._hosts = self._find_hosts()

    def first_look(self) -> list[Unit]:
        """Groups with changes open, outer ones first, as long as the picture stays small."""
        top = self._parts(self._outline.root, self._merged.items)
        boxes, pending = len(top), deque(top)
        while pending:
            unit = pending.popleft()
            if unit.is_telling and boxes + len(unit.parts) - 1 <= _FIRST_BOXES:
                unit.children = unit.parts
                boxes += len(unit.parts) - 1
                pending += unit.children
        return top

    def lineage(self, item: MergedMember) -> list[Group]:
        home = None if self._hosts[item] == NOWHERE else self._outline.home(self._hosts[item])
        return home.lineage() if home else []

    def _find_hosts(self) -> dict[MergedMember, int]:
        """An op of the other model goes with its rewrite, or with the op before it, or with its reader."""
        item_of, items = self._merged.item_of, self._merged.items
        host, position = self._outline.folding.host, self._outline.graph.wiring.position
        hosts: dict[MergedMember, int] = {}
        for member, item in item_of.items():
            if member in position:
                hosts.setdefault(item, host[position[member]])
        for rewrite in self._rewrites:
            nodes = [*rewrite.old, *rewrite.new]
            if known := [host[position[node]] for node in nodes if node in position]:
                for node in nodes:
                    hosts.setdefault(item_of[node], known[-1])
        readers: dict[MergedMember, list[MergedMember]] = {}
        for item in items:
            for source, _ in item.sources:
                readers.setdefault(source, []).append(item)
                if source in hosts and isinstance(source.member, Node) and not source.member.info.is_input:
                    hosts.setdefault(item, hosts[source])
        for item in reversed(items):
            if item not in hosts:
                around = {hosts.get(reader, NOWHERE) for reader in readers.get(item, ())}
                hosts[item] = around.pop() if len(around) == 1 else NOWHERE
        return hosts

    def _parts(self, group: Group, items: Sequence[MergedMember]) -> list[Unit]:
        inside: dict[Group | Rewrite | MergedMember, list[MergedMember]] = {}
        for item in items:
            child = group.child_at.get(self._hosts[item])
            inside.setdefault(
                child if isinstance(child, Group) else self._rewrite_of.get(item, item), []
            ).append(item)
        units = [
            self._unit(part, found) if isinstance(part, Group) else unit_of(found)
            for part, found in inside.items()
        ]
        if group.kind == "stack":
            return [unit for _, run in groupby(units, _likeness) for unit in _said_once(list(run))]
        return units if len(units) <= 2 * MAX_OPENED else stretches(items)

    def _unit(self, group: Group, items: Sequence[MergedMember]) -> Unit:
        if len(items) == 1:
            return unit_of(items)
        title = group.title if group.kind in ("stack", "bundle") else group.label
        is_telling = any(item.status for item in items) and not (group.compact or group.upkeep)
        split = partial(self._parts, group, items)
        return Unit(f"group|{group.key}", items, True, title, group.module_class, split, is_telling)


def _best_named(merged: Merged) -> Graph:
    """The new graph, unless a converter has stripped it of the old one's modules or stacks."""
    old, new = merged.graphs[0], merged.graph
    is_stripped = 2 * _share_in_scopes(new) < _share_in_scopes(old)
    is_small = len(new) <= MAX_OPENED
    return old if is_stripped or (is_small and not _has_stacks(new) and _has_stacks(old)) else new


def _has_stacks(graph: Graph) -> bool:
    return any(group.kind == "stack" for group in outline_of(graph).root.walk())


def _share_in_scopes(graph: Graph) -> float:
    return sum(bool(node.scope) for node in graph.nodes) / max(len(graph), 1)


def _likeness(unit: Unit) -> Counter[Hashable]:
    """Equal for members of a stack that changed in the same way."""
    changes = (change for item in unit.items for change in item.changes if _is_own(change))
    return Counter((change.status, change.op, reasons_key(change.reasons)) for change in changes)


def _is_own(change: Change) -> bool:
    """Whether it is more than a new name, or the result of a change before it."""
    return change.status in ("added", "removed") or not all(reason.follows for reason in change.reasons)


def _said_once(run: list[Unit]) -> list[Unit]:
    """The first of the members that changed alike stands for the rest, which are one box."""
    first = run[:1] if any(item.status for item in run[0].items) else []
    rest = run[len(first) :]
    for unit in rest:
        unit.is_telling = False
    if len(rest) < 2:
        return run
    title = f"{_name(rest[0])} … {_name(rest[-1])} ×{len(rest):,}"
    items = [item for unit in rest for item in unit.items]
    subtitle = f"each changed like {_name(first[0])}" if first else ""
    return [*first, Unit(f"run|{rest[0].key}", items, True, title, subtitle, lambda: rest)]


def _name(unit: Unit) -> str:
    return unit.title or unit.items[0].member.label
