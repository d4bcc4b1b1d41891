"""How a tensor's finite values are spread over their range."""

from typing import NamedTuple

import numpy as np

from graphdot.analysis.tensors.statistics import Statistics, widened
from graphdot.analysis.tensors.stored import StoredTensor
from graphdot.cancel import NEVER, CancelToken

_BINS = 32


class Histogram(NamedTuple):
    """Bin `n` counts the values from `edges[n]` to just below `edges[n + 1]`. The last has the maximum."""

    counts: list[int]
    edges: list[float]


def histogram(
    stored: StoredTensor, found: Statistics | None, cancel: CancelToken = NEVER
) -> Histogram | None:
    """A second pass, since the first finds the range. None if the tensor has none."""
    if found is None or found.min is None or found.max is None:
        return None
    if found.min == found.max:
        return Histogram([found.count - found.non_finite], [found.min, found.max])
    edges = _edges(found.min, found.max)
    inner = np.array(edges[1:-1], np.float64)
    counts = np.zeros(len(edges) - 1, object)
    for array, times in stored.runs():
        cancel.check()
        values = widened(array)
        # Sorting a chunk is several times as fast as finding the bin of each element.
        ordered = np.sort(values[np.isfinite(values)])
        starts = np.searchsorted(ordered, inner)
        counts += np.diff(starts, prepend=0, append=len(ordered)).astype(object) * times
    return Histogram(counts.tolist(), edges)


def _edges(low: float, high: float) -> list[float]:
    if isinstance(low, int) and isinstance(high, int):
        # Each bin takes equally many integers, or the picture would be a comb.
        width = (high - low) // _BINS + 1
        return list(range(low, high + width + 1, width))
    # The difference of the ends may overflow.
    return [low * (1 - n / _BINS) + high * (n / _BINS) for n in range(_BINS + 1)]
