"""TensorFlow's dtypes, shapes, tensors and attribute values, in the IR's terms."""

import functools
from collections.abc import Callable
from typing import Any

from graphdot.dialects.tensorflow.schema import PAYLOAD_FIELDS, message_type
from graphdot.ir import elements
from graphdot.ir.attributes import Attribute, FunctionRef, Payload, Scalar, Tensor
from graphdot.ir.types import Shape, ValueType
from graphdot.protobuf.schema import Proto, as_text

_NUMPY_NAMES = {"float": "float32", "double": "float64", "half": "float16"}
_DATA_TYPE = message_type("tensorflow.TensorProto").fields["dtype"].enum_type


@functools.cache
def dtype_name(number: int) -> str | None:
    """A reference type has the name of what it refers to."""
    value = _DATA_TYPE.values_by_number.get(number)
    if not number or value is None:
        return None
    name: str = value.name.removeprefix("DT_").removesuffix("_REF").lower()
    return _NUMPY_NAMES.get(name, name)


def dtype_constant(name: str) -> str:
    """How text writes the dtype of this NumPy name: `DT_FLOAT` for `float32`."""
    own_names = {numpy: own for own, numpy in _NUMPY_NAMES.items()}
    return f"DT_{own_names.get(name, name).upper()}"


def read_shape(shape: Proto) -> Shape | None:
    return None if shape.unknown_rank else tuple(dim.size if dim.size >= 0 else None for dim in shape.dim)


def read_tensor(tensor: Proto) -> Tensor:
    of_type = ValueType(dtype_name(tensor.dtype), read_shape(tensor.tensor_shape))
    if tensor.HasField("omitted"):
        payload = Payload(tensor.omitted.offset, tensor.omitted.length, tensor.omitted.field)
        return Tensor(of_type, payload, stored=tensor)
    return Tensor(of_type, decode=lambda: _values(tensor, of_type), stored=tensor)


def read_attributes(attributes: Proto) -> dict[str, Attribute]:
    return {name: read_attribute(attributes[name]) for name in sorted(attributes)}


def read_attribute(value: Proto) -> Attribute:
    field = value.WhichOneof("value")
    if field is None:
        return Attribute("none", None)
    if field == "placeholder":
        return Attribute("reference", value.placeholder)
    if field != "list":
        kind, read = _KINDS[field]
        return Attribute(kind, read(getattr(value, field)))
    for descriptor, items in value.list.ListFields():
        kind, read = _KINDS[descriptor.name]
        return Attribute(f"list({kind})", tuple(map(read, items)))
    return Attribute("list", ())


def _values(tensor: Proto, of_type: ValueType) -> tuple[Scalar, ...] | None:
    if of_type.size == 0:
        return ()
    if tensor.tensor_content:
        return elements.from_bytes(tensor.tensor_content, of_type.dtype)
    for descriptor, numbers in tensor.ListFields():
        if descriptor.name in PAYLOAD_FIELDS:
            values = elements.from_numbers(numbers, of_type.dtype)
            # TensorFlow repeats the last value to fill the shape.
            missing = min(of_type.size or 0, elements.MAX_ELEMENTS) - len(values or ())
            return values and values + values[-1:] * missing
    return None


_KINDS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "s": ("string", as_text),
    "i": ("int", int),
    "f": ("float", float),
    "b": ("bool", bool),
    "type": ("type", lambda number: dtype_name(number) or "invalid"),
    "shape": ("shape", read_shape),
    "tensor": ("tensor", read_tensor),
    "func": ("function", lambda func: FunctionRef(func.name, read_attributes(func.attr))),
}
