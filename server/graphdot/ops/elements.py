"""Decodes a tensor's elements from raw bytes, without NumPy."""

import struct
from collections.abc import Iterable

from graphdot.ir.attributes import Scalar
from graphdot.limits import MAX_LOADED_TENSOR_BYTES

# A tensor that repeats one value may declare any size, so only this many elements are ever made.
MAX_ELEMENTS = MAX_LOADED_TENSOR_BYTES

_FORMATS = {
    "float16": "e",
    "float32": "f",
    "float64": "d",
    "complex64": "ff",
    "complex128": "dd",
    "bool": "?",
    "int8": "b",
    "int16": "h",
    "int32": "i",
    "int64": "q",
    "qint8": "b",
    "qint16": "h",
    "qint32": "i",
    "uint8": "B",
    "uint16": "H",
    "uint32": "I",
    "uint64": "Q",
    "quint8": "B",
    "quint16": "H",
    "bfloat16": "H",
}


def from_bytes(data: bytes, dtype: str | None) -> tuple[Scalar, ...] | None:
    """Little-endian elements; None for a dtype that Python has no number for."""
    code = _FORMATS.get(dtype or "")
    if code is None:
        return None
    size = struct.calcsize(code)
    numbers = [n for item in struct.iter_unpack(f"<{code}", data[: len(data) // size * size]) for n in item]
    return from_numbers(numbers, dtype) if dtype != "float16" else tuple(numbers)


def from_numbers(numbers: Iterable[Scalar | bytes], dtype: str | None) -> tuple[Scalar, ...] | None:
    """From a typed repeated field, which holds 16-bit floats as bit patterns and complex ones in pairs."""
    items = [n.decode(errors="backslashreplace") if isinstance(n, bytes) else n for n in numbers]
    if dtype in ("float16", "bfloat16"):
        code, shift = ("<e", 0) if dtype == "float16" else ("<f", 16)
        patterns = [
            ((n & 0xFFFF) << shift).to_bytes(2 + shift // 8, "little") for n in items if isinstance(n, int)
        ]
        return tuple(struct.unpack(code, pattern)[0] for pattern in patterns)
    if dtype in ("complex64", "complex128"):
        parts = [n for n in items if isinstance(n, float)]
        return tuple(map(complex, parts[::2], parts[1::2]))
    if dtype == "bool":
        return tuple(map(bool, items))
    return tuple(items) if dtype == "string" or dtype in _FORMATS else None
