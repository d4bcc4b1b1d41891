"""Reads an ML program: its functions, their blocks and their ops."""

from __future__ import annotations

import functools
from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from google.protobuf.message import DecodeError

from graphdot.dialects.coreml import tensors
from graphdot.dialects.coreml.compression import PREFIX
from graphdot.dialects.coreml.features import allowed_shapes
from graphdot.dialects.coreml.graphs import graph_body
from graphdot.dialects.coreml.members import Feature, Operation
from graphdot.dialects.coreml.schema import TENSOR_VALUE, VALUE_TYPE, message_type
from graphdot.dialects.coreml.signatures import find_signature
from graphdot.ir.attributes import Attribute, Tensor
from graphdot.ir.graph import Model
from graphdot.ir.members import Member
from graphdot.ir.types import UNKNOWN, ValueType
from graphdot.protobuf import wire
from graphdot.protobuf.schema import Proto

if TYPE_CHECKING:
    from graphdot.ir.elements import Array

_DTYPES = {
    1: "bool",
    2: "string",
    10: "float16",
    11: "float32",
    12: "float64",
    13: "bfloat16",
    21: "int8",
    22: "int16",
    23: "int32",
    24: "int64",
    25: "int4",
    31: "uint8",
    32: "uint16",
    33: "uint32",
    34: "uint64",
    35: "uint4",
    36: "uint2",
    37: "uint1",
    38: "uint6",
    39: "uint3",
    40: "float8_e4m3fn",
    41: "float8_e5m2",
}
_BLOCKS = {"cond": ("then", "else"), "while_loop": ("cond", "body")}
# The parameters of a `constexpr_` op that are no part of its weight.
_LAYOUT = ("axis", "vector_axis", "shape", "output_dtype")
# Of an op that is not known, so few whole numbers are taken for a setting.
_MOST_SETTINGS = 16


def function_members(function: Proto, described: Sequence[Proto]) -> list[Member]:
    """`described` are the features that the model's description has for the function's inputs."""
    allowed = {feature.name: allowed_shapes(feature.type) for feature in described}
    inputs = [
        Feature("input", each.name, value_type(each.type), allowed=allowed.get(each.name, ()))
        for each in function.inputs
    ]
    blocks = function.block_specializations
    opset = function.opset if function.opset in blocks else min(blocks, default=None)
    return [*inputs, *(_Block(ChainMap(), {}).read(blocks[opset]) if opset is not None else ())]


def value_type(stated: Proto) -> ValueType:
    return _decoded_type(stated.SerializeToString())


@functools.lru_cache(maxsize=4096)
def _decoded_type(data: bytes) -> ValueType:
    """Layers repeat, and a type's bytes are much quicker to get than its fields."""
    stated = message_type(VALUE_TYPE).new.FromString(data)
    match stated.WhichOneof("type"):
        case "tensorType":
            tensor = stated.tensorType
            sizes = tensor.dimensions[:]
            shape = tuple(size.constant.size if size.HasField("constant") else None for size in sizes)
            is_open = tensor.rank < 0 or (None in shape and any(size.unknown.variadic for size in sizes))
            return ValueType(_DTYPES.get(tensor.dataType), None if is_open else shape)
        case "stateType":
            return ValueType("state", None, value_type(stated.stateType.wrappedType))
        case "listType":
            return ValueType("sequence", None, value_type(stated.listType.type))
        case "dictionaryType":
            key = value_type(stated.dictionaryType.keyType).dtype
            return ValueType(f"map({key})", None, value_type(stated.dictionaryType.valueType))
    return UNKNOWN


