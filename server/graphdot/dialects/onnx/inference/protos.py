"""Facts to and from ONNX's messages."""

from __future__ import annotations

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, TypeProto, helper, numpy_helper

from graphdot.dialects.onnx.inference.followed import is_small
from graphdot.inference.facts import NOTHING, Fact

# Those of the installed ONNX, which may know more or fewer than the shipped schema.
_DTYPES = {
    number: "string" if number == TensorProto.STRING else str(helper.tensor_dtype_to_np_dtype(number).name)
    for number in helper.get_all_tensor_dtypes()
}
TENSOR_DTYPES = {name: number for number, name in _DTYPES.items()}
_SCHEMA_DTYPES = {TensorProto.DataType.Name(number).lower(): name for number, name in _DTYPES.items()}


def is_followed(fact: Fact) -> bool:
    return is_small(fact.dtype, fact.size)


def constant(tensor: TensorProto) -> Fact:
    """A stripped tensor has no value. Nor has an external one, until `with_contents` gives it."""
    fact = Fact(_DTYPES.get(tensor.data_type), tuple(dim if dim >= 0 else None for dim in tensor.dims))
    if not is_followed(fact) or tensor.data_location == TensorProto.EXTERNAL:
        return fact
    try:
        return fact._replace(value=tuple(numpy_helper.to_array(tensor).ravel().tolist()))
    except ValueError:
        return fact


def with_contents(fact: Fact, contents: bytes) -> Fact:
    """An external tensor, with the bytes that the server has read for it."""
    if not is_followed(fact):
        return fact
    little_endian = np.dtype(fact.dtype).newbyteorder("<")
    return fact._replace(value=tuple(np.frombuffer(contents, little_endian).tolist()))


def to_array(fact: Fact) -> Any:
    dtype = np.dtype(fact.dtype)
    return (
        np.array(fact.value, np.int64 if dtype.kind == "i" else dtype).astype(dtype).reshape(fact.shape or ())
    )


def to_type(fact: Fact) -> TypeProto | None:
    """None unless the dtype is known at every level."""
    dtype = fact.dtype or ""
    if dtype in TENSOR_DTYPES:
        return helper.make_tensor_type_proto(TENSOR_DTYPES[dtype], fact.shape)
    element = to_type(fact.inner[0]) if fact.inner else None
    if element is None:
        return None
    if dtype == "sequence":
        return helper.make_sequence_type_proto(element)
    if dtype == "optional":
        return helper.make_optional_type_proto(element)
    key = TENSOR_DTYPES.get(dtype.removeprefix("map(").removesuffix(")"))
    return None if key is None else helper.make_map_type_proto(key, element)


def from_type(proto: TypeProto) -> Fact:
    match kind := proto.WhichOneof("value"):
        case "tensor_type" | "sparse_tensor_type":
            tensor = getattr(proto, kind)
            shape = tuple(map(_read_dim, tensor.shape.dim)) if tensor.HasField("shape") else None
            return Fact(_DTYPES.get(tensor.elem_type), shape)
        case "sequence_type" | "optional_type":
            return Fact(kind.removesuffix("_type"), inner=(from_type(getattr(proto, kind).elem_type),))
        case "map_type":
            key = _DTYPES.get(proto.map_type.key_type)
            return Fact(f"map({key})", inner=(from_type(proto.map_type.value_type),))
    return NOTHING


def dtype_name(number: int) -> str | None:
    return _DTYPES.get(number)


def admitted_dtypes(type_strings: Any) -> list[str]:
    """A schema's `tensor(float)` is `float32`, and its `seq(tensor(float))` is `sequence`."""
    names = []
    for text in type_strings:
        outer, _, rest = text.partition("(")
        if outer in ("tensor", "sparse_tensor"):
            names.append(_SCHEMA_DTYPES.get(rest[:-1], rest[:-1]))
        else:
            names.append("sequence" if outer == "seq" else outer)
    return list(dict.fromkeys(names))


def _read_dim(dim: onnx.TensorShapeProto.Dimension) -> Any:
    return dim.dim_value if dim.HasField("dim_value") else dim.dim_param or None
