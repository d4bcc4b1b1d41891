"""A weight's elements. A tensor is a view of a storage, which it may share, and need not be contiguous."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from graphdot.errors import UnreadableFile
from graphdot.ir import elements
from graphdot.ir.attributes import Payload, Scalar, Tensor
from graphdot.ir.tensor_data import RawData, TensorData
from graphdot.ir.types import ValueType, dtype_bits, format_shape
from graphdot.limits import MAX_LOADED_TENSOR_BYTES, MAX_UNPACKED_GROWTH_BYTES
from graphdot.storage.archives import ArchiveMember
from graphdot.storage.streams import CHUNK_BYTES, Stream


class View(NamedTuple):
    """Where a tensor's elements lie. The offset and the strides count elements."""

    storage: ArchiveMember
    offset: int
    sizes: tuple[int, ...]
    strides: tuple[int, ...]

    @property
    def reach(self) -> int:
        """From its first element to past its last."""
        steps = zip(self.sizes, self.strides, strict=True)
        return 1 + sum((size - 1) * stride for size, stride in steps) if all(self.sizes) else 0

    @property
    def is_contiguous(self) -> bool:
        return all(
            size <= 1 or self.strides[axis] == math.prod(self.sizes[axis + 1 :])
            for axis, size in enumerate(self.sizes)
        )


class Absent(NamedTuple):
    """Why a tensor has no values."""

    reason: str
    # Whether torch could not load it either.
    is_fault: bool = False


# What a tensor's `stored` is here. A small one's bytes are loaded.
Contents = View | Absent | bytes


def stored_tensor(of_type: ValueType, contents: Contents) -> Tensor:
    if isinstance(contents, View):
        contents = _checked(of_type, contents)
    if isinstance(contents, View):
        length = math.prod(contents.sizes) * _width(of_type)
        payload = Payload(contents.offset * _width(of_type), length, part=contents.storage.info.filename)
        tensor = Tensor(of_type, payload, stored=contents)
        if max(length, contents.reach) > MAX_LOADED_TENSOR_BYTES:
            return tensor
        try:
            contents = b"".join(tensor_data(tensor).chunks())
        except UnreadableFile as error:
            contents = Absent(str(error), is_fault=True)
    if isinstance(contents, Absent):
        return Tensor(of_type, stored=contents)
    data = contents
    return Tensor(of_type, decode=lambda: elements.from_bytes(data, of_type.dtype), stored=data)


def tensor_data(tensor: Tensor) -> TensorData:
    contents: Contents = tensor.stored
    if isinstance(contents, Absent):
        raise UnreadableFile(contents.reason)
    if isinstance(contents, bytes):
        return RawData(tensor.type, Stream.of(contents))
    width = _width(tensor.type)
    stream = contents.storage.stream.part(contents.offset * width, contents.reach * width)
    if contents.is_contiguous or not contents.reach:
        return RawData(tensor.type, stream)
    return _StridedData(tensor.type, stream, contents)


def _width(of_type: ValueType) -> int:
    return (dtype_bits(of_type.dtype) or 0) // 8


def _checked(of_type: ValueType, view: View) -> View | Absent:
    width = _width(of_type)
    if not width:
        return Absent("the width of its elements is not known")
    if view.sizes != of_type.shape:
        shapes = f"{format_shape(view.sizes)}, but the graph takes {format_shape(of_type.shape)}"
        return Absent(f"it is stored as {shapes}", is_fault=True)
    if len(view.strides) != len(view.sizes) or min(view.offset, *view.strides, *view.sizes, 0) < 0:
        return Absent("its strides do not fit its shape", is_fault=True)
    if view.reach and not view.storage.size:
        return Absent("it was exported without its values, as a fake or meta tensor")
    needed = (view.offset + view.reach) * width
    if view.reach and needed > view.storage.size:
        return Absent(f"it needs {needed:,} bytes, but its storage has {view.storage.size:,}", is_fault=True)
    if (math.prod(view.sizes) - view.reach) * width > MAX_UNPACKED_GROWTH_BYTES:
        return Absent(f"it repeats its storage to more than {MAX_UNPACKED_GROWTH_BYTES >> 30} GB")
    return view


@dataclass(frozen=True)
class _StridedData(TensorData):
    """A transposed, sliced or channels-last tensor. Its part of the storage is in memory while it is read."""

    stream: Stream
    view: View

    def chunks(self) -> Iterator[bytes]:
        import numpy as np

        width = self.element_bytes
        strides = [stride * width for stride in self.view.strides]
        data = self.stream.read(self.stream.length)
        try:
            array = np.ndarray(self.view.sizes, f"V{width}", data, strides=strides)
        except (ValueError, OverflowError):
            raise UnreadableFile("its strides do not fit its shape") from None
        for start in range(0, array.size, CHUNK_BYTES // width):
            yield array.flat[start : start + CHUNK_BYTES // width].tobytes()

    def first(self, count: int) -> tuple[Scalar, ...] | None:
        indices = itertools.product(*(range(min(size, count)) for size in self.view.sizes))
        places = [
            sum(n * stride for n, stride in zip(index, self.view.strides, strict=True))
            for index in itertools.islice(indices, count)
        ]
        found = {}
        with self.stream.source.open() as file:
            # In the file's order, since a compressed member cannot go back cheaply.
            for place in sorted(set(places)):
                file.seek(self.stream.offset + place * self.element_bytes)
                found[place] = file.read(self.element_bytes)
        return elements.from_bytes(b"".join(map(found.__getitem__, places)), self.type.dtype)
