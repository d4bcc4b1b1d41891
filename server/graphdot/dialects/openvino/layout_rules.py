"""The shapes of the ops that select, join and rearrange."""

import math
from enum import Enum, auto
from types import EllipsisType
from typing import Any

from graphdot.dialects.openvino.calls import Call
from graphdot.dialects.openvino.layer_rules import Rule, same
from graphdot.inference.size_rules import (
    Mismatch,
    Size,
    Sizes,
    Unknown,
    axis_in,
    broadcast,
    concatenated,
    product,
    replaced,
    resolved_reshape,
    total,
)
from graphdot.ir.types import format_shape


class Open(Enum):
    """A part of an index whose numbers are not known. It tells the rank, and NumPy refuses it."""

    ELEMENT = auto()
    SLICE = auto()


# What indexes an array: slices, numbers, `...`, None for a new axis, and `Open`.
Index = tuple[Any, ...]


def _reshape(call: Call) -> list[Sizes]:
    wanted, shape = call.sizes(1), call.inputs[0].shape
    keeps_zero = call.option("special_zero", False)
    kept = [at for at, size in enumerate(wanted) if size == 0 and keeps_zero]
    sizes = [(shape[at] if shape else None) if at in kept else size for at, size in enumerate(wanted)]
    have = None if shape is None else product(size for at, size in enumerate(shape) if at not in kept)
    return [resolved_reshape(have, sizes, kept)]


def _squeeze(call: Call) -> list[Sizes]:
    shape = call.shape()
    axes = call.axes(1, len(shape) or 1) if call.has(1) else []
    if None in shape and (not axes or call.option("allow_axis_skip", False)):
        raise Unknown
    # An axis of another size than 1 stays.
    return [
        tuple(size for at, size in enumerate(shape) if size not in (1, None) or (axes and at not in axes))
    ]


def _unsqueeze(call: Call) -> list[Sizes]:
    shape = list(call.shape())
    for axis in sorted(set(call.axes(1, len(shape) + len(call.sizes(1))))):
        shape.insert(axis, 1)
    return [tuple(shape)]


def order_of(call: Call) -> list[int]:
    rank = len(call.shape())
    order = call.numbers(1) or list(range(rank))[::-1]
    if sorted(order) != list(range(rank)):
        raise Mismatch(f"{order} is no order of {rank} axes")
    return order


def _concat(call: Call) -> list[Sizes]:
    return [concatenated(call.shapes(), call.option("axis"))]


