"""Cuts protobuf text into blocks: the units that an edit replaces.

A block is one field of a container, or a container's opening or closing brace, with the white space and
comments before it. Containers are the messages that hold a graph's nodes, at whatever depth.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from graphdot.lazy import lazy
from graphdot.syntax.build import build
from graphdot.syntax.faults import NEVER_CLOSED, Fault
from graphdot.syntax.parser import LANDMARKS, MAX_PAYLOAD_CHARACTERS, Parser
from graphdot.syntax.schema import MessageType, Proto
from graphdot.syntax.tokens import NO_CONFLICT, TRIVIA
from graphdot.syntax.tree import Field
from graphdot.text.span import Span

# A block depends on no text further than this from its start, other than its own and that of the next
# `LOOKAHEAD_BLOCKS` blocks. That is what lets an edit rescan only its surroundings.
LOOKAHEAD_CHARACTERS = MAX_PAYLOAD_CHARACTERS
LOOKAHEAD_BLOCKS = 5

_FAST_NESTING = 8
_OPENING = re.compile(rf"{TRIVIA}(\w++){TRIVIA}:?{TRIVIA}{NO_CONFLICT}[{{<]")
_CLOSING = re.compile(rf"{TRIVIA}{NO_CONFLICT}[}}>](?:{TRIVIA}[,;])?")
_END = re.compile(rf"{TRIVIA}\Z")


@dataclass(frozen=True, eq=False)
class Layout:
    """How one dialect's text is cut. Fields are named as in `tensorflow.GraphDef.node`."""

    containers: frozenset[str]
    # The fields that come by the thousand, each with the string fields that identify one, in the order in
    # which protobuf prints them. Such a block is matched by one regular expression, and parsed on demand.
    records: Mapping[str, Sequence[str]]


class Place:
    """The scanner's whole state: the containers that are open. Equal places are the same object."""

    def __init__(self, layout: Layout, of_type: MessageType, parent: Place | None = None) -> None:
        self.layout = layout
        self.type = of_type
        self.parent = parent
        self.types: tuple[MessageType, ...] = (*(parent.types if parent else ()), of_type)
        self.inner = {
            name: Place(layout, child, self)
            for name in of_type.fields
            if f"{of_type.full_name}.{name}" in layout.containers and (child := of_type.child(name))
        }
        self.records = [
            _Record(name, child, identity)
            for name in of_type.fields
            if (identity := layout.records.get(f"{of_type.full_name}.{name}"))
            and (child := of_type.child(name))
        ]

    def owner_of(self, name: str) -> Place:
        """Where a message of this name belongs: here or, if a brace is missing, further out."""
        place: Place | None = self
        while name in LANDMARKS and place:
            if place.type.child(name):
                return place
            place = place.parent
        return self

    def home_of(self, name: str) -> Place:
        """Like `owner_of`, but a record whose container was closed too early goes back into it."""
        pending = [self.owner_of(name)]
        for place in pending if not pending[0].type.child(name) else ():
            if any(record.name == name for record in place.records):
                return place
            pending += place.inner.values()
        return pending[0]


class Block:
    """Immutable but for its caches. Offsets count from the start of `text`."""

    kind: Literal["field", "open", "close"] = "field"
    # The identifying fields of a block that was matched without parsing, in `Layout.records` order.
    identity: Sequence[Any] | None = None
    # What a reader made of this block, kept here so that every version which has the block shares it.
    derived: Any = None

    def __init__(self, text: str, name: str, place: Place, after: Place) -> None:
        self.text = text
        self.name = name
        self.place = place
        self.after = after

    @property
    def fields(self) -> Sequence[Field]:
        return ()

    @property
    def fragment(self) -> Proto:
        """A message of the container's type that holds just this block."""
        return self.place.type.new()

    @property
    def faults(self) -> Sequence[Fault]:
        return ()


class _Brace(Block):
    def __init__(
        self, kind: Literal["open", "close"], text: str, name: str, place: Place, after: Place
    ) -> None:
        super().__init__(text, name, place, after)
        self.kind = kind


class _Parsed(Block):
    def __init__(self, text: str, place: Place, fields: Sequence[Field], faults: Sequence[Fault]) -> None:
        super().__init__(text, fields[0].name if fields else "", place, place)
        self._fields = fields
        self.syntax_faults = faults

    @property
    def fields(self) -> Sequence[Field]:
        return self._fields

    @property
    def fragment(self) -> Proto:
        return self._built[0]

    @property
    def faults(self) -> Sequence[Fault]:
        return self._built[1]

    @lazy
    def _built(self) -> tuple[Proto, list[Fault]]:
        return build_with_faults(self.text, self._fields, self.place.type, self.syntax_faults)


class Remainder:
    """What follows a record's identifying fields. Layers repeat, so thousands of blocks share one."""

    derived: Any = None

    def __init__(self, of_type: MessageType, text: str) -> None:
        parser = Parser(text, [of_type])
        self.message, self.faults = build_with_faults(text, parser.parse_all(), of_type, parser.faults)


