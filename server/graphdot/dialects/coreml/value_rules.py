"""Follows the values of the small vectors from which shapes are made."""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from graphdot.dialects.coreml import layer_rules, program_rules
from graphdot.dialects.coreml.calls import Call
from graphdot.inference.size_rules import Unknown

_Function = Callable[..., Any]
# The op of an ML program, the layer, and what they do with each element.
_ELEMENTWISE: dict[str, _Function] = {
    op: function
    for ops, function in (
        ("add addBroadcastable", operator.add),
        ("sub subtractBroadcastable", operator.sub),
        ("mul multiply multiplyBroadcastable", operator.mul),
        ("real_div divideBroadcastable", operator.truediv),
        ("floor_div floorDivBroadcastable", operator.floordiv),
        ("mod modBroadcastable", operator.mod),
        ("maximum max maxBroadcastable", max),
        ("minimum min minBroadcastable", min),
        ("equal", operator.eq),
        ("not_equal notEqual", operator.ne),
        ("less lessThan", operator.lt),
        ("less_equal lessEqual", operator.le),
        ("greater greaterThan", operator.gt),
        ("greater_equal greaterEqual", operator.ge),
        ("floor", math.floor),
        ("ceil", math.ceil),
        ("select whereBroadcastable", lambda holds, a, b: a if holds else b),
    )
    for op in ops.split()
}
_SAME_ELEMENTS = """cast identity copy reshape reshapeStatic reshapeDynamic rankPreservingReshape squeeze
    expand_dims expandDims"""


def values_of(op: str, call: Call, count: int) -> Sequence[Any]:
    """The `count` elements of the first output. Raises `Unknown`, or what Python does if they do not fit."""
    if op in ("shape", "getShape"):
        return call.shape()
    if op in _SAME_ELEMENTS.split():
        return call.sizes(0)
    if op in ("fill", "fillStatic", "fillDynamic"):
        return [call.option("value", 0)] * count
    # From here on, flat values are taken for the tensor itself.
    if any(len(shape) > 1 for shape in call.shapes()):
        raise Unknown
    operands = [call.sizes(slot) for slot in range(len(call.inputs))]
    if op in _ELEMENTWISE:
        operands += [[call.option("alpha")]] if len(operands) == 1 and call.has("alpha") else []
        columns = zip(*(each * count if len(each) == 1 else each for each in operands), strict=True)
        return [None if None in column else _ELEMENTWISE[op](*column) for column in columns]
    match op:
        case "concat" | "concatND" | "stack" if not call.option("interleave", False):
            if op == "stack" and max(map(len, operands)) > 1:
                raise Unknown
            return [value for each in operands for value in each]
        case "gather":
            return [operands[0][int(index)] for index in call.numbers(1)]
        case "slice_by_index" | "sliceStatic" | "sliceDynamic":
            (part,) = (program_rules.index_slices if op == "slice_by_index" else layer_rules.static_slices)(
                call
            )
            if part is not None:
                return operands[0][part] if isinstance(part, slice) else [operands[0][part]]
        case "slice":
            return operands[0][layer_rules.one_slice(call)]
        case "slice_by_size":
            return operands[0][call.option("begin") :][:count]
        case "reduce_prod" | "reduceProd":
            return [functools.reduce(operator.mul, call.numbers(0))]
        case "activation" if call.option("function") == "linear":
            return [value * call.option("alpha") + call.option("beta") for value in call.numbers(0)]
    raise Unknown
