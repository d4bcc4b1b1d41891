"""The few lines that a box of a comparison has under its title."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graphdot.analysis.diff.change import STATUSES, Change, Reason
from graphdot.analysis.diff.weights import severity
from graphdot.ir.members import Node
from graphdot.text.wording import counted, cut, cut_start
from graphdot.view.diff.events import list_ops
from graphdot.view.diff.merged import MergedMember
from graphdot.view.diff.units import Unit

_CHARACTERS = 52
_MAX_REASONS = 4
_REASONS_OF_REGION = 2
_LISTED_OPS = 4


class Caption(NamedTuple):
    text: str
    # A status, `alarm`, `muted`, or empty for plain text.
    tone: str = ""


def item_captions(item: MergedMember) -> Iterator[Caption]:
    texts = [*item.remarks, *(_fitting(reason) for reason in (item.own.reasons if item.own else ()))]
    for change in item.folded:
        name = cut_start("/".join(change.name.split("/")[-2:]), _CHARACTERS // 2 - 6)
        texts += [f"{name}: {reason.brief.removeprefix('value: ')}" for reason in change.reasons]
    yield from (Caption(cut(text, _CHARACTERS)) for text in texts[:_MAX_REASONS])
    if len(texts) > _MAX_REASONS:
        yield Caption(f"and {len(texts) - _MAX_REASONS:,} more")
    yield from _worst_error(item.changes)
    if counts := _counts([change for change in item.changes if change is not item.own]):
        yield Caption(f"constants: {counts}", "muted")


def region_captions(unit: Unit) -> Iterator[Caption]:
    changes = [change for item in unit.items for change in item.changes]
    ops = [item for item in unit.items if isinstance(item.member, Node)]
    if not any(item.status for item in unit.items):
        size = f"{counted(len(ops), 'unchanged op')}: " if unit.title and ops else ""
        yield Caption(_op_line(size, ops), "muted")
    for status, sign in (("added", "+ "), ("removed", "− ")):
        if found := [item for item in ops if item.status == status]:
            yield Caption(_op_line(sign, found), status)
    reasons = Counter(reason.brief for change in changes for reason in change.reasons if not reason.follows)
    told = [
        *(text for item in unit.items for text in item.remarks),
        *(text for text, _ in reasons.most_common()),
    ]
    yield from (Caption(cut(text, _CHARACTERS)) for text in told[:_REASONS_OF_REGION])
    yield from _worst_error(changes)
    shown = {item.own.new or item.own.old for item in unit.items if item.own}
    constants = sum((change.new or change.old) not in shown for change in changes)
    among = f" (with {counted(constants, 'constant')})" if constants else ""
    yield Caption(_counts(changes) + among, "muted")


def _fitting(reason: Reason) -> str:
    """The arrows show where an input is from, and long names would leave no room for the change."""
    has_error = reason.deviation and reason.deviation.differs
    return reason.brief if has_error or len(reason.text) > _CHARACTERS else reason.text


def _op_line(start: str, items: Sequence[MergedMember]) -> str:
    ops = [item.member.what for item in items]
    lines = (start + list_ops(ops, limit) for limit in range(_LISTED_OPS, 0, -1))
    return next(
        (line for line in lines if len(line) <= _CHARACTERS), cut(start + list_ops(ops, 1), _CHARACTERS)
    )


def _worst_error(changes: Sequence[Change]) -> Iterator[Caption]:
    deviations = (reason.deviation for change in changes for reason in change.reasons)
    if worst := max((each for each in deviations if each and each.differs), key=severity, default=None):
        parts = worst._replace(largest=None) if worst.is_alarming else worst
        yield Caption(parts.describe(), "alarm" if worst.is_alarming else "")


def _counts(changes: Sequence[Change]) -> str:
    counts = Counter(change.status for change in changes)
    return ", ".join(f"{counts[status]:,} {status}" for status in STATUSES if counts[status])