class Matched(Block):
    identity: Sequence[Any]

    def __init__(self, match: re.Match[str], record: _Record, place: Place) -> None:
        self.text = match[0]
        self.name = record.name
        self.place = self.after = place
        identity: list[Any] = list(match.groups(""))
        rest = identity.pop()
        for index in record.repeated:
            identity[index] = tuple(identity[index].split('"')[1::2])
        self.identity = identity
        self._record = record
        self._rest_length = len(rest)

    @property
    def extent(self) -> Span:
        return Span(self.text.index(self.name), len(self.text))

    @property
    def rest(self) -> str:
        return self.text[-1 - self._rest_length : -1]

    @lazy
    def remainder(self) -> Remainder:
        return _remainder(self._record.type, self.rest)

    @lazy
    def field(self) -> Field:
        return Parser(self.text, self.place.types).parse_one()[0]

    @property
    def fields(self) -> Sequence[Field]:
        return [self.field]

    @property
    def message(self) -> Proto:
        """The record itself."""
        given = {
            name: value for name, value in zip(self._record.identity, self.identity, strict=True) if value
        }
        message = self._record.type.new(**given)
        message.MergeFrom(self.remainder.message)
        return message

    @property
    def fragment(self) -> Proto:
        return self.place.type.new(**{self.name: [self.message]})

    @property
    def faults(self) -> Sequence[Fault]:
        faults = self.remainder.faults
        return faults and [fault.shifted(len(self.text) - 1 - self._rest_length) for fault in faults]


def scan(text: str, place: Place) -> Iterator[Block]:
    """Blocks whose texts, joined, are `text`."""
    position = 0
    while position < len(text):
        block: Block
        for record in place.records:
            if match := record.match(text, position, position + LOOKAHEAD_CHARACTERS):
                block = Matched(match, record, place)
                break
        else:
            block = _scan_slowly(text, position, place)
        yield block
        position += len(block.text)
        place = block.after


def same(old: Block, new: Block) -> bool:
    """Whether `old` can stand for `new`, and so keep its caches."""
    alike = (
        type(old) is type(new) and old.place is new.place and old.after is new.after and old.text == new.text
    )
    return alike and getattr(old, "syntax_faults", None) == getattr(new, "syntax_faults", None)


def build_with_faults(
    text: str, fields: Sequence[Field], of_type: MessageType, syntax_faults: Sequence[Fault]
) -> tuple[Proto, list[Fault]]:
    """The message and all faults. On a line with a syntax error, what else does not fit is noise."""
    misfits: list[Fault] = []
    message = build(fields, of_type, misfits)
    if syntax_faults and misfits:
        lines = {text.rfind("\n", 0, fault.span.start) for fault in syntax_faults}
        misfits = [fault for fault in misfits if text.rfind("\n", 0, fault.span.start) not in lines]
        # An unclosed message takes in fields that were meant for the one around it.
        unclosed = min((f.span.start for f in syntax_faults if NEVER_CLOSED in f.message), default=len(text))
        misfits = [fault for fault in misfits if fault.span.start < unclosed]
    return message, [*syntax_faults, *misfits]


def _scan_slowly(text: str, start: int, place: Place) -> Block:
    if opening := _OPENING.match(text, start):
        place = place.home_of(opening[1])
        if opening[1] in place.inner:
            return _Brace("open", opening[0], opening[1], place, place.inner[opening[1]])
    elif place.parent and (closing := _CLOSING.match(text, start)):
        # A brace too many shows itself by what follows: a field that only this container has.
        following = _OPENING.match(text, closing.end())
        name = following[1] if following else ""
        if not (
            name in LANDMARKS and place.type.child(name) and not place.parent.owner_of(name).type.child(name)
        ):
            return _Brace("close", closing[0], "", place, place.parent)
    elif _END.match(text, start):
        return Block(text[start:], "", place, place)
    parser = Parser(text, place.types, start)
    fields = parser.parse_one()
    return _Parsed(text[start : parser.end], place, fields, parser.faults)


class _Record:
    def __init__(self, name: str, of_type: MessageType, identity: Sequence[str]) -> None:
        self.name = name
        self.type = of_type
        self.identity = identity
        self.repeated = [index for index, field in enumerate(identity) if of_type.fields[field].is_repeated]

    @lazy
    def match(self) -> Any:
        plain = r'[^"\\\n\ud800-\udfff]*+'
        string = r'"(?:[^"\\\n]++|\\.)*+"'
        head = "".join(
            rf'((?:\s*+{field} ?:\s*+"{plain}")*+)'
            if index in self.repeated
            else rf'(?:\s*+{field} ?:\s*+"({plain})")?+'
            for index, field in enumerate(self.identity)
        )
        inside = r"""[^{}<>"'#]*+"""
        message = "(?!)"
        for _ in range(_FAST_NESTING):
            message = rf"\{{{inside}(?:(?:{message}|{string}){inside})*+\}}"
        others = "|".join(field for field in self.type.fields if field not in self.identity)
        rest = rf"(?:\s*+(?:{others})(?:\s*+:?\s*+{message}|: {string}))*+\s*+"
        return re.compile(rf"\s*+{self.name}\s*+:?\s*+\{{{head}({rest})\}}(?!{TRIVIA}[,;])").match


_remainder = functools.lru_cache(maxsize=8192)(Remainder)
