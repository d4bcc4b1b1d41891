"""Follows the values of the small tensors from which shapes are made."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from graphdot.dialects.openvino import layout_rules
from graphdot.dialects.openvino.calls import Array, Call
from graphdot.inference.size_rules import Unknown

_ELEMENTWISE: dict[str, Callable[..., Any]] = {
    "Add": operator.add,
    "Subtract": operator.sub,
    "Multiply": operator.mul,
    "Power": math.pow,
    "Maximum": max,
    "Minimum": min,
    "Mod": math.fmod,
    "FloorMod": operator.mod,
    "Equal": operator.eq,
    "NotEqual": operator.ne,
    "Less": operator.lt,
    "LessEqual": operator.le,
    "Greater": operator.gt,
    "GreaterEqual": operator.ge,
    "LogicalAnd": operator.and_,
    "LogicalOr": operator.or_,
    "LogicalNot": operator.not_,
    "Negative": operator.neg,
    "Abs": abs,
    "Floor": math.floor,
    "Ceiling": math.ceil,
    "Sqrt": math.sqrt,
}
_REDUCTIONS: dict[str, Callable[..., Any]] = {
    "ReduceProd": operator.mul,
    "ReduceSum": operator.add,
    "ReduceMax": max,
    "ReduceMin": min,
}
_SAME_ELEMENTS = ("Reshape", "Squeeze", "Unsqueeze", "Convert", "ConvertLike", "Identity")


def values_of(op: str, call: Call, shapes: Sequence[Sequence[int]], dtype: str) -> list[Array]:
    """Raises `Unknown`, or whatever NumPy does for values that do not fit."""
    cast = _each(bool if dtype == "bool" else int if "int" in dtype else lambda x: float(np.float32(x)))
    found = _computed(op, call, shapes, "int" in dtype)
    return [
        np.asarray(cast(array), object).reshape(shape) for array, shape in zip(found, shapes, strict=True)
    ]


def _computed(op: str, call: Call, shapes: Sequence[Sequence[int]], is_whole: bool) -> Sequence[Any]:
    if op == "ShapeOf":
        return [np.array(call.shape(), object)]
    if op == "Concat":
        parts = [_partly_known(call, slot) for slot in range(len(call.inputs))]
        return [np.concatenate(parts, call.option("axis"))]
    data = call.array()
    if op in _ELEMENTWISE:
        return [_each(_ELEMENTWISE[op], len(call.inputs))(*map(call.array, range(len(call.inputs))))]
    if op in _REDUCTIONS:
        for axis in sorted(call.axes(1, data.ndim), reverse=True):
            data = np.asarray(_each(_REDUCTIONS[op], 2).reduce(data, axis), object)
        return [data]
    match op:
        case "Divide":
            divide = operator.floordiv if is_whole and call.option("m_pythondiv", True) else operator.truediv
            return [_each(divide, 2)(data, call.array(1))]
        case "Select":
            pick = np.frompyfunc(lambda on, a, b: None if on is None else a if on else b, 3, 1)
            return [pick(data, call.array(1), call.array(2))]
        case "Gather" if not call.option("batch_dims", 0):
            return [np.take(data, call.numbers(1), call.numbers(2)[0])]
        case "Slice":
            return [data[layout_rules.slice_index(call)]]
        case "StridedSlice":
            return [data[layout_rules.strided_index(call)]]
        case "Transpose":
            return [data.transpose(layout_rules.order_of(call))]
        case "Broadcast" if not call.has(2) or data.size == 1:
            return [np.broadcast_to(data, shapes[0])]
        case "Tile":
            return [np.tile(data, call.numbers(1))]
        case "Range":
            return [np.array([data.item() + n * call.numbers(2)[0] for n in range(shapes[0][0])], object)]
        case "Split" | "VariadicSplit":
            (axis,) = call.numbers(1)
            return np.split(data, np.cumsum([shape[axis] for shape in shapes[:-1]], dtype=int), axis)
        case "ScatterUpdate" | "ScatterElementsUpdate" if (
            data.ndim == 1 and call.option("reduction", "none") == "none"
        ):
            changed = data.copy()
            changed[call.numbers(1)] = call.sizes(2)
            return [changed]
        case _ if op in _SAME_ELEMENTS:
            return [data]
    raise Unknown


def _partly_known(call: Call, slot: int) -> Array:
    return np.array(call.sizes(slot), object).reshape([size or 0 for size in call.shape(slot)])


def _each(function: Callable[..., Any], inputs: int = 1) -> Any:
    """What is made from an element that is not known is not known."""
    return np.frompyfunc(lambda *given: None if None in given else function(*given), inputs, 1)
