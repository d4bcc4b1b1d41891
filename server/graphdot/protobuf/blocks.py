"""The blocks of a protobuf text: the units that an edit replaces.

A block is one field of a container, or a container's opening or closing brace, with the white space and
comments before it. Containers are the messages that hold a graph's nodes, at whatever depth. Each item of
a list of nodes is a block. A graph within a node is part of that node's block, and has blocks of its own.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from itertools import chain
from typing import Any, Literal

from graphdot.caching import lazy
from graphdot.ir.faults import SyntaxFault
from graphdot.protobuf.build import build_with_faults
from graphdot.protobuf.layout import Place, Record
from graphdot.protobuf.parser import Parser
from graphdot.protobuf.schema import MessageType, Proto
from graphdot.protobuf.tree import Field, walk
from graphdot.text.span import Span


class Block:
    """Immutable but for its caches. Offsets count from the start of `text`."""

    kind: Literal["field", "open", "close"] = "field"
    # What a reader made of this block, kept here so that every version which has the block shares it.
    derived: Any = None
    # Those of its fields, at any depth, that have pages of their own.
    graphs: Sequence[Field] = ()
    # Whether it goes on with a list that an earlier block opened.
    continues_list = False
    # What parsing found wrong, without a look at the schema or into `graphs`.
    syntax_faults: Sequence[SyntaxFault] = ()

    def __init__(self, text: str, name: str, place: Place, after: Place) -> None:
        self.text = text
        self.name = name
        self.place = place
        self.after = after

    @property
    def length(self) -> int:
        return len(self.text)

    @property
    def own_text(self) -> Sequence[str]:
        """The text before, between and after its `graphs`."""
        return (self.text,)

    @property
    def fields(self) -> Sequence[Field]:
        return ()

    @property
    def fragment(self) -> Proto:
        """A message of the container's type that holds just this block, with its `graphs` left empty."""
        return self.place.type.new()

    @property
    def faults(self) -> Sequence[SyntaxFault]:
        return ()


class Brace(Block):
    def __init__(
        self, kind: Literal["open", "close"], text: str, name: str, place: Place, after: Place
    ) -> None:
        super().__init__(text, name, place, after)
        self.kind = kind


class Parsed(Block):
    """It leaves its graphs' text to their pages. Else each edit in a large one would keep a copy of it."""

    def __init__(
        self,
        source: str,
        span: Span,
        place: Place,
        fields: Sequence[Field],
        faults: Sequence[SyntaxFault],
        after: Place,
        *,
        nests: bool,
        continues_list: bool = False,
    ) -> None:
        self.name = fields[0].name if fields else ""
        self.place = place
        self.after = after
        self._fields = fields
        self.syntax_faults = faults
        self.continues_list = continues_list
        if nests:
            self.graphs = sorted((f for f in walk(fields) if f.inner), key=lambda graph: graph.span)
        self._length = span.end - span.start
        self._own_text = []
        start = span.start
        for graph in self.graphs:
            assert graph.inner
            end = span.start + graph.content.start
            self._own_text.append(source[start:end])
            start = end + graph.inner.length
        self._own_text.append(source[start : span.end])

    @property
    def length(self) -> int:
        return self._length

    @property
    def own_text(self) -> Sequence[str]:
        return self._own_text

    @property
    def text(self) -> str:  # type: ignore[override]
        first, *others = self._own_text
        inner = (graph.inner.text for graph in self.graphs if graph.inner)
        return "".join([first, *chain.from_iterable(zip(inner, others, strict=True))])

    @property
    def fields(self) -> Sequence[Field]:
        return self._fields

    @property
    def fragment(self) -> Proto:
        return self._built[0]

    @property
    def faults(self) -> Sequence[SyntaxFault]:
        return self._built[1]

    @lazy
    def _built(self) -> tuple[Proto, list[SyntaxFault]]:
        # The text serves only to find the lines of syntax faults.
        text = self.text if self.syntax_faults else ""
        return build_with_faults(text, self._fields, self.place.type, self.syntax_faults)


class Remainder:
    """What follows a record's identifying fields. Layers repeat, so thousands of blocks share one."""

    derived: Any = None

    def __init__(self, of_type: MessageType, text: str) -> None:
        parser = Parser(text, [of_type])
        self.message, self.faults = build_with_faults(text, parser.parse_all(), of_type, parser.faults)


class Matched(Block):
    """A record that one regular expression took. Nothing more is done until it is asked for."""

    def __init__(self, text: str, record: Record, place: Place) -> None:
        self.text = text
        self.name = record.name
        self.place = place.home
        self.after = place
        self.continues_list = record.listed
        self._record = record

    @property
    def identity(self) -> list[Any]:
        """Its identifying fields, in the order of `Layout.records`."""
        values: list[Any] = list(self._record.match_identity(self.text).groups(""))
        for index in self._record.repeated:
            values[index] = tuple(values[index].split('"')[1::2])
        return values

    @property
    def _rest_start(self) -> int:
        return int(self._record.match_identity(self.text).end())

    @property
    def extent(self) -> Span:
        return Span(self.text.index("{" if self._record.listed else self.name), len(self.text))

    @property
    def rest(self) -> str:
        return self.text[self._rest_start : -1]

    @lazy
    def remainder(self) -> Remainder:
        return _remainder(self._record.type, self.rest)

    @lazy
    def field(self) -> Field:
        if not self._record.listed:
            return Parser(self.text, self.place.types).parse_one()[0]
        return Parser(self.text, self.place.types).parse_items(self.name)[0]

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
    def faults(self) -> Sequence[SyntaxFault]:
        faults = self.remainder.faults
        return faults and [fault.shifted(self._rest_start) for fault in faults]


def same(old: Block, new: Block) -> bool:
    """Whether `old` can stand for `new`, and so keep its caches."""
    return (
        type(old) is type(new)
        and old.place is new.place
        and old.after is new.after
        and old.own_text == new.own_text
        and old.syntax_faults == new.syntax_faults
        and [graph.inner for graph in old.graphs] == [graph.inner for graph in new.graphs]
    )


_remainder = functools.lru_cache(maxsize=8192)(Remainder)
