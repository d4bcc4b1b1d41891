"""The shapes that ops and layers have in common, whatever they call their parameters."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from graphdot.inference.size_rules import (
    Mismatch,
    Size,
    Sizes,
    Unknown,
    agreed,
    axis_in,
    inserted,
    product,
    replaced,
    resolved_reshape,
)

# It drops an axis like any index, and picks no value.
_NO_INDEX = 2**62


class Window(NamedTuple):
    """Each has a number for each spatial axis."""

    taps: Sequence[Size]
    strides: Sequence[int]
    dilations: Sequence[int]
    # Before and after each axis. None pads so that only the stride changes a size.
    pads: Sequence[int] | None

    def places(self, sizes: Sizes, *, rounds_up: bool = False) -> Sizes:
        found: list[Size] = []
        for axis, (size, taps, stride, dilation) in enumerate(zip(sizes, *self[:3], strict=True)):
            if size is None or taps is None or self.pads is None:
                found.append(-(-size // stride) if size is not None and self.pads is None else None)
                continue
            before, after = self.pads[2 * axis : 2 * axis + 2]
            room = size + before + after - dilation * (taps - 1) - 1
            if room < 0 and not rounds_up:
                raise Mismatch("the window is larger than the padded input")
            steps = -(-room // stride) if rounds_up else room // stride
            # No window starts in the padding at the end.
            found.append(steps + (not (rounds_up and before + after) or steps * stride < size + before))
        return tuple(found)

    def spread(self, sizes: Sizes) -> Sizes:
        """The reverse, as a transposed convolution does it."""
        return tuple(
            None
            if size is None or taps is None
            else size * stride
            if self.pads is None
            else (size - 1) * stride + dilation * (taps - 1) + 1 - sum(self.pads[2 * axis : 2 * axis + 2])
            for axis, (size, taps, stride, dilation) in enumerate(zip(sizes, *self[:3], strict=True))
        )


def check_channels(given: Size, taken: Size) -> None:
    agreed((given, taken), f"the input has {given} channels, and the weight takes {taken}")


def reshaped(shape: Sizes | None, wanted: Sequence[Any]) -> Sizes:
    """-1 takes what is left, and 0 keeps the size at that place from the end."""
    kept = {at - len(wanted) for at, size in enumerate(wanted) if size == 0}
    sizes = [(shape[at] if shape else None) if at in kept else wanted[at] for at in range(-len(wanted), 0)]
    have = None if shape is None else product(shape[at] for at in range(-len(shape), 0) if at not in kept)
    return resolved_reshape(have, sizes, {at + len(sizes) for at in kept})


def reduced(shape: Sizes, axes: Sequence[int], keeps: bool) -> Sizes:
    chosen = {axis_in(axis, len(shape) or 1) for axis in axes}
    return tuple(1 if at in chosen else size for at, size in enumerate(shape) if keeps or at not in chosen)


def squeezed(shape: Sizes, axes: Sequence[int] | None) -> Sizes:
    """An axis of another size than 1 stays."""
    if axes is None and None in shape:
        raise Unknown
    chosen = range(len(shape)) if axes is None else [axis_in(axis, len(shape) or 1) for axis in axes]
    return tuple(size for at, size in enumerate(shape) if at not in chosen or size not in (1, None))


def expanded(shape: Sizes, axes: Sequence[int]) -> Sizes:
    sizes = list(shape)
    for axis in sorted(axis_in(axis, len(shape) + len(axes)) for axis in axes):
        sizes.insert(axis, 1)
    return tuple(sizes)


def transposed(shape: Sizes, order: Sequence[int]) -> Sizes:
    if sorted(axis_in(axis, len(shape)) for axis in order) != list(range(len(shape))):
        raise Mismatch(f"{list(order)} is no order of {len(shape)} axes")
    return tuple(shape[axis] for axis in order)


def flattened(shape: Sizes, axis: int) -> Sizes:
    return product(shape[:axis]), product(shape[axis:])


def resized(shape: Sizes, axis: int, *sizes: Size) -> Sizes:
    return replaced(shape, axis_in(axis, len(shape)), *sizes)


def stacked(shapes: Sequence[Sizes], axis: int) -> Sizes:
    if len(set(map(len, shapes))) > 1:
        raise Mismatch("their ranks differ")
    shape = tuple(agreed(sizes, "their shapes differ") for sizes in zip(*shapes, strict=True))
    return inserted(shape, axis, len(shapes))


def split(shape: Sizes, axis: int, sizes: Sequence[Size], count: int) -> list[Sizes]:
    """Into `sizes` or, without any, into `count` equal parts."""
    whole = shape[axis_in(axis, len(shape))]
    if not sizes:
        if whole is not None and whole % count:
            raise Mismatch(f"{whole} cannot be cut into {count} equal parts")
        sizes = [whole and whole // count] * count
    elif whole is not None and None not in sizes and sum(filter(None, sizes)) != whole:
        raise Mismatch(f"the parts add up to {sum(filter(None, sizes))}, and the axis has {whole}")
    return [resized(shape, axis, size) for size in sizes]


def slices(
    begins: Sequence[Any], ends: Sequence[Any], steps: Sequence[int], *masks: Sequence[bool]
) -> list[slice | int | None]:
    """`masks` say where the begin is open, where the end is, and where an axis is dropped.

    An index stands for a dropped axis, and None for a part whose bounds are not known.
    """
    parts: list[slice | int | None] = []
    for axis, (begin, end, step) in enumerate(zip(begins, ends, steps, strict=True)):
        from_start, to_end, drops = (any(mask[axis : axis + 1]) for mask in masks)
        if drops:
            parts.append(0 if from_start else _NO_INDEX if begin is None else begin)
        elif (begin is None and not from_start) or (end is None and not to_end):
            parts.append(None)
        else:
            parts.append(slice(None if from_start else begin, None if to_end else end, step))
    return parts


def sliced(shape: Sizes, parts: Sequence[slice | int | None]) -> Sizes:
    pairs = zip(shape, parts, strict=True)
    return tuple(
        None if size is None or part is None else len(range(size)[part])
        for size, part in pairs
        if not isinstance(part, int)
    )


def padded(shape: Sizes, amounts: Sequence[Any], sign: int = 1) -> Sizes:
    """`amounts` are before and after each of the last axes."""
    amounts = [*[0] * (2 * len(shape) - len(amounts)), *amounts]
    rows = zip(shape, amounts[::2], amounts[1::2], strict=True)
    return tuple(None if None in row else row[0] + sign * (row[1] + row[2]) for row in rows)


def tiled(shape: Sizes, repeats: Sequence[Size]) -> Sizes:
    rank = max(len(shape), len(repeats))
    pairs = zip(*(((1,) * rank + tuple(sizes))[-rank:] for sizes in (shape, repeats)), strict=True)
    return tuple(map(product, pairs))


def scaled(shape: Sizes, factors: Sequence[float]) -> Sizes:
    """Along the last two axes. A factor is a 32-bit float, which may lie just under the one meant."""
    pairs = zip(shape[-2:], factors, strict=True)
    return (*shape[:-2], *(None if size is None else math.floor(size * by + 1e-4) for size, by in pairs))


def to_space(shape: Sizes, block: int) -> Sizes:
    *outer, depth, height, width = shape
    if depth and depth % block**2:
        raise Mismatch(f"{depth} channels cannot be divided by {block**2}")
    return (*outer, depth and depth // block**2, height and height * block, width and width * block)


def to_depth(shape: Sizes, block: int) -> Sizes:
    *outer, depth, height, width = shape
    return (*outer, depth and depth * block**2, height and height // block, width and width // block)


def gathered_nd(shape: Sizes, indices: Sizes, batch: int) -> Sizes:
    if indices[-1] is None:
        raise Unknown
    return (*indices[:-1], *shape[batch + indices[-1] :])


def windows(shape: Sizes, axis: int, size: int, step: int) -> Sizes:
    whole = shape[axis]
    return resized(shape, axis, None if whole is None else (whole - size) // step + 1, size)


def range_length(start: Any, end: Any, step: Any) -> Sizes:
    return (None if None in (start, end, step) else max(math.ceil((end - start) / step), 0),)
