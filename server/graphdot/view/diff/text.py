"""A review as about one screen of text."""

from collections.abc import Iterable, Iterator, Sequence

from graphdot.analysis.diff.listing import SIGNS
from graphdot.analysis.diff.totals import Row
from graphdot.text.wording import printable
from graphdot.view.diff.review import Entry, Review

MARKS = {**SIGNS, "breaking": "!", "note": "*"}
_WIDTH = 108
_LISTED_CHANGES = 20
_LISTED_WEIGHTS = 3
_LISTED_ALARMS = 20
_LISTED_OPS = 16
_LISTED_HEADER = 3
_LINES_OF_ENTRY = 6

# A line with the status that it is about, or `bold` for a heading.
Line = tuple[str, str]


def review_lines(review: Review) -> Iterator[Line]:
    return ((status, printable(line)) for status, line in _lines(review))


def _lines(review: Review) -> Iterator[Line]:
    if review.has_summary:
        yield "bold", "Signature" if review.signature else "Signature: unchanged"
        yield from _entries(review.signature)
        yield from _table(review.totals)
        yield from _op_counts(review.ops)
    if review.has_summary and review.changes:
        yield "bold", "Changes"
    yield from _entries(review.changes, _LISTED_CHANGES, "--all lists every op")
    yield from _entries([review.unconverted] if review.unconverted else [])
    if review.weights:
        alarms = sum(entry.status == "breaking" for entry in review.weights)
        yield "bold", f"Weights: {len(review.weights):,} with other values, the worst first"
        listed = max(min(alarms + 1, _LISTED_ALARMS), _LISTED_WEIGHTS)
        yield from _entries(review.weights[:listed])
    if review.has_summary and review.header:
        yield "bold", "Versions and metadata"
    # A model's own opset says most, and an optimizer adds many.
    header = sorted(review.header, key=lambda entry: "not set →" in entry.text)
    yield from _entries(header, _LISTED_HEADER if review.has_summary else None, "--all lists them")
    yield "", review.headline


def _entries(entries: Sequence[Entry], limit: int | None = None, hint: str = "") -> Iterator[Line]:
    shown = entries if limit is None or len(entries) <= limit + 1 else entries[:limit]
    for entry in shown:
        yield entry.status, f"{MARKS[entry.status]} {entry.text}"
        yield from (("", f"    {line}") for line in entry.lines[:_LINES_OF_ENTRY])
        if len(entry.lines) > _LINES_OF_ENTRY:
            yield "", f"    and {len(entry.lines) - _LINES_OF_ENTRY:,} more"
    if len(shown) < len(entries):
        yield "", f"  and {len(entries) - len(shown):,} more; {hint}"


def _table(rows: Sequence[Row]) -> Iterator[Line]:
    rows = [Row("Summary", "before", "after"), *(row._replace(name=f"  {row.name}") for row in rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        yield "bold" if row is rows[0] else "", "   ".join(cells).rstrip()


def _op_counts(rows: Sequence[Row]) -> Iterator[Line]:
    counts = [f"{row.name} {row.old} → {row.new}" for row in rows[:_LISTED_OPS]]
    more = [f"and {len(rows) - _LISTED_OPS:,} more"] if len(rows) > _LISTED_OPS else []
    yield from (("", f"  {line}") for line in _filled([*counts, *more]))


def _filled(items: Iterable[str]) -> Iterator[str]:
    """As many to a line as fit. `textwrap` would break within one."""
    line = ""
    for item in items:
        if line and len(line) + len(item) > _WIDTH - 4:
            yield f"{line},"
            line = ""
        line += f", {item}" if line else item
    if line:
        yield line
