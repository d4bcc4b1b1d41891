"""What `graphdot.reviewDiff` gives. docs/protocol.md describes the fields."""

from collections.abc import Sequence
from typing import TypedDict

from graphdot.ide.review_markdown import review_markdown
from graphdot.view.diff.review import Entry, Review

_MAX_WEIGHTS = 200


class LinkJson(TypedDict):
    label: str
    key: str


class EntryJson(TypedDict):
    status: str
    text: str
    lines: list[str]
    links: list[LinkJson]


class ReviewResult(TypedDict):
    headline: str
    signature: list[EntryJson]
    # Each row is a name, the old figure, the new one, and the change.
    totals: list[list[str]]
    ops: list[list[str]]
    changes: list[EntryJson]
    weights: list[EntryJson]
    weightCount: int
    header: list[EntryJson]
    markdown: str


def review_result(review: Review) -> ReviewResult:
    return {
        "headline": review.headline,
        "signature": _entries(review.signature),
        "totals": [list(row) for row in review.totals] if review.has_summary else [],
        "ops": [list(row) for row in review.ops] if review.has_summary else [],
        "changes": _entries([*review.changes, *filter(None, [review.unconverted])]),
        "weights": _entries(review.weights[:_MAX_WEIGHTS]),
        "weightCount": len(review.weights),
        "header": _entries(review.header),
        "markdown": review_markdown(review),
    }


def _entries(entries: Sequence[Entry]) -> list[EntryJson]:
    return [
        {
            "status": entry.status,
            "text": entry.text,
            "lines": list(entry.lines),
            "links": [{"label": label, "key": key} for label, key in entry.links],
        }
        for entry in entries
    ]
