"""An AttributeProto from a value in JSON's terms."""

from graphdot.dialects.onnx.schema import message_type
from graphdot.dialects.onnx.tensor_fields import TENSOR_FIELDS
from graphdot.dialects.onnx.values import DTYPES
from graphdot.dialects.protobuf_editor import attribute_items, attribute_kind, remove_from, tensor_array
from graphdot.errors import Refused
from graphdot.ir.attributes import Plain, item_kind
from graphdot.ir.graph import Graph
from graphdot.ir.members import Node
from graphdot.protobuf.schema import Proto
from graphdot.text.wording import quoted

_FIELDS = {"int": "i", "float": "f", "string": "s", "tensor": "t"}
_VALUE_FIELDS = (*_FIELDS.values(), *(f"{kind}s" for kind in _FIELDS), "ref_attr_name")


def set_attribute(graph: Graph, node: Node, name: str, value: Plain) -> None:
    attributes = node.proto.attribute
    if value is None:
        remove_from(attributes, lambda attribute: attribute.name == name)
        return
    # ONNX has no truth values.
    kind = attribute_kind(graph, node, name, value).replace("bool", "int")
    item = item_kind(kind)
    if item not in _FIELDS:
        raise Refused(f"{quoted(name)} holds a {item}, which JSON cannot give; edit the model's text")
    items = attribute_items(name, kind, value)
    if item == "tensor":
        before = node.attributes.get(name)
        old = before.value if before and before.kind == "tensor" else None
        items = [_tensor(name, each, old and old.type.dtype, old and old.stored) for each in items]
    attribute = next((each for each in attributes if each.name == name), None) or attributes.add(name=name)
    for field in _VALUE_FIELDS:
        attribute.ClearField(field)
    items = [int(each) for each in items] if item == "int" else items
    given = {f"{item}s": items} if kind != item else {_FIELDS[item]: items[0]}
    attribute.MergeFrom(type(attribute)(type=item.upper() + "S" * (kind != item), **given))


def _tensor(name: str, value: Plain, dtype: str | None, old: Proto | None) -> Proto:
    array = tensor_array(name, value, dtype)
    tensor = message_type("onnx.TensorProto").new(
        dims=array.shape, data_type=DTYPES[array.dtype.name], raw_data=array.tobytes()
    )
    if old is not None and old.HasField("name"):
        tensor.name = old.name
    if old is None or not old.raw_data:
        TENSOR_FIELDS.unpack(tensor)
    return tensor
