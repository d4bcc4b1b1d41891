"""Reads a FlatBuffer by its schema, with every offset checked and without loading its weights."""

from __future__ import annotations

import struct
from dataclasses import dataclass, field
from typing import Any, BinaryIO, NamedTuple

from graphdot.dialects.tflite.schema import ENUMS, SCALARS, TABLES, FieldSpec
from graphdot.errors import UnreadableFile
from graphdot.limits import MAX_NODES, MAX_STRUCTURE_BYTES, structure_too_large, too_many_nodes

# These vectors may be as large as the weights, and stay in the file.
_BULK_FIELDS = frozenset({"data", "custom_options", "values", "custom"})
# Tables may share their parts, so a small file could unfold to any size. Real files share next to nothing.
_MOST_UNFOLDING = 8
_SPARE_BYTES = 1 << 16
_UNPACKERS = {name: struct.Struct(f"<{code}") for name, code in SCALARS.items()}
# It counts from its own place.
_OFFSET = _UNPACKERS["uint32"]


class Extent(NamedTuple):
    """Bytes of the file."""

    offset: int
    length: int


@dataclass
class Table:
    """A vector of scalars is its little-endian `bytes`, or an `Extent` if it stays in the file."""

    type: str
    fields: dict[str, Any] = field(default_factory=dict)
    # Whether the file gives it a field, or a member of a union, that is newer than the schema.
    has_unknown: bool = False

    def __getitem__(self, name: str) -> Any:
        """If absent, a scalar has its default, a vector or a string is empty, and a table is None."""
        if name in self.fields:
            return self.fields[name]
        spec = TABLES[self.type][name]
        if spec.type in SCALARS:
            return bool(spec.default) if spec.type == "bool" else spec.default
        return "" if spec.type == "string" else () if spec.type.startswith("[") else None

    def numbers(self, name: str) -> tuple[Any, ...]:
        """The items of a vector of scalars."""
        item = TABLES[self.type][name].type.strip("[]")
        data = self.fields.get(name, b"")
        count = len(data) // _UNPACKERS[item].size
        return struct.unpack(f"<{count}{SCALARS[item]}", data)

    def updated(self, **changes: object) -> Table:
        """A copy. None removes a field, and a list of numbers is packed."""
        fields = self.fields | changes
        for name, value in changes.items():
            item = TABLES[self.type][name].type.strip("[]")
            if value is None:
                del fields[name]
            elif isinstance(value, list) and item in SCALARS:
                fields[name] = struct.pack(f"<{len(value)}{SCALARS[item]}", *value)
        return Table(self.type, fields, self.has_unknown)


class _Vtable(NamedTuple):
    # Each with its offset in the table.
    fields: list[tuple[FieldSpec, int]]
    has_unknown: bool
    # How many bytes of the table hold those fields.
    size: int


def damaged(cause: str) -> UnreadableFile:
    return UnreadableFile(f"the file is damaged ({cause}); download or convert it again")


class Reader:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._size = file.seek(0, 2)
        self._read = 0
        self._vtables: dict[tuple[int, str], _Vtable] = {}
        self._shared: dict[Extent, bytes] = {}

    def root(self, type_name: str) -> Table:
        return self._table(self._number("uint32", 0), type_name)

    def extent(self, offset: int, length: int) -> Extent:
        self._check(offset, length)
        return Extent(offset, length)

    def _check(self, offset: int, length: int) -> None:
        if offset < 0:
            raise damaged("an offset leads to before its start")
        if offset + length > self._size:
            raise UnreadableFile(
                f"the file is cut short or damaged (it has {self._size:,} bytes, and refers to byte"
                f" {offset + length:,}); download or convert it again"
            )

    def load(self, offset: int, length: int) -> bytes:
        self._check(offset, length)
        self._read += length
        if self._read > MAX_STRUCTURE_BYTES:
            raise structure_too_large()
        if self._read > _MOST_UNFOLDING * self._size + _SPARE_BYTES:
            raise damaged("its tables refer to the same bytes over and over")
        self._file.seek(offset)
        return self._file.read(length).ljust(length, b"\0")

    def load_shared(self, extent: Extent) -> bytes:
        """For a buffer, which any number of equal tensors may share."""
        if extent not in self._shared:
            self._shared[extent] = self.load(*extent)
        return self._shared[extent]

    def _number(self, type_name: str, offset: int) -> Any:
        unpacker = _UNPACKERS[type_name]
        return unpacker.unpack(self.load(offset, unpacker.size))[0]

    def _table(self, start: int, type_name: str) -> Table:
        # A table starts with the way to its vtable, which tables with the same fields share.
        key = start - self._number("int32", start), type_name
        if key not in self._vtables:
            self._vtables[key] = self._vtable(*key)
        fields, has_unknown, size = self._vtables[key]
        table = Table(type_name, {}, has_unknown)
        data = self.load(start, size)
        for spec, place in fields:
            if unpacker := _UNPACKERS.get(spec.type):
                table.fields[spec.name] = unpacker.unpack_from(data, place)[0]
            else:
                self._field(table, spec, start + place + _OFFSET.unpack_from(data, place)[0])
        return table

    def _vtable(self, start: int, type_name: str) -> _Vtable:
        """Two sizes, and then where in the table each field lies."""
        count = self._number("uint16", start) // 2 - 2
        if count < 0:
            raise damaged(f"a {type_name} has no layout")
        places = struct.unpack(f"<{count}H", self.load(start + 4, 2 * count))
        specs = TABLES[type_name].values()
        known = max((spec.slot for spec in specs), default=-1) + 1
        present = [(spec, places[spec.slot]) for spec in specs if spec.slot < count and places[spec.slot]]
        size = max((place + _UNPACKERS.get(spec.type, _OFFSET).size for spec, place in present), default=0)
        return _Vtable(present, any(places[known:]), size)

    def _field(self, table: Table, spec: FieldSpec, start: int) -> None:
        """One that lies apart from its table, at `start`."""
        if spec.type == "string":
            encoded = self.load(start + 4, self._number("uint32", start))
            table.fields[spec.name] = encoded.decode(errors="backslashreplace")
        elif spec.type.startswith("["):
            table.fields[spec.name] = self._vector(start, spec)
        elif not spec.type.startswith("union "):
            table.fields[spec.name] = self._table(start, spec.type)
        elif number := table[f"{spec.name}_type"]:
            member = ENUMS[spec.type.removeprefix("union ")].get(number)
            if member:
                table.fields[spec.name] = self._table(start, member)
            table.has_unknown |= member is None

    def _vector(self, start: int, spec: FieldSpec) -> Extent | bytes | list[Table]:
        item = spec.type[1:-1]
        count = self._number("uint32", start)
        if unpacker := _UNPACKERS.get(item):
            read = self.extent if spec.name in _BULK_FIELDS else self.load
            return read(start + 4, count * unpacker.size)
        self._check(start + 4, 4 * count)
        if item == "Operator" and count > MAX_NODES:
            raise too_many_nodes()
        offsets = _OFFSET.iter_unpack(self.load(start + 4, 4 * count))
        return [self._table(start + 4 * n + offset, item) for n, (offset,) in enumerate(offsets, 1)]
