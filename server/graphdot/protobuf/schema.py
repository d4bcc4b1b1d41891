"""The message types of the dialects, in a private pool so that no framework is imported."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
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

# Each tensor type gets this extra field here. It says where a payload that was not loaded lies.
OMITTED = "omitted"
OMITTED_NUMBER = 50_000

_OWN_FILE = "graphdot.proto"
_POOL: Any = descriptor_pool.DescriptorPool()
# By the name of each of their files.
_SCHEMAS: dict[str, "Schema"] = {}


@dataclass(frozen=True)
class Schema:
    """A dialect's message types. The mappings are by a message's full name."""

    # A serialized FileDescriptorSet.
    descriptors: bytes
    # The fields that hold a tensor's elements.
    payloads: Mapping[str, frozenset[str]]
    # The field that holds the nodes, in each message that has any.
    nodes: Mapping[str, str]
    # The fields on the way from a file's outermost message to those.
    leading_to_nodes: Mapping[str, Sequence[str]]


class MessageType:
    """A message's descriptor, in the plain Python form that the parsers look things up in."""

    def __init__(self, descriptor: Any, schema: Schema) -> None:
        self.schema = schema
        self.name: str = descriptor.name
        self.full_name: str = descriptor.full_name
        self.new: Any = message_factory.GetMessageClass(descriptor)
        self.fields: dict[str, Any] = {f.name: f for f in descriptor.fields if f.number != OMITTED_NUMBER}
        self.numbered: dict[int, Any] = {field.number: field for field in self.fields.values()}
        # A descriptor's own way to tell this differs between protobuf 5 and 7.
        descriptor.CopyToProto(declared := DescriptorProto())
        self.repeated = frozenset(f.name for f in declared.field if f.label == f.LABEL_REPEATED)
        self.payload = schema.payloads.get(self.full_name, frozenset())
        self.node_field = schema.nodes.get(self.full_name)
        self.is_map_entry: bool = descriptor.GetOptions().map_entry
        self._children = {name: f.message_type.full_name for name, f in self.fields.items() if f.message_type}
        self.may_hold_tensor = bool(self.payload or self._children)

    def child(self, field_name: str) -> "MessageType | None":
        """The type of a field, if that is a message."""
        full_name = self._children.get(field_name)
        return message_type(full_name) if full_name else None


@functools.cache
def message_type(full_name: str) -> MessageType:
    """Raises `KeyError` for a name that is not in the pool."""
    descriptor = _POOL.FindMessageTypeByName(full_name)
    return MessageType(descriptor, _SCHEMAS[descriptor.file.name])


def as_text(value: str | bytes) -> str:
    """A string field's value. Protobuf gives bytes where ONNX's are not UTF-8."""
    return value if isinstance(value, str) else value.decode(errors="backslashreplace")


def as_texts(values: Proto) -> tuple[str, ...]:
    """Those of a repeated field. Slicing one is several times quicker than iterating over it."""
    return tuple(map(as_text, values[:]))


def register(schema: Schema) -> None:
    """A dialect does this once, as its `schema` module is imported."""
    for file in FileDescriptorSet.FromString(schema.descriptors).file:
        for message in file.message_type:
            if f"{file.package}.{message.name}" in schema.payloads:
                file.dependency.append(_OWN_FILE)
                field = message.field.add(name=OMITTED, number=OMITTED_NUMBER, type_name=".graphdot.Omitted")
                field.type, field.label = field.TYPE_MESSAGE, field.LABEL_OPTIONAL
        _SCHEMAS[file.name] = schema
        _POOL.Add(file)


def _own_types() -> bytes:
    own = FileDescriptorProto(name=_OWN_FILE, package="graphdot")
    omitted = own.message_type.add(name="Omitted")
    kinds = FieldDescriptorProto
    fields = [("offset", kinds.TYPE_INT64), ("length", kinds.TYPE_INT64), ("field", kinds.TYPE_STRING)]
    for number, (name, kind) in enumerate(fields, 1):
        omitted.field.add(name=name, number=number, type=kind, label=kinds.LABEL_OPTIONAL)
    return FileDescriptorSet(file=[own]).SerializeToString()


register(Schema(_own_types(), payloads={}, nodes={}, leading_to_nodes={}))
