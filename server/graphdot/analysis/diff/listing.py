"""A comparison as lines of text, and as JSON."""

from collections import Counter
from collections.abc import Iterator
from typing import TypedDict

from graphdot.analysis.diff.change import STATUSES, Change
from graphdot.analysis.diff.compare import Comparison
from graphdot.analysis.diff.weights import WeightChange
from graphdot.text.wording import counted, printable

SIGNS = {"added": "+", "removed": "-", "changed": "~", "renamed": "="}


class ReasonJson(TypedDict):
    aspect: str
    text: str


class ChangeJson(TypedDict):
    status: str
    name: str
    oldName: str | None
    op: str
    graph: str
    reasons: list[ReasonJson]


class HeaderChangeJson(TypedDict):
    name: str
    old: str | None
    new: str | None


class WeightJson(TypedDict):
    name: str
    oldName: str | None
    dtype: str | None
    oldDtype: str | None
    maxError: float | None
    relativeError: float | None
    nonFinite: int
    oldNonFinite: int


class DiffJson(TypedDict):
    added: list[str]
    removed: list[str]
    changed: list[str]
    renamed: list[list[str]]
    details: list[ChangeJson]
    header: list[HeaderChangeJson]
    signature: list[str]
    breaksCallers: bool
    weights: list[WeightJson]
    notes: list[str]


def diff_json(comparison: Comparison) -> DiffJson:
    return {
        "added": comparison.names("added"),
        "removed": comparison.names("removed"),
        "changed": comparison.names("changed"),
        "renamed": [list(pair) for pair in comparison.renamed],
        "details": list(map(_change_json, comparison.changes)),
        "header": [{"name": name, "old": old, "new": new} for name, old, new in comparison.header],
        "signature": [change.text for change in comparison.signature],
        "breaksCallers": any(change.breaks for change in comparison.signature),
        "weights": list(map(_weight_json, comparison.weights)),
        "notes": list(comparison.notes),
    }


def _weight_json(change: WeightChange) -> WeightJson:
    return {
        "name": change.name,
        "oldName": change.old_name,
        "dtype": change.type.dtype,
        "oldDtype": change.old_type.dtype if change.old_type else None,
        "maxError": change.deviation.largest,
        "relativeError": change.deviation.relative,
        "nonFinite": change.deviation.non_finite,
        "oldNonFinite": change.deviation.old_non_finite,
    }


def _change_json(change: Change) -> ChangeJson:
    return {
        "status": change.status,
        "name": change.name,
        "oldName": change.old_name,
        "op": change.op,
        "graph": change.graph,
        "reasons": [{"aspect": reason.aspect, "text": reason.text} for reason in change.reasons],
    }


def diff_lines(comparison: Comparison) -> Iterator[tuple[str, str]]:
    """Each line with the status that it is about. Mere renames come last, as there may be thousands."""
    yield from (("changed", printable(f"! {change.text}")) for change in comparison.signature)
    yield from (("changed", printable(f"~ {change.describe()}")) for change in comparison.header)
    graph = ""
    for change in sorted(comparison.changes, key=lambda change: change.status == "renamed"):
        if change.graph != graph:
            graph = change.graph
            yield "", printable(f"in {graph or 'the main graph'}:")
        name = change.name if change.old_name is None else f"{change.old_name} → {change.name}"
        yield change.status, printable(f"{SIGNS[change.status]} {name} ({change.op})")
        yield from (("", printable(f"    {reason.text}")) for reason in change.reasons)
    yield from (("changed", printable(f"~ weight {w.name}: {w.describe()}")) for w in comparison.weights)
    yield "", summary(comparison)


def summary(comparison: Comparison) -> str:
    counts = Counter(change.status for change in comparison.changes)
    parts = [f"{counts[status]:,} {status}" for status in STATUSES if counts[status]]
    if comparison.signature:
        parts.insert(0, f"{counted(len(comparison.signature), 'change')} to the signature")
    if comparison.header:
        parts.append(f"{counted(len(comparison.header), 'change')} to versions or metadata")
    return ", ".join(parts) or "No differences"
