"""Lays tables out as a FlatBuffer. What stayed in the source file goes last, to be streamed."""

import struct
from collections.abc import Iterator
from typing import Any

from graphdot.dialects.tflite.flatbuffer import Extent, Table
from graphdot.dialects.tflite.schema import SCALARS, TABLES, FieldSpec
from graphdot.errors import InvalidOption

# Offsets within a FlatBuffer are signed 32-bit numbers.
MAX_FLATBUFFER_BYTES = (1 << 31) - 1
# Kernels read weights where they lie, with vector instructions.
_ALIGNMENT = 16
# Each vector that may lie after the FlatBuffer instead, with the fields that then say where.
_OUTSIDE = {
    ("Buffer", "data"): ("offset", "size"),
    ("Operator", "custom_options"): ("large_custom_options_offset", "large_custom_options_size"),
}


def lay_out(root: Table, identifier: bytes) -> list[bytes | Extent]:
    """The file, as new bytes and extents of the source. Past 2 GB, its buffers follow the FlatBuffer."""
    runs = list(_Layout(root, identifier, outside=False).runs())
    if sum(len(run) if isinstance(run, bytes) else run.length for run in runs) <= MAX_FLATBUFFER_BYTES:
        return runs
    return list(_Layout(root, identifier, outside=True).runs())


class _Layout:
    """Offsets point forwards, so a table is written before its parts, and patched once they have a place."""

    def __init__(self, root: Table, identifier: bytes, *, outside: bool) -> None:
        self._outside = outside
        self._head = bytearray(4) + identifier
        # Each with the place to patch and its items' width; the width is 0 for one outside the FlatBuffer.
        self._bulk: list[tuple[int, Extent, int]] = []
        self._point(0, self._table(root))

    def runs(self) -> Iterator[bytes | Extent]:
        end = len(self._head)
        tail = list[bytes | Extent]()
        for place, extent, width in sorted(self._bulk, key=lambda entry: not entry[2]):
            count = struct.pack("<I", extent.length // width % 2**32) if width else b""
            lead = bytes(-(end + len(count)) % _ALIGNMENT) + count
            end += len(lead)
            if not width:
                struct.pack_into("<Q", self._head, place, end)
            elif end <= MAX_FLATBUFFER_BYTES:
                self._point(place, end - len(count))
            tail += [lead, extent]
            end += extent.length
        yield bytes(self._head)
        yield from tail

    def _align(self, width: int, before: int = 0) -> int:
        """Pads so that what follows `before` bytes is aligned, and gives the end."""
        self._head += bytes(-(len(self._head) + before) % width)
        return len(self._head)

    def _point(self, place: int, target: int) -> None:
        struct.pack_into("<I", self._head, place, target - place)

    def _table(self, table: Table) -> int:
        if table.has_unknown:
            raise InvalidOption(f"a {table.type} has fields of a newer TensorFlow Lite, which would be lost")
        table, moved = self._moved_outside(table)
        specs = [TABLES[table.type][name] for name in table.fields]
        places, size = {}, 4
        for spec in sorted(specs, key=_width, reverse=True):
            size += -size % _width(spec)
            places[spec.slot] = size
            size += _width(spec)
        slots = [places.get(slot, 0) for slot in range(max(places, default=-1) + 1)]
        vtable = self._align(2)
        self._head += struct.pack(f"<{len(slots) + 2}H", 4 + 2 * len(slots), size, *slots)
        start = self._align(8)
        self._head += struct.pack("<i", start - vtable).ljust(size, b"\0")
        for spec in specs:
            if spec.name in moved:
                self._bulk.append((start + places[spec.slot], moved[spec.name], 0))
            else:
                self._field(spec, table[spec.name], start + places[spec.slot])
        return start

    def _moved_outside(self, table: Table) -> tuple[Table, dict[str, Extent]]:
        for (type_name, name), (offset, size) in _OUTSIDE.items():
            if self._outside and table.type == type_name and table[name] and table[name].length:
                extent = table[name]
                return table.updated(**{name: None, offset: 0, size: extent.length}), {offset: extent}
        return table, {}

    def _field(self, spec: FieldSpec, value: Any, place: int) -> None:
        item = spec.type.strip("[]")
        if spec.type in SCALARS:
            struct.pack_into(f"<{SCALARS[spec.type]}", self._head, place, value)
        elif isinstance(value, Table):
            self._point(place, self._table(value))
        elif isinstance(value, Extent):
            self._bulk.append((place, value, struct.calcsize(SCALARS[item])))
        elif isinstance(value, str):
            self._point(place, self._vector(value.encode(), 1))
            self._head.append(0)
        elif isinstance(value, bytes):
            self._point(place, self._vector(value, struct.calcsize(SCALARS[item])))
        else:
            start = self._vector(bytes(4 * len(value)), 4)
            self._point(place, start)
            for index, table in enumerate(value):
                self._point(start + 4 + 4 * index, self._table(table))

    def _vector(self, data: bytes, width: int) -> int:
        start = self._align(max(width, 4), before=4)
        self._head += struct.pack("<I", len(data) // width) + data
        return start


def _width(spec: FieldSpec) -> int:
    return struct.calcsize(SCALARS.get(spec.type, "I"))
