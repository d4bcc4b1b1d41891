"""Regenerates GraphDot's data from the installed TensorFlow, ONNX, ONNX Runtime and coremltools.

It lets the server read and check a model without importing any of them. Of their documentation only ONNX
Runtime's is copied: that lies in its compiled library, and loading the library starts its telemetry.
The tests do not need coremltools, so install it first.
"""

import inspect
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import coremltools
import onnx
import onnxruntime
import tensorflow as tf
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from tensorflow.core.framework import op_def_pb2
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow.python.client import pywrap_tf_session
from tensorflow.python.framework import test_ops

DIALECTS = Path(__file__).resolve().parents[1] / "server" / "graphdot" / "dialects"


def descriptors(root: Any) -> bytes:
    """A .proto file and all that it imports."""
    files: dict[str, FileDescriptorProto] = {}

    def add(file: Any) -> None:
        for dependency in file.dependencies:
            add(dependency)
        files.setdefault(file.name, FileDescriptorProto.FromString(file.serialized_pb))

    add(root)
    return FileDescriptorSet(file=files.values()).SerializeToString(deterministic=True)


def tensorflow_ops() -> bytes:
    registry = op_def_pb2.OpList.FromString(
        pywrap_tf_session.TF_GetBuffer(pywrap_tf_session.TF_GetAllOpList())
    )
    # TensorFlow's own test ops, `A` and `Foo3` among them, would only make for odd suggestions.
    # That module also imports names, and `typing.Any` has that of a real op.
    own = {name for name, value in vars(test_ops).items() if inspect.getmodule(value) is test_ops}
    real = [op for op in registry.op if op.name not in own]
    registry = op_def_pb2.OpList(op=real)
    for op in registry.op:
        op.ClearField("summary")
        for part in (op, *op.input_arg, *op.output_arg, *op.attr):
            part.ClearField("description")
    return bytes(registry.SerializeToString(deterministic=True))


def onnx_ops() -> str:
    # LayerNormalization is the one op whose schema lets other attributes pass.
    return lines(
        onnx_op(schema, closed=schema.name != "LayerNormalization")
        for schema in sorted(onnx.defs.get_all_schemas_with_history(), key=version_of)
    )


def runtime_ops() -> str:
    return lines(onnx_op(schema, closed=refuses_other_attributes(schema)) for schema in runtime_schemas())


def runtime_help() -> str:
    def text(schema: Any) -> dict[str, object]:
        parts = [*schema.inputs, *schema.outputs, *(spec for _, spec in sorted(schema.attributes.items()))]
        return {
            "op": version_of(schema),
            "description": schema.doc or "",
            "parts": {part.name: part.description for part in parts},
        }

    return lines(map(text, runtime_schemas()))


def runtime_schemas() -> list[Any]:
    """ONNX Runtime's schemas that ONNX lacks, or has withdrawn while the runtime keeps them."""
    standard = {(version_of(s), s.deprecated) for s in onnx.defs.get_all_schemas_with_history()}
    registered = onnxruntime.capi.onnxruntime_pybind11_state.get_all_operator_schema()
    return sorted((s for s in registered if (version_of(s), s.deprecated) not in standard), key=version_of)


def refuses_other_attributes(schema: Any) -> bool:
    """The registry does not say, so the runtime is shown a node with an attribute that no op has."""
    inputs = [onnx.helper.make_tensor_value_info(f"i{n}", 1, None) for n in range(schema.min_input)]
    outputs = [onnx.helper.make_empty_tensor_value_info(f"o{n}") for n in range(schema.min_output)]
    node = onnx.helper.make_node(
        schema.name, [i.name for i in inputs], [o.name for o in outputs], domain=schema.domain, no_such=1
    )
    model = onnx.helper.make_model(
        onnx.helper.make_graph([node], "probe", inputs, outputs),
        ir_version=9,
        opset_imports=[onnx.helper.make_opsetid(schema.domain, schema.since_version)],
    )
    try:
        onnxruntime.InferenceSession(model.SerializeToString())
    except Exception as refusal:
        return "Unrecognized attribute: no_such" in str(refusal)
    return False


def onnx_op(schema: Any, *, closed: bool) -> dict[str, object]:
    """The two packages' bindings of one C++ class differ in a few names."""
    standard = isinstance(schema, onnx.defs.OpSchema)

    def parameters(formals: Any) -> list[list[str]]:
        return [[f.name, f.type_str if standard else f.typeStr, f.option.name.lower()] for f in formals]

    def default(spec: Any) -> bytes:
        return bytes(spec.default_value.SerializeToString() if standard else spec._default_value)

    return {
        "domain": schema.domain,
        "name": schema.name,
        "since": schema.since_version,
        "deprecated": schema.deprecated,
        "closed": closed,
        "inputs": parameters(schema.inputs),
        "input_range": [schema.min_input, schema.max_input],
        "outputs": parameters(schema.outputs),
        "attributes": {
            name: [int(spec.type), spec.required, default(spec).hex()]
            for name, spec in sorted(schema.attributes.items())
        },
        "constraints": {
            c.type_param_str: " ".join(sorted(c.allowed_type_strs)) for c in schema.type_constraints
        },
    }


def version_of(schema: Any) -> tuple[str, str, int]:
    return schema.domain, schema.name, schema.since_version


def lines(entries: Iterable[dict[str, object]]) -> str:
    """One op version to a line, so that a diff shows what a release changed."""
    return "[\n" + ",\n".join(json.dumps(entry, separators=(",", ":")) for entry in entries) + "\n]\n"


if __name__ == "__main__":
    onnxruntime.set_default_logger_severity(4)
    (DIALECTS / "tensorflow" / "schema.binpb").write_bytes(descriptors(saved_model_pb2.DESCRIPTOR))
    (DIALECTS / "onnx" / "schema.binpb").write_bytes(descriptors(onnx.ModelProto.DESCRIPTOR.file))
    (DIALECTS / "coreml" / "schema.binpb").write_bytes(descriptors(coremltools.proto.Model_pb2.DESCRIPTOR))
    (DIALECTS / "tensorflow" / "ops.binpb").write_bytes(tensorflow_ops())
    (DIALECTS / "onnx" / "ops.json").write_text(onnx_ops(), encoding="utf-8")
    (DIALECTS / "onnx" / "runtime_ops.json").write_text(runtime_ops(), encoding="utf-8")
    (DIALECTS / "onnx" / "runtime_help.json").write_text(runtime_help(), encoding="utf-8")
    print(
        f"Wrote the data of TensorFlow {tf.__version__}, ONNX {onnx.__version__}, "
        f"ONNX Runtime {onnxruntime.__version__} and coremltools {coremltools.__version__}. "
        "Update NOTICE to match."
    )
