"""The groups, datasets and attributes of an HDF5 file (File Format Specification, level 2).

They are read here because h5py needs a process of its own, since a damaged file can crash it, and starting
that takes longer than all the rest of a picture. Only hard links are followed.
"""

import math
import struct
from collections.abc import Iterator, Mapping
from typing import BinaryIO, NamedTuple

from graphdot.caching import lazy
from graphdot.dialects.keras.hdf5_containers import NOWHERE, Containers, Damaged, number, padded
from graphdot.errors import UnreadableFile
from graphdot.limits import MAX_LOADED_TENSOR_BYTES

# The types of messages in an object's header.
_DATASPACE, _LINK_INFO, _DATATYPE, _LINK, _EXTERNAL_FILES, _LAYOUT = 1, 2, 3, 6, 7, 8
_ATTRIBUTE, _SHARING, _CONTINUATION, _SYMBOL_TABLE, _ATTRIBUTE_INFO = 12, 15, 16, 17, 21
_PADDING = 0
_IS_SHARED = 2
# How the pointer to a shared message begins if it leads into a heap, and not to another object.
_IN_HEAP = b"\3\1"
# The classes of datatypes, and of layouts.
_INTEGER, _FLOAT, _STRING, _OPAQUE, _COMPOUND, _ENUMERATION, _VARIABLE_LENGTH = 0, 1, 3, 5, 6, 8, 9
_CONTIGUOUS, _VIRTUAL = 1, 3
# By their bytes, and the bits of their exponent.
_FLOATS = {(2, 5): "float16", (2, 8): "bfloat16", (4, 8): "float32", (8, 11): "float64"}

_FIRST_MESSAGE = struct.Struct("<HHB3x")
_MESSAGE = struct.Struct("<BHB")
_ORDERED_MESSAGE = struct.Struct("<BHB2x")


class Dataset(NamedTuple):
    path: str
    dtype: str | None
    shape: tuple[int, ...] | None
    # Its offset, its few bytes, `encoded` or `elsewhere`.
    storage: int | bytes | str


def root_of(file: BinaryIO, size: int) -> "Object":
    containers = Containers(file, size)
    block = containers.read(0, 80)
    if not block.startswith(b"\x89HDF\r\n\x1a\n") or block[8] > 3:
        raise Damaged("it does not start as one")
    widths = block[13:15] if block[8] < 2 else block[9:11]
    if not {2, 4, 8, 16}.issuperset(widths):
        raise Damaged("its addresses have no width that HDF5 knows")
    if widths != b"\x08\x08":
        raise UnreadableFile(
            "its HDF5 addresses or lengths are not 8 bytes wide, and GraphDot reads no others;"
            " load it in Keras and save it again"
        )
    if block[8] < 2:
        extension, base, end, root = NOWHERE, *struct.unpack_from("<Q8xQ16xQ", block, 24 + 4 * block[8])
    else:
        base, extension, end, root = struct.unpack_from("<4Q", block, 12)
    # The end still counts a user block that `h5unjam` has taken off.
    end -= base
    if end > size:
        raise Damaged(f"it has {size:,} of its {end:,} bytes")
    if extension != NOWHERE:
        containers.shared_heaps = Object(containers, extension, {}).shared_heaps()
    return Object(containers, root, {})


