"""Cuts protobuf text into blocks."""

from __future__ import annotations

import re
from collections.abc import Iterator

from graphdot.protobuf.blocks import Block, Brace, Matched, Parsed
from graphdot.protobuf.layout import Place
from graphdot.protobuf.parser import LANDMARKS, MAX_PAYLOAD_CHARACTERS, Parser
from graphdot.protobuf.tokens import NO_CONFLICT, TRIVIA

# A block depends on no text further than this from its start, other than its own and that of the next
# `LOOKAHEAD_BLOCKS` blocks. That is what lets an edit rescan only its surroundings.
LOOKAHEAD_CHARACTERS = MAX_PAYLOAD_CHARACTERS
LOOKAHEAD_BLOCKS = 5
_OPENING = re.compile(rf"{TRIVIA}(\w++){TRIVIA}:?{TRIVIA}{NO_CONFLICT}[{{<]")
_CLOSING = re.compile(rf"{TRIVIA}{NO_CONFLICT}[}}>](?:{TRIVIA}[,;])?")
_END = re.compile(rf"{TRIVIA}\Z")


def scan(text: str, place: Place) -> Iterator[Block]:
    """Blocks whose texts, joined, are `text`."""
    position = 0
    while position < len(text):
        start = position
        for record in place.records:
            # Records come in runs of thousands.
            take = record.match
            while match := take(text, position, position + LOOKAHEAD_CHARACTERS):
                yield Matched(match[0], record, place)
                position = match.end()
        if position == start:
            block = _scan_slowly(text, position, place)
            yield block
            position += len(block.text)
            place = block.after


def _scan_slowly(text: str, start: int, place: Place) -> Block:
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
    parser = Parser(text, place.types, start)
    fields = parser.parse_one()
    return Parsed(text[start : parser.end], place, fields, parser.faults)
