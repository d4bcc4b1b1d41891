"""What the dialects' members have in common."""

from collections.abc import Iterable, Sequence
from typing import Any

from graphdot.caching import lazy
from graphdot.ir.attributes import Tensor
from graphdot.ir.members import Declared, DeclaredRole, Mark, MarkRole, Member, Ref
from graphdot.ir.types import UNKNOWN, ValueType
from graphdot.protobuf.containers import MessageSource
from graphdot.protobuf.tree import Field
from graphdot.text.span import Span


class FromSource(Member):
    """A member that is one message of the file."""

    source: MessageSource

    @property
    def extent(self) -> Span | None:
        return self.source.extent

    @lazy
    def _proto(self) -> Any:
        return self.source.message

    @property
    def proto(self) -> Any:
        return self._proto

    def string_marks(self, role: MarkRole, field_name: str) -> list[Mark]:
        strings = self.source.field.all(field_name, "string") if self.source.field else ()
        return [Mark(role, string.content, index) for index, string in enumerate(strings)]


class StatedValue(Declared):
    """A declared value that is known in full as soon as it is read."""

    def __init__(
        self,
        role: DeclaredRole,
        name: str,
        of_type: ValueType = UNKNOWN,
        *,
        defines: str | None = None,
        reads: tuple[str, Ref] | None = None,
        syntax: Field | None = None,
        marks: Iterable[Mark | None] = (),
        constant: Tensor | None = None,
        proto: Any = None,
        signature: str = "",
    ) -> None:
        """`reads` is the value that it points to, as written and taken apart."""
        self.role = role
        self.name = name
        self.signature = signature
        self.defines = () if defines is None else (defines,)
        self.inputs = (reads[0],) if reads else ()
        self._refs = (reads[1],) if reads else ()
        self._type = of_type
        self._extent = syntax.extent if syntax else None
        self._marks = [mark for mark in marks if mark]
        self._constant = constant
        self._proto = proto

    @property
    def refs(self) -> tuple[Ref, ...]:
        return self._refs

    def ref(self, slot: int) -> Ref:
        return self._refs[slot]

    @property
    def type(self) -> ValueType:
        return self._type

    @property
    def extent(self) -> Span | None:
        return self._extent

    @property
    def marks(self) -> Sequence[Mark]:
        return self._marks

    @property
    def constant(self) -> Tensor | None:
        return self._constant

    @property
    def proto(self) -> Any:
        return self._proto

    def output_name(self, port: int) -> str:
        return self.name


def mark(role: MarkRole, string: Field | None, key: int | str = 0) -> Mark | None:
    return Mark(role, string.content, key) if string else None
