"""A stored tensor, wherever its elements lie: in memory, in the model's file, or in a file of weights."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from graphdot.errors import UnreadableFile
from graphdot.ir import elements
from graphdot.ir.attributes import Compression, Payload, Scalar, Tensor
from graphdot.ir.graph import Model
from graphdot.ir.tensor_data import RawData, TensorData
from graphdot.ir.types import ValueType, dtype_bits
from graphdot.storage.paths import beside, is_lfs_pointer
from graphdot.storage.streams import CHUNK_BYTES, Stream
from graphdot.text.wording import quoted

if TYPE_CHECKING:
    from graphdot.ir.elements import Array

_ODD_BITS = {"uint1": 1, "uint3": 3, "uint6": 6}
# What a file of weights has at a tensor's offset: a sentinel, the dtype, and the data's length and offset.
_BLOB = struct.Struct("<IIQQ")
_SENTINEL = 0xDEADBEEF


class Contents(NamedTuple):
    """What a tensor's `stored` is here."""

    fetch: Callable[[Model], TensorData]
    # Why the elements do not fit the type, if reading has shown that.
    fault: str = ""


def bits_of(dtype: str | None) -> int:
    return dtype_bits(dtype) or _ODD_BITS.get(dtype or "", 0)


def bytes_of(of_type: ValueType) -> int:
    return ((of_type.size or 0) * bits_of(of_type.dtype) + 7) // 8


def data_of(model: Model, tensor: Tensor) -> TensorData:
    contents: Contents = tensor.stored
    if contents.fault:
        raise UnreadableFile(contents.fault)
    return contents.fetch(model)


def misfit(of_type: ValueType, needed: int, held: int) -> str:
    return "" if needed == held else f"{of_type.describe()} takes {needed:,} bytes, and the file has {held:,}"


def in_memory(of_type: ValueType, data: bytes) -> Tensor:
    fault = misfit(of_type, bytes_of(of_type), len(data))
    code = "" if fault else elements.STRUCT_CODES.get(of_type.dtype or "")
    return Tensor(
        of_type,
        decode=(lambda: struct.unpack(f"<{of_type.size or 0}{code}", data)) if code else None,
        stored=Contents(lambda model: RawData(of_type, Stream.of(data)), fault),
    )


def packed(dtype: str | None, values: Sequence[object]) -> bytes:
    """Empty if they are not of that dtype."""
    try:
        return struct.pack(f"<{len(values)}{elements.STRUCT_CODES[dtype or '']}", *values)
    except (struct.error, LookupError, OverflowError):
        return b""


def in_model(of_type: ValueType, offset: int, length: int) -> Tensor:
    def fetch(model: Model) -> TensorData:
        return RawData(of_type, own_bytes(model, offset, length))

    fault = misfit(of_type, bytes_of(of_type), length)
    return Tensor(of_type, Payload(offset, length), stored=Contents(fetch, fault))


def own_bytes(model: Model, offset: int, length: int) -> Stream:
    assert model.source
    return Stream(model.source, offset, length)


def left_out(of_type: ValueType, compression: Compression | None = None) -> Tensor:
    def refuse(model: Model) -> TensorData:
        raise UnreadableFile("the text leaves this tensor's values out")

    return Tensor(of_type, stored=Contents(refuse), compression=compression)


def in_blob(of_type: ValueType, file_name: str, offset: int) -> Tensor:
    payload = Payload(offset, bytes_of(of_type), location=file_name.removeprefix("@model_path/"))

    def fetch(model: Model) -> TensorData:
        return RawData(of_type, blob(weights_file(model, payload.location), payload))

    return Tensor(of_type, payload, stored=Contents(fetch))


def weights_path(model: Model, location: str) -> Path | None:
    return beside(model.path, location) if model.path else None


def weights_file(model: Model, location: str) -> Stream:
    path, name = weights_path(model, location), quoted(location)
    if path is None:
        raise UnreadableFile(f"the weights are in {name}, which is not in the model's folder")
    version = model.files.of(path)
    version.check()
    if not path.is_file():
        raise UnreadableFile(f"the weights are in {name}, which is missing")
    whole = Stream.whole(version)
    if is_lfs_pointer(path):
        raise UnreadableFile(f"{name} is a Git LFS pointer; fetch it with `git lfs pull`")
    return whole


def blob(file: Stream, payload: Payload) -> Stream:
    name = quoted(payload.location)
    if payload.offset + _BLOB.size <= file.length:
        sentinel, _, length, start = _BLOB.unpack(file.part(payload.offset, _BLOB.size).read(_BLOB.size))
        if sentinel != _SENTINEL or length != payload.length:
            raise UnreadableFile(f"{name} is damaged, or has another model's weights")
        if start + length <= file.length:
            return file.part(start, length)
    raise UnreadableFile(f"{name} is cut short; download it again")


def computed(
    of_type: ValueType,
    compute: Callable[[Model], Array],
    compression: Compression | None = None,
    fault: str = "",
) -> Tensor:
    contents = Contents(lambda model: _Computed(of_type, lambda: compute(model)), fault)
    return Tensor(of_type, stored=contents, compression=compression)


@dataclass(frozen=True)
class _Computed(TensorData):
    """Made whole each time that it is read, and not kept."""

    compute: Callable[[], Array]

    def chunks(self) -> Iterator[bytes]:
        flat = self._flat()
        step = CHUNK_BYTES // flat.itemsize
        return (flat[start : start + step].tobytes() for start in range(0, len(flat), step))

    def first(self, count: int) -> tuple[Scalar, ...] | None:
        return tuple(self._flat()[:count].tolist())

    def _flat(self) -> Array:
        import numpy as np

        try:
            with np.errstate(all="ignore"):
                flat = self.compute().astype(elements.numpy_type(self.type.dtype), copy=False).ravel()
        except (ValueError, LookupError, TypeError, ArithmeticError):
            flat = None
        if flat is None or len(flat) != self.type.size:
            raise UnreadableFile("the stored parts of the weight do not fit its shape")
        return flat


def unpacked(data: bytes, bits: int, count: int, *, is_big_endian: bool = False) -> Array:
    """Unsigned numbers of up to 8 bits, with no gaps between them."""
    import numpy as np

    given = np.frombuffer(data, np.uint8)
    if len(given) * 8 < count * bits or not 1 <= bits <= 8:
        raise ValueError
    if bits == 8:
        return given[:count]
    # Eight numbers fill `bits` bytes, so each such group is one 64-bit word.
    words = np.zeros((-(-count // 8), 8), np.uint8)
    groups = np.resize(given, (len(words), bits))
    words[:, :bits] = groups[:, ::-1] if is_big_endian else groups
    numbers = np.empty_like(words)
    for place in range(8):
        numbers[:, 7 - place if is_big_endian else place] = words.view("<u8")[:, 0] >> np.uint64(place * bits)
    masked: Array = numbers.ravel()[:count] & (1 << bits) - 1
    return masked


def array_of(model: Model, tensor: Tensor) -> Array:
    """Elements narrower than a byte take one each."""
    of_type, bits = tensor.type, bits_of(tensor.type.dtype)
    data = b"".join(data_of(model, tensor).chunks())
    shape = [size for size in of_type.shape or () if isinstance(size, int)]
    if bits >= 8:
        return elements.as_array(data, of_type.dtype).reshape(shape)
    numbers = unpacked(data, bits, of_type.size or 0).reshape(shape)
    return (numbers ^ 8).astype("int8") - 8 if of_type.dtype == "int4" else numbers
