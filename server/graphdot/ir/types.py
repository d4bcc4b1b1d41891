"""The types of values: dtypes and shapes."""

import math
from typing import NamedTuple

from graphdot.ir.quantization import Quantization
from graphdot.ir.size_text import is_sum, readable

# A size, a symbolic expression such as `batch` or `2*seq`, or None where nothing is known.
Dim = int | str | None
Shape = tuple[Dim, ...]

_BITS = {
    **{f"{kind}{bits}": bits for kind in ("int", "uint") for bits in (2, 4, 8, 16, 32, 64)},
    **{f"{kind}{bits}": bits for kind in ("qint", "quint") for bits in (8, 16, 32)},
    **{f"float{bits}": bits for bits in (4, 6, 8, 16, 32, 64)},
    "bfloat16": 16,
    "nf4": 4,
    "bool": 8,
    "complex64": 64,
    "complex128": 128,
}
_SHORT_KINDS = (("bfloat", "bf"), ("float", "f"), ("uint", "u"), ("int", "i"), ("complex", "c"))


class ValueType(NamedTuple):
    """What is known of a value. `dtype` has NumPy's name, and a `shape` of None is an unknown rank.

    Containers have the dtype `sequence`, `optional`, `map(KEY)`, `resource` or `variant`, and
    `element` is the type of what they hold.
    """

    dtype: str | None = None
    shape: Shape | None = None
    element: "ValueType | None" = None
    quantization: Quantization | None = None

    @property
    def size(self) -> int | None:
        """The number of elements, if every dimension is a number."""
        if self.shape is None:
            return None
        sizes = [dim for dim in self.shape if isinstance(dim, int)]
        return math.prod(sizes) if len(sizes) == len(self.shape) else None

    @property
    def packed_bytes(self) -> int | None:
        """What its elements take when they lie side by side, if the type tells."""
        size, bits = self.size, dtype_bits(self.dtype)
        return None if size is None or bits is None else (size * bits + 7) // 8

    def refined(self, other: "ValueType") -> "ValueType":
        """This type, with its gaps filled from `other`."""
        shape = other.shape if self.shape is None else self.shape
        if self.shape and other.shape and len(self.shape) == len(other.shape):
            shape = tuple(b if a is None else a for a, b in zip(self.shape, other.shape, strict=True))
        quantization = self.quantization or other.quantization
        return ValueType(self.dtype or other.dtype, shape, self.element or other.element, quantization)

    def describe(self, *, short: bool = False) -> str:
        """`float32 ?×3`, or `f32 ?×3`; empty where nothing is known."""
        dtype = short_dtype(self.dtype) if short and self.dtype else self.dtype or ""
        if self.element is not None and (element := self.element.describe(short=short)):
            return f"{dtype} of {element}"
        return f"{dtype} {format_shape(self.shape)}".strip()


UNKNOWN = ValueType()


def format_shape(shape: Shape | None) -> str:
    """`?×224×3`, `scalar`, or nothing for an unknown rank."""
    if shape is None:
        return ""
    return "×".join(_format_dim(dim) for dim in shape) or "scalar"


def short_dtype(dtype: str) -> str:
    for kind, short in _SHORT_KINDS:
        if dtype.startswith(kind):
            return short + dtype[len(kind) :]
    return dtype


def dtype_bits(dtype: str | None) -> int | None:
    """The width of one element; None for strings and containers."""
    return _BITS.get((dtype or "").partition("_")[0])


def _format_dim(dim: Dim) -> str:
    if not isinstance(dim, str):
        return "?" if dim is None else str(dim)
    text = readable(dim)
    return f"({text})" if is_sum(text) else text
