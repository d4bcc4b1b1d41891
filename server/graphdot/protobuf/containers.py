"""One view of a message that holds graphs, whether it was decoded whole or lies in pages of text.

A dialect's reader walks containers, so it is written once for binary files and for text.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Protocol

from graphdot.ir.members import Member, Segment
from graphdot.protobuf.blocks import Matched
from graphdot.protobuf.build import string_value
from graphdot.protobuf.schema import Proto
from graphdot.protobuf.tree import Field, FieldKind, select
from graphdot.text.span import Span


class Located:
    """A message and, if it came from text, its syntax. `Matched` offers the same to a member."""

    # What a reader made of the message.
    derived: Any = None

    def __init__(
        self, message: Proto, field: Field | None = None, fields: Sequence[Field] | None = None
    ) -> None:
        self.message = message
        self.field = field
        self.fields = fields if fields is not None else field.children if field else ()

    @property
    def extent(self) -> Span | None:
        return self.field.extent if self.field else None

    @property
    def remainder(self) -> Located:
        return self

    def each(self, name: str) -> Iterator[Located]:
        """The messages of a field, repeated or not, that is no map."""
        value = getattr(self.message, name)
        syntax = select(self.fields, name)
        if not hasattr(value, "DESCRIPTOR"):
            return map(Located, value, syntax) if syntax else map(Located, value)
        if not self.message.HasField(name):
            return iter(())
        children = [child for field in syntax for child in field.children]
        return iter([Located(value, syntax[-1] if syntax else None, children)])

    def strings(self, name: str) -> Iterator[tuple[Any, Field | None]]:
        return zip_longest(getattr(self.message, name), select(self.fields, name, "string"))

    def entries(self, name: str) -> Iterator[tuple[Any, Any, Field | None]]:
        """The key, value and syntax of each entry of a map, sorted by key."""
        syntax = entries_by_key(self.fields, name)
        values = getattr(self.message, name)
        return ((key, values[key], syntax.get(str(key))) for key in sorted(values))

    def syntax(self, name: str, kind: FieldKind = "string") -> Field | None:
        return next(reversed(select(self.fields, name, kind)), None)


MessageSource = Located | Matched


@dataclass(frozen=True)
class MemberReader:
    """How the members of one type of container are made."""

    # From a message of the container's type that holds some of its fields.
    from_fragment: Callable[[Located], Sequence[Member]]
    from_record: Callable[[Matched], Member] | None = None
    # Whether a text of records may hold subgraphs, whose names are not among the identifying fields.
    may_nest: Callable[[str], bool] = lambda text: False


class Container(Protocol):
    extent: Span | None

    def segments(self, reader: MemberReader) -> list[tuple[Segment, int]]: ...

    def children(self, name: str) -> Sequence[Container]: ...

    def part(self, *names: str) -> Proto:
        """A message of the container's type that holds at least these fields."""

    def name_span(self, *path: str) -> Span | None:
        """The content of the string at `path`."""

    def whole(self) -> Proto: ...


class Decoded:
    """A container whose whole message is at hand. Its syntax, if any, counts from `origin`."""

    def __init__(self, located: Located, origin: int = 0) -> None:
        self._located = located
        self._origin = origin
        self.extent = located.field.extent.shifted(origin) if located.field else None

    def segments(self, reader: MemberReader) -> list[tuple[Segment, int]]:
        return [(Segment(reader.from_fragment(self._located)), self._origin)]

    def children(self, name: str) -> Sequence[Container]:
        return [Decoded(child, self._origin) for child in self._located.each(name)]

    def part(self, *names: str) -> Proto:
        return self._located.message

    def name_span(self, *path: str) -> Span | None:
        return string_span(self._located.fields, path, self._origin)

    def whole(self) -> Proto:
        return self._located.message


def entries_by_key(fields: Sequence[Field], name: str) -> dict[str, Field]:
    """The syntax of each entry of the map `name`."""
    keys = (
        (entry, entry.last("key", "string") or entry.last("key", "word")) for entry in select(fields, name)
    )
    return {string_value(key) if key else "": entry for entry, key in keys}


def string_span(fields: Sequence[Field], path: Sequence[str], origin: int) -> Span | None:
    for name in path[:-1]:
        fields = [child for field in select(fields, name) for child in field.children]
    return next((field.content.shifted(origin) for field in select(fields, path[-1], "string")), None)
