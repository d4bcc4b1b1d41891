"""An op with its attributes, and the tensors that its signature then asks for."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import tensorflow as tf
from tensorflow.python.framework import op_def_registry

from graphdot.inference.facts import Fact, FactShape, FactTuple, ShapeFault

AttrValue = tf.compat.v1.AttrValue
REF = "_ref"
# An attribute can claim any number of outputs. No real op has this many.
_MAX_TENSORS = 100_000


class Argument(NamedTuple):
    name: str
    dtype: str | None
    type_attribute: str
    # The attribute that holds the number of tensors, or the list of their types.
    count_attribute: str
    ref: bool = False


class Signature(NamedTuple):
    inputs: Sequence[Argument]
    outputs: Sequence[Argument]
    # Each attribute's default; None where it has none.
    defaults: Mapping[str, Any]


class TensorflowOp:
    """An op type with attribute values. Nodes that agree in both share one, so it is compared by identity."""

    def __init__(self, type: str, attributes: Mapping[str, Any]) -> None:
        self.type = type
        self.attributes = attributes
        # Whether it takes values from the attributes of the function around it.
        self.generic = any(value.placeholder for value in attributes.values())

    def bound(self, values: Mapping[str, Any]) -> TensorflowOp:
        own = {
            name: values.get(value.placeholder) if value.placeholder else value
            for name, value in self.attributes.items()
        }
        return TensorflowOp(self.type, {name: value for name, value in own.items() if value is not None})


class Binding(NamedTuple):
    """A signature applied to a node."""

    attributes: dict[str, Any]
    # The dtype that each input must have. None if the node's inputs do not match up with the signature.
    input_dtypes: list[str | None] | None
    # What is known of the outputs from the attributes alone.
    outputs: FactTuple
    # Where each named output starts.
    offsets: dict[str, int]
    # Whether the node has all that it must. If not, the structural checks report it.
    complete: bool
    fault: ShapeFault | None


def dtype_name(number: int) -> str | None:
    try:
        return str(tf.as_dtype(number).name)
    except TypeError:
        return None


def dtype_attribute(name: str) -> Any:
    return AttrValue(type=tf.as_dtype(name).base_dtype.as_datatype_enum)


def base_dtype(name: str | None) -> str | None:
    return name and name.removesuffix(REF)


def read_shape(proto: Any) -> FactShape | None:
    return None if proto.unknown_rank else tuple(dim.size if dim.size >= 0 else None for dim in proto.dim)


def registered(op_type: str) -> Signature | None:
    return None if op_def_registry.get(op_type) is None else _registered(op_type)


def bind(signature: Signature, op: TensorflowOp, inputs: FactTuple, lenient: bool) -> Binding:
    """Fills in the attributes that a node leaves out. If `lenient`, its inputs count before the defaults."""
    attributes = {name: value for name, value in op.attributes.items() if name in signature.defaults}
    defaults = {name: value for name, value in signature.defaults.items() if value is not None}
    complete = all(name in attributes or name in defaults for name in signature.defaults)
    if lenient or not complete:
        attributes = {**_implied(signature, inputs, attributes), **attributes}
    attributes = {**defaults, **attributes}
    wanted = _expand(signature.inputs, attributes)
    given = _expand(signature.outputs, attributes)
    if given is None:
        return Binding(attributes, None, (), {}, False, None)
    offsets = {argument.name: index for index, (argument, _) in reversed(list(enumerate(given)))}
    outputs = tuple(Fact(dtype) for _, dtype in given)
    if wanted is None or len(wanted) != len(inputs):
        return Binding(attributes, None, outputs, offsets, False, None)
    fault = _type_fault(wanted, inputs)
    if fault:
        # Either side may be the wrong one, so the types that follow from attributes are not passed on.
        outputs = tuple(Fact(argument.dtype) for argument, _ in given)
    return Binding(attributes, [dtype for _, dtype in wanted], outputs, offsets, complete, fault)


@functools.cache
def _registered(op_type: str) -> Signature:
    definition = op_def_registry.get(op_type)
    inputs, outputs = (
        [
            Argument(a.name, dtype_name(a.type), a.type_attr, a.number_attr or a.type_list_attr, a.is_ref)
            for a in arguments
        ]
        for arguments in (definition.input_arg, definition.output_arg)
    )
    defaults = {a.name: a.default_value if a.HasField("default_value") else None for a in definition.attr}
    return Signature(inputs, outputs, defaults)


def _implied(signature: Signature, inputs: FactTuple, given: Mapping[str, Any]) -> dict[str, Any]:
    implied: dict[str, Any] = {}
    start = 0
    for argument in signature.inputs:
        count = len(inputs) - len(signature.inputs) + 1 if argument.count_attribute else 1
        dtypes = [fact.dtype for fact in inputs[start : start + count] if fact.dtype]
        start += count
        if argument.count_attribute and (argument.dtype or argument.type_attribute):
            implied[argument.count_attribute] = AttrValue(i=count)
        elif argument.count_attribute:
            types = [dtype_attribute(dtype).type for dtype in dtypes]
            implied[argument.count_attribute] = AttrValue(list={"type": types})
        if argument.type_attribute and dtypes:
            implied.setdefault(argument.type_attribute, dtype_attribute(dtypes[0]))
    return {name: value for name, value in implied.items() if name not in given}


def _expand(
    arguments: Sequence[Argument], attributes: Mapping[str, Any]
) -> list[tuple[Argument, str | None]] | None:
    """One entry for each tensor, or None where their number is not known."""
    tensors: list[tuple[Argument, str | None]] = []
    for argument in arguments:
        dtype = argument.dtype
        if argument.type_attribute in attributes:
            dtype = dtype_name(attributes[argument.type_attribute].type)
        dtypes = [dtype]
        if argument.count_attribute:
            count = attributes.get(argument.count_attribute)
            if count is None or not 0 <= count.i <= _MAX_TENSORS:
                return None
            dtypes = dtypes * count.i if count.HasField("i") else [dtype_name(t) for t in count.list.type]
        tensors += [(argument, f"{base_dtype(t)}{REF}" if t and argument.ref else t) for t in dtypes]
    return tensors


def _type_fault(wanted: list[tuple[Argument, str | None]], inputs: FactTuple) -> ShapeFault | None:
    for slot, ((argument, dtype), fact) in enumerate(zip(wanted, inputs)):
        if not dtype or not fact.dtype:
            continue
        if base_dtype(dtype) != base_dtype(fact.dtype):
            source = argument.type_attribute or ("" if argument.dtype else argument.count_attribute)
            return ShapeFault("dtype", slot, (base_dtype(dtype), source))
        if argument.ref and not fact.dtype.endswith(REF):
            return ShapeFault("not-variable", slot)
    return None
