"""Regenerates the schemas and op signatures that GraphDot ships, from the installed TensorFlow and ONNX.

They let the server read and check a model without importing either package. No documentation is copied.
"""

import json
from pathlib import Path
from typing import Any

import onnx
import tensorflow as tf
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from tensorflow.core.framework import op_def_pb2
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow.python.client import pywrap_tf_session
from tensorflow.python.framework import test_ops

PACKAGE = Path(__file__).resolve().parents[1] / "server" / "graphdot"


def schemas() -> bytes:
    files: dict[str, FileDescriptorProto] = {}

    def add(file: Any) -> None:
        for dependency in file.dependencies:
            add(dependency)
        files.setdefault(file.name, FileDescriptorProto.FromString(file.serialized_pb))

    add(saved_model_pb2.DESCRIPTOR)
    add(onnx.ModelProto.DESCRIPTOR.file)
    return FileDescriptorSet(file=files.values()).SerializeToString(deterministic=True)


def tensorflow_ops() -> bytes:
    registry = op_def_pb2.OpList.FromString(
        pywrap_tf_session.TF_GetBuffer(pywrap_tf_session.TF_GetAllOpList())
    )
    # TensorFlow's own test ops, `A` and `Foo3` among them, would only make for odd suggestions.
    real = [op for op in registry.op if not hasattr(test_ops, op.name)]
    registry = op_def_pb2.OpList(op=real)
    for op in registry.op:
        op.ClearField("summary")
        for part in (op, *op.input_arg, *op.output_arg, *op.attr):
            part.ClearField("description")
    return bytes(registry.SerializeToString(deterministic=True))


def onnx_op(schema: Any) -> dict[str, Any]:
    def parameters(formals: Any) -> list[list[str]]:
        return [[formal.name, formal.type_str, formal.option.name.lower()] for formal in formals]

    return {
        "domain": schema.domain,
        "name": schema.name,
        "since": schema.since_version,
        "deprecated": schema.deprecated,
        "inputs": parameters(schema.inputs),
        "input_range": [schema.min_input, schema.max_input],
        "outputs": parameters(schema.outputs),
        "attributes": {
            name: [int(spec.type), spec.required, spec.default_value.SerializeToString().hex()]
            for name, spec in sorted(schema.attributes.items())
        },
        "constraints": {
            c.type_param_str: " ".join(sorted(c.allowed_type_strs)) for c in schema.type_constraints
        },
    }


def onnx_ops() -> str:
    """One op version to a line, so that a diff shows what a release changed."""
    ordered = sorted(
        onnx.defs.get_all_schemas_with_history(), key=lambda s: (s.domain, s.name, s.since_version)
    )
    return (
        "[\n" + ",\n".join(json.dumps(onnx_op(schema), separators=(",", ":")) for schema in ordered) + "\n]\n"
    )


if __name__ == "__main__":
    (PACKAGE / "syntax" / "schemas.binpb").write_bytes(schemas())
    (PACKAGE / "ops" / "tensorflow" / "ops.binpb").write_bytes(tensorflow_ops())
    (PACKAGE / "ops" / "onnx" / "ops.json").write_text(onnx_ops(), encoding="utf-8")
    print(
        f"Wrote the data of TensorFlow {tf.__version__} and ONNX {onnx.__version__}. Update NOTICE to match."
    )
