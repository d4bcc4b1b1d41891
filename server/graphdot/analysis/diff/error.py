"""Measures how far apart the values of two weights are."""

import math
from collections.abc import Iterator

import numpy as np

from graphdot.analysis.diff.deviation import Deviation
from graphdot.analysis.diff.values import Reals, RealValues
from graphdot.cancel import CancelToken
from graphdot.errors import UnreadableFile

# To be compared with its transpose, a matrix is held whole, at eight bytes for each element.
_MAX_TRANSPOSED = 1 << 24
# Past this relative error, two matrices have nothing to do with each other as they lie.
_UNRELATED = 0.5


def deviation(old: RealValues, new: RealValues, cancel: CancelToken, *, is_converted: bool) -> Deviation:
    """A conversion may transpose a matrix, which the shape of a square one does not show."""
    before, after = ([size for size in each.shape if size != 1] for each in (old, new))
    is_transposable = len(before) == 2 and before == after[::-1]
    if before == after:
        found = _measured(old.pieces(), new.pieces(), new.size, cancel)
        if not (is_converted and is_transposable and (found.relative or 0) > _UNRELATED):
            return found
        transposed = _measured(_transposed(old, before), new.pieces(), new.size, cancel)
        return transposed if (transposed.relative or 0) < _UNRELATED else found
    if is_transposable:
        return _measured(_transposed(old, before), new.pieces(), new.size, cancel)
    return Deviation(None, None, non_finite(new, cancel), non_finite(old, cancel))


def non_finite(values: RealValues, cancel: CancelToken) -> int:
    pieces = _aligned(values.pieces(), iter([np.zeros(1)]), values.size, cancel)
    return sum(times * int(np.count_nonzero(~np.isfinite(piece))) for piece, _, times in pieces)


def _transposed(matrix: RealValues, shape: list[int]) -> Iterator[Reals]:
    if matrix.size > _MAX_TRANSPOSED:
        raise UnreadableFile("they are transposed, and too many to hold")
    yield from matrix.whole().reshape(shape).T


def _measured(old: Iterator[Reals], new: Iterator[Reals], size: int, cancel: CancelToken) -> Deviation:
    largest = error_squares = old_squares = 0.0
    bad_before = bad_after = unlike = 0
    for before, after, times in _aligned(old, new, size, cancel):
        with np.errstate(all="ignore"):
            errors = np.abs(after - before)
            if not math.isfinite(errors.max()):
                was_sound, is_sound = np.isfinite(before), np.isfinite(after)
                sound = was_sound & is_sound
                is_same = (before == after) | (np.isnan(before) & np.isnan(after))
                bad_before += times * int(np.count_nonzero(~was_sound))
                bad_after += times * int(np.count_nonzero(~is_sound))
                unlike += times * int(np.count_nonzero(~sound & ~is_same))
                errors, before = np.nan_to_num(errors[sound]), before[sound]
            largest = max(largest, float(errors.max(initial=0)))
            error_squares += times * float(np.square(errors).sum())
            old_squares += times * float(np.square(before).sum())
    relative = math.sqrt(error_squares / old_squares) if old_squares else math.inf
    return Deviation(largest, relative if math.isfinite(relative) else None, bad_after, bad_before, unlike)


def _aligned(
    old: Iterator[Reals], new: Iterator[Reals], size: int, cancel: CancelToken
) -> Iterator[tuple[Reals, Reals, int]]:
    """Pieces of equal length, and how often each pair occurs. A side that ends repeats its last element."""
    left = last = [np.empty(0), np.empty(0)]
    while size > 0:
        cancel.check()
        left = [
            piece if len(piece) else next(more, piece) for piece, more in zip(left, (old, new), strict=True)
        ]
        length = min((len(piece) for piece in left if len(piece)), default=0)
        last = [piece[:length] if len(piece) else end[-1:] for piece, end in zip(left, last, strict=True)]
        if not all(map(len, last)):
            raise UnreadableFile("the file leaves their values out")
        before, after = np.broadcast_arrays(*last)
        yield before, after, 1 if length else size
        left = [piece[length:] for piece in left]
        size -= length or size
