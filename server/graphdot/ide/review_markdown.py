"""A review of two models as Markdown, for a pull request."""

from collections.abc import Iterator, Sequence

from graphdot.analysis.diff.totals import Row
from graphdot.ide import markdown
from graphdot.text.wording import cut
from graphdot.view.diff.review import Entry, Review

# These keep it within the 65,536 characters that GitHub takes for a comment, for all but the oddest names.
_MAX_ENTRIES = 40
_MAX_LINES = 4
_LINE_CHARACTERS = 240
_OPEN_WEIGHTS = 5
_WORDS = {"added": "Added:", "removed": "Removed:", "renamed": "Renamed:", "breaking": "⚠️"}


def review_markdown(review: Review) -> str:
    return "\n\n".join(filter(None, _blocks(review))) + "\n"


def _blocks(review: Review) -> Iterator[str]:
    paths = [model.path for model in (review.comparison.old, review.comparison.new)]
    names = dict.fromkeys(markdown.code(path.name) for path in paths if path)
    yield f"## Model changes{': ' * bool(names)}{' → '.join(names)}"
    yield f"{review.headline}."
    if review.has_summary:
        yield "### Signature"
        yield _list(review.signature) or "Unchanged."
        yield "### Summary"
        yield _table("", review.totals)
        yield _folded("Op counts", _table("Op", review.ops[:_MAX_ENTRIES]) if review.ops else "")
    if review.changes:
        yield "### Changes"
        yield _list(review.changes)
    yield _list([review.unconverted] if review.unconverted else [])
    if review.weights:
        yield "### Weights"
        yield f"{len(review.weights):,} with other values, the worst first."
        yield _list(review.weights[:_OPEN_WEIGHTS])
        yield _folded("More weights", _list(review.weights[_OPEN_WEIGHTS:]))
    yield _folded("Versions and metadata", _list(review.header))
    yield from (f"> {_text(note)}" for note in review.comparison.notes)


def _list(entries: Sequence[Entry]) -> str:
    lines = []
    for entry in entries[:_MAX_ENTRIES]:
        lines.append(" ".join(filter(None, ("-", _WORDS.get(entry.status), _text(entry.text)))))
        lines += [f"  - {_text(line)}" for line in entry.lines[:_MAX_LINES]]
        lines += [f"  - and {len(entry.lines) - _MAX_LINES:,} more"] * (len(entry.lines) > _MAX_LINES)
    lines += [f"- and {len(entries) - _MAX_ENTRIES:,} more"] * (len(entries) > _MAX_ENTRIES)
    return "\n".join(lines)


def _table(corner: str, rows: Sequence[Row]) -> str:
    columns = 4 if any(row.change for row in rows) else 3
    head = [(corner, "Before", "After", "Change"), ("---", "---:", "---:", "---:")]
    lines = [*head, *(tuple(map(_text, row)) for row in rows)]
    return "\n".join(f"| {' | '.join(cells[:columns])} |" for cells in lines)


def _folded(title: str, body: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>" if body else ""


def _text(text: str) -> str:
    """A name that starts with `@` would notify somebody, and a word joiner keeps it from that."""
    return markdown.plain(cut(text, _LINE_CHARACTERS)).replace("@", "@\u2060")
