"""The signatures of TensorFlow's ops, from the shipped registry."""

import functools
from collections.abc import Collection
from importlib.resources import files
from typing import NamedTuple

from graphdot.dialects.tensorflow.schema import message_type
from graphdot.dialects.tensorflow.values import dtype_name, read_attribute
from graphdot.ir.signature import AttributeSpec, OpSignature, Parameter
from graphdot.protobuf.schema import Proto


class Removal(NamedTuple):
    # The first GraphDef version that lacks the op.
    version: int
    advice: str


def op_names() -> Collection[str]:
    return _registry().keys()


def find_signature(op: str) -> OpSignature | None:
    return _signature(op) if op in _registry() else None


@functools.lru_cache(maxsize=4096)
def removal(op: str) -> Removal | None:
    entry = _registry().get(op)
    if entry is None or not entry.HasField("deprecation"):
        return None
    return Removal(entry.deprecation.version, entry.deprecation.explanation)


def read_signature(op: Proto) -> OpSignature:
    """From an `OpDef`: a registered op's, or a function's."""
    attributes = {spec.name: _attribute(spec) for spec in op.attr}
    return OpSignature(
        op.name,
        tuple(map(_parameter, op.input_arg)),
        tuple(map(_parameter, op.output_arg)),
        attributes,
        {name: spec.allowed for name, spec in attributes.items() if "type" in spec.kind and spec.allowed},
        documentation="\n\n".join(filter(None, (op.summary, op.description))),
    )


@functools.cache
def _registry() -> dict[str, Proto]:
    data = files(__package__).joinpath("ops.binpb").read_bytes()
    return {op.name: op for op in message_type("tensorflow.OpList").new.FromString(data).op}


@functools.cache
def _signature(op: str) -> OpSignature:
    return read_signature(_registry()[op])


def _parameter(arg: Proto) -> Parameter:
    count = arg.number_attr or arg.type_list_attr
    return Parameter(
        arg.name, dtype_name(arg.type), arg.type_attr or arg.type_list_attr, count, variadic=bool(count)
    )


def _attribute(spec: Proto) -> AttributeSpec:
    default = read_attribute(spec.default_value) if spec.HasField("default_value") else None
    allowed = read_attribute(spec.allowed_values).value if spec.allowed_values.HasField("list") else ()
    minimum = spec.minimum if spec.has_minimum else None
    kind = spec.type.replace("func", "function")
    return AttributeSpec(spec.name, kind, default is None, default, tuple(map(str, allowed)), minimum)
