"""Asks `onnx-shape-inference`, which computes with named dimensions, about one node."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import onnx_ir as ir
import onnx_shape_inference as library  # type: ignore[import-untyped]

from graphdot.dialects.onnx.inference import dims, protos
from graphdot.dialects.onnx.inference.rules import attribute
from graphdot.inference.facts import NOTHING, Fact, FactTuple, at

library.registry.collect()

# The library takes an input of these ops whose value it does not know for one that was left out.
_NEED_VALUES = {"Pad": (3,), "Slice": (3, 4), "Split": (1,), "Squeeze": (1,), "Unsqueeze": (1,)}
_INTEGERS = ("int32", "int64")


def knows(domain: str, op_type: str) -> bool:
    return bool(library.registry.has(domain, op_type))


def infer(node: Any, versions: Mapping[str, int], inputs: FactTuple) -> FactTuple:
    """Nothing where the library has no rule, fails, or would guess."""
    rule = library.registry.get(node.domain, node.op_type, versions.get(node.domain, 1))
    if rule is None or any(fact.inner for fact in inputs) or _would_guess(node, inputs):
        return ()
    context = library.ShapeInferenceContext(versions)
    try:
        given = [_value(context, name, fact) if name else None for name, fact in zip(node.input, inputs)]
        attributes = [ir.serde.deserialize_attribute(attribute) for attribute in node.attribute]
        built = ir.Node(node.domain, node.op_type, given, attributes, num_outputs=len(node.output))
        rule(context, built)
        integers = all(fact.dtype in _INTEGERS for fact in inputs if fact.value is not None)
        outputs = tuple(_fact(context, value, integers) for value in built.outputs)
        if node.op_type == "Slice" and len(inputs) >= 3:
            return (_slice(inputs, outputs[0]),)
        if node.op_type == "Pad" and len(inputs) >= 2:
            return (_padded(inputs, outputs[0]),)
    except Exception:
        # It is alpha software, and raises all kinds of error on models that are sound.
        return ()
    return outputs


def _would_guess(node: Any, inputs: FactTuple) -> bool:
    if node.domain:
        return False
    slots = (1,) if node.op_type.startswith("Reduce") else _NEED_VALUES.get(node.op_type, ())
    if any(slot < len(inputs) and node.input[slot] and not inputs[slot].is_constant for slot in slots):
        return True
    if node.op_type == "Squeeze" and not any(node.input[1:]) and not node.attribute:
        return at(inputs, 0).size is None
    if attribute(node, "keep_aspect_ratio_policy", b"stretch") != b"stretch":
        return True
    return node.op_type == "MelWeightMatrix" or (node.op_type == "Expand" and at(inputs, 0).shape is None)


def _value(context: Any, name: str, fact: Fact) -> ir.Value:
    number = protos.TENSOR_DTYPES.get(fact.dtype or "")
    value = ir.Value(
        name=name,
        type=None if number is None else ir.TensorType(ir.DataType(number)),
        shape=None if fact.shape is None else ir.Shape([dims.to_library(dim) for dim in fact.shape]),
    )
    if fact.is_constant:
        value.const_value = ir.tensor(protos.to_array(fact))
    elif fact.value is not None and fact.dtype in _INTEGERS and len(fact.shape or ()) <= 1:
        context.set_symbolic_value(value, [dims.to_library(item) for item in fact.value])
    return value


def _fact(context: Any, value: ir.Value, integers: bool) -> Fact:
    if value.type is not None and not isinstance(value.type, ir.TensorType):
        return NOTHING
    shape = None if value.shape is None else tuple(map(dims.from_library, value.shape))
    fact = Fact(None if value.dtype is None else protos.dtype_name(value.dtype), shape)
    # It computes values as integers, whatever their dtype.
    items = context.get_symbolic_value(value) if integers and fact.dtype in _INTEGERS else None
    if items is not None and protos.is_followed(fact) and len(items) == fact.size:
        return fact._replace(value=tuple(map(dims.from_library, items)))
    return fact


def _slice(inputs: FactTuple, output: Fact) -> Fact:
    """Keeps the axes that are not sliced, and does not assume that a named axis reaches the slice's end."""
    before, starts = inputs[0].shape, inputs[1].value
    axes = at(inputs, 3).value or range(inputs[1].size or len(before or ()))
    if not before or output.shape is None:
        return output
    shape = list(before)
    for index, axis in enumerate(axes):
        if not -len(shape) <= axis < len(shape):
            return NOTHING
        size = output.shape[axis]
        if any(
            dims.may_change_sign(bound) for fact in inputs[1:3] for bound in (fact.value or ())[index:][:1]
        ):
            # A negative bound counts from the end, so no one formula holds.
            size = None
        elif isinstance(size, int) and size > 0 and not isinstance(before[axis], int):
            from_start = (
                starts and starts[index : index + 1] == (0,) and set(at(inputs, 4).value or ()) <= {1}
            )
            # Sizes are positive, so the first element is always there.
            size = (f"Min({size}, {before[axis]})" if size > 1 else 1) if from_start else None
        shape[axis] = size
    return output._replace(shape=tuple(shape))


def _padded(inputs: FactTuple, output: Fact) -> Fact:
    """The library gives up on every axis as soon as one of the pads is computed from a size."""
    before, pads = inputs[0].shape, inputs[1].value
    axes = at(inputs, 3).value or range(len(before or ()))
    if not before or not pads or len(pads) != 2 * len(axes):
        return output
    shape = list(before)
    for axis, first, last in zip(axes, pads, pads[len(axes) :]):
        parts = (before[axis], first, last)
        shape[axis] = None if None in parts else dims.from_library(sum(map(dims.to_library, parts)))
    return output._replace(shape=tuple(shape))
