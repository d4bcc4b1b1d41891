"""The range of a tensor's elements, and how many are zero, not finite, or too large for float16."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from graphdot.analysis.tensors.stored import Run
    from graphdot.ir.elements import Array

# From here on, a number rounds to infinity in float16, whose largest is 65504.
FLOAT16_OVERFLOW = 65520.0


@dataclass
class Statistics:
    """`add` passes over a sound chunk two or three times, all within the processor's cache."""

    count: int = 0
    # Of the finite elements. None if there are none, or if they are complex.
    min: int | float | None = None
    max: int | float | None = None
    zeros: int = 0
    nans: int = 0
    positive_infinities: int = 0
    negative_infinities: int = 0
    # Finite floats that would be infinite in float16.
    float16_overflows: int = 0

    @property
    def infinities(self) -> int:
        return self.positive_infinities + self.negative_infinities

    @property
    def non_finite(self) -> int:
        return self.nans + self.infinities

    def add(self, run: Run) -> None:
        array, times = run
        self.count += len(array) * times
        if array.dtype.kind == "c":
            self._add_complex(array, times)
        elif "float" in _name(array.dtype):
            self._add_floats(array, times)
        else:
            integers = widened(array)
            low, high = int(integers.min()), int(integers.max())
            self._extend(low, high)
            if low <= 0 <= high:
                self.zeros += (len(integers) - int(np.count_nonzero(integers))) * times

    def _add_floats(self, array: Array, times: int) -> None:
        low, high = _extremes(array)
        if not (math.isfinite(low) and math.isfinite(high)):
            array = widened(array)
            self.nans += _count(np.isnan(array)) * times
            self.positive_infinities += _count(array == math.inf) * times
            self.negative_infinities += _count(array == -math.inf) * times
            array = array[np.isfinite(array)]
            if not len(array):
                return
            low, high = _extremes(array)
        self._extend(low, high)
        if low <= 0 <= high:
            self.zeros += _count(_are_zero(array)) * times
        if max(-low, high) >= FLOAT16_OVERFLOW:
            self.float16_overflows += _count(np.abs(widened(array)) >= FLOAT16_OVERFLOW) * times

    def _add_complex(self, array: Array, times: int) -> None:
        are_nan = np.isnan(array)
        self.nans += _count(are_nan) * times
        self.positive_infinities += _count(np.isinf(array) & ~are_nan) * times
        self.zeros += _count(array == 0) * times

    def _extend(self, low: float, high: float) -> None:
        self.min = low if self.min is None else min(self.min, low)
        self.max = high if self.max is None else max(self.max, high)


def widened(array: Array) -> Array:
    """In a dtype that NumPy computes with at full speed, and that holds every value exactly."""
    if "float" in _name(array.dtype):
        if array.itemsize >= 4:
            return array
        # A signalling NaN would warn.
        with np.errstate(invalid="ignore"):
            return array.astype(np.float32)
    return array if array.dtype.kind in "iu" else array.astype(np.int8)


def _extremes(floats: Array) -> tuple[float, float]:
    """One of them is not finite if any element is not."""
    if _is_compared_by_bits(floats):
        # Floats of one sign are ordered as their bits are, so these four hold both ends and any NaN.
        signed, unsigned = floats.view(f"i{floats.itemsize}"), floats.view(f"u{floats.itemsize}")
        ends = np.array([signed.min(), signed.max(), unsigned.min(), unsigned.max()])
        floats = ends.astype(unsigned.dtype).view(floats.dtype)
    floats = widened(floats)
    return float(floats.min()), float(floats.max())


def _are_zero(floats: Array) -> Array:
    # The shift drops the sign.
    numbers = floats.view(f"u{floats.itemsize}") << 1 if _is_compared_by_bits(floats) else widened(floats)
    are_zero: Array = numbers == 0
    return are_zero


def _is_compared_by_bits(floats: Array) -> bool:
    """NumPy takes dozens of times as long over narrow floats as over integers of their width."""
    return _name(floats.dtype).startswith(("float16", "bfloat16", "float8"))


@functools.cache
def _name(dtype: np.dtype[np.generic]) -> str:
    """NumPy works it out anew each time, which adds up over thousands of chunks."""
    return dtype.name


def _count(flags: Array) -> int:
    return int(np.count_nonzero(flags))
