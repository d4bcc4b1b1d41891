"""Guesses what binary protobuf holds. Decoding proves nothing: most bytes decode as any message."""

import re
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from typing import BinaryIO

from graphdot.protobuf import wire

_OP_TYPE = re.compile(rb"[A-Za-z_][\w.:>/ -]{0,300}")
_FIELDS_PROBED = 64


def has_op_at(*ways: tuple[int, ...]) -> Callable[[BinaryIO, int], bool]:
    """A test of a file and its size: whether one of these paths of field numbers ends in an op type."""
    is_graph = any(way[0] == 1 for way in ways)

    def fits(file: BinaryIO, size: int) -> bool:
        # Only a bare graph repeats its field 1, which spares a walk over all its nodes in search of another.
        if not is_graph and _starts_with_nodes(file, size):
            return False
        return any(_leads_to_op(file, 0, size, way) for way in ways)

    return fits


def first_fields(file: BinaryIO, size: int, most: int = _FIELDS_PROBED) -> list[wire.Entry]:
    fields: list[wire.Entry] = []
    with suppress(wire.Malformed):
        fields.extend(islice(wire.entries(file, 0, size), most))
    return fields


def layout_of(fields: list[wire.Entry]) -> set[tuple[int, int]]:
    """Each field's number and wire type."""
    return {(entry.number, entry.wire_type) for entry in fields}


def _starts_with_nodes(file: BinaryIO, size: int) -> bool:
    fields = first_fields(file, size, 3)
    return len(fields) == 3 and layout_of(fields) == {(1, wire.DELIMITED)}


def _leads_to_op(file: BinaryIO, start: int, end: int, way: tuple[int, ...]) -> bool:
    if not way:
        return end - start <= 300 and bool(_OP_TYPE.fullmatch(wire.read_bytes(file, start, end)))
    with suppress(wire.Malformed):
        # A node may have any number of inputs before its op type, and a graph as many weights before a node.
        fields = islice(wire.entries(file, start, end), _FIELDS_PROBED * 1000)
        wanted = (entry for entry in fields if entry.number == way[0] and entry.wire_type == wire.DELIMITED)
        return any(_leads_to_op(file, e.value_start, min(e.end, end), way[1:]) for e in islice(wanted, 3))
    return False
