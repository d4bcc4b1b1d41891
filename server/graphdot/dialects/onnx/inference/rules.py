"""Checks that ONNX's shape functions leave to the runtime, and the check of a node's input types."""

from __future__ import annotations

import math
from typing import Any

from onnx import defs, helper

from graphdot.dialects.onnx.inference.protos import admitted_dtypes
from graphdot.inference.facts import Fact, FactTuple, ShapeFault, at

# The position of the weights, and of the bias if there is one.
_CONVOLUTIONS = {"Conv": (1, 2), "ConvInteger": (1, -1), "QLinearConv": (3, 8), "ConvTranspose": (1, 2)}
_POOLS = ("AveragePool", "LpPool", "MaxPool")
_LARGEST_INTEGERS = (2**31 - 1, 2**63 - 1)


def attribute(node: Any, name: str, default: Any = None) -> Any:
    return next((helper.get_attribute_value(a) for a in node.attribute if a.name == name), default)


def with_types(schema: defs.OpSchema, node: Any, inputs: FactTuple) -> tuple[FactTuple, ShapeFault | None]:
    """Checks the inputs' dtypes, and fills in unknown ones that the schema ties to a known one."""
    formals = [schema.inputs[min(slot, len(schema.inputs) - 1)] for slot in range(len(inputs))]
    # Not `formal.types`, which raises in onnx 1.20.
    constraints = {each.type_param_str: each.allowed_type_strs for each in schema.type_constraints}

    def admitted_by(formal: Any) -> list[str]:
        return admitted_dtypes(constraints.get(formal.type_str, [formal.type_str]))

    bound: dict[str, int] = {}
    for slot, (formal, fact) in enumerate(zip(formals, inputs)):
        if fact.dtype is None or not node.input[slot]:
            continue
        admitted = admitted_by(formal)
        if fact.dtype.partition("(")[0] not in admitted:
            return inputs, ShapeFault("dtype-choice", slot, tuple(sorted(admitted)))
        if formal.is_homogeneous and "(" not in formal.type_str:
            first = bound.setdefault(formal.type_str, slot)
            if inputs[first].dtype != fact.dtype:
                return inputs, ShapeFault("dtype-pair", slot, first)

    def filled(formal: Any, fact: Fact) -> Fact:
        if fact.dtype is None and formal.is_homogeneous and formal.type_str in bound:
            return fact._replace(dtype=inputs[bound[formal.type_str]].dtype)
        if fact.dtype is None and len(admitted := admitted_by(formal)) == 1:
            return fact._replace(dtype=admitted[0])
        return fact

    return tuple(map(filled, formals, inputs)), None


def as_specified(node: Any, inputs: FactTuple) -> FactTuple:
    """Inputs in a form that runtimes take and the standard does not, in the standard's form."""
    signal = at(inputs, 0).shape
    # PyTorch exports a real signal without the axis of its one component.
    if node.op_type == "STFT" and signal and len(signal) == 2:
        return (inputs[0]._replace(shape=(*signal, 1)), *inputs[1:])
    ends = at(inputs, 2)
    steps = at(inputs, 4)
    # ONNX Runtime takes the largest integer for "to the end" also when it steps backwards.
    if node.op_type == "Slice" and ends.value and steps.value and len(ends.value) == len(steps.value):
        value = tuple(map(_slice_end, ends.value, steps.value))
        return (*inputs[:2], ends._replace(value=value), *inputs[3:])
    return inputs


def _slice_end(end: Any, step: Any) -> Any:
    return -end if isinstance(step, int) and step < 0 and end in _LARGEST_INTEGERS else end


