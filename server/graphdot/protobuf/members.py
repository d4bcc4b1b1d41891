"""What the dialects' members have in common."""

from typing import Any

from graphdot.caching import lazy
from graphdot.ir.members import Mark, MarkRole, Member
from graphdot.protobuf.containers import MessageSource
from graphdot.protobuf.tree import Field
from graphdot.text.span import Span


class FromSource(Member):
    """A member that is one message of the file."""

    record: MessageSource

    @property
    def extent(self) -> Span | None:
        return self.record.extent

    @lazy
    def _proto(self) -> Any:
        return self.record.message

    @property
    def proto(self) -> Any:
        return self._proto

    def string_marks(self, role: MarkRole, field_name: str) -> list[Mark]:
        strings = self.record.field.all(field_name, "string") if self.record.field else ()
        return [Mark(role, string.content, index) for index, string in enumerate(strings)]


def mark(role: MarkRole, string: Field | None, key: int | str = 0) -> Mark | None:
    return Mark(role, string.content, key) if string else None


def extent_of(syntax: Field | None) -> Span | None:
    return syntax.extent if syntax else None
