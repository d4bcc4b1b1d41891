"""The members that a reader makes at once."""

from collections.abc import Iterable, Sequence
from typing import Any

from graphdot.ir.attributes import Tensor
from graphdot.ir.members import Declared, DeclaredRole, GraphContext, Mark, Node, Ref
from graphdot.ir.types import UNKNOWN, ValueType
from graphdot.text.span import Span


class StatedNode(Node):
    """A node of a format that lists the type of each output with it."""

    output_types: tuple[ValueType, ...]
    # In a text.
    span: Span | None
    own_marks: Sequence[Mark]

    @property
    def extent(self) -> Span | None:
        return self.span

    @property
    def marks(self) -> Sequence[Mark]:
        return self.own_marks

    def stated_types(self, graph: GraphContext) -> tuple[ValueType, ...]:
        return self.output_types

    def declared_types(self, graph: GraphContext) -> Sequence[ValueType]:
        return self.output_types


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
        extent: Span | None = None,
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
        self._extent = extent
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
