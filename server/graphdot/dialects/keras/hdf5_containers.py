"""The trees and heaps in which HDF5 keeps names, links and strings (File Format Specification, level 1)."""

import struct
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

from graphdot.limits import MAX_UNPACKED_MEMBER_BYTES

NOWHERE = (1 << 64) - 1

_SYMBOL = struct.Struct("<QQI20x")
_SOFT_LINK = 2
# A node of a version 2 B-tree has a signature, a version and a type before its records, and then a checksum.
_NODE_START = 6
_NODE_OVERHEAD = 10
# How an object of a fractal heap is kept, unless it lies in one of the heap's blocks.
_HUGE, _TINY = 1, 2
# A sound file's index is read about once. Pointers to the same bytes could multiply it without end.
_MOST_READINGS = 4
_SPARE_BYTES = 64 << 20


class Damaged(ValueError):
    """Its text says what is wrong with the file."""


class _FractalHeap(NamedTuple):
    root: int
    rows: int
    offset_bytes: int
    # The blocks in a row, the size of the first, and that of the largest that holds objects.
    table: list[int]
    # The address and the length of each object that is too large for a block.
    huge: dict[int, tuple[int, int]]


class Containers:
    def __init__(self, file: BinaryIO, size: int) -> None:
        self._file = file
        self._size = size
        self._entered: set[int] = set()
        self._collections: dict[int, dict[int, bytes]] = {}
        self._heaps: dict[int, _FractalHeap] = {}
        self._allowance = min(_MOST_READINGS * size, MAX_UNPACKED_MEMBER_BYTES) + _SPARE_BYTES
        # By the type of a message, the heap that has those which several objects share.
        self.shared_heaps: dict[int, int] = {}

    def read(self, address: int, length: int) -> bytes:
        if address + length > self._size or not 0 <= length <= MAX_UNPACKED_MEMBER_BYTES:
            raise Damaged("a part of it lies past its end")
        self.spend(length)
        self._file.seek(address)
        return self._file.read(length)

    def spend(self, length: int) -> None:
        """For each copy that is made of the file's bytes."""
        self._allowance -= length
        if self._allowance < 0:
            raise Damaged("its index is too large to be true")

    def enter(self, address: int) -> None:
        """For a part that one pointer leads to. A second would make a loop."""
        if address in self._entered:
            raise Damaged(f"two pointers lead to byte {address:,}")
        self._entered.add(address)

    def fields(self, address: int, signature: bytes, layout: str) -> tuple[Any, ...]:
        """Those that follow the signature, by a format of `struct`."""
        data = self.read(address, len(signature) + struct.calcsize(layout))
        if not data.startswith(signature):
            raise Damaged(f"no {signature.decode()} at byte {address:,}")
        return struct.unpack_from(layout, data, len(signature))

    def symbols(self, tree: int, heap: int) -> Iterator[tuple[bytes, int | None]]:
        """The names in a group of the first kind, each with its object's address unless it is a soft link."""
        self.enter(heap)
        length, start = self.fields(heap, b"HEAP", "<4xQ8xQ")
        names = self.read(start, length)
        for node in self._leaves(tree):
            self.enter(node)
            (count,) = self.fields(node, b"SNOD", "<2xH")
            for name, address, kind in _SYMBOL.iter_unpack(self.read(node + 8, count * _SYMBOL.size)):
                end = names.index(0, name)
                self.spend(end - name)
                yield names[name:end], None if kind == _SOFT_LINK else address

    def _leaves(self, tree: int) -> Iterator[int]:
        """Of a version 1 B-tree."""
        self.enter(tree)
        level, count = self.fields(tree, b"TREE", "<xBH")
        for (child,) in struct.iter_unpack("<8xQ", self.read(tree + 24, 16 * count)):
            if level:
                yield from self._leaves(child)
            else:
                yield child

    def string(self, collection: int, number: int) -> bytes:
        """From the global heap."""
        if collection not in self._collections:
            (length,) = self.fields(collection, b"GCOL", "<4xQ")
            data, at = self.read(collection, length), 16
            found = self._collections[collection] = {}
            # Number 0 is the free space at the end.
            while at + 16 <= length and (entry := struct.unpack_from("<H6xQ", data, at))[0]:
                found[entry[0]] = data[at + 16 : at + 16 + entry[1]]
                at += 16 + padded(entry[1])
        if number not in self._collections[collection]:
            raise Damaged(f"a string is missing at byte {collection:,}")
        self.spend(len(self._collections[collection][number]))
        return self._collections[collection][number]

    def heap_object(self, address: int, identifier: bytes) -> bytes:
        """From a fractal heap."""
        kind, rest = identifier[0] >> 4, identifier[1:]
        if kind == _TINY:
            return rest[: (identifier[0] & 15) + 1]
        root, rows, offset_bytes, table, huge = self._heap(address)
        if kind == _HUGE:
            return self.read(*huge[number(rest)])
        offset, length = number(rest[:offset_bytes]), number(rest[offset_bytes:])
        return self.read(self._located(root, offset, offset_bytes, *table) if rows else root + offset, length)

    def _heap(self, address: int) -> _FractalHeap:
        if address not in self._heaps:
            tree, *table, bits, root, rows = self.fields(address, b"FRHP", "<18xQ80xHQQH2xQH")
            records = map(struct.Struct("<3Q").unpack, self.records(tree))
            huge = {key: (at, length) for at, length, key in records}
            self._heaps[address] = _FractalHeap(root, rows, (bits + 7) // 8, table, huge)
        return self._heaps[address]

    def _located(
        self, block: int, offset: int, offset_bytes: int, width: int, first: int, largest: int
    ) -> int:
        """An indirect block lists `width` blocks a row. Their size doubles from the third row on."""
        row = (offset // (width * first)).bit_length()
        size = first << max(row - 1, 0)
        column, within = divmod(offset - (width * size if row else 0), size)
        self.fields(block, b"FHIB", "")
        child = number(self.read(block + 13 + offset_bytes + 8 * (row * width + column), 8))
        if size > largest:
            return self._located(child, within, offset_bytes, width, first, largest)
        return child + within

    def records(self, tree: int) -> Iterator[bytes]:
        """Of a version 2 B-tree."""
        if tree == NOWHERE:
            return
        node_size, size, depth, root, count = self.fields(tree, b"BTHD", "<2xIHH2xQH")
        # A pointer has an address, the child's count and that of all below it, each as wide as it can get.
        most = (node_size - _NODE_OVERHEAD) // size
        count_bytes = _bytes_for(most)
        pointers = [0, 8 + count_bytes]
        for _ in range(1, min(depth, 64)):
            own = (node_size - _NODE_OVERHEAD - pointers[-1]) // (size + pointers[-1])
            most = (own + 1) * most + own
            pointers.append(8 + count_bytes + _bytes_for(most))
        nodes = [(root, count, depth)] if count else []
        for node, count, depth in nodes:
            self.enter(node)
            length = f"<{_NODE_START - 4}x{count * size}s{(count + 1) * pointers[depth]}s"
            records, children = self.fields(node, b"BTIN" if depth else b"BTLF", length)
            yield from (records[at : at + size] for at in range(0, len(records), size))
            for at in range(0, len(children), pointers[depth] or 1):
                child = children[at : at + 8 + count_bytes]
                nodes.append((number(child[:8]), number(child[8:]), depth - 1))


def number(data: bytes) -> int:
    return int.from_bytes(data, "little")


def padded(length: int) -> int:
    return (length + 7) & ~7


def _bytes_for(count: int) -> int:
    return (count.bit_length() + 7) // 8
