"""ONNX's message types, from the shipped descriptors."""

from importlib.resources import files

from graphdot.protobuf.schema import Schema, message_type, register

__all__ = ["PAYLOAD_FIELDS", "data_field", "message_type"]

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

_DATA_FIELDS = {
    message_type("onnx.TensorProto").new.DataType.Value(dtype): field
    for field, dtypes in {
        "float_data": "FLOAT COMPLEX64",
        "double_data": "DOUBLE COMPLEX128",
        "int64_data": "INT64",
        "uint64_data": "UINT32 UINT64",
        "string_data": "STRING",
    }.items()
    for dtype in dtypes.split()
}


def data_field(dtype_number: int) -> str:
    """The field of a TensorProto that lists values of this dtype."""
    return _DATA_FIELDS.get(dtype_number, "int32_data")
