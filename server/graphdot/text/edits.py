"""Edits that fit into the text around them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from graphdot.text.buffer import LINE_END, Buffer
from graphdot.text.span import Span

# How far around a span to look for its separators and the ends of its lines.
_REACH = 400


class Edit(NamedTuple):
    span: Span
    text: str


def before(text: Buffer, offset: int) -> str:
    return text.slice(max(offset - _REACH, 0), offset)


def after(text: Buffer, offset: int) -> str:
    return text.slice(offset, min(offset + _REACH, len(text)))


def line_end(text: Buffer) -> str:
    """The one that the text uses."""
    found = LINE_END.search(text.slice(0, min(len(text), 100 * _REACH)))
    return found[0] if found else "\n"


def deletions(text: Buffer, spans: Iterable[Span]) -> list[Edit]:
    """Removes fields along with their commas and their lines. Comments stay."""
    merged: list[Span] = []
    for span in sorted(spans):
        gap = span.start - merged[-1].end if merged else _REACH
        if gap < _REACH and (gap <= 0 or not text.slice(merged[-1].end, span.start).strip(" \t\r\n,;")):
            merged[-1] = Span(merged[-1].start, max(merged[-1].end, span.end))
        else:
            merged.append(span)
    return [Edit(_widened(text, span), "") for span in merged]


def _widened(text: Buffer, span: Span) -> Span:
    start, end = span
    if separator := re.match(r"\s*[,;]", after(text, end)):
        end += separator.end()
    elif separator := re.search(r",\s*\Z", before(text, start)):
        # The last item of a list takes the comma before it along.
        return Span(start - len(separator[0]), end)
    indent = re.search(r"(?:\A|(?<=[\r\n]))[ \t]*\Z", before(text, start))
    rest = re.match(r"[ \t]*(\r\n?|\n)?", after(text, end))
    if rest and rest[1]:
        return Span(start - len(indent[0]), end + rest.end()) if indent else Span(start, end)
    return Span(start, end + (rest.end() if rest else 0))