class _Block:
    """Every setting of an op is a `const` of its own. Here it becomes an attribute, and needs no member."""

    def __init__(self, constants: ChainMap[str, Proto], is_operand: dict[str, bool]) -> None:
        self._constants = constants
        # For each constant that is read: whether any op takes it as a tensor.
        self._is_operand = is_operand
        self._members: list[Member | str] = []
        # Equal settings are decoded once, and ops with equal ones share a map of them.
        self._settings: dict[tuple[str, str, bytes], Attribute] = {}
        self._maps: dict[tuple[tuple[str, Attribute], ...], dict[str, Attribute]] = {}

    def read(self, block: Proto) -> list[Member]:
        self._members += [Feature("input", each.name, value_type(each.type)) for each in block.inputs]
        for operation in block.operations:
            outputs = operation.outputs
            if operation.type == "const" and len(outputs) == 1 and "val" in operation.attributes:
                name = outputs[0].name
                self._constants[name] = operation.attributes["val"]
                self._members.append(name)
            else:
                self._members.append(self._operation(operation))
        self._is_operand.update(dict.fromkeys(block.outputs, True))
        members = [
            _constant(each, self._constants[each]) if isinstance(each, str) else each
            for each in self._members
            if not isinstance(each, str) or self._is_operand.get(each, True)
        ]
        return [*members, *(Feature("output", name, UNKNOWN) for name in block.outputs)]

    def _operation(self, operation: Proto) -> Operation:
        op, outputs, stated = operation.type, operation.outputs[:], operation.attributes
        named = stated["name"].immediateValue.tensor.strings.values[:] if "name" in stated else ()
        node = Operation("program", op, named[0] if named else "")
        node.defines = tuple(each.name for each in outputs)
        node.output_types = tuple(value_type(each.type) for each in outputs)
        options = {key: _attribute(op, key, stated[key]) for key in sorted(stated) if key != "name"}
        signature = find_signature("program", op)
        operands: dict[str, list[str]] = {each.name: [""] for each in signature.inputs} if signature else {}
        for formal in sorted(operation.inputs):
            bindings = operation.inputs[formal].arguments[:]
            if formal not in operands and (setting := self._setting(node, formal, bindings)):
                options[formal] = setting
            else:
                operands[formal] = [self._operand(node, formal, n, each) for n, each in enumerate(bindings)]
        bound = [(formal, name) for formal, names in operands.items() for name in names]
        while bound and not bound[-1][1]:
            bound.pop()
        node.formals, node.inputs = tuple(each[0] for each in bound), tuple(each[1] for each in bound)
        holds_tensor = any(each.kind == "tensor" for each in options.values())
        node.options = options if holds_tensor else self._maps.setdefault(tuple(options.items()), options)
        node.inner = [
            (
                key,
                graph_body(
                    key, "subgraph", _Block(self._constants.new_child(), self._is_operand).read(block)
                ),
            )
            for n, block in enumerate(operation.blocks)
            for key in _BLOCKS.get(op, ())[n : n + 1] or [f"block{n}"]
        ]
        return node

    def _setting(self, node: Operation, formal: str, bindings: Sequence[Proto]) -> Attribute | None:
        values = [
            each.value if each.HasField("value") else self._constants.get(each.name) for each in bindings
        ]
        if not values or any(value is None for value in values):
            return None
        found = [self._decoded(node.op, formal, value) for value in values]
        if not node.op.startswith(PREFIX):
            is_known = find_signature("program", node.op) is not None
            for each in found:
                is_data = each.kind == "list(float)" or len(each.items) > _MOST_SETTINGS
                if each.kind == "tensor" or (is_data and not is_known):
                    return None
        for each in bindings:
            self._is_operand.setdefault(each.name, False)
        if len(found) == 1:
            return found[0]
        return Attribute("list(text)", tuple(each.describe() for each in found))

    def _decoded(self, op: str, formal: str, value: Proto) -> Attribute:
        key = op, formal, value.SerializeToString()
        return self._settings.get(key) or self._settings.setdefault(key, _attribute(op, formal, value))

    def _operand(self, node: Operation, formal: str, place: int, binding: Proto) -> str:
        if not binding.HasField("value"):
            self._is_operand[binding.name] = True
            return str(binding.name)
        name = f"{next(iter(node.defines), node.name)}_{formal}{place or ''}"
        self._members.append(_constant(name, binding.value))
        return name


def _constant(name: str, value: Proto) -> Feature:
    tensor = _tensor(value)
    return Feature("constant", name, tensor.type, constant=tensor)


def _attribute(op: str, name: str, value: Proto) -> Attribute:
    immediate = value.immediateValue
    kind = immediate.WhichOneof("value")
    if kind in ("list", "tuple"):
        items = [_attribute("", "", each) for each in getattr(immediate, kind).values]
        kinds = {item.kind.removeprefix("list(").removesuffix(")") for item in items}
        if len(kinds) == 1 and kinds != {"tensor"}:
            return Attribute(f"list({kinds.pop()})", tuple(each for item in items for each in item.items))
        return Attribute("list(text)" if items else "list", tuple(item.describe() for item in items))
    if kind == "dictionary":
        return Attribute("text", ", ".join(f"{key}: {text}" for key, text in dictionary(value).items()))
    tensor = _tensor(value)
    dtype, values = tensor.type.dtype or "", tensor.values
    if values is None or len(tensor.type.shape or ()) > 2 or (op.startswith(PREFIX) and name not in _LAYOUT):
        return Attribute("tensor", tensor)
    kind = "float" if "float" in dtype else "int" if "int" in dtype else dtype
    if tensor.type.shape == () and values:
        return Attribute(kind, values[0])
    return Attribute(f"list({kind})" if values else "list", values)


def dictionary(value: Proto) -> Mapping[str, str]:
    pairs = value.immediateValue.dictionary.values
    texts = [[", ".join(map(str, _attribute("", "", v).items)) for v in (p.key, p.value)] for p in pairs]
    return dict(map(tuple, texts))  # type: ignore[arg-type]


def _tensor(value: Proto) -> Tensor:
    of_type = value_type(value.type)
    if value.HasField("blobFileValue"):
        return tensors.in_blob(of_type, value.blobFileValue.fileName, value.blobFileValue.offset)
    held = value.immediateValue.tensor
    if held.HasField("omitted"):
        return _in_model(of_type, held.omitted)
    if of_type.dtype == "string":
        strings = tuple(held.strings.values[:])
        return Tensor(of_type, decode=lambda: strings)
    return tensors.in_memory(of_type, _bytes(of_type, held))


def _bytes(of_type: ValueType, held: Proto) -> bytes:
    field = held.WhichOneof("value")
    values = getattr(held, field).values if field else ()
    return values if isinstance(values, bytes) else tensors.packed(of_type.dtype, values[:])


def _in_model(of_type: ValueType, omitted: Proto) -> Tensor:
    """Its elements lie in a message of their own, which is parsed when they are wanted."""
    offset, length, field = omitted.offset, omitted.length, omitted.field
    needed = tensors.bytes_of(of_type)
    if field in ("bytes", "floats", "doubles") and length == len(wire.delimiter(1, needed)) + needed:
        return tensors.in_model(of_type, offset + length - needed, needed)

    def parsed(model: Model) -> Array:
        data = tensors.own_bytes(model, offset, length).read(length)
        held = message_type(TENSOR_VALUE).new()
        try:
            (held if field == wire.TAGGED else getattr(held, field)).MergeFromString(data)
        except DecodeError:
            raise ValueError from None
        return tensors.array_of(model, tensors.in_memory(of_type, _bytes(of_type, held)))

    return tensors.computed(of_type, parsed)
