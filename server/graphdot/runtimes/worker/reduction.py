"""Reduces a tensor to its statistics, and two tensors to their distance."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from graphdot.runtimes.messages import Distance, Summary

# So many elements stay in the processor's cache from one pass to the next.
_BLOCK = 1 << 17
# A mask hides a score with the lowest float. A half-precision copy has anything from -10,000 down instead.
_LOWEST = -1e30
_HIDDEN = -5e3


def unmeasured(dtype: str, shape: list[int] | None) -> Summary:
    return {
        "dtype": dtype,
        "shape": shape,
        "min": None,
        "max": None,
        "mean": None,
        "nans": 0,
        "positive_infinities": 0,
        "negative_infinities": 0,
    }


def holds_numbers(array: Any) -> bool:
    # The types of ml_dtypes are of no kind that NumPy knows, as are records.
    return array.dtype.kind not in "OSU" and not array.dtype.names


def summary(array: Any) -> Summary:
    """Complex numbers count as their magnitudes."""
    if not holds_numbers(array):
        return unmeasured("string" if array.dtype.kind in "OSU" else array.dtype.name, list(array.shape))
    found = unmeasured(array.dtype.name, list(array.shape))
    lows, highs = [], []
    mean, finite = 0.0, 0
    for block in _blocks(array):
        low, high = block.min(), block.max()
        if not (np.isfinite(low) and np.isfinite(high)):
            found["nans"] += int(np.count_nonzero(np.isnan(block)))
            found["positive_infinities"] += int(np.count_nonzero(block == np.inf))
            found["negative_infinities"] += int(np.count_nonzero(block == -np.inf))
            block = block[np.isfinite(block)]
            if not block.size:
                continue
            low, high = block.min(), block.max()
        lows.append(low.item())
        highs.append(high.item())
        finite += block.size
        mean += _share_of_mean(block, array.size)
    if finite:
        least, most = min(lows), max(highs)
        found["min"], found["max"] = least, most
        found["mean"] = float(min(max(mean * (array.size / finite), least), most))
    return found


def distance(array: Any, other: Any) -> Distance:
    """Of two arrays of one shape. The relative error is the difference's norm over the larger one's."""
    largest = 0.0
    unlike = 0
    sums = np.zeros(4)
    for a, b in zip(_blocks(array), _blocks(other)):
        a, b = a.astype(np.float64), b.astype(np.float64)
        if not all(side.min() > _LOWEST and side.max() < np.inf for side in (a, b)):
            hidden = (np.minimum(a, b) < _LOWEST) & (np.maximum(a, b) < _HIDDEN)
            finite = np.isfinite(a) & np.isfinite(b)
            alike = hidden | (a == b) | (np.isnan(a) & np.isnan(b))
            unlike += int(np.count_nonzero(~finite & ~alike))
            a, b = a[finite & ~hidden], b[finite & ~hidden]
        errors = a - b
        largest = max(largest, float(np.abs(errors).max(initial=0)))
        sums += [np.einsum("i,i", x, y) for x, y in ((errors, errors), (a, a), (b, b), (a, b))]
    error, own, others = (math.sqrt(total) for total in sums[:3])
    relative = error / max(own, others) if error else 0.0
    cosine = float(sums[3]) / own / others if own and others else float(own == others)
    if not math.isfinite(relative + cosine):
        # The squares of such doubles overflow.
        relative, cosine = float(largest > 0), float(largest == 0)
    return {
        "other_shape": None,
        "max_error": min(largest, float(np.finfo(np.float64).max)),
        "relative_error": max(relative, 1.0) if unlike else relative,
        "cosine": max(-1.0, min(cosine, 1.0)),
        "unlike": unlike,
    }


def _blocks(array: Any) -> Iterator[Any]:
    """In types that NumPy computes with quickly."""
    flat = array.reshape(-1)
    for start in range(0, flat.size, _BLOCK):
        block = flat[start : start + _BLOCK]
        if block.dtype.kind == "c":
            yield np.abs(block)
        elif block.dtype.kind == "b":
            yield block.view(np.uint8)
        else:
            yield block if block.dtype.kind in "iu" or block.itemsize >= 4 else block.astype(np.float32)


def _share_of_mean(block: Any, count: int) -> float:
    total = float(block.sum(dtype=None if block.dtype.kind == "f" else np.float64))
    return total / count if math.isfinite(total) else float((block.astype(np.float64) / count).sum())
