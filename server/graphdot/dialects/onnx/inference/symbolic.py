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
_NEED_VALUES = {"Pad": (3,), "Squeeze": (1,), "Unsqueeze": (1,)}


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
        valued = () if node.op_type in ("Shape", "Size") else (f for f in inputs if f.value is not None)
        integers = all(fact.dtype in dims.INTEGERS for fact in valued)
        outputs = tuple(_fact(context, value, integers) for value in built.outputs)
        if node.op_type == "Pad" and len(inputs) >= 2:
            return (_padded(inputs, outputs[0]),)
    except Exception:
        # It is alpha software, and raises all kinds of error on models that are sound.
        return ()
    return outputs


def _would_guess(node: Any, inputs: FactTuple) -> bool:
    if node.domain:
        return False
    # It takes a named axis to be as long as the slice.
    if node.op_type == "Slice":
        return True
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
    elif fact.value is not None and fact.dtype in dims.INTEGERS and len(fact.shape or ()) <= 1:
        context.set_symbolic_value(value, [dims.to_library(item) for item in fact.value])
    return value


def _fact(context: Any, value: ir.Value, integers: bool) -> Fact:
    if value.type is not None and not isinstance(value.type, ir.TensorType):
        return NOTHING
    shape = None if value.shape is None else tuple(map(dims.from_library, value.shape))
    fact = Fact(None if value.dtype is None else protos.dtype_name(value.dtype), shape)
    # It computes values as integers, whatever their dtype.
    items = context.get_symbolic_value(value) if integers and fact.dtype in dims.INTEGERS else None
    if items is not None and protos.is_followed(fact) and len(items) == fact.size:
        return fact._replace(value=tuple(map(dims.from_library, items)))
    return fact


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
