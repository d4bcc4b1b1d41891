"""Features of the text's shape alone: folding, selection ranges and formatting."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from graphdot.cancel import NEVER
from graphdot.errors import Refused
from graphdot.protobuf.blocks import Matched
from graphdot.protobuf.tree import Field, walk
from graphdot.reading.document import TextDocument
from graphdot.text.edits import Edit, line_end
from graphdot.text.span import Span

# Editors show no more folds than this. In a longer text than the next, only whole nodes fold.
_MOST_FOLDS = 5000
_FULLY_FOLDED_CHARACTERS = 400_000
_MOST_ASIDES = 50_000
_LONG_ASIDE_CHARACTERS = 200
_MOST_FORMATTED_CHARACTERS = 20_000_000


def folds(document: TextDocument) -> list[tuple[int, int]]:
    """The first and last line of each. The line of the closing brace stays in view."""
    text = document.text
    found: dict[int, int] = {}
    lines = (
        (text.position(span.start)[0], text.position(span.end)[0] - 1)
        for span in chain(document.containers(), _messages(document))
    )
    for first, last in islice((pair for pair in lines if pair[0] < pair[1]), _MOST_FOLDS):
        found.setdefault(first, last)
    return sorted(found.items())


def asides(document: TextDocument) -> list[tuple[int, int]]:
    """The folds that hide long metadata, such as stack traces. Neighbouring fields share one."""
    text, names = document.text, "|".join(document.form.asides if document.form else ())
    if not names:
        return []
    # Indentation tells where they end, which spares the parsing of every node.
    field = rf"(?:{names}) \{{\r?\n(?:\1[ \t].*+\n)*+\1\}}"
    runs = re.finditer(rf"\n([ \t]*+){field}(?:\r?\n\1{field})*+", str(text))
    long = (run for run in runs if run.end() - run.start() > _LONG_ASIDE_CHARACTERS)
    return [
        (text.position(run.start() + 1)[0], text.position(run.end())[0] - 1)
        for run in islice(long, _MOST_ASIDES)
    ]


def selections(document: TextDocument, offset: int) -> list[Span]:
    """Ever larger spans around `offset`."""
    spans = [Span(0, len(document.text)), *(span for span in document.containers() if span.touches(offset))]
    field: Field | None
    for field, origin in document.fields_between(offset, offset):
        while field:
            inner = [field.extent, field.span, field.content] if field.kind != "message" else [field.extent]
            spans += [span.shifted(origin) for span in (*inner, field.name_span)]
            field = next((child for child in field.children if child.extent.touches(offset - origin)), None)
    nested = spans[:1]
    for span in spans:
        if (
            span.start < span.end
            and span.touches(offset)
            and span != nested[-1]
            and nested[-1].touches(span.start)
            and nested[-1].touches(span.end)
        ):
            nested.append(span)
    return nested[::-1]


def formatted(document: TextDocument, indent: str) -> list[Edit]:
    """Refuses a text with a syntax error, whose braces cannot be trusted. JSON is left as it is."""
    if document.model.text is None:
        return []
    if len(document.text) > _MOST_FORMATTED_CHARACTERS:
        raise Refused(f"a text of more than {_MOST_FORMATTED_CHARACTERS // 10**6} MB is not formatted")
    for problem in document.model.find_syntax_problems(NEVER):
        if problem.code == "syntax" and problem.span:
            raise Refused(
                f"mend line {document.text.position(problem.span.start)[0] + 1} first: {problem.message}"
            )
    old = str(document.text)
    assert document.form
    new = document.form.format(old, indent, line_end(document.text))
    return [] if new == old else [Edit(Span(0, len(old)), new)]


def _messages(document: TextDocument) -> Iterator[Span]:
    size = len(document.text)
    if document.pages and size > _FULLY_FOLDED_CHARACTERS:
        for block, start in islice(document.pages.all_between(0, size), _MOST_FOLDS):
            extents = (
                [block.extent]
                if isinstance(block, Matched)
                else [f.extent for f in (*block.fields, *block.graphs)]
            )
            yield from (extent.shifted(start) for extent in extents)
    else:
        for field, origin in document.fields_between(0, size):
            yield from (inner.extent.shifted(origin) for inner in walk([field]) if inner.kind == "message")
