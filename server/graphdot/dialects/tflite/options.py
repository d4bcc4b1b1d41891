"""An operator's options as attributes: a builtin's table, or a custom op's FlexBuffer."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from graphdot.dialects.tflite import flex
from graphdot.dialects.tflite.flatbuffer import Table, damaged
from graphdot.dialects.tflite.schema import ENUMS, SCALARS, TABLES, FieldSpec, dtype_name
from graphdot.dialects.tflite.tensors import bytes_tensor
from graphdot.ir.attributes import Attribute, FunctionRef

# The generated reader, from which the schema is taken, does not say which fields are enums.
_ENUM_OF = {
    "padding": "Padding",
    "fused_activation_function": "ActivationFunctionType",
    "weights_format": "FullyConnectedOptionsWeightsFormat",
    "kernel_type": "LSTMKernelType",
    "combiner": "CombinerType",
    "mode": "MirrorPadMode",
    "type": "LSHProjectionType",
    "algorithm": "RngAlgorithm",
    "reduce_function": "ReduceWindowFunction",
    "comparison_direction": "StablehloComparisonDirection",
    "compare_type": "StablehloComparisonType",
    "composite_attributes_format": "CustomOptionsFormat",
}
_DTYPE_FIELDS = frozenset(
    {"in_data_type", "out_data_type", "output_type", "out_type", "idx_out_type", "key_dtype", "value_dtype"}
    | {"quantized_bias_type"}
)
# Converters mostly leave these out, and their default, FLOAT32, then says nothing true.
_UNSET_BY_DEFAULT = ("in_data_type", "out_data_type", "quantized_bias_type")
_KINDS = {bool: "bool", int: "int", float: "float", str: "string"}
# A FlexBuffer's parts may refer to each other, so walking one needs a limit.
_MOST_ITEMS = 10_000
_MOST_DEPTH = 16
_LONGEST_STRING = 1024


def names_subgraph(field_name: str) -> bool:
    return field_name.endswith(("subgraph", "subgraph_index", "subgraph_indices", "called_computations"))


def subgraph_indices(options: Table) -> Iterator[tuple[str, Sequence[int]]]:
    """Each field that names subgraphs, with their positions in the model."""
    for spec in TABLES[options.type].values():
        if names_subgraph(spec.name):
            yield spec.name, [options[spec.name]] if spec.type in SCALARS else options.numbers(spec.name)


def builtin_attributes(options: Table, subgraph_names: Sequence[str]) -> dict[str, Attribute]:
    attributes: dict[str, Attribute] = {}
    for spec in TABLES[options.type].values():
        is_scalar = spec.type in SCALARS and spec.name not in _UNSET_BY_DEFAULT
        is_flexible = spec.name == "composite_attributes" and options[spec.name]
        if is_flexible and (decoded := flexible_attributes(options[spec.name])):
            attributes |= {f"{spec.name}.{key}": value for key, value in decoded.items()}
        elif is_scalar or options[spec.name]:
            attributes[spec.name] = _attribute(options, spec)
    for name, indices in subgraph_indices(options):
        if not all(0 <= index < len(subgraph_names) for index in indices):
            raise damaged(f"an op's {name} names a subgraph that it lacks")
        called = tuple(FunctionRef(subgraph_names[index], {}) for index in indices)
        is_list = TABLES[options.type][name].type not in SCALARS
        attributes[name] = (
            Attribute("list(function)", called) if is_list else Attribute("function", called[0])
        )
    return attributes


def _attribute(options: Table, spec: FieldSpec) -> Attribute:
    value = options[spec.name]
    if spec.type == "[uint8]":
        return Attribute("tensor", bytes_tensor(value))
    if spec.type.startswith("["):
        return _plain(list(options.numbers(spec.name)))
    if spec.name in _DTYPE_FIELDS:
        return Attribute("type", dtype_name(value) or str(value))
    if spec.name in _ENUM_OF:
        return Attribute("string", ENUMS[_ENUM_OF[spec.name]].get(value, str(value)))
    return _plain(float(value) if spec.type.startswith("float") else value)


def custom_attributes(custom_code: str, data: bytes) -> Mapping[str, Attribute] | None:
    """None if the options are in a format of the op's own."""
    if not flex.is_flex(custom_code):
        return flexible_attributes(data)
    # The op's name, and its NodeDef.
    decoded = _decode(data)
    if not (isinstance(decoded, list) and len(decoded) == 2 and isinstance(decoded[1], bytes)):
        return None
    return flex.read_attributes(decoded[1])


def flexible_attributes(data: bytes) -> dict[str, Attribute] | None:
    decoded = _decode(data)
    return dict(_flattened(decoded, "")) if isinstance(decoded, dict) else None


def _flattened(entries: Mapping[Any, object], prefix: str) -> Iterator[tuple[str, Attribute]]:
    for key, value in entries.items():
        if isinstance(value, list) and any(isinstance(item, list | dict | None) for item in value):
            value = dict(enumerate(value))
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", _plain(value)


def _plain(value: object) -> Attribute:
    if isinstance(value, bytes):
        text = value.decode(errors="replace")
        is_text = len(text) <= _LONGEST_STRING and text.isprintable() and "\ufffd" not in text
        return Attribute("string", text) if is_text else Attribute("tensor", bytes_tensor(value))
    if not isinstance(value, list):
        return Attribute(_KINDS.get(type(value), "none"), value)
    items = list(map(_plain, value))
    kinds = {item.kind for item in items}
    if len(kinds) > 1:
        return Attribute("list(text)", tuple(item.describe() for item in items))
    return Attribute(f"list({kinds.pop()})" if kinds else "list", tuple(item.value for item in items))


def _decode(data: bytes) -> object:
    """A FlexBuffer as Python values, with strings as bytes; None if it is none."""
    # Few models have one, and this import takes as long as reading a model.
    from flatbuffers import flexbuffers

    items, size = 0, 0

    def convert(reference: Any, depth: int) -> object:
        nonlocal items, size
        items += 1
        if items > _MOST_ITEMS or depth > _MOST_DEPTH or size > 2 * len(data):
            raise ValueError("too much to show")
        if reference.IsString or reference.IsBlob or reference.IsKey:
            content = reference.AsBlob if reference.IsBlob else reference.AsStringBytes
            size += len(content) if len(content) > _LONGEST_STRING else 0
            return bytes(content)
        if reference.IsMap:
            keys, values = reference.AsMap.Keys, reference.AsMap.Values
            return {keys[n].AsKey: convert(values[n], depth + 1) for n in range(len(keys))}
        if reference.IsVector or reference.IsTypedVector or reference.IsFixedTypedVector:
            vector = _as_vector(reference)
            return [convert(vector[n], depth + 1) for n in range(len(vector))]
        return reference.Value

    try:
        return convert(flexbuffers.GetRoot(data), 0)
    except (ValueError, LookupError, TypeError, OverflowError, struct.error):
        return None


def _as_vector(reference: Any) -> Any:
    if reference.IsVector:
        return reference.AsVector
    return reference.AsTypedVector if reference.IsTypedVector else reference.AsFixedTypedVector
