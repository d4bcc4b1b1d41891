"""Writes nodes and attributes as text, for completion and quick fixes."""

import itertools
from collections.abc import Callable, Sequence

from graphdot.formats.document import TextDocument
from graphdot.ir.attributes import item_kind
from graphdot.ir.signature import AttributeSpec, OpSignature
from graphdot.ir.types import Shape
from graphdot.ops.tensorflow.values import dtype_constant
from graphdot.syntax.tokens import escape

# Each kind of attribute: its field and a value to start from, in TensorFlow and in ONNX, and ONNX's type.
_TENSORFLOW = {
    "int": ("i", "1"),
    "float": ("f", "0"),
    "bool": ("b", "false"),
    "string": ("s", '""'),
    "type": ("type", "DT_FLOAT"),
    "shape": ("shape", "{ unknown_rank: true }"),
    "tensor": ("tensor", "{ dtype: DT_FLOAT tensor_shape {} float_val: 0 }"),
    "function": ("func", '{ name: "" }'),
}
_ONNX = {
    "int": ("i", "ints", "1", "1"),
    "float": ("f", "floats", "0", "0.0"),
    "string": ("s", "strings", '""', '""'),
    "tensor": ("t", "tensors", "{ data_type: 1 float_data: 0 }", "float {0}"),
    "graph": ("g", "graphs", '{ name: "body" }', "body () => () {}"),
}
_FLOATS_FIRST = ("float32", "int32")
# Strides and window sizes have an entry for each dimension of an image batch.
_USUAL_LIST_LENGTH = 4

Editable = Callable[[str], str]


def attribute_text(
    document: TextDocument, spec: AttributeSpec, known: Sequence[object] = (), editable: Editable = str
) -> str:
    """The attribute with the `known` values, or else with ones to start from."""
    is_list, kind = spec.kind.startswith("list("), item_kind(spec.kind)
    values = (
        list(known) or [choice for choice in (*_FLOATS_FIRST, *spec.allowed) if choice in spec.allowed][:1]
    )
    if document.detection.kind.startswith("onnx"):
        one, many, in_protobuf, in_syntax = _ONNX.get(kind, _ONNX["int"])
        value = editable(in_syntax if document.is_onnx_syntax else in_protobuf)
        value = f"[{value}]" if is_list else value
        if document.is_onnx_syntax:
            return f"{spec.name} = {value}"
        field, of_type = (many, f"{kind}s") if is_list else (one, kind)
        return f'attribute {{ name: "{spec.name}" {field}: {value} type: {of_type.upper()} }}'
    field, start = _TENSORFLOW[kind] if kind in _TENSORFLOW else _TENSORFLOW["int"]
    length = max(spec.minimum or 0, _USUAL_LIST_LENGTH if kind == "int" else 1) if is_list else 1
    literals = [_literal(kind, value) for value in values] or [
        str(max(spec.minimum or 1, 1)) if spec.kind == "int" else start
    ] * length
    value = editable(", ".join(literals))
    content = (
        f"list {{ {field}: [{value}] }}" if is_list else f"{field}{':' * (not start.startswith('{'))} {value}"
    )
    return f'attr {{ key: "{spec.name}" value {{ {content} }} }}'


def node_snippet(document: TextDocument, node_field: str, signature: OpSignature) -> str:
    """A whole node with its required inputs and attributes, in the LSP's snippet syntax."""
    stops = itertools.count(1)
    placed: list[str] = []

    def editable(text: str) -> str:
        placed.append(f"${{{next(stops)}:{_snippet_text(text)}}}")
        return "\0"

    def counted(name: str) -> int:
        spec = signature.attributes.get(name)
        return max(spec.minimum or 1, 1) if spec else 1

    required = [spec for spec in signature.attributes.values() if spec.required]
    inputs = [p.name for p in signature.inputs if not p.optional for _ in range(counted(p.count_attribute))]
    outputs = [parameter.name.lower() for parameter in signature.outputs if not parameter.optional] or ["y"]
    op = escape(signature.name)
    if document.is_onnx_syntax:
        text = (
            f"{', '.join(map(editable, outputs))} = {signature.domain + '.' if signature.domain else ''}{op} "
        )
        text += (
            f"<{', '.join(attribute_text(document, spec, (), editable) for spec in required)}> "
            if required
            else ""
        )
        text += f"({', '.join(map(editable, inputs))})"
    else:
        onnx = document.detection.kind.startswith("onnx")
        lines = [] if onnx else [f'name: "{editable(signature.name.lower())}"', f'op: "{op}"']
        lines += [f'input: "{editable(name)}"' for name in inputs]
        if onnx:
            lines += [*(f'output: "{editable(name)}"' for name in outputs), f'op_type: "{op}"']
            lines += [f'domain: "{escape(signature.domain)}"'] * bool(signature.domain)
        lines += [attribute_text(document, spec, (), editable) for spec in required]
        text = "".join([f"{node_field} {{\n", *(f"\t{line}\n" for line in lines), "}"])
    pieces = [piece.replace("\\", "\\\\").replace("$", "\\$") for piece in text.split("\0")]
    return "".join(piece + stop for piece, stop in zip(pieces, [*placed, ""], strict=True))


def _snippet_text(text: str) -> str:
    return text.replace("\\", "\\\\").replace("$", "\\$").replace("}", "\\}")


def _literal(kind: str, value: object) -> str:
    if kind == "type":
        return dtype_constant(str(value))
    if kind == "shape":
        return _shape(value if isinstance(value, tuple) else None)
    return f'"{escape(str(value))}"' if kind == "string" else str(value)


def _shape(shape: Shape | None) -> str:
    dims = [f"dim {{ size: {dim if isinstance(dim, int) else -1} }}" for dim in shape or ()]
    return "{ " + " ".join(["unknown_rank: true"] if shape is None else dims) + " }"
