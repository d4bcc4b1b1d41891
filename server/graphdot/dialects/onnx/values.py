"""ONNX's dtypes, types, tensors and attribute values, in the IR's terms."""

import functools
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from graphdot.dialects.onnx.schema import PAYLOAD_FIELDS, message_type
from graphdot.ir import elements
from graphdot.ir.attributes import Attribute, Payload, Scalar, Tensor
from graphdot.ir.types import UNKNOWN, Dim, ValueType
from graphdot.protobuf.schema import Proto, as_text

_DATA_TYPE = message_type("onnx.TensorProto").new.DESCRIPTOR.enum_types_by_name["DataType"]
_ATTRIBUTE_TYPE = message_type("onnx.AttributeProto").fields["type"].enum_type
_EXTERNAL = 1


@functools.cache
def dtype_name(number: int) -> str | None:
    value = _DATA_TYPE.values_by_number.get(number)
    return numpy_name(value.name) if number and value else None


def numpy_name(onnx_name: str) -> str:
    """`float32` for `FLOAT` or `float`, and `float8_e5m2` for `FLOAT8E5M2`."""
    name = onnx_name.lower()
    renamed = {"float": "float32", "double": "float64", "float8e8m0": "float8e8m0fnu"}.get(name, name)
    renamed += "fn" if re.fullmatch(r"float[46]e\dm\d", renamed) else ""
    return re.sub(r"(?<=float\d)e", "_e", renamed)


# The number of each dtype. That of None is UNDEFINED's.
DTYPES = {dtype_name(number): number for number in _DATA_TYPE.values_by_number}


def read_type(proto: Proto) -> ValueType:
    kind = proto.WhichOneof("value")
    inner = getattr(proto, kind) if kind else None
    match kind:
        case "tensor_type" | "sparse_tensor_type" if inner is not None:
            shape = tuple(map(_dim, inner.shape.dim)) if inner.HasField("shape") else None
            return ValueType(dtype_name(inner.elem_type), shape)
        case "sequence_type" | "optional_type" if inner is not None:
            return ValueType(kind.removesuffix("_type"), element=read_type(inner.elem_type))
        case "map_type" if inner is not None:
            return ValueType(f"map({dtype_name(inner.key_type)})", element=read_type(inner.value_type))
        case "opaque_type":
            return ValueType("opaque")
    return UNKNOWN


def read_tensor(tensor: Proto) -> Tensor:
    of_type = ValueType(
        dtype_name(tensor.data_type), tuple(size if size >= 0 else None for size in tensor.dims)
    )
    if tensor.data_location == _EXTERNAL:
        place = {entry.key: as_text(entry.value) for entry in tensor.external_data}
        offset = _number(place.get("offset", ""))
        # Runtimes take a missing length, or one of 0, from the shape. Other tensors may follow in the file.
        length = _number(place.get("length", "")) or _stored_bytes(of_type)
        return Tensor(of_type, Payload(offset, length, location=place.get("location") or "?"), stored=tensor)
    if tensor.HasField("omitted"):
        payload = Payload(tensor.omitted.offset, tensor.omitted.length, tensor.omitted.field)
        return Tensor(of_type, payload, stored=tensor)
    return Tensor(of_type, decode=lambda: _values(tensor, of_type), stored=tensor)


def read_sparse_tensor(tensor: Proto) -> Tensor:
    values = read_tensor(tensor.values)
    dense = values.type._replace(shape=tuple(tensor.dims))
    return replace(values, type=dense, sparse=True, decode=None, stored=tensor)


def attribute_kind(type_number: int) -> str:
    """The IR's kind for an `AttributeProto.type`."""
    return _kind(_FIELD_OF_TYPE[_ATTRIBUTE_TYPE.values_by_number[type_number].name])


def read_attribute(attribute: Proto) -> Attribute:
    if attribute.ref_attr_name:
        return Attribute("reference", as_text(attribute.ref_attr_name))
    # Old exporters leave `type` out, and a default value need not be written, so either may be all there is.
    present = [descriptor.name for descriptor, _ in attribute.ListFields() if descriptor.name in _FIELDS]
    declared = _FIELD_OF_TYPE.get(_ATTRIBUTE_TYPE.values_by_number[attribute.type].name)
    field = present[0] if present and declared not in present else declared
    if field is None:
        return Attribute("none", None)
    read, value = _FIELDS[field][1], getattr(attribute, field)
    return Attribute(
        _kind(field), tuple(map(read, value)) if field.endswith("s") and field != "s" else read(value)
    )


def fitting_type(attribute: Proto) -> str:
    """The `type` that an attribute's value calls for, if it states another or none."""
    for descriptor, _ in attribute.ListFields():
        fitting = _TYPE_OF_FIELD.get(descriptor.name)
        if fitting and fitting != _ATTRIBUTE_TYPE.values_by_number[attribute.type].name:
            return fitting
    return ""


def _kind(field: str) -> str:
    kind = _FIELDS[field][0]
    return f"list({kind})" if field.endswith("s") and field != "s" else kind


def _dim(dim: Proto) -> Dim:
    if dim.HasField("dim_value"):
        return int(dim.dim_value) if dim.dim_value >= 0 else None
    return as_text(dim.dim_param) if dim.dim_param not in ("", "?") else None


def _number(text: str) -> int:
    return int(text) if text.isascii() and text.isdigit() and len(text) < 20 else 0


def _stored_bytes(of_type: ValueType) -> int:
    """-1 if the type does not say."""
    return -1 if of_type.packed_bytes is None else of_type.packed_bytes


def _values(tensor: Proto, of_type: ValueType) -> tuple[Scalar, ...] | None:
    if tensor.raw_data:
        return elements.from_bytes(tensor.raw_data, of_type.dtype)
    for descriptor, numbers in tensor.ListFields():
        if descriptor.name in PAYLOAD_FIELDS and numbers:
            return elements.from_numbers(numbers, of_type.dtype)
    return () if of_type.size == 0 else None


# For each type of attribute: the field for one value, the field for a list, the IR's kind, and its reader.
_TYPES: list[tuple[str, str, str, str, Callable[[Any], Any]]] = [
    ("FLOAT", "f", "floats", "float", float),
    ("INT", "i", "ints", "int", int),
    ("STRING", "s", "strings", "string", as_text),
    ("TENSOR", "t", "tensors", "tensor", read_tensor),
    ("SPARSE_TENSOR", "sparse_tensor", "sparse_tensors", "tensor", read_sparse_tensor),
    ("GRAPH", "g", "graphs", "graph", lambda graph: as_text(graph.name)),
    ("TYPE_PROTO", "tp", "type_protos", "valuetype", read_type),
]
_FIELDS = {field: (kind, read) for _, one, many, kind, read in _TYPES for field in (one, many)}
_FIELD_OF_TYPE = {
    name + plural: field for name, one, many, _, _ in _TYPES for plural, field in (("", one), ("S", many))
}
_TYPE_OF_FIELD = {field: name for name, field in _FIELD_OF_TYPE.items()}
