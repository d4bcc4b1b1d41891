"""TensorFlow Lite's tensors: their types, and their contents."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

from graphdot.dialects.tflite.flatbuffer import Extent, Table, damaged
from graphdot.dialects.tflite.schema import dtype_name
from graphdot.dialects.tflite.sparsity import SparseLayout
from graphdot.errors import UnreadableFile
from graphdot.ir import elements
from graphdot.ir.attributes import Payload, Scalar, Tensor
from graphdot.ir.quantization import Quantization
from graphdot.ir.tensor_data import RawData, TensorData
from graphdot.ir.types import Shape, ValueType, dtype_bits
from graphdot.storage.sources import Source
from graphdot.storage.streams import Stream


@dataclass(frozen=True)
class Contents:
    """What a tensor's `stored` is here."""

    # A small tensor's are loaded. None where a text leaves them out, or another file has them.
    data: bytes | Extent | None
    # How a sparse tensor's values are spread: small tables, and the extents of its indices.
    sparsity: Table | None = None


def read_type(tensor: Table, *, rank_is_known: bool) -> ValueType:
    """An empty shape is a scalar's, but it is also all that the format can say of an unknown rank."""
    sizes = tensor.numbers("shape_signature") or tensor.numbers("shape")
    shape: Shape | None = tuple(size if size >= 0 else None for size in sizes)
    if not (sizes or tensor["has_rank"] or rank_is_known):
        shape = None
    return ValueType(
        dtype_name(tensor["type"]), shape, quantization=_quantization(tensor["quantization"], sizes)
    )


def _quantization(table: Table | None, sizes: tuple[int, ...]) -> Quantization | None:
    if table is None:
        return None
    details = table["details"]
    if details and "block_size" in details.fields:
        return Quantization(block_size=details["block_size"])
    scales = table["scale"]
    if not scales:
        return None
    axis = None
    if len(scales) > 4:
        # Old converters give a bias the axis of its filter.
        axis = table["quantized_dimension"] if len(sizes) != 1 else 0
    return Quantization(scales, table["zero_point"] or b"", axis)


def with_blocks(
    of_type: ValueType, details: Table, scales: Tensor, zero_points: Tensor | None, source: Source
) -> ValueType:
    """Ties a tensor that is quantized in blocks to its scales, if the blocks lie along its last dimension."""
    size = details["block_size"]
    *outer, last = of_type.shape or (None,)
    block_shape = details.numbers("block_shape")
    if (
        size <= 0
        or not isinstance(last, int)
        or last % size
        or block_shape not in ((), (*[1] * len(outer), size))
    ):
        return of_type
    count = (of_type.size or 0) // size
    for tensor in filter(None, (scales, zero_points)):
        if tensor.type.shape not in ((count,), (*outer, last // size)):
            return of_type

    def first(tensor: Tensor, count: int) -> list[float]:
        # Without its scales, a weight still shows its stored values.
        with suppress(UnreadableFile):
            return [n for n in tensor_data(tensor, source).first(count) or () if isinstance(n, int | float)]
        return []

    def first_blocks(count: int) -> list[tuple[float, float]]:
        zeros = first(zero_points, count) if zero_points else [0.0] * count
        return list(zip(first(scales, count), zeros, strict=False))

    return of_type._replace(quantization=Quantization(block_size=size, first_blocks=first_blocks))


def stored_tensor(of_type: ValueType, contents: Contents, *, is_sparse: bool = False) -> Tensor:
    data = contents.data
    is_sparse = is_sparse or contents.sparsity is not None
    if isinstance(data, Extent):
        return Tensor(of_type, Payload(*data), is_sparse, stored=contents)
    if data is None or is_sparse:
        return Tensor(of_type, sparse=is_sparse, stored=contents)
    return Tensor(of_type, decode=lambda: _values(of_type, data), stored=contents)


def bytes_tensor(data: bytes | Extent) -> Tensor:
    """For options that mean something only to their op."""
    return stored_tensor(ValueType("uint8", (_length(data),)), Contents(data))


def held_bytes(tensor: Tensor) -> int | None:
    """How many the file has for it; None if it leaves them out."""
    data = tensor.stored.data if isinstance(tensor.stored, Contents) else None
    return None if data is None else _length(data)


def _length(data: bytes | Extent) -> int:
    return data.length if isinstance(data, Extent) else len(data)


def _values(of_type: ValueType, data: bytes) -> tuple[Scalar, ...] | None:
    if of_type.dtype == "string":
        return _strings(Stream.of(data), elements.MAX_ELEMENTS)
    values = elements.from_bytes(data[: elements.MAX_ELEMENTS * 16], of_type.dtype)
    return values and values[: of_type.size]


def _strings(stream: Stream, most: int) -> tuple[str, ...] | None:
    """A count, then the offset of each string and of the end, then the strings."""
    try:
        count = min(struct.unpack("<I", stream.read(4))[0], most)
        offsets = struct.unpack_from(f"<{count + 1}I", stream.read(4 * count + 8), 4)
    except struct.error:
        return None
    spans = pairwise(offsets)
    parts = (stream.part(start, min(end - start, elements.MAX_ELEMENTS)) for start, end in spans)
    return tuple(part.read(part.length).decode(errors="backslashreplace") for part in parts)


class _StringData(RawData):
    def first(self, count: int) -> tuple[Scalar, ...] | None:
        return _strings(self.stream, count)


@dataclass(frozen=True)
class _CompressedData(RawData):
    sparsity: Table | None = None

    def chunks(self) -> Iterator[bytes]:
        yield from self.stream.chunks()
        yield from self._layout(self.sparsity)

    def first(self, count: int) -> tuple[Scalar, ...] | None:
        """Of the dense tensor."""
        size, width = self.type.size, self.element_bytes
        if not (self.sparsity and size and dtype_bits(self.type.dtype) == 8 * width):
            return None
        shape = [dim for dim in self.type.shape or () if isinstance(dim, int)]
        layout = SparseLayout(self.sparsity, shape, self._read)
        dense = []
        for position in map(layout.position, range(min(count, size))):
            element = (
                bytes(width) if position is None else self.stream.part(position * width, width).read(width)
            )
            if len(element) < width:
                raise damaged("a sparse tensor has fewer values than indices")
            dense.append(element)
        return elements.from_bytes(b"".join(dense), self.type.dtype)

    def _read(self, extent: Extent) -> bytes:
        return Stream(self.stream.source, *extent).read(extent.length)

    def _layout(self, value: object) -> Iterator[bytes]:
        if isinstance(value, Table):
            value = list(value.fields.values())
        if isinstance(value, list):
            yield from (chunk for item in value for chunk in self._layout(item))
        elif isinstance(value, Extent):
            yield from replace(self.stream, offset=value.offset, length=value.length).chunks()
        else:
            yield repr(value).encode()


def tensor_data(tensor: Tensor, source: Source | None) -> TensorData:
    """`source` is that of a binary model."""
    contents: Contents = tensor.stored
    if isinstance(contents.data, bytes):
        stream = Stream.of(contents.data)
    elif contents.data and source:
        stream = Stream(source, *contents.data)
    else:
        raise UnreadableFile("the file leaves their values out")
    if contents.sparsity:
        return _CompressedData(tensor.type, stream, contents.sparsity)
    return (_StringData if tensor.type.dtype == "string" else RawData)(tensor.type, stream)