class Object:
    """A group or a dataset."""

    def __init__(self, file: Containers, address: int, known: dict[int, "Object"]) -> None:
        self._file = file
        self._address = address
        self._known = known
        known[address] = self

    @lazy
    def members(self) -> Mapping[str, "Object | None"]:
        """By name. None stands for a link that is not followed."""
        messages = self._messages
        links = [_link(message) for message in messages.get(_LINK, ())]
        for table in messages.get(_SYMBOL_TABLE, ()):
            links += self._file.symbols(*struct.unpack_from("<QQ", table))
        for info in messages.get(_LINK_INFO, ()):
            heap, tree = struct.unpack_from("<QQ", info, 10 if info[1] & 1 else 2)
            links += (_link(self._file.heap_object(heap, record[4:])) for record in self._file.records(tree))
        links.sort(key=lambda link: link[0])
        return {_text(name): None if address is None else self._at(address) for name, address in links}

    def walk(self, path: str, walked: set["Object"]) -> Iterator[tuple[str, Dataset | None]]:
        """All below it, by their paths. None stands for a group, which is entered once."""
        walked.add(self)
        for name, member in self.members.items():
            inner = f"{path}/{name}"
            self._file.spend(len(inner))
            if member is None:
                yield inner, Dataset(inner, None, None, "elsewhere")
            elif _LAYOUT in member._messages:
                yield inner, member._as_dataset(inner)
            else:
                yield inner, None
                if member not in walked:
                    yield from member.walk(inner, walked)

    def strings(self, name: str) -> list[str] | None:
        """An attribute's, of which it has none if it is no text. None if there is no such attribute."""
        if name not in self._attributes:
            return None
        datatype, dataspace, data = self._attributes[name]
        kind, size, shape = datatype[0] & 15, number(datatype[4:8]), _shape(dataspace)
        if shape is None or kind not in (_STRING, _VARIABLE_LENGTH):
            return []
        if (length := math.prod(shape) * size) > len(data):
            raise Damaged(f"its attribute {name} is cut short")
        items = [data[at : at + size] for at in range(0, length, size)]
        if kind == _STRING:
            return [_text(item.rstrip(b"\0")) for item in items]
        places = (struct.unpack("<IQI", item) for item in items)
        return [_text(self._file.string(*place)) if length else "" for length, *place in places]

    def shared_heaps(self) -> dict[int, int]:
        """Of the superblock's extension: the heap for each type of shared message, as after `h5repack -s`."""
        heaps: dict[int, int] = {}
        for message in self._messages.get(_SHARING, ()):
            table, count = struct.unpack_from("<xQB", message)
            (indexes,) = self._file.fields(table, b"SMTB", f"{30 * count}s")
            for kinds, heap in struct.iter_unpack("<2xH18xQ", indexes):
                heaps |= {kind: heap for kind in range(16) if kinds >> kind & 1}
        return heaps

    def _shared(self, kind: int, pointer: bytes) -> bytes:
        if pointer.startswith(_IN_HEAP):
            return self._file.heap_object(self._file.shared_heaps[kind], pointer[2:10])
        return self._at(number(pointer[2:10]))._messages[kind][0]

    def _as_dataset(self, path: str) -> Dataset:
        messages = self._messages
        if _DATATYPE not in messages or _DATASPACE not in messages:
            raise Damaged(f"{path} has no type")
        datatype, layout = messages[_DATATYPE][0], messages[_LAYOUT][0]
        kind = layout[1] if layout[0] >= 3 else None
        is_big_endian = (datatype[1] if datatype[0] & 15 != _COMPOUND else _first_field(datatype)[1]) & 1
        address, length = struct.unpack_from("<QQ", layout, 2) if kind == _CONTIGUOUS else (NOWHERE, 0)
        storage: int | bytes | str = address
        if _EXTERNAL_FILES in messages or kind == _VIRTUAL:
            storage = "elsewhere"
        elif address == NOWHERE or is_big_endian:
            storage = "encoded"
        elif length <= MAX_LOADED_TENSOR_BYTES:
            storage = self._file.read(address, length)
        return Dataset(path, _dtype(datatype), _shape(messages[_DATASPACE][0]), storage)

    def _at(self, address: int) -> "Object":
        return self._known.get(address) or Object(self._file, address, self._known)

    @lazy
    def _attributes(self) -> Mapping[str, list[bytes]]:
        messages = list(self._messages.get(_ATTRIBUTE, ()))
        for info in self._messages.get(_ATTRIBUTE_INFO, ()):
            heap, tree = struct.unpack_from("<QQ", info, 4 if info[1] & 1 else 2)
            for record in self._file.records(tree):
                holder = self._file.shared_heaps[_ATTRIBUTE] if record[8] & _IS_SHARED else heap
                messages.append(self._file.heap_object(holder, record[:8]))
        attributes = {}
        for message in messages:
            name, datatype, dataspace, data = _attribute(message)
            flags = message[1] if message[0] > 1 else 0
            attributes[_text(name.rstrip(b"\0"))] = [
                self._shared(_DATATYPE, datatype) if flags & 1 else datatype,
                self._shared(_DATASPACE, dataspace) if flags & 2 else dataspace,
                data,
            ]
        return attributes

    @lazy
    def _messages(self) -> Mapping[int, list[bytes]]:
        """Those of its header, by their type."""
        head, blocks = self._first_block()
        found: dict[int, list[bytes]] = {}
        for start, length in blocks:
            self._file.enter(start)
            block, at = self._file.read(start, length), 0
            while at + head.size <= length:
                kind, size, flags = head.unpack_from(block, at)
                at += head.size + size
                message = block[at - size : at]
                if kind == _CONTINUATION:
                    more, room = struct.unpack_from("<QQ", message)
                    # The later form has a signature before its messages, and a checksum after them.
                    blocks.append((more, room) if head is _FIRST_MESSAGE else (more + 4, room - 8))
                elif kind != _PADDING:
                    whole = self._shared(kind, message) if flags & _IS_SHARED else message
                    found.setdefault(kind, []).append(whole)
        return found

    def _first_block(self) -> tuple[struct.Struct, list[tuple[int, int]]]:
        """How each of its messages begins, and where the first of them lie."""
        start = self._file.read(self._address, 16)
        if start[0] == 1:
            return _FIRST_MESSAGE, [(self._address + 16, number(start[8:12]))]
        (flags,) = self._file.fields(self._address, b"OHDR", "<xB")
        # Four times, and two limits on attributes, may come before the length.
        at, width = self._address + 6 + (16 if flags & 32 else 0) + (4 if flags & 16 else 0), 1 << (flags & 3)
        return _ORDERED_MESSAGE if flags & 4 else _MESSAGE, [(at + width, number(self._file.read(at, width)))]


