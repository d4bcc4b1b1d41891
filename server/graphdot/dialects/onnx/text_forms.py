"""ONNX as protobuf text and as JSON."""

from collections.abc import Callable, Sequence

from graphdot.dialects.onnx.reader import LAYOUT, READERS
from graphdot.dialects.onnx.schema import message_type
from graphdot.dialects.text_form import Editable, PagedForm, Syntax, TextForm, node_block, required_inputs
from graphdot.ir.attributes import item_kind
from graphdot.ir.graph import Model
from graphdot.ir.signature import AttributeSpec, OpSignature
from graphdot.protobuf import binary
from graphdot.protobuf.completion import CompletionRules, Word
from graphdot.protobuf.layout import Place
from graphdot.protobuf.node_count import count_in_json
from graphdot.protobuf.pages import PagedText
from graphdot.protobuf.tokens import escape
from graphdot.text.buffer import Buffer

# Dtypes are written as numbers, which are found by their names.
_DTYPES = {str(number): Word(name) for name, number in message_type("onnx.TensorProto").new.DataType.items()}
_RULES = CompletionRules(
    wanted={
        ("NodeProto", "op_type"): "op",
        ("NodeProto", "input"): "input",
        ("FunctionProto", "output"): "input",
        ("ValueInfoProto", "name"): "input",
        ("AttributeProto", "name"): "attribute",
        ("AttributeProto", "s"): "attribute-value",
    },
    node_fields=["node"],
    attribute_fields=("attribute", "name"),
    constants=dict.fromkeys(("elem_type", "data_type", "key_type"), _DTYPES),
)
# For each kind of attribute: the field for one value, the field for a list, and a value to start from.
_FIELDS = {
    "int": ("i", "ints", "1"),
    "float": ("f", "floats", "0"),
    "string": ("s", "strings", '""'),
    "tensor": ("t", "tensors", "{ data_type: 1 float_data: 0 }"),
    "graph": ("g", "graphs", '{ name: "body" }'),
}


class ProtobufText(PagedForm):
    asides = ("metadata_props",)

    def __init__(self, type_name: str) -> None:
        super().__init__(Place(LAYOUT, message_type(type_name)), READERS[type_name], _RULES)

    def attribute_text(
        self, spec: AttributeSpec, known: Sequence[object] = (), editable: Editable = str
    ) -> str:
        kind = item_kind(spec.kind)
        one, many, start = _FIELDS.get(kind, _FIELDS["int"])
        if spec.kind.startswith("list("):
            return f'attribute {{ name: "{spec.name}" {many}: [{editable(start)}] type: {kind.upper()}S }}'
        return f'attribute {{ name: "{spec.name}" {one}: {editable(start)} type: {kind.upper()} }}'

    def node_text(self, node_field: str, signature: OpSignature, editable: Editable) -> str:
        lines = [f'input: "{editable(name)}"' for name in required_inputs(signature)]
        lines += [f'output: "{editable(name)}"' for name in required_outputs(signature)]
        lines.append(f'op_type: "{escape(signature.name)}"')
        if signature.domain:
            lines.append(f'domain: "{escape(signature.domain)}"')
        lines += [self.attribute_text(spec, (), editable) for spec in signature.required_attributes]
        return node_block(node_field, lines)


class Json(TextForm):
    """Read like a binary, so its models have no places in the text."""

    def read(self, text: Buffer, pages: PagedText | None, syntax: Callable[[], Syntax]) -> Model:
        from graphdot.dialects.onnx.json_form import parse_json_model

        return binary.read_message(binary.serialized(parse_json_model(str(text))), "onnx.ModelProto", READERS)

    def count_nodes(self, text: str) -> int:
        return count_in_json(text)


def required_outputs(signature: OpSignature) -> list[str]:
    return [parameter.name.lower() for parameter in signature.outputs if not parameter.optional] or ["y"]
