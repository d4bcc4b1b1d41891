"""What answers beside LiteRT, under the rules in workers/child.py. It runs no model."""

from __future__ import annotations

import ai_edge_litert
import flatbuffers.flexbuffers
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

# A larger code is stated in a newer field.
_LAST_OLD_CODE = 127


def version() -> str:
    return f"LiteRT {ai_edge_litert.__version__}"


def newest_version(op: str, wanted: int) -> int:
    """The highest version of a builtin op that it has, up to `wanted`; 0 for none."""
    code = getattr(schema.BuiltinOperator, op, -1)
    versions = range(wanted, 0, -1) if code >= 0 else ()
    return next((version for version in versions if not _refusal(code, None, version)), 0)


def has_custom_op(name: str) -> bool:
    said = _refusal(schema.BuiltinOperator.CUSTOM, name, 1)
    return "unresolved custom op" not in said and "Select TensorFlow op" not in said


def opening_refusal(path: str) -> str:
    """It maps the file, and reads no weight until tensors are allocated."""
    try:
        Interpreter(path)
    except (RuntimeError, ValueError) as error:
        return str(error)
    return ""


def _refusal(code: int, custom: str | None, version: int) -> str:
    """A builtin op is looked up as soon as a model lists it, and a custom one when a node is prepared."""
    opcode, graph, model = schema.OperatorCodeT(), schema.SubGraphT(), schema.ModelT()
    opcode.builtinCode, opcode.deprecatedBuiltinCode = code, min(code, _LAST_OLD_CODE)
    opcode.customCode, opcode.version = custom, version
    graph.tensors, graph.inputs, graph.outputs, graph.operators = [], [], [], []
    if custom:
        operator, options = schema.OperatorT(), flatbuffers.flexbuffers.Dumps({})
        operator.inputs, operator.outputs, operator.customOptions = [], [], list(options)
        graph.operators.append(operator)
    model.version, model.operatorCodes, model.subgraphs = 3, [opcode], [graph]
    model.buffers = [schema.BufferT()]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    resolver = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    try:
        Interpreter(
            model_content=bytes(builder.Output()), experimental_op_resolver_type=resolver
        ).allocate_tensors()
    except (RuntimeError, ValueError) as error:
        return str(error)
    return ""
