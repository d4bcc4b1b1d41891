"""What happened between two models. A change that repeats is one event."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from graphdot.analysis.diff.change import Change, Reason, Status
from graphdot.analysis.diff.compare import Comparison
from graphdot.analysis.diff.weights import severity
from graphdot.ir.graph import Graph
from graphdot.ir.members import Declared, Member, Node
from graphdot.text.wording import counted, first_few
from graphdot.view.diff.rewrites import Rewrite, rewrites_of

# More ops than this are counted, and not named one by one.
_NAMED_OPS = 3
_LISTED_OPS = 7
# As many renames, or readers of new ops, are still listed.
_FEW = 3

Place = tuple[Graph, Member]
T = TypeVar("T")


class Event(NamedTuple):
    status: Status
    title: str
    lines: Sequence[str] = ()
    # One op for each time that it happened: the new model's, unless it was removed.
    places: Sequence[Place] = ()
    times: int = 1
    # Whether its title names no op, so that it must be said where it is.
    needs_place: bool = True


def events_of(comparison: Comparison) -> list[Event]:
    """Rewrites, other changes, additions and removals, with those of most ops first; then renames."""
    change_of = {m: change for change in comparison.changes for m in (change.old, change.new) if m}
    graphs = {graph.id: graph for graph in comparison.new.graphs}
    old_graphs = {graph.id: graph for graph in comparison.old.graphs}

    def place(change: Change) -> list[Place]:
        member = change.new or change.old
        return [((graphs if change.new else old_graphs)[change.graph], member)] if member else []

    rewrites = rewrites_of(comparison)
    told = {member for rewrite in rewrites for member in (*rewrite.old, *rewrite.new)}
    ends = {end.member for change in comparison.signature for end in (change.old, change.new) if end}
    rest = [c for c in comparison.changes if (c.new or c.old) not in told and not _is_signature(c, ends)]
    alike_rewrites = _grouped((_rewrite_key(rewrite, change_of), rewrite) for rewrite in rewrites)
    alike_rewrites.sort(key=lambda found: -sum(len(each.old) + len(each.new) for each in found))
    events = [_of_rewrites(found, change_of) for found in alike_rewrites]
    minor = []
    for found in sorted(_grouped((_change_key(change), change) for change in rest), key=len, reverse=True):
        if found[0].status != "renamed" and not _only_follows(found[0]):
            events.append(_of_changes(found, [at for change in found for at in place(change)]))
        elif len(found) <= _FEW:
            minor += [_of_one(change, place(change)) for change in found]
        else:
            minor.append(_of_changes(found, [at for change in found for at in place(change)]))
    events.sort(key=lambda event: ("changed", "added", "removed").index(event.status))
    return events + sorted(minor, key=lambda event: event.status)


def _grouped(keyed: Iterable[tuple[Hashable, T]]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for key, item in keyed:
        groups.setdefault(key, []).append(item)
    return list(groups.values())


def _is_signature(change: Change, ends: set[Member]) -> bool:
    """Whether the lines on the signature say all of it."""
    member = change.new or change.old
    is_rewired = any(reason.aspect == "input" for reason in change.reasons)
    return isinstance(member, Declared) and member in ends and not is_rewired


def _only_follows(change: Change) -> bool:
    return bool(change.reasons) and all(reason.follows for reason in change.reasons)


def _telling(reasons: Iterable[Reason]) -> list[Reason]:
    return [reason for reason in reasons if not reason.follows]


def reasons_key(reasons: Iterable[Reason]) -> Hashable:
    """A weight that went bad is not like its sound neighbours."""
    return tuple((r.brief, bool(r.deviation and r.deviation.is_alarming)) for r in _telling(reasons))


def _change_key(change: Change) -> Hashable:
    is_lone = change.status in ("added", "removed")
    return change.status, change.graph if is_lone else "", reasons_key(change.reasons)


def _of_changes(changes: Sequence[Change], places: Sequence[Place]) -> Event:
    first = changes[0]
    if len(changes) == 1:
        return _of_one(first, places)
    if first.status == "renamed":
        return Event("renamed", f"{len(changes):,} renamed, such as {_title(first)}", (), places, 1, False)
    if _only_follows(first):
        title = f"{counted(len(changes), 'op')} read from ops that were added or replaced"
        return Event("changed", title, (), places, 1, False)
    ops = [change.op for change in changes]
    lines = _merged_reasons([_telling(change.reasons) for change in changes])
    if not places:
        lines.insert(0, first_few([change.name for change in changes], _NAMED_OPS))
    if len(set(ops)) == 1:
        return Event(first.status, first.op, lines, places, len(changes), bool(places))
    title = f"{counted(len(ops), 'op')} ({list_ops(ops, _NAMED_OPS + 1)})"
    return Event(first.status, title, lines, places, 1, bool(places))


def _of_one(change: Change, places: Sequence[Place]) -> Event:
    title = _title(change) + (f" in {change.graph}" if change.graph else "")
    reasons = _telling(change.reasons) or change.reasons
    return Event(change.status, title, [reason.text for reason in reasons], places, 1, False)


def _title(change: Change) -> str:
    name = change.name if change.old_name is None else f"{change.old_name} → {change.name}"
    return f"{name} ({change.op})"


def _merged_reasons(each: Sequence[Sequence[Reason]]) -> list[str]:
    """Of changes whose reasons are alike, with the worst error."""
    if len(each) == 1:
        return [reason.text for reason in each[0]]
    lines = []
    for alike in zip(*each, strict=True):
        deviations = [reason.deviation for reason in alike if reason.deviation and reason.deviation.differs]
        worst = f", {max(deviations, key=severity).describe()}" if deviations else ""
        lines.append(alike[0].brief + worst)
    return lines


def _ops(nodes: Sequence[Node]) -> list[str]:
    """Constants count only where there is nothing else."""
    return [node.op for node in nodes if not node.info.is_stored] or [node.op for node in nodes]


def _rewrite_reasons(rewrite: Rewrite, change_of: Mapping[Member, Change]) -> list[Reason]:
    changes = (change_of[node] for node in rewrite.new if node in change_of)
    return [reason for change in changes for reason in _telling(change.reasons) if reason.aspect != "op"]


def _rewrite_key(rewrite: Rewrite, change_of: Mapping[Member, Change]) -> Hashable:
    """The first layer often has a few more ops, for what it prepares for the others."""
    old, new = _ops(rewrite.old), _ops(rewrite.new)
    was = "many" if new and len(old) > _NAMED_OPS else tuple(sorted(old))
    return was, tuple(sorted(new)), reasons_key(_rewrite_reasons(rewrite, change_of))


def _of_rewrites(rewrites: Sequence[Rewrite], change_of: Mapping[Member, Change]) -> Event:
    places = [(r.new_graph, _main(r.new)) if r.new else (r.old_graph, _main(r.old)) for r in rewrites]
    usual = min(rewrites, key=lambda rewrite: len(rewrite.old))
    old, new = _ops(usual.old), _ops(usual.new)
    members = [*usual.old, *usual.new]
    is_single = len(rewrites) == 1 and len({id(change_of.get(member)) for member in members}) == 1
    if is_single and not any(node.float_op for node in members):
        return _of_one(change_of[members[0]], places)
    lines = [*_op_lines(old, new), *_merged_reasons([_rewrite_reasons(r, change_of) for r in rewrites])]
    most = max(len(_ops(rewrite.old)) for rewrite in rewrites)
    was = _phrase(old) if most == len(old) else f"{len(old):,} to {most:,} ops"
    now = _phrase(new) if len(new) <= _NAMED_OPS else f"{_main(usual.new).op} and {len(new) - 1:,} more ops"
    if old and new:
        return Event("changed", f"{was} became {now}", lines, places, len(rewrites))
    return Event("added" if new else "removed", _phrase(new or old), lines, places, len(rewrites))


def _op_lines(old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    for word, ops in (("were: ", old), ("are: ", new)):
        if len(ops) > _NAMED_OPS:
            yield word * bool(old and new) + list_ops(ops)


def _main(nodes: Sequence[Node]) -> Node:
    """The last layer, or else the last op."""
    return max(reversed(nodes), key=lambda node: node.info.category == "layer")


def _phrase(ops: Sequence[str]) -> str:
    return " + ".join(ops) if len(ops) <= _NAMED_OPS else counted(len(ops), "op")


def list_ops(ops: Iterable[str], limit: int = _LISTED_OPS) -> str:
    """`Add ×4, Div, …`"""
    return first_few([f"{op} ×{n:,}" if n > 1 else op for op, n in Counter(ops).most_common()], limit)