def _link(message: bytes) -> tuple[bytes, int | None]:
    flags = message[1]
    # Its type, its place in the order and its character set may come before its name.
    at = 2 + bool(flags & 8) + (8 if flags & 4 else 0) + bool(flags & 16)
    start = at + (1 << (flags & 3))
    end = start + number(message[at:start])
    is_hard = not (flags & 8 and message[2])
    return message[start:end], number(message[end : end + 8]) if is_hard else None


def _attribute(message: bytes) -> list[bytes]:
    """Its name, datatype, dataspace and data."""
    version, *lengths = struct.unpack_from("<BxHHH", message)
    parts, at = [], 9 if version == 3 else 8
    for length in lengths:
        parts.append(message[at : at + length])
        at += padded(length) if version == 1 else length
    return [*parts, message[at:]]


def _shape(dataspace: bytes) -> tuple[int, ...] | None:
    version, rank, _, kind = dataspace[:4]
    is_null = version > 1 and kind == 2
    return None if is_null else struct.unpack_from(f"<{rank}Q", dataspace, 8 if version == 1 else 4)


def _dtype(datatype: bytes) -> str:
    """A bool is stored as an enumeration, a complex number as a pair, and a bfloat16 as two bytes."""
    kind, size = datatype[0] & 15, number(datatype[4:8])
    if kind == _INTEGER and size in (1, 2, 4, 8):
        return f"{'' if datatype[1] & 8 else 'u'}int{8 * size}"
    if kind == _FLOAT:
        return _FLOATS.get((size, datatype[13]), "string")
    if kind == _COMPOUND and datatype[8:10] == b"r\0" and size in (8, 16):
        return f"complex{8 * size}"
    return {(_OPAQUE, 2): "bfloat16", (_ENUMERATION, 1): "bool"}.get((kind, size), "string")


def _first_field(pair: bytes) -> bytes:
    """The datatype of a complex number's real part, which follows its name and its place."""
    return pair[{1: 48, 2: 20}.get(pair[0] >> 4, 11) :]


def _text(stored: bytes) -> str:
    return stored.decode(errors="replace")