def shape_fault(node: Any, inputs: FactTuple, outputs: FactTuple) -> ShapeFault | None:
    reason = None
    if node.op_type == "Reshape":
        reason = _reshape(inputs, outputs)
    elif node.op_type in _CONVOLUTIONS:
        reason = _convolution(node, inputs) or _window(outputs)
    elif node.op_type in _POOLS:
        reason = _window(outputs)
    elif node.op_type == "Gemm":
        reason = _gemm(node, inputs) or _broadcasts(at(inputs, 2), at(outputs, 0), "the bias", "the product")
    elif node.op_type == "PRelu":
        reason = _broadcasts(at(inputs, 1), inputs[0], "the slope", "the input")
    elif node.op_type == "LayerNormalization":
        reason = _normalization(node, inputs)
    elif node.op_type in ("BatchNormalization", "InstanceNormalization") and attribute(node, "spatial", 1):
        sizes = (_dim(inputs[0], 1), *(fact.size for fact in inputs[1:]))
        if len({size for size in sizes if size is not None}) > 1:
            reason = "each parameter needs one value for each channel"
    return ShapeFault("shapes", 0, reason) if reason else None


def _dim(fact: Fact, axis: int) -> int | None:
    dim = fact.shape[axis] if fact.shape and -len(fact.shape) <= axis < len(fact.shape) else None
    return dim if isinstance(dim, int) else None


def _reshape(inputs: FactTuple, outputs: FactTuple) -> str | None:
    before, target = inputs[0].size, at(inputs, 1)
    shape = at(outputs, 0).shape
    if before is None or shape is None or not target.is_constant or not target.value:
        return None
    rest = [dim for dim, asked in zip(shape, target.value) if asked != -1]
    if not all(isinstance(dim, int) for dim in rest):
        return None
    after = math.prod(rest)
    if len(rest) == len(shape):
        return None if before == after else f"{before:,} elements cannot become {after:,}"
    return f"{before:,} elements cannot be divided by {after:,}" if after and before % after else None


def _gemm(node: Any, inputs: FactTuple) -> str | None:
    left = _dim(inputs[0], -2 if attribute(node, "transA") else -1)
    right = _dim(inputs[1], -1 if attribute(node, "transB") else -2)
    return "the inner dimensions differ" if len({left, right} - {None}) > 1 else None


def _convolution(node: Any, inputs: FactTuple) -> str | None:
    weights, bias = (at(inputs, slot) for slot in _CONVOLUTIONS[node.op_type])
    group = attribute(node, "group", 1)
    channels = _dim(inputs[0], 1)
    taken = _dim(weights, 1)
    given = _dim(weights, 0)
    if taken is None or given is None or group < 1:
        return None
    taken *= group
    if node.op_type == "ConvTranspose":
        taken, given = given, taken
    if channels is not None and channels != taken:
        return f"the input has {channels} channels, and the weights take {taken}"
    if bias.size is not None and bias.size != given:
        return f"the bias has {bias.size} values, and the weights give {given} channels"
    kernel, window = attribute(node, "kernel_shape"), (weights.shape or ())[2:]
    if kernel and weights.size is not None and tuple(kernel) != window:
        return f"kernel_shape is {list(kernel)}, and the window of the weights is {list(window)}"
    return None


def _window(outputs: FactTuple) -> str | None:
    negative = any(isinstance(dim, int) and dim < 0 for dim in at(outputs, 0).shape or ())
    return "the window is larger than the padded input" if negative else None


def _normalization(node: Any, inputs: FactTuple) -> str | None:
    shape = inputs[0].shape
    span = Fact(None, shape and shape[attribute(node, "axis", -1) :]).size
    for fact, title in ((inputs[1], "the scale"), (at(inputs, 2), "the bias")):
        if (
            span is not None
            and fact.size != span
            and (reason := _broadcasts(fact, inputs[0], title, "the input"))
        ):
            return reason
    return None


def _broadcasts(part: Fact, whole: Fact, part_title: str, whole_title: str) -> str | None:
    for a, b in zip(reversed(part.shape or ()), reversed(whole.shape or ())):
        if isinstance(a, int) and isinstance(b, int) and a != b and 1 not in (a, b):
            return f"{part_title} has {a} where {whole_title} has {b}"
    return None
