"""How much data a tensor holds, also where that was left unread."""

import re
from typing import NamedTuple

from graphdot.ir.graph import Graph
from graphdot.ir.members import Member
from graphdot.protobuf.schema import Proto
from graphdot.text.wording import counted

# A weight with more text than this is not counted; its length only says what it cannot hold.
_MAX_COUNTED_CHARACTERS = 65_536
_BYTE_FIELDS = ("raw_data", "external_data", "tensor_content")
# The fewest and the most bytes that a number takes on the wire.
_NUMBER_WIDTHS = {"float_data": (4, 4), "double_data": (8, 8)}
_VARINT_WIDTH = (1, 10)

_LITERAL = re.compile(r""""((?:[^"\\]++|\\.)*+)"|'((?:[^'\\]++|\\.)*+)'|#[^\r\n]*+""")
_BYTE_ESCAPE = re.compile(r"\\(?:[0-7]{1,3}|[xX][0-9a-fA-F]{1,2}|[^uU])")
_WORD = re.compile(r"[\w.][\w.+-]*+")


class Amount(NamedTuple):
    """The bounds on the length of one field of a tensor: in bytes for raw data, and otherwise in values."""

    field: str
    least: int
    most: int

    @property
    def is_raw(self) -> bool:
        return self.field in _BYTE_FIELDS

    def misfit(self, needed: int) -> str:
        """What to say if it cannot be `needed`."""
        if self.least <= needed <= self.most:
            return ""
        bound, held = ("at most ", self.most) if needed > self.most else ("at least ", self.least)
        return (
            f"needs {counted(needed, 'byte' if self.is_raw else 'value')} of {self.field}, "
            f"but has {bound if self.least < self.most else ''}{held:,}"
        )


def amount_held(graph: Graph, member: Member, tensor: Proto, field: str) -> Amount | None:
    """None if the field is empty, as in a stripped weight."""
    loaded = len(getattr(tensor, field))
    if tensor.omitted.field != field:
        return Amount(field, loaded, loaded) if loaded else None
    length = tensor.omitted.length
    if graph.model.text is None:
        narrowest, widest = (1, 1) if field in _BYTE_FIELDS else _NUMBER_WIDTHS.get(field, _VARINT_WIDTH)
        return Amount(field, length // widest, length // narrowest)
    count = None
    if length <= _MAX_COUNTED_CHARACTERS:
        start = graph.origin(member) + tensor.omitted.offset
        written = graph.model.text.slice(start, start + length)
        count = _count_bytes(written) if field in _BYTE_FIELDS else _count_numbers(written, field)
    return (
        Amount(field, 0, length + loaded) if count is None else Amount(field, count + loaded, count + loaded)
    )


def _count_bytes(literals: str) -> int | None:
    """None if they hold an escape that may stand for several bytes."""
    pieces = (double or single for double, single in _LITERAL.findall(literals))
    content = "".join(_BYTE_ESCAPE.sub("_", piece) for piece in pieces)
    return None if "\\" in content else len(content.encode(errors="replace"))


def _count_numbers(written: str, field: str) -> int:
    return len(_WORD.findall(written)) - written.count(field)
