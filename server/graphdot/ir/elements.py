"""Decodes a tensor's elements. NumPy is imported on first use, since many commands look at none."""

import functools
from array import array
from collections.abc import Iterable
from typing import Any

from graphdot.ir.attributes import Scalar
from graphdot.ir.types import dtype_bits
from graphdot.limits import MAX_LOADED_TENSOR_BYTES

# A tensor that repeats one value may declare any size, so only this many elements are ever made.
MAX_ELEMENTS = MAX_LOADED_TENSOR_BYTES


def from_bytes(data: bytes, dtype: str | None) -> tuple[Scalar, ...] | None:
    """Little-endian elements; None for a dtype that is no number. Narrow ones fill a byte upwards."""
    import numpy as np

    numpy_type = _numpy_type(dtype)
    bits = dtype_bits(dtype)
    if numpy_type is None or bits is None or (bits < 8 and 8 % bits):
        return None
    if bits < 8:
        shifts = np.arange(0, 8, bits, dtype=np.uint8)
        data = (np.frombuffer(data, np.uint8)[:, None] >> shifts & (1 << bits) - 1).tobytes()
    return tuple(np.frombuffer(data, numpy_type, len(data) // numpy_type.itemsize).tolist())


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
def _numpy_type(dtype: str | None) -> Any:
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
