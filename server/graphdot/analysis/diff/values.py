"""A weight as the real numbers that it stands for, a piece at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from graphdot.analysis.diff.stored import Stored, stored_behind
from graphdot.dialects.registry import dialect_of
from graphdot.errors import UnreadableFile
from graphdot.ir.elements import as_array
from graphdot.ir.graph import Value
from graphdot.ir.quantization import Quantization
from graphdot.ir.scaling import Scaling
from graphdot.ir.tensor_data import TensorData

Reals = NDArray[np.float64]

# Pieces of this many elements stay in the processor's cache.
_PIECE = 1 << 16


@dataclass(frozen=True)
class Scales:
    """Each has one element, or one for each index along `axis`, or one for each block along it."""

    scales: Reals
    zero_points: Reals
    axis: int
    block_size: int = 0

    def check(self, shape: tuple[int, ...]) -> None:
        counts = {len(self.scales), len(self.zero_points)} - {1}
        if counts and not (-len(shape) <= self.axis < len(shape) and counts == {self._count(shape)}):
            raise UnreadableFile("their scales do not fit them")

    def applied(self, piece: Reals, start: int, shape: tuple[int, ...]) -> Reals:
        if len(self.scales) == len(self.zero_points) == 1:
            return (piece - self.zero_points) * self.scales
        places = self._places(np.arange(start, start + len(piece)), shape)
        scales, zero_points = (each.take(places, mode="clip") for each in (self.scales, self.zero_points))
        return (piece - zero_points) * scales

    def _count(self, shape: tuple[int, ...]) -> int:
        size = shape[self.axis]
        return math.prod(shape) // size * math.ceil(size / self.block_size) if self.block_size else size

    def _places(self, flat: NDArray[np.int64], shape: tuple[int, ...]) -> NDArray[np.int64]:
        size, stride = shape[self.axis], math.prod(shape[self.axis % len(shape) + 1 :])
        along = flat // stride % size
        if not self.block_size:
            return along
        block = flat // (stride * size) * math.ceil(size / self.block_size) + along // self.block_size
        return block * stride + flat % stride


@dataclass(frozen=True)
class RealValues:
    """Its methods raise `UnreadableFile` if the values are not to be had."""

    data: TensorData
    shape: tuple[int, ...]
    scales: Scales | None = None
    # The dtype of the narrower elements that its bytes hold.
    unpacked: str | None = None

    @classmethod
    def plain(cls, data: TensorData) -> Self:
        if data.type.size is None or (data.type.dtype or "").startswith("complex"):
            raise UnreadableFile("they are no array of real numbers")
        return cls(data, tuple(size for size in data.type.shape or () if isinstance(size, int)))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def pieces(self) -> Iterator[Reals]:
        """They end early where the file leaves out the repeats of the last element."""
        start = 0
        for stored in self.data.arrays():
            array = as_array(stored.tobytes(), self.unpacked) if self.unpacked else stored
            for offset in range(0, len(array), _PIECE):
                # A signalling NaN would warn.
                with np.errstate(invalid="ignore"):
                    piece = array[offset : offset + _PIECE].astype(np.float64)
                yield self.scales.applied(piece, start, self.shape) if self.scales else piece
                start += len(piece)

    def whole(self) -> Reals:
        pieces = list(self.pieces())
        if not pieces:
            raise UnreadableFile("the file leaves their values out")
        found = np.concatenate(pieces)[: self.size]
        return np.pad(found, (0, self.size - len(found)), mode="edge")


def real_values(stored: Stored) -> RealValues:
    graph, member, tensor = stored
    if tensor.sparse:
        raise UnreadableFile("they are sparse")
    values = RealValues.plain(dialect_of(graph.model).tensor_data(graph, member, tensor))
    if tensor.type.quantization:
        values = replace(values, scales=_own_scales(tensor.type.quantization, values.size))
    elif scaling := stored.scaling():
        if scaling.unpacked:
            shape = tuple(size for size in scaling.unpacked.shape or () if isinstance(size, int))
            values = replace(values, shape=shape, unpacked=scaling.unpacked.dtype)
        values = replace(values, scales=_scales_in_graph(scaling, values))
    if values.scales and values.size:
        values.scales.check(values.shape)
    return values


def _own_scales(quantization: Quantization, size: int) -> Scales:
    if quantization.first_blocks and not quantization.packed_scales:
        blocks = np.array(quantization.first_blocks(math.ceil(size / quantization.block_size))).reshape(-1, 2)
        return Scales(blocks[:, 0], blocks[:, 1], -1, quantization.block_size)
    scales, zero_points = (
        np.array(each, np.float64) for each in (quantization.scales, quantization.zero_points)
    )
    return Scales(scales, zero_points, quantization.axis or 0)


def _scales_in_graph(scaling: Scaling, values: RealValues) -> Scales:
    factors = [_constant(value).whole() for value in scaling.scales]
    if len({len(factor) for factor in factors} - {1}) > 1:
        raise UnreadableFile("their scales do not fit them")
    scales = math.prod(factors, start=np.ones(1))
    zero_points = np.array([scaling.default_zero_point], np.float64)
    if scaling.zero_point:
        given = _constant(scaling.zero_point)
        is_packed = values.unpacked and values.size and given.data.type.dtype == values.data.type.dtype
        zero_points = _unpacked_rows(given, values, len(scales)) if is_packed else given.whole()
    return Scales(scales, zero_points, scaling.axis, scaling.block_size)


def _unpacked_rows(packed: RealValues, weight: RealValues, count: int) -> Reals:
    """Each row of packed zero points is padded to whole bytes."""
    rows = weight.shape[0]
    found = as_array(packed.whole().astype(np.uint8).tobytes(), weight.unpacked).astype(np.float64)
    return found if len(found) % rows else found.reshape(rows, -1)[:, : count // rows].ravel()


def _constant(value: Value | None) -> RealValues:
    stored = stored_behind(value)
    if stored is None:
        raise UnreadableFile("their scales are not constants")
    return RealValues.plain(dialect_of(stored.graph.model).tensor_data(*stored))
