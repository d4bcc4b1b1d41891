"""Finds the elements of a sparse tensor among its stored values.

The tensor is a tree with a level for each dimension, and one more for each dimension that is cut into blocks.
A dense level has every index. A compressed one lists the indices that each of its rows has.
"""

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from graphdot.dialects.tflite.flatbuffer import Extent, Table, damaged
from graphdot.dialects.tflite.schema import ENUMS, SCALARS, TABLES

Read = Callable[[Extent], bytes]


@dataclass(frozen=True)
class _Level:
    table: Table
    # An element's index here is its offset in the dense tensor, divided by `stride`, modulo `size`.
    stride: int
    size: int


class SparseLayout:
    """It reads only the rows that it is asked about."""

    def __init__(self, sparsity: Table, shape: Sequence[int], read: Read) -> None:
        self._levels = _levels(sparsity, shape)
        self._read = read
        self._rows: dict[tuple[int, int], dict[int, int]] = {}

    def position(self, offset: int) -> int | None:
        """Which stored value is the element at this offset in the dense tensor; None for a zero."""
        position: int | None = 0
        for depth, level in enumerate(self._levels):
            if position is None:
                break
            index = offset // level.stride % level.size
            if ENUMS["DimensionType"].get(level.table["format"]) == "DENSE":
                position = position * level.size + index
            else:
                position = self._row(depth, position).get(index)
        return position

    def _row(self, depth: int, row: int) -> dict[int, int]:
        """The position of each index that this row of a compressed level has."""
        if (depth, row) not in self._rows:
            level = self._levels[depth]
            start, end = self._numbers(level.table["array_segments"], row, 2)
            if end - start > level.size:
                raise _misfit()
            indices = self._numbers(level.table["array_indices"], start, end - start)
            self._rows[depth, row] = {index: position for position, index in enumerate(indices, start)}
        return self._rows[depth, row]

    def _numbers(self, vector: Table | None, start: int, count: int) -> tuple[int, ...]:
        if vector is None or start < 0 or count < 0:
            raise _misfit()
        code = SCALARS[TABLES[vector.type]["values"].type.strip("[]")]
        width = struct.calcsize(code)
        whole: Extent = vector["values"] or Extent(0, 0)
        if (start + count) * width > whole.length:
            raise _misfit()
        data = self._read(Extent(whole.offset + start * width, count * width))
        return struct.unpack(f"<{count}{code}", data)


def _levels(sparsity: Table, shape: Sequence[int]) -> list[_Level]:
    """From the root down."""
    order = sparsity.numbers("traversal_order")
    blocked = sparsity.numbers("block_map")
    tables = sparsity["dim_metadata"]
    if sorted(order) != list(range(len(shape) + len(blocked))) or len(tables) != len(order):
        raise _misfit()
    table_of = dict(zip(order, tables, strict=True))
    sizes = list(shape)
    strides = [1] * len(shape)
    for axis in reversed(range(len(shape) - 1)):
        strides[axis] = strides[axis + 1] * shape[axis + 1]
    for axis in blocked:
        # The dimensions within a block are numbered on from the tensor's own.
        block = table_of[len(sizes)]["dense_size"]
        if not 0 <= axis < len(shape) or block <= 0 or sizes[axis] % block:
            raise _misfit()
        sizes.append(block)
        strides.append(strides[axis])
        sizes[axis] //= block
        strides[axis] *= block
    return [_Level(table_of[axis], strides[axis], sizes[axis]) for axis in order]


def _misfit() -> Exception:
    return damaged("the indices of a sparse tensor do not fit it")
