"""An AttrValue from a value in JSON's terms."""

from typing import Any

from graphdot.dialects.protobuf_editor import attribute_items, attribute_kind, tensor_array
from graphdot.dialects.tensorflow.draft import dtype_number, fill_shape
from graphdot.dialects.tensorflow.schema import message_type
from graphdot.dialects.tensorflow.tensor_fields import TENSOR_FIELDS
from graphdot.errors import InvalidOption
from graphdot.ir.attributes import Plain, item_kind
from graphdot.ir.graph import Graph
from graphdot.ir.members import Node
from graphdot.ir.types import ValueType
from graphdot.protobuf.schema import Proto
from graphdot.text.wording import first_few, quoted

_FIELDS = {"int": "i", "float": "f", "bool": "b", "string": "s", "function": "func"}


def set_attribute(graph: Graph, node: Node, name: str, value: Plain) -> None:
    if value is None:
        del node.proto.attr[name]
        return
    signature = node.signature(graph)
    if signature and name not in {*signature.attributes, *node.attributes} and not name.startswith("_"):
        choices = first_few(sorted(signature.attributes)) or "none"
        raise InvalidOption(f"{node.op} has no attribute {quoted(name)}; it has {choices}")
    kind = attribute_kind(graph, node, name, value)
    item = item_kind(kind)
    before = node.attributes.get(name)
    old = before.value if before and before.kind == "tensor" else None
    items = [
        tensor_of(tensor_array(name, each, old and old.type.dtype), old and old.stored)
        if item == "tensor"
        else _item(name, item, each)
        for each in attribute_items(name, kind, value)
    ]
    field = _FIELDS.get(item, item)
    given = {field: items[0]} if kind == item else {"list": {field: items}}
    node.proto.attr[name].CopyFrom(message_type("tensorflow.AttrValue").new(**given))


def tensor_of(array: Any, old: Proto | None = None) -> Proto:
    """It is stored in the way of the `old` one."""
    of_type = ValueType(array.dtype.name, array.shape)
    tensor = message_type("tensorflow.TensorProto").new(
        dtype=dtype_number(of_type), tensor_content=array.tobytes()
    )
    fill_shape(tensor.tensor_shape, of_type)
    if old is None or not old.tensor_content:
        TENSOR_FIELDS.unpack(tensor)
    return tensor


def _item(name: str, kind: str, value: Any) -> object:
    if kind == "type":
        number = dtype_number(ValueType(value.removeprefix("DT_").lower()))
        if not number:
            raise InvalidOption(f'{quoted(name)} takes a dtype such as "float32", not {quoted(value)}')
        return number
    if kind == "shape":
        if not isinstance(value, list) or any(size is not None and type(size) is not int for size in value):
            raise InvalidOption(f"{quoted(name)} takes a shape such as [null, 3]")
        return {"dim": [{"size": -1 if size is None else size} for size in value]}
    if kind == "function":
        called = value.get("function") if isinstance(value, dict) else value
        if not isinstance(called, str):
            raise InvalidOption(f"{quoted(name)} takes the name of a function")
        return {"name": called}
    return int(value) if kind == "int" else value
