"""One view of a message that holds graphs, whether it was decoded whole or lies in pages of text.

A dialect's reader walks containers, so it is written once for binary files and for text.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Protocol

from graphdot.ir.body import Segment
from graphdot.ir.members import Member
from graphdot.syntax.blocks import Block, Matched, Place
from graphdot.syntax.build import repeated_fault, string_value
from graphdot.syntax.faults import Fault, quoted
from graphdot.syntax.pages import Page, PagedText
from graphdot.syntax.schema import Proto
from graphdot.syntax.tokens import TOKEN
from graphdot.syntax.tree import Field, FieldKind, select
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


Source = Located | Matched


@dataclass(frozen=True)
class MemberReader:
    """How the members of one type of container are made."""

    # From a message of the container's type that holds some of its fields.
    from_fragment: Callable[[Located], Sequence[Member]]
    from_record: Callable[[Matched], Member] | None = None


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
        return _string_span(self._located.fields, path, self._origin)

    def whole(self) -> Proto:
        return self._located.message


class Paged:
    """A container in a `PagedText`. Making the tree of these costs one step per page."""

    def __init__(self, place: Place, opening: Block | None = None, start: int = 0) -> None:
        self.extent: Span | None = None
        self._place = place
        self._opening = opening
        self._start = start
        self._closed = opening is None
        self._pages: list[tuple[Page, int]] = []
        self._inner: dict[str, list[Paged]] = {}

    @classmethod
    def root(cls, text: PagedText) -> Paged:
        stack = [root := cls(text.root)]
        for page, start in zip(text.pages, text.starts, strict=False):
            block = page.blocks[0]
            while stack[-1]._place is not block.place:
                stack.pop()._end(start)
            if block.kind == "field":
                stack[-1]._pages.append((page, start))
            elif block.kind == "open":
                stack.append(cls(block.after, block, start))
                stack[-2]._inner.setdefault(block.name, []).append(stack[-1])
            else:
                stack[-1]._closed = True
                stack.pop()._end(start + page.length)
        for container in stack:
            container._end(text.starts[-1])
        return root

    def segments(self, reader: MemberReader) -> list[tuple[Segment, int]]:
        return [(page.derived or _read_page(page, reader), start) for page, start in self._pages]

    def children(self, name: str) -> Sequence[Container]:
        # Written as a list, `function [{…}, {…}]`, containers are a single block and are decoded whole.
        listed = [
            child
            for block, start in self._blocks(name)
            for child in Decoded(Located(block.fragment, fields=block.fields), start).children(name)
        ]
        return sorted([*self._inner.get(name, ()), *listed], key=lambda child: child.extent or Span(0, 0))

    def part(self, *names: str) -> Proto:
        message = self._place.type.new()
        for name in names:
            for block, _ in self._blocks(name):
                message.MergeFrom(block.fragment)
        return message

    def name_span(self, *path: str) -> Span | None:
        spans = (_string_span(block.fields, path, start) for block, start in self._blocks(path[0]))
        return next(filter(None, spans), None)

    def whole(self) -> Proto:
        message = self._place.type.new()
        for page, _ in self._pages:
            for block in page.blocks:
                if isinstance(block, Matched):
                    getattr(message, block.name).append(block.message)
                elif block.name not in self._inner:
                    message.MergeFrom(block.fragment)
        for name in self._inner:
            for child in self.children(name):
                target = getattr(message, name)
                target = target.add() if self._place.type.fields[name].is_repeated else target
                target.SetInParent()
                target.MergeFrom(child.whole())
        return message

    def faults(self) -> Iterator[list[Fault]]:
        """A page's worth at a time, so that a caller can stop in between."""
        if self._opening and not self._closed:
            message = f"this {quoted(self._opening.name)} is never closed: a '}}' is missing"
            yield [Fault(self._name_span(), message)]
        for page, start in self._pages:
            yield [fault.shifted(start) for fault in page.faults]
        for name, descriptor in self._place.type.fields.items():
            if not descriptor.is_repeated:
                spans = [block.fields[0].name_span.shifted(start) for block, start in self._blocks(name)]
                spans += [inner._name_span() for inner in self._inner.get(name, ())]
                yield [repeated_fault(name, span) for span in sorted(spans)[1:]]
        for containers in self._inner.values():
            for container in containers:
                yield from container.faults()

    def extents(self) -> Iterator[Span]:
        """Of the containers within this one, each from its name on, outermost first."""
        for container in (container for containers in self._inner.values() for container in containers):
            yield Span(container._name_span().start, container.extent.end if container.extent else 0)
            yield from container.extents()

    def _end(self, end: int) -> None:
        self.extent = Span(self._start, end)

    def _name_span(self) -> Span:
        token = TOKEN.match(self._opening.text if self._opening else "")
        assert token and token.lastindex
        return Span(*token.span(token.lastindex)).shifted(self._start)

    def _blocks(self, name: str) -> list[tuple[Block, int]]:
        return [(block, start + at) for page, start in self._pages for block, at in page.parsed.get(name, ())]


def entries_by_key(fields: Sequence[Field], name: str) -> dict[str, Field]:
    """The syntax of each entry of the map `name`."""
    keys = (
        (entry, entry.last("key", "string") or entry.last("key", "word")) for entry in select(fields, name)
    )
    return {string_value(key) if key else "": entry for entry, key in keys}


def _read_page(page: Page, reader: MemberReader) -> Segment:
    members: list[Member] = []
    origins: list[int] = []
    for block, start in zip(page.blocks, page.starts, strict=True):
        if block.derived is None:
            if isinstance(block, Matched) and reader.from_record:
                block.derived = (reader.from_record(block),)
            else:
                block.derived = reader.from_fragment(Located(block.fragment, fields=block.fields))
        for member in block.derived:
            members.append(member)
            origins.append(start)
    segment = page.derived = Segment(members, origins)
    return segment


def _string_span(fields: Sequence[Field], path: Sequence[str], origin: int) -> Span | None:
    for name in path[:-1]:
        fields = [child for field in select(fields, name) for child in field.children]
    return next((field.content.shifted(origin) for field in select(fields, path[-1], "string")), None)
