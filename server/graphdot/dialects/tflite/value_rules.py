"""The values of the small tensors from which converted models compute their shapes.

They are NumPy arrays of Python numbers, with None for an element that is not known.
"""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from graphdot.dialects.tflite.calls import OpCall
from graphdot.dialects.tflite.shape_rules import slice_of
from graphdot.inference.size_rules import Sizes, Unknown, broadcast, product

# Gives an array or a number for each output.
ValueRule = Callable[[OpCall], Sequence[Any]]

# The dtypes whose values are followed, each with the way to round a number to it.
ROUNDING: Mapping[str | None, Callable[[Any], Any]] = {
    "bool": bool,
    "int32": lambda number: (int(number) + 2**31) % 2**32 - 2**31,
    "int64": lambda number: (int(number) + 2**63) % 2**64 - 2**63,
    "float32": lambda number: float(np.float32(number)),
}


def computed(op: str, call: OpCall, dtype: str | None) -> list[Sizes]:
    """The elements of each output. Raises as a shape rule does."""
    if op not in _RULES or call.option("fused_activation_function", "NONE") != "NONE":
        raise Unknown
    rounded = ROUNDING[dtype]
    with np.errstate(all="ignore"):
        outputs = [np.array(output, object).ravel() for output in _RULES[op](call)]
        return [tuple(None if item is None else rounded(item) for item in output) for output in outputs]


def _array(call: OpCall, slot: int = 0) -> Any:
    # Asking for the values first makes sure that all sizes are known.
    elements = np.array(call.values(slot), object)
    return elements.reshape([size or 0 for size in call.shape(slot)])


def _arrays(call: OpCall) -> list[Any]:
    return [_array(call, slot) for slot in range(len(call.inputs))]


def _elementwise(combine: Callable[..., object]) -> ValueRule:
    def where_known(*items: object) -> object:
        return None if None in items else combine(*items)

    return lambda call: [np.frompyfunc(where_known, len(call.inputs), 1)(*_arrays(call))]


def _reduction(combine: Callable[[Any], object]) -> ValueRule:
    def rule(call: OpCall) -> list[object]:
        """Only of a whole tensor. Any other result has the wrong size, and is dropped for that."""
        values = call.values(0)
        return [None if None in values else combine(values)]

    return rule


def _quotient(a: float, b: float) -> float:
    """One of integers is cut towards zero."""
    if isinstance(a, float):
        return a / b
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _strided_slice(call: OpCall) -> list[Any]:
    if call.option("ellipsis_mask", 0) or call.option("new_axis_mask", 0):
        raise Unknown
    index: list[slice | int] = []
    for entry in range(len(call.values(1))):
        bounds = slice_of(call, entry)
        if bounds is None:
            raise Unknown
        is_dropped = call.option("shrink_axis_mask", 0) >> entry & 1
        index.append((bounds.start or 0) if is_dropped else bounds)
    return [_array(call)[tuple(index)]]


def _slice(call: OpCall) -> list[Any]:
    pairs = zip(call.integers(1), call.integers(2), strict=True)
    index = tuple(slice(start, None if size == -1 else start + size) for start, size in pairs)
    return [_array(call)[index]]


def _gather(call: OpCall) -> list[Any]:
    if call.option("batch_dims", 0):
        raise Unknown
    return [_array(call).take(call.integers(1), call.option("axis", 0))]


def _split_v(call: OpCall) -> list[Any]:
    array = _array(call)
    sizes = call.integers(1)
    axis = call.integers(2)[0]
    rest = array.shape[axis] - sum(size for size in sizes if size != -1)
    ends = list(accumulate(rest if size == -1 else size for size in sizes))
    return np.split(array, ends[:-1], axis)


def _segment_products(call: OpCall) -> list[Any]:
    """With which an `einsum` on free sizes merges axes."""
    pairs = list(zip(call.values(0), call.integers(1), strict=True))
    segments = range(call.integers(2)[0])
    return [[product([value for value, index in pairs if index == segment]) for segment in segments]]


def _range(call: OpCall) -> list[Any]:
    start, limit, step = (call.integers(slot)[0] for slot in range(3))
    return [list(range(start, limit, step))]


_ELEMENTWISE: Mapping[str, Callable[..., object]] = {
    "ABS": abs,
    "ADD": operator.add,
    "CEIL": math.ceil,
    "DIV": _quotient,
    "EQUAL": operator.eq,
    "FLOOR": math.floor,
    "FLOOR_DIV": operator.floordiv,
    "FLOOR_MOD": operator.mod,
    "GREATER": operator.gt,
    "GREATER_EQUAL": operator.ge,
    "LESS": operator.lt,
    "LESS_EQUAL": operator.le,
    "LOGICAL_AND": operator.and_,
    "LOGICAL_NOT": operator.not_,
    "LOGICAL_OR": operator.or_,
    "MAXIMUM": max,
    "MINIMUM": min,
    "MUL": operator.mul,
    "NEG": operator.neg,
    "NOT_EQUAL": operator.ne,
    "ROUND": round,
    "SELECT_V2": lambda condition, a, b: a if condition else b,
    "SQRT": math.sqrt,
    "SUB": operator.sub,
}
_RULES: Mapping[str, ValueRule] = {
    **{op: _elementwise(combine) for op, combine in _ELEMENTWISE.items()},
    **dict.fromkeys(("CAST", "RESHAPE", "SQUEEZE", "EXPAND_DIMS"), lambda call: [call.values(0)]),
    "SHAPE": lambda call: [call.shape()],
    "RANK": lambda call: [len(call.shape())],
    "CONCATENATION": lambda call: [np.concatenate(_arrays(call), call.option("axis", 0))],
    "PACK": lambda call: [np.stack(_arrays(call), call.option("axis", 0))],
    "UNPACK": lambda call: np.split(_array(call), call.output_count, call.option("axis", 0)),
    "SPLIT": lambda call: np.split(_array(call, 1), call.output_count, call.integers(0)[0]),
    "SPLIT_V": _split_v,
    "REVERSE_V2": lambda call: [np.flip(_array(call), call.integers(1))],
    "UNSORTED_SEGMENT_PROD": _segment_products,
    "TRANSPOSE": lambda call: [_array(call).transpose(call.integers(1))],
    "STRIDED_SLICE": _strided_slice,
    "SLICE": _slice,
    "GATHER": _gather,
    "REDUCE_PROD": _reduction(math.prod),
    "REDUCE_MAX": _reduction(max),
    "REDUCE_MIN": _reduction(min),
    "SUM": _reduction(sum),
    "ZEROS_LIKE": lambda call: [[0] * len(call.values(0))],
    "FILL": lambda call: [call.values(1) * (product(call.integers(0)) or 0)],
    "RANGE": _range,
    "BROADCAST_ARGS": lambda call: [broadcast(call.values(0), call.values(1))],
}
