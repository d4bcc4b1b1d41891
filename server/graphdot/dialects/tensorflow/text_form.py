"""TensorFlow's protobuf text: how an editor adds to it."""

from collections.abc import Sequence

from graphdot.dialects.tensorflow.reader import LAYOUT, READERS
from graphdot.dialects.tensorflow.schema import message_type
from graphdot.dialects.tensorflow.values import dtype_constant
from graphdot.dialects.text_form import Editable, PagedForm, node_block, required_inputs
from graphdot.ir.attributes import item_kind
from graphdot.ir.signature import AttributeSpec, OpSignature
from graphdot.ir.types import Shape
from graphdot.protobuf.completion import CompletionRules
from graphdot.protobuf.layout import Place
from graphdot.protobuf.tokens import escape

_RULES = CompletionRules(
    wanted={
        ("NodeDef", "op"): "op",
        ("NodeDef", "input"): "input",
        ("RetEntry", "value"): "input",
        ("TensorInfo", "name"): "input",
        ("AttrEntry", "key"): "attribute",
        ("AttrValue", "s"): "attribute-value",
        ("ListValue", "s"): "attribute-value",
        ("NameAttrList", "name"): "function",
    },
    node_fields=["node", "node_def"],
    attribute_fields=("attr", "key"),
)
# For each kind of attribute: its field, and a value to start from.
_FIELDS = {
    "int": ("i", "1"),
    "float": ("f", "0"),
    "bool": ("b", "false"),
    "string": ("s", '""'),
    "type": ("type", "DT_FLOAT"),
    "shape": ("shape", "{ unknown_rank: true }"),
    "tensor": ("tensor", "{ dtype: DT_FLOAT tensor_shape {} float_val: 0 }"),
    "function": ("func", '{ name: "" }'),
}
_LIKELIEST_DTYPES = ("float32", "int32")
# Strides and window sizes have an entry for each dimension of an image batch.
_USUAL_LIST_LENGTH = 4


class TensorflowText(PagedForm):
    asides = ("experimental_debug_info", "debug_info", "stripped_op_list", "object_graph_def")

    def __init__(self, type_name: str) -> None:
        super().__init__(Place(LAYOUT, message_type(type_name)), READERS[type_name], _RULES)

    def dtype_word(self, dtype: str) -> str:
        return dtype_constant(dtype)

    def attribute_text(
        self, spec: AttributeSpec, known: Sequence[object] = (), editable: Editable = str
    ) -> str:
        is_list = spec.kind.startswith("list(")
        kind = item_kind(spec.kind)
        field, start = _FIELDS.get(kind, _FIELDS["int"])
        allowed = [choice for choice in (*_LIKELIEST_DTYPES, *spec.allowed) if choice in spec.allowed]
        literals = [_literal(kind, value) for value in known or allowed[:1]]
        if not literals:
            length = max(spec.minimum or 0, _USUAL_LIST_LENGTH if kind == "int" else 1) if is_list else 1
            literals = [str(max(spec.minimum or 1, 1)) if spec.kind == "int" else start] * length
        value = editable(", ".join(literals))
        colon = "" if start.startswith("{") else ":"
        content = f"list {{ {field}: [{value}] }}" if is_list else f"{field}{colon} {value}"
        return f'attr {{ key: "{spec.name}" value {{ {content} }} }}'

    def node_text(self, node_field: str, signature: OpSignature, editable: Editable) -> str:
        lines = [f'name: "{editable(signature.name.lower())}"', f'op: "{escape(signature.name)}"']
        lines += [f'input: "{editable(name)}"' for name in required_inputs(signature)]
        lines += [self.attribute_text(spec, (), editable) for spec in signature.required_attributes]
        return node_block(node_field, lines)


def _literal(kind: str, value: object) -> str:
    if kind == "type":
        return dtype_constant(str(value))
    if kind == "shape":
        return _shape(value if isinstance(value, tuple) else None)
    return f'"{escape(str(value))}"' if kind == "string" else str(value)


def _shape(shape: Shape | None) -> str:
    dims = [f"dim {{ size: {dim if isinstance(dim, int) else -1} }}" for dim in shape or ()]
    return "{ " + " ".join(["unknown_rank: true"] if shape is None else dims) + " }"
