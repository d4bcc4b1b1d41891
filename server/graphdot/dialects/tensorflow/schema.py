"""TensorFlow's message types, from the shipped descriptors."""

from importlib.resources import files

from graphdot.protobuf.schema import Schema, message_type, register

__all__ = ["PAYLOAD_FIELDS", "message_type"]

PAYLOAD_FIELDS = frozenset(
    {"tensor_content", "half_val", "float_val", "double_val", "int_val", "string_val", "scomplex_val"}
    | {"int64_val", "bool_val", "dcomplex_val", "uint32_val", "uint64_val", "float8_val"}
)

register(
    Schema(
        files(__package__).joinpath("schema.binpb").read_bytes(),
        payloads={"tensorflow.TensorProto": PAYLOAD_FIELDS},
        nodes={"tensorflow.GraphDef": "node", "tensorflow.FunctionDef": "node_def"},
        leading_to_nodes={
            "tensorflow.SavedModel": ("meta_graphs",),
            "tensorflow.MetaGraphDef": ("graph_def",),
            "tensorflow.GraphDef": ("library",),
            "tensorflow.FunctionDefLibrary": ("function",),
        },
    )
)
