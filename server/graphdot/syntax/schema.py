"""TensorFlow's and ONNX's message types, in a private pool so that neither package is imported."""

import functools
from importlib.resources import files
from typing import Any

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
    FileDescriptorSet,
)

# Messages of these types are built at run time, so a type checker cannot know their fields.
Proto = Any

# The fields that hold a tensor's elements.
PAYLOAD_FIELDS = {
    "tensorflow.TensorProto": frozenset(
        {"tensor_content", "half_val", "float_val", "double_val", "int_val", "string_val", "scomplex_val"}
        | {"int64_val", "bool_val", "dcomplex_val", "uint32_val", "uint64_val", "float8_val"}
    ),
    "onnx.TensorProto": frozenset(
        {"raw_data", "float_data", "int32_data", "string_data", "int64_data", "double_data", "uint64_data"}
    ),
}

# The field that holds the nodes, in each message that has any.
NODE_FIELDS = {
    "tensorflow.GraphDef": "node",
    "tensorflow.FunctionDef": "node_def",
    "onnx.GraphProto": "node",
    "onnx.FunctionProto": "node",
}

# Both tensor types get this extra field here. It says where a payload that was not loaded lies.
OMITTED = "omitted"
OMITTED_NUMBER = 50_000


class MessageType:
    """A message's descriptor, in the plain Python form that the parsers look things up in."""

    def __init__(self, descriptor: Any) -> None:
        self.name: str = descriptor.name
        self.full_name: str = descriptor.full_name
        self.new: Any = message_factory.GetMessageClass(descriptor)
        self.fields: dict[str, Any] = {f.name: f for f in descriptor.fields if f.number != OMITTED_NUMBER}
        self.numbered: dict[int, Any] = {field.number: field for field in self.fields.values()}
        # A descriptor's own way to tell this differs between protobuf 5 and 7.
        descriptor.CopyToProto(declared := DescriptorProto())
        self.repeated = frozenset(f.name for f in declared.field if f.label == f.LABEL_REPEATED)
        self.payload = PAYLOAD_FIELDS.get(self.full_name, frozenset())
        self.is_map_entry: bool = descriptor.GetOptions().map_entry
        self._children = {name: f.message_type.full_name for name, f in self.fields.items() if f.message_type}

    def child(self, field_name: str) -> "MessageType | None":
        """The type of a field, if that is a message."""
        full_name = self._children.get(field_name)
        return message_type(full_name) if full_name else None


@functools.cache
def message_type(full_name: str) -> MessageType:
    """Raises `KeyError` for a name that is not in the pool."""
    return MessageType(_POOL.FindMessageTypeByName(full_name))


def as_text(value: str | bytes) -> str:
    """A string field's value. Protobuf gives bytes where ONNX's are not UTF-8."""
    return value if isinstance(value, str) else value.decode(errors="backslashreplace")


def _load_pool() -> Any:
    pool = descriptor_pool.DescriptorPool()
    own = FileDescriptorProto(name="graphdot.proto", package="graphdot")
    omitted = own.message_type.add(name="Omitted")
    kinds = FieldDescriptorProto
    for number, (name, kind) in enumerate(
        [("offset", kinds.TYPE_INT64), ("length", kinds.TYPE_INT64), ("field", kinds.TYPE_STRING)], 1
    ):
        omitted.field.add(name=name, number=number, type=kind, label=kinds.LABEL_OPTIONAL)
    pool.Add(own)
    for file in FileDescriptorSet.FromString(files(__package__).joinpath("schemas.binpb").read_bytes()).file:
        for message in file.message_type:
            if f"{file.package}.{message.name}" in PAYLOAD_FIELDS:
                file.dependency.append(own.name)
                field = message.field.add(name=OMITTED, number=OMITTED_NUMBER, type_name=".graphdot.Omitted")
                field.type, field.label = kinds.TYPE_MESSAGE, kinds.LABEL_OPTIONAL
        pool.Add(file)
    return pool


# Loaded at import, so that two threads can never end up with a pool each.
_POOL = _load_pool()
