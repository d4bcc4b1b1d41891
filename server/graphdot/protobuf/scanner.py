"""Cuts protobuf text into blocks."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from graphdot.protobuf.blocks import Block, Brace, Parsed
from graphdot.protobuf.layout import Nest, Place
from graphdot.protobuf.parser import LANDMARKS, MAX_PAYLOAD_CHARACTERS, NEXT_ITEM, Parser
from graphdot.protobuf.runs import Run, take_records
from graphdot.protobuf.tokens import NO_CONFLICT, TRIVIA
from graphdot.text.span import Span

if TYPE_CHECKING:
    from graphdot.protobuf.pages import PagedText

# A block depends on no text further than this from its start, other than its own and that of the next
# `LOOKAHEAD_BLOCKS` blocks. That is what lets an edit rescan only its surroundings.
LOOKAHEAD_CHARACTERS = MAX_PAYLOAD_CHARACTERS
LOOKAHEAD_BLOCKS = 5
_OPENING = re.compile(rf"{TRIVIA}(\w++){TRIVIA}:?{TRIVIA}{NO_CONFLICT}[{{<]")
_CLOSING = re.compile(rf"{TRIVIA}{NO_CONFLICT}[}}>](?:{TRIVIA}[,;])?")
_END = re.compile(rf"{TRIVIA}\Z")


def scan(text: str, place: Place, position: int, nest: Nest) -> Iterator[Block | Run]:
    """Blocks whose texts, joined, are `text` from `position` on; in a nested graph, up to its end."""
    while position < len(text):
        start = position
        for record in place.records:
            position = yield from take_records(record, place, text, position)
        if position == start:
            if place.is_nested and not place.state and _ends_graph(text, position, place):
                return
            block = _scan_slowly(text, position, place, nest)
            yield block
            position += block.length
            place = block.after


def _ends_graph(text: str, start: int, place: Place) -> bool:
    """At its brace or, if that is missing, at a field of a message around it."""
    if opening := _OPENING.match(text, start):
        name = opening[1]
        return name in LANDMARKS and not place.type.child(name) and any(t.child(name) for t in place.types)
    return bool(_CLOSING.match(text, start) or _END.match(text, start))


def _scan_slowly(text: str, start: int, place: Place, nest: Nest) -> Block:
    if place.state:
        return _BlockParser(text, place.home, start, nest).block(place.state)
    if opening := _OPENING.match(text, start):
        place = place.home_of(opening[1])
        if opening[1] in place.inner:
            return Brace("open", opening[0], opening[1], place, place.inner[opening[1]])
    elif place.parent and (closing := _CLOSING.match(text, start)):
        # A brace too many shows itself by what follows: a field that only this container has.
        following = _OPENING.match(text, closing.end())
        name = following[1] if following else ""
        if not (
            name in LANDMARKS and place.type.child(name) and not place.parent.owner_of(name).type.child(name)
        ):
            return Brace("close", closing[0], "", place, place.parent)
    elif _END.match(text, start):
        return Block(text[start:], "", place, place)
    return _BlockParser(text, place, start, nest).block()


class _BlockParser(Parser):
    """Takes a list of records an item at a time, and leaves the graphs within a record to `nest`."""

    def __init__(self, text: str, place: Place, start: int, nest: Nest) -> None:
        super().__init__(text, place.types, start)
        self._place = self._after = place
        self._nest = nest
        # The graphs so far, each with the number of faults before it.
        self._graphs: list[tuple[int, PagedText]] = []

    def block(self, listed: str = "") -> Parsed:
        fields = self.parse_items(listed) if listed else self.parse_one()
        return Parsed(
            self._text,
            Span(self._origin, self.end),
            self._place,
            fields,
            self.faults,
            self._after,
            nests=bool(self._graphs),
            continues_list=bool(listed),
        )

    def _stops_after_item(self, name: str) -> bool:
        is_record = len(self._types) == len(self._place.types) and any(
            record.name == name for record in self._place.records
        )
        if is_record and NEXT_ITEM.match(self._text, self.end):
            self._after = self._place.within(name)
        return self._after is not self._place

    def _end_field(self) -> None:
        if self._after is self._place:
            super()._end_field()

    def _inner(self, name: str) -> PagedText | None:
        place, owner = self._place, self._types[-2]
        if not (owner and f"{owner.full_name}.{name}" in place.layout.nested):
            return None
        types = [of_type for of_type in self._types[len(place.types) :] if of_type]
        if not any(record.type is types[0] for record in place.records):
            return None
        pages = self._nest(place.nested(*types), self._stop)
        self._graphs.append((len(self._faults), pages))
        self._stop = min(self._stop + pages.length, len(self._text))
        return pages

    def _has_faults_since(self, count: int) -> bool:
        return super()._has_faults_since(count) or any(
            before >= count and pages.has_syntax_faults for before, pages in self._graphs
        )
