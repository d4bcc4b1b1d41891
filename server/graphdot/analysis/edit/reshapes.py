"""Works out the sizes that a Reshape needs once its input has changed, where they are certain.

A Reshape keeps the order of the elements. So a size of its input lies at a known place in that order, after
the product of the sizes before it, and the axis of the output that covers this place must take the change.
"""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from graphdot.analysis.edit.trials import Change, Sizes

REST = -1
COPY = 0


class Reshape(NamedTuple):
    """As it was, at the trial's sizes."""

    sizes: Sizes
    input: Sizes
    output: Sizes
    # For each axis of the output, whether it depended on an open size of an input.
    was_open: tuple[bool, ...]
    # Whether a 0 in `sizes` stands for the input's size.
    copies: bool


class Mender:
    """Is given a model's Reshapes in the order of the flow."""

    def __init__(self, changes: Sequence[Change], *, can_copy: bool) -> None:
        self._changes = changes
        self._can_copy = can_copy
        # For an axis into which a changed size was merged, by its old and new size: the product before that.
        self._merged: dict[tuple[int, int], set[int]] = {}

    def sizes(self, reshape: Reshape, given: Sizes) -> Sizes | None:
        """For the input `given`. None if it is not certain."""
        if given == reshape.input:
            return reshape.sizes
        if len(given) != len(reshape.input) or 0 in reshape.input:
            return reshape.sizes if reshape.sizes == (REST,) else None
        output, is_open = list(reshape.output), list(reshape.was_open)
        merged = []
        for axis, (old, new) in enumerate(zip(reshape.input, given, strict=True)):
            if old == new:
                continue
            change = next((c for c in self._changes if c.old * new == c.new * old and old % c.old == 0), None)
            within = self._merged.get((old, new), {1}) if change and change.old != old else {1}
            start = prod(reshape.input[:axis]) * min(within)
            place = _place(reshape, axis, (start, change.old) if change and len(within) == 1 else None)
            if place is None or output[place] * new % old:
                return None
            output[place] = output[place] * new // old
            is_open[place] |= change.is_open if change else any(c.is_open for c in self._changes)
            merged.append((place, max(start // prod(reshape.output[:place]), 1)))
        for place, before in merged:
            self._merged.setdefault((reshape.output[place], output[place]), set()).add(before)
        return self._spelt(reshape, given, output, is_open)

    def _spelt(self, reshape: Reshape, given: Sizes, output: list[int], is_open: list[bool]) -> Sizes | None:
        """An open size can only be written as what is left, or as a copy of the input's."""

        def is_copy(axis: int) -> bool:
            is_same = (given[axis : axis + 1], reshape.input[axis : axis + 1]) == (
                (output[axis],),
                (reshape.output[axis],),
            )
            return self._can_copy and is_same and prod(given[:axis]) == prod(output[:axis])

        sizes = list(reshape.sizes)
        for axis, size in enumerate(reshape.sizes):
            is_copied = size == COPY and reshape.copies
            if size == REST or output[axis] == (given[axis] if is_copied else size):
                continue
            rest = sizes.index(REST) if REST in sizes else None
            if not is_open[axis]:
                sizes[axis] = output[axis]
            elif rest is None:
                sizes[axis] = REST
            elif not is_open[rest]:
                sizes[rest], sizes[axis] = output[rest], REST
            elif is_copy(axis):
                sizes[axis] = COPY
            elif is_copy(rest):
                sizes[rest], sizes[axis] = COPY, REST
            else:
                return None
        return tuple(sizes)


def _place(reshape: Reshape, axis: int, factor: tuple[int, int] | None) -> int | None:
    """The output's axis for a change to an input's. `factor` is the start and size of what changed."""
    sizes, before, after = reshape.sizes, reshape.input, reshape.output
    if reshape.copies and sizes[axis : axis + 1] == (COPY,):
        return axis
    start, size = factor or (prod(before[:axis]), before[axis])
    covering = _covering(after, start, size)
    whole = _covering(after, prod(before[:axis]), before[axis]) if before[axis] > 1 else []
    if size > 1:
        return next(iter(covering or whole), _rest_within(reshape, axis))
    # A size of one takes no room, so several axes may cover its place.
    ones = [each for each in covering if after[each] == 1]
    own_ones = [each for each in _covering(before, start, 1) if before[each] == 1]
    if whole and len(ones) <= len(own_ones):
        return whole[0]
    if rest := [each for each in ones or covering if sizes[each] == REST]:
        return rest[0]
    if axis in own_ones and len(ones) == len(own_ones):
        return ones[own_ones.index(axis)]
    if ones:
        return ones[0] if len(ones) == 1 or (axis == 0 and start == 1) else None
    # A further axis of one elsewhere may be this one, moved as by a Transpose.
    return covering[0] if len(covering) == 1 and after.count(1) < before.count(1) else None


def _covering(shape: Sizes, start: int, size: int) -> list[int]:
    return [
        axis
        for axis in range(len(shape))
        if start % prod(shape[:axis]) == 0 and prod(shape[: axis + 1]) % (start * size) == 0
    ]


def _rest_within(reshape: Reshape, axis: int) -> int | None:
    """Where an axis is split, the author's -1 among its parts says which of them varies."""
    if REST not in reshape.sizes:
        return None
    rest = reshape.sizes.index(REST)
    start, end = prod(reshape.input[:axis]), prod(reshape.input[: axis + 1])
    return rest if prod(reshape.output[:rest]) <= end and start <= prod(reshape.output[: rest + 1]) else None
