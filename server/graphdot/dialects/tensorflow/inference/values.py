"""The values of small tensors, such as shape vectors, which later shapes depend on."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow as tf

from graphdot.dialects.tensorflow.inference.signatures import dtype_name, read_shape
from graphdot.inference.facts import Fact, FactTuple

# Integers are shapes, axes and paddings. Floats matter only as scales and bounds; more of them are weights.
_FOLLOWED_ELEMENTS = {"int32": 256, "int64": 256, "bool": 16, "float32": 4, "float64": 4}
_VALUE_FIELDS = ("tensor_content", "int_val", "int64_val", "bool_val", "float_val", "double_val")

# Only the ops named here are ever computed, and only on such values. All are pure arithmetic.
# These move elements about, so an unknown one can be followed. The slice selects the inputs that are moved.
_MOVING = {
    **dict.fromkeys(["ExpandDims", "Gather", "GatherV2", "Reshape", "ReverseV2", "Slice"], slice(1)),
    **dict.fromkeys(["SplitV", "Squeeze", "StridedSlice", "Tile", "Transpose", "Unpack"], slice(1)),
    **dict.fromkeys(["Concat", "Fill", "Select", "SelectV2", "Split"], slice(1, None)),
    "ConcatV2": slice(-1),
    "Pack": slice(None),
}
_ELEMENTWISE = frozenset(
    """Abs Add AddN AddV2 Cast Ceil Div Equal Floor FloorDiv FloorMod Greater GreaterEqual Less LessEqual
    LogicalAnd LogicalNot LogicalOr Maximum Minimum Mod Mul Neg NotEqual Pow RealDiv Round Rsqrt Sign Sqrt
    Square Sub TruncateDiv TruncateMod""".split()
)
# Their results are about as small as their inputs, though their shape functions cannot tell.
_BOUNDED = frozenset(["BroadcastGradientArgs", "ListDiff", "Unique", "Where"])
_OTHER = frozenset(
    """All Any BroadcastArgs BroadcastTo ConcatOffset Cumprod Cumsum DataFormatDimMap DataFormatVecPermute
    DynamicStitch GatherNd InvertPermutation Max Min OnesLike Pad PadV2 Prod Range Sum ZerosLike""".split()
)
# Stands for an unknown element while it is moved. No size or axis has this value, and float32 holds it.
_MARKER = -(2**31) + 2**8


def constant(tensor: Any) -> Fact:
    """A tensor without contents was stripped. TensorFlow would read it as zeros."""
    fact = Fact(dtype_name(tensor.dtype), read_shape(tensor.tensor_shape))
    if not is_followed(fact) or (fact.size and not has_contents(tensor)):
        return fact
    try:
        return fact._replace(value=tuple(tf.make_ndarray(tensor).ravel().tolist()))
    except ValueError:
        return fact


def has_contents(tensor: Any) -> bool:
    return any(len(getattr(tensor, field)) for field in _VALUE_FIELDS)


def is_followed(fact: Fact) -> bool:
    return fact.size is not None and fact.size <= _FOLLOWED_ELEMENTS.get(fact.dtype or "", -1)


def measured(op_type: str, inputs: FactTuple, outputs: FactTuple) -> FactTuple | None:
    """The outputs of an op that reads only its input's shape or hands its value on; else None."""
    values: list[Any]
    if op_type in ("Shape", "ShapeN"):
        values = [fact.shape for fact in inputs]
    elif op_type == "VariableShape":
        values = [inputs[0].inner[0].shape if inputs[0].inner else None]
    elif op_type == "Rank":
        values = [None if inputs[0].shape is None else (len(inputs[0].shape),)]
    elif op_type == "Size":
        values = [None if inputs[0].size is None else (inputs[0].size,)]
    elif op_type in ("Identity", "IdentityN", "PreventGradient", "Snapshot", "StopGradient"):
        values = [fact.value for fact in inputs]
    elif op_type == "Switch":
        values = [inputs[0].value] * 2
    else:
        return None
    return tuple(fact._replace(value=value) if fact.size else fact for fact, value in zip(outputs, values))


def stand_ins(op_type: str, inputs: FactTuple, outputs: FactTuple) -> FactTuple | None:
    """Constants on which the op may be computed, or None if it may not."""
    if op_type not in _BOUNDED and not (outputs and all(map(is_followed, outputs))):
        return None
    if all(fact.is_constant for fact in inputs):
        foldable = any(op_type in ops for ops in (_MOVING, _ELEMENTWISE, _BOUNDED, _OTHER))
        return inputs if foldable else None
    if op_type in _MOVING and outputs[0].dtype != "bool":
        open_slots, filler = range(len(inputs))[_MOVING[op_type]], _MARKER
    elif op_type in _ELEMENTWISE:
        open_slots, filler = range(len(inputs)), 1
    else:
        return None
    usable = all(
        is_followed(fact) if slot in open_slots else fact.is_constant for slot, fact in enumerate(inputs)
    )
    known = [inputs[slot].value is not None for slot in open_slots]
    if not usable or not (any if op_type in _MOVING else all)(known):
        return None
    return tuple(
        fact._replace(
            value=tuple(filler if x is None else x for x in fact.value or [None] * (fact.size or 0))
        )
        for fact in inputs
    )


def computed(op_type: str, inputs: FactTuple, output: Fact, array: Any) -> Fact:
    """`output` with the value that the stand-ins gave, less the elements that came from unknown ones."""
    output = output._replace(shape=tuple(array.shape))
    if not is_followed(output):
        return output
    unknown = np.zeros(array.shape, bool)
    if op_type in _ELEMENTWISE:
        for fact in inputs:
            unknown = unknown | np.array([x is None for x in fact.value or ()], bool).reshape(fact.shape)
    elif not all(fact.is_constant for fact in inputs):
        unknown = array == _MARKER
    if unknown.size and unknown.all():
        return output
    pairs = zip(array.ravel().tolist(), unknown.ravel())
    return output._replace(value=tuple(None if hidden else element for element, hidden in pairs))