def _split(call: Call) -> list[Sizes]:
    shape = call.shape()
    (axis,) = call.axes(1, len(shape))
    size = shape[axis]
    if size is not None and size % call.outputs:
        raise Mismatch(f"{size} cannot be cut into {call.outputs} equal parts")
    return [replaced(shape, axis, size and size // call.outputs)] * call.outputs


def _variadic_split(call: Call) -> list[Sizes]:
    shape, lengths = call.shape(), call.sizes(2)
    (axis,) = call.axes(1, len(shape))
    size, given = shape[axis], total(length for length in lengths if length != -1)
    rest = None if size is None or given is None else size - given
    if rest and (rest < 0 or -1 not in lengths):
        raise Mismatch(f"the lengths add up to {given}, and the axis has {size}")
    return [replaced(shape, axis, rest if length == -1 else length) for length in lengths]


def _gather(call: Call) -> list[Sizes]:
    shape, indices = call.shape(), call.shape(1)
    batch = call.option("batch_dims", 0)
    return [replaced(shape, call.axes(2, len(shape))[0], *indices[batch:])]


def _gather_nd(call: Call) -> list[Sizes]:
    (*outer, depth), batch = call.shape(1), call.option("batch_dims", 0)
    if depth is None:
        raise Unknown
    outer = [product(outer[:batch]), *outer[batch:]] if batch and call.opset < 8 else outer
    return [(*outer, *call.shape()[batch + depth :])]


def slice_index(call: Call) -> Index:
    rank, starts = len(call.shape()), call.numbers(1)
    axes = call.axes(4, rank) if call.has(4) else range(len(starts))
    parts = dict(zip(axes, map(slice, starts, call.numbers(2), call.numbers(3)), strict=True))
    return tuple(parts.get(axis, slice(None)) for axis in range(rank))


def _slice(call: Call) -> list[Sizes]:
    shape, starts = list(call.shape()), call.sizes(1)
    axes = call.axes(4, len(shape)) if call.has(4) else range(len(starts))
    for axis, *bounds in zip(axes, starts, call.sizes(2), call.sizes(3), strict=True):
        shape[axis] = None if None in bounds else _length(shape[axis], slice(*bounds))
    return [tuple(shape)]


def strided_index(call: Call) -> Index:
    def is_set(mask: str, at: int) -> bool:
        return bool(sum(call.option(f"{mask}_mask", ())[at : at + 1]))

    begins, ends = call.sizes(1), call.sizes(2)
    steps = call.numbers(3) if call.has(3) else [1] * len(begins)
    index: list[slice | int | EllipsisType | Open | None] = []
    for at, (begin, end, step) in enumerate(zip(begins, ends, steps, strict=True)):
        if is_set("ellipsis", at) or is_set("new_axis", at):
            index.append(... if is_set("ellipsis", at) else None)
        elif is_set("shrink_axis", at):
            index.append(Open.ELEMENT if begin is None else begin)
        elif (begin is None and not is_set("begin", at)) or (end is None and not is_set("end", at)):
            index.append(Open.SLICE)
        else:
            index.append(
                slice(None if is_set("begin", at) else begin, None if is_set("end", at) else end, step)
            )
    return tuple(index)


def _strided_slice(call: Call) -> list[Sizes]:
    index, left = strided_index(call), list(call.shape())
    spare = len(left) - sum(isinstance(part, slice | int | Open) for part in index)
    shape: list[Size] = []
    for part in index:
        if part is ...:
            shape, left = shape + left[:spare], left[spare:]
        elif part is None:
            shape.append(1)
        else:
            size = left.pop(0)
            if isinstance(part, slice):
                shape.append(_length(size, part))
            elif part is Open.SLICE:
                shape.append(None)
    return [(*shape, *left)]


def _length(size: Size, part: slice) -> Size:
    return None if size is None else len(range(size)[part])


def _broadcast(call: Call) -> list[Sizes]:
    target, mode = tuple(call.sizes(1)), str(call.option("mode", "numpy")).lower()
    shape = call.inputs[0].shape
    if mode == "numpy" and shape is not None:
        # Only the data stretches.
        pairs = zip(reversed(shape), reversed(target), strict=False)
        if len(shape) > len(target) or any(a not in (None, 1, b) and b is not None for a, b in pairs):
            raise Mismatch(f"the data cannot be stretched to {format_shape(target)}")
    return [broadcast(call.shape(), target) if mode == "bidirectional" else target]


def _tile(call: Call) -> list[Sizes]:
    shape, repeats = call.shape(), call.sizes(1)
    rank = max(len(shape), len(repeats))
    pairs = zip(*(((1,) * rank + tuple(sizes))[-rank:] for sizes in (shape, repeats)), strict=True)
    return [tuple(map(product, pairs))]


def _range(call: Call) -> list[Sizes]:
    (start,), (stop,), (step,) = map(call.sizes, range(3))
    return [(None if None in (start, stop, step) else max(math.ceil((stop - start) / step), 0),)]


def _one_hot(call: Call) -> list[Sizes]:
    shape = call.shape()
    axis = axis_in(call.option("axis"), len(shape) + 1)
    return [(*shape[:axis], *call.sizes(1), *shape[axis:])]


def _blocks(*, to_space: bool) -> Rule:
    def rule(call: Call) -> list[Sizes]:
        (batch, depth, *space), block = call.shape(), call.option("block_size")
        if to_space:
            return [
                (batch, depth and depth // block ** len(space), *(size and size * block for size in space))
            ]
        return [(batch, depth and depth * block ** len(space), *(size and size // block for size in space))]

    return rule


def _batch_blocks(*, to_space: bool) -> Rule:
    def rule(call: Call) -> list[Sizes]:
        (batch, *space), (_, *blocks) = call.shape(), call.numbers(1)
        rows = zip(space, blocks, call.numbers(2)[1:], call.numbers(3)[1:], strict=True)
        if to_space:
            return [(batch and batch // math.prod(blocks), *(n and n * b - x - y for n, b, x, y in rows))]
        return [(batch and batch * math.prod(blocks), *(n and (n + x + y) // b for n, b, x, y in rows))]

    return rule


_SAME = """Reverse ReverseSequence Roll ShuffleChannels ScatterElementsUpdate ScatterNDUpdate ScatterUpdate
    SliceScatter"""
RULES: dict[str, Rule] = {
    **dict.fromkeys(_SAME.split(), same),
    "BatchToSpace": _batch_blocks(to_space=True),
    "Broadcast": _broadcast,
    "Concat": _concat,
    "DepthToSpace": _blocks(to_space=True),
    "Eye": lambda call: [(*(call.sizes(3) if call.has(3) else ()), *call.sizes(0), *call.sizes(1))],
    "Gather": _gather,
    "GatherElements": lambda call: [call.shape(1)],
    "GatherND": _gather_nd,
    "NonZero": lambda call: [(len(call.shape()) or 1, None)],
    "OneHot": _one_hot,
    "Pad": lambda call: [tuple(map(total, zip(call.shape(), call.sizes(1), call.sizes(2), strict=True)))],
    "RandomUniform": lambda call: [tuple(call.sizes(0))],
    "Range": _range,
    "Reshape": _reshape,
    "ShapeOf": lambda call: [(None if call.inputs[0].shape is None else len(call.shape()),)],
    "Slice": _slice,
    "SpaceToBatch": _batch_blocks(to_space=False),
    "SpaceToDepth": _blocks(to_space=False),
    "Split": _split,
    "Squeeze": _squeeze,
    "StridedSlice": _strided_slice,
    "Tile": _tile,
    "Transpose": lambda call: [tuple(call.shape()[axis] for axis in order_of(call))],
    "Unsqueeze": _unsqueeze,
    "VariadicSplit": _variadic_split,
}
