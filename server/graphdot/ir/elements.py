"""Decodes a tensor's elements. NumPy is imported on first use, since many commands look at none."""

from __future__ import annotations

import functools
import struct
from array import array
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from graphdot.ir.attributes import Scalar
from graphdot.ir.types import dtype_bits
from graphdot.limits import MAX_LOADED_TENSOR_BYTES

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array = NDArray[Any]

# A tensor that repeats one value may declare any size, so only this many elements are ever made.
MAX_ELEMENTS = MAX_LOADED_TENSOR_BYTES
# The `struct` code of each dtype whose elements are plain numbers. A picture's constants are read with these,
# since importing NumPy would be a tenth of a cold start.
STRUCT_CODES = {
    "bool": "?",
    "float16": "e",
    "float32": "f",
    "float64": "d",
    "int8": "b",
    "int16": "h",
    "int32": "i",
    "int64": "q",
    "uint8": "B",
    "uint16": "H",
    "uint32": "I",
    "uint64": "Q",
}


def from_bytes(data: bytes, dtype: str | None) -> tuple[Scalar, ...] | None:
    """Little-endian elements; None for a dtype that is no number."""
    if code := STRUCT_CODES.get(dtype or ""):
        return struct.unpack_from(f"<{len(data) // struct.calcsize(code)}{code}", data)
    return tuple(as_array(data, dtype).tolist()) if is_number(dtype) else None


def is_number(dtype: str | None) -> bool:
    """Whether `as_array` can decode it."""
    bits = dtype_bits(dtype)
    return bits is not None and (bits >= 8 or 8 % bits == 0) and numpy_type(dtype) is not None


def as_array(data: bytes, dtype: str | None) -> Array:
    """Little-endian elements, without a copy. Narrow ones fill a byte upwards, and are spread out."""
    import numpy as np

    bits = dtype_bits(dtype) or 8
    if bits >= 8:
        return np.frombuffer(data, numpy_type(dtype), len(data) * 8 // bits)
    packed = np.frombuffer(data, np.uint8)
    spread = np.empty((len(packed), 8 // bits), np.uint8)
    for place, shift in enumerate(range(0, 8, bits)):
        spread[:, place] = packed >> shift & (1 << bits) - 1
    elements: Array = spread.ravel().view(numpy_type(dtype))
    return elements


def from_numbers(numbers: Iterable[Scalar | bytes], dtype: str | None) -> tuple[Scalar, ...] | None:
    """From a list that holds floats of under 32 bits as their bit patterns, and complex numbers in pairs."""
    items = [n.decode(errors="backslashreplace") if isinstance(n, bytes) else n for n in numbers]
    bits = dtype_bits(dtype)
    if dtype is None or bits is None or bits < 8:
        return tuple(items) if dtype == "string" else None
    if "float" in dtype and bits < 32:
        patterns = [(n % (1 << bits)).to_bytes(bits // 8, "little") for n in items if isinstance(n, int)]
        return from_bytes(b"".join(patterns), dtype)
    if dtype.startswith("complex"):
        parts = [n for n in items if isinstance(n, float)]
        return tuple(map(complex, parts[::2], parts[1::2]))
    return tuple(map(bool, items)) if dtype == "bool" else tuple(items)


def as_float32(number: float) -> float:
    return array("f", [number])[0]


@functools.cache
def numpy_type(dtype: str | None) -> Any:
    import numpy as np

    # A quantized type is stored as its plain one.
    name = (dtype or "").removeprefix("q")
    if dtype_bits(name) is None:
        return None
    found = getattr(np, "bool_" if name == "bool" else name, None)
    if found is None:
        # Its import takes several times as long as NumPy's.
        import ml_dtypes

        found = getattr(ml_dtypes, name, None)
    return np.dtype(found) if found else None
