"""Ops whose sizes come from the values of an input, which may be named or only partly known."""

from __future__ import annotations

from typing import Any

from graphdot.dialects.onnx.inference import dims
from graphdot.dialects.onnx.inference.kernels.operands import (
    UNKNOWN,
    KernelRule,
    Operands,
    Size,
    Sizes,
    Unsure,
    as_size,
    axis_of,
    broadcast,
    with_size,
)
from graphdot.inference.facts import at

_BROADCASTING = """Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Div Equal Greater GreaterOrEqual Less
    LessOrEqual Max Mean Min Mod Mul Or Pow Sub Sum Where Xor"""
# A bound as far out as this stands for the end of the axis.
_FAR = 2**31 - 1


def _elementwise(node: Operands) -> list[Sizes]:
    shapes = [node.shape(slot) for slot in range(len(node.inputs))]
    # Before opset 7, an attribute says how to broadcast.
    if node.attribute("broadcast") or all(isinstance(size, int) for shape in shapes for size in shape):
        raise Unsure
    return [broadcast(*shapes)]


def _matrix_product(node: Operands) -> list[Sizes]:
    left, right = node.shape(0), node.shape(1)
    if min(len(left), len(right)) < 3:
        raise Unsure
    return [(*broadcast(left[:-2], right[:-2]), left[-2], right[-1])]


def _constant_of_shape(node: Operands) -> list[Sizes]:
    return [node.vector(0)]


def _expand(node: Operands) -> list[Sizes]:
    return [broadcast(node.shape(0), node.vector(1))]


def _tile(node: Operands) -> list[Sizes]:
    # The first opset has the axis as a third input.
    if node.has(2):
        raise Unsure
    return [tuple(size * times for size, times in zip(node.shape(0), node.vector(1), strict=True))]


def _split(node: Operands) -> list[Sizes]:
    shape = node.shape(0)
    axis = node.attribute("axis", 0)
    if node.has(1):
        return [with_size(shape, axis, size) for size in node.values(1, node.output_count)]
    count = node.attribute("num_outputs")
    # ONNX's own rule covers a size that is a number.
    if count != node.output_count or isinstance(shape[axis], int):
        raise Unsure
    # The last part takes what the others leave.
    part = (shape[axis] + count - 1) // count
    sizes = [*[part] * (count - 1), shape[axis] - part * (count - 1)]
    return [with_size(shape, axis, size) for size in sizes]


def _top(node: Operands) -> list[Sizes]:
    if not node.has(1):
        raise Unsure
    return [with_size(node.shape(0), node.attribute("axis", -1), node.value(1))] * 2


def _one_hot(node: Operands) -> list[Sizes]:
    shape = node.shape(0)
    axis = axis_of((*shape, 1), node.attribute("axis", -1))
    if at(node.inputs, 1).is_constant:
        raise Unsure
    return [(*shape[:axis], node.value(1), *shape[axis:])]


def named_range(node: Operands) -> list[Sizes]:
    """For bounds that are not both numbers."""
    start, limit, step = (dims.whole((at(node.inputs, slot).value or (None,))[0]) for slot in range(3))
    if start is None or limit is None or not isinstance(step, int) or not step:
        return [(UNKNOWN,)]
    length = f"({limit}) - ({start})" if step > 0 else f"({start}) - ({limit})"
    return [(_steps(length, abs(step)),)]


def _slice(node: Operands) -> list[Sizes]:
    shape = list(node.shape(0))
    if node.has(1):
        axes = node.constant(3) if node.has(3) else range(len(node.vector(1)))
        count = len(axes)
        starts, ends = (at(node.inputs, slot).value or (None,) * count for slot in (1, 2))
        steps = (at(node.inputs, 4).value or (None,) * count) if node.has(4) else (1,) * count
    else:
        starts, ends = node.attribute("starts"), node.attribute("ends")
        axes = node.attribute("axes", range(len(starts)))
        steps = (1,) * len(starts)
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        shape[axis] = _sliced(dims.from_library(shape[axis]), start, end, step)
    return [tuple(shape)]


def _sliced(size: Any, start: Any, end: Any, step: Any) -> Size:
    if None in (size, start, end) or not isinstance(step, int) or not step:
        return UNKNOWN
    # Backwards, the first element is the last one, and the end may lie before the axis.
    last = size if step > 0 else f"{size} - 1"
    first = _position(start, size, 0, last)
    past = _position(end, size, 0 if step > 0 else -1, last)
    if first is None or past is None:
        return UNKNOWN
    if step > 0 and past == size and dims.is_at_least(-1, start):
        # The plainest form of `x[-n:]`.
        return _steps(dims.extreme("Min", f"-({start})", size), step)
    return _steps(f"({past}) - ({first})" if step > 0 else f"({first}) - ({past})", abs(step))


def _position(bound: Any, size: Any, lowest: int, highest: Any) -> Any:
    """Where a bound lies. One that is negative counts from the end, so its sign must be evident."""
    if isinstance(bound, int) and abs(bound) >= _FAR and not isinstance(size, int):
        return highest if bound > 0 else lowest
    if dims.is_at_least(bound, 0):
        return dims.extreme("Min", bound, highest)
    if dims.is_at_least(-1, bound):
        return dims.extreme("Max", f"({size}) + ({bound})", lowest)
    return None


def _steps(length: str | None, step: int) -> Size:
    # An unknown integer stands for the size that it gives, which is named after this node.
    if length and dims.is_from_values(length) and str(dims.plain(length)).isidentifier() and step == 1:
        return as_size(dims.plain(length))
    length = dims.extreme("Max", length, 0)
    return as_size(length and dims.plain(f"(({length}) + {step - 1})//{step}"))


RULES: dict[str, KernelRule] = {
    **dict.fromkeys(_BROADCASTING.split(), _elementwise),
    "ConstantOfShape": _constant_of_shape,
    "Expand": _expand,
    "MatMul": _matrix_product,
    "MatMulInteger": _matrix_product,
    "OneHot": _one_hot,
    "Slice": _slice,
    "Split": _split,
    "Tile": _tile,
    "TopK": _top,
}
