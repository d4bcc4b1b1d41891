"""The syntax tree of protobuf text."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Literal

from graphdot.text.span import Span

if TYPE_CHECKING:
    from graphdot.protobuf.pages import PagedText

# `skipped` is a tensor's payload that was too long to parse, and `missing` a name with no value yet.
FieldKind = Literal["message", "string", "word", "template", "skipped", "missing"]


class Field:
    """One value of a field. `f: [1, 2]` gives two, with the same `name_span`, and `f: []` a `missing` one."""

    __slots__ = ("bare", "children", "closed", "inner", "kind", "listed", "name", "name_span", "span", "text")

    def __init__(self, name: str, name_span: Span, kind: FieldKind, span: Span, text: str = "") -> None:
        self.name = name
        self.name_span = name_span
        self.kind = kind
        # The value, with its quotes or braces.
        self.span = span
        # A word, or the still escaped content of a string.
        self.text = text
        self.children: Sequence[Field] = ()
        # In place of `children`, for a graph within a block: its `content`, in pages of its own.
        self.inner: PagedText | None = None
        # Whether the closing quote or brace is there.
        self.closed = True
        self.listed = False
        # Whether `span` has no quotes or braces to strip, as in ONNX's textual syntax.
        self.bare = False

    @property
    def extent(self) -> Span:
        """Name and value; for an item of a list, only the value."""
        return self.span if self.listed else Span(self.name_span.start, self.span.end)

    @property
    def content(self) -> Span:
        """The value without its quotes or braces."""
        if self.kind in ("string", "message") and not self.bare:
            return Span(self.span.start + 1, self.span.end - self.closed)
        return self.span

    def all(self, name: str, kind: FieldKind = "message") -> list["Field"]:
        return select(self.children, name, kind)

    def last(self, name: str, kind: FieldKind = "message") -> "Field | None":
        """The value that counts for a field that is not repeated."""
        return next(reversed(self.all(name, kind)), None)


def select(fields: Sequence[Field], name: str, kind: FieldKind = "message") -> list[Field]:
    return [field for field in fields if field.name == name and field.kind == kind]


def walk(fields: Sequence[Field]) -> Iterator[Field]:
    """Every field, each before its children."""
    pending = list(reversed(fields))
    while pending:
        field = pending.pop()
        yield field
        pending += reversed(field.children)
