"""ONNX's message types, from the shipped descriptors."""

from importlib.resources import files

from graphdot.protobuf.schema import Schema, message_type, register

__all__ = ["PAYLOAD_FIELDS", "message_type"]

PAYLOAD_FIELDS = frozenset(
    {"raw_data", "float_data", "int32_data", "string_data", "int64_data", "double_data", "uint64_data"}
)

register(
    Schema(
        files(__package__).joinpath("schema.binpb").read_bytes(),
        payloads={"onnx.TensorProto": PAYLOAD_FIELDS},
        nodes={"onnx.GraphProto": "node", "onnx.FunctionProto": "node"},
        leading_to_nodes={"onnx.ModelProto": ("graph", "functions")},
    )
)
