"""Each dialect's rules for names, and the places outside its graphs where it repeats them."""

import re
from collections.abc import Collection, Iterator
from typing import Literal

from graphdot.errors import Refused
from graphdot.formats.document import TextDocument
from graphdot.formats.pipelines.mediapipe import SIDE_PACKET
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Node
from graphdot.ops.onnx.signatures import first_opset
from graphdot.ops.tensorflow.signatures import op_names
from graphdot.syntax.blocks import Matched
from graphdot.syntax.build import string_value
from graphdot.syntax.onnx.literals import TYPE_KEYWORDS
from graphdot.syntax.tokens import escape
from graphdot.syntax.tree import Field, walk
from graphdot.text.span import Span
from graphdot.text.wording import quoted

NameKind = Literal["value", "argument", "function"]

_ANYTHING = (r"[^\x00-\x1f]+", "any printable text")
_RULES: dict[tuple[str, NameKind], tuple[str, str]] = {
    ("tensorflow", "value"): (
        r"[A-Za-z0-9.][A-Za-z0-9_./>-]*",
        "ASCII letters, digits and _ . / > -, with no _ / > - first",
    ),
    ("tensorflow", "argument"): (
        r"[a-z][a-z0-9_]*",
        "lower-case ASCII letters, digits and _, a letter first",
    ),
    ("tensorflow", "function"): (
        r"[A-Za-z_][A-Za-z0-9_./>-]*",
        "ASCII letters, digits and _ . / > -, a letter or _ first",
    ),
    ("mediapipe", "value"): (
        r"[a-z_][a-z0-9_]*",
        "lower-case ASCII letters, digits and _, with no digit first",
    ),
}

# Strings outside any node that hold a name, as the enclosing message's field and then their own.
_FUNCTION_PLACES = {
    *[
        ("gradient", "function_name"),
        ("gradient", "gradient_func"),
        ("registered_gradients", "gradient_func"),
    ],
    *[
        ("concrete_functions", "key"),
        ("function", "concrete_functions"),
        ("function_aliases", "key"),
        ("func", "name"),
    ],
    *[("bare_concrete_function", "concrete_function_name"), ("captured_tensor", "concrete_function")],
}
# A function's attributes that name its gradient functions.
_FUNCTION_ATTRIBUTES = ("forward_function_name", "backward_function_name")
_VALUE_PLACES = {
    ("quantization_annotation", "tensor_name"),
    ("quant_parameter_tensor_names", "value"),
    # A SavedModel's object graph finds a captured constant by its node.
    ("constant", "operation"),
}


def display_name(symbol: str) -> str:
    return symbol.removeprefix(SIDE_PACKET)


def renamed_symbol(symbol: str, name: str) -> str:
    return SIDE_PACKET * symbol.startswith(SIDE_PACKET) + name


def check_name(graph: Graph, kind: NameKind, name: str) -> None:
    dialect = graph.model.dialect
    pattern, rule = _RULES.get((dialect, kind), _ANYTHING)
    if not re.fullmatch(pattern, name):
        raise Refused(f"{quoted(name)} is not a valid name here; use {rule}")
    built_in = (
        name in op_names()
        if dialect == "tensorflow"
        else graph.body.call_name == graph.name and first_opset("", name)
    )
    if kind == "function" and built_in:
        raise Refused(f"{quoted(name)} is the name of a built-in op")


def written(document: TextDocument, span: Span, name: str) -> str:
    """The text that puts `name` where a name stands at `span`."""
    if not document.is_onnx_syntax or (span.start and document.text.slice(span.start - 1, span.start) == '"'):
        return escape(name).replace("\\'", "'") if document.is_onnx_syntax else escape(name)
    plain = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) and name not in TYPE_KEYWORDS
    return name if plain else f'"{escape(name)}"'


def outside_mentions(
    document: TextDocument, graph: Graph, kind: NameKind, names: Collection[str]
) -> Iterator[tuple[str, Span]]:
    """The strings that hold one of `names` and belong to no member: gradients, object graphs, annotations."""
    places = _FUNCTION_PLACES if kind == "function" else _VALUE_PLACES if graph.kind == "main" else set()
    for field, origin in _outside_nodes(document, graph.root.body.extent):
        key = field.last("key", "string") if kind == "function" and field.name == "attr" else None
        gradient = key and key.text in _FUNCTION_ATTRIBUTES
        for child in walk(field.children) if gradient else field.children:
            if child.kind == "string" and (
                child.name == "s" if gradient else (field.name, child.name) in places
            ):
                name = string_value(child)
                yield from [(name, child.content.shifted(origin))] * (name in names)


def check_rewritable(graph: Graph, names: Collection[str]) -> None:
    """Refuses names that are also held where no text edit can reach them."""
    model = graph.model
    if graph.kind != "main":
        return
    if model.format == "onnx":
        holders = {"the model's training_info": list(getattr(model.proto, "training_info", ()))}
        holders["a node's sharding spec"] = [c for n in graph.nodes for c in n.proto.device_configurations]
        blobs = {
            where: [message.SerializeToString() for message in listed] for where, listed in holders.items()
        }
    elif model.format in ("tf-metagraph", "tf-savedmodel"):
        meta_graph = getattr(model.proto, "meta_graphs", [model.proto])[model.roots.index(graph)]
        blobs = {
            f"the serialized bytes of the collection {quoted(key)}": [
                *c.bytes_list.value,
                *(a.value for a in c.any_list.value),
            ]
            for key, c in sorted(meta_graph.collection_def.items())
        }
    else:
        return
    for where, listed in blobs.items():
        for name in names if listed else ():
            if any(_holds(blob, name.encode()) for blob in listed):
                raise Refused(f"{quoted(name)} is also named in {where}, which cannot be rewritten")


def check_returnable(graph: Graph, value: Value) -> None:
    """Refuses a value that the graph may read, but may not give as its output."""
    passed_on = value.graph is not graph or (
        graph.kind == "function" and not isinstance(value.producer, Node)
    )
    if graph.model.dialect == "onnx" and graph.kind != "main" and passed_on:
        raise Refused(f"a {graph.kind} must compute its output, and cannot pass on {quoted(value.name)}")


def _holds(serialized: bytes, name: bytes) -> bool:
    """Whether a string field holds `name` or one of its outputs, going by the length that precedes it."""
    for match in re.finditer(rb"(?<=.)" + re.escape(name) + rb"(:\d+)?", serialized, re.S):
        # A longer name's length takes two bytes, and such a name is no coincidence anyway.
        if len(match[0]) > 127 or len(name) <= serialized[match.start() - 1] <= len(match[0]):
            return True
    return False


def _outside_nodes(document: TextDocument, extent: Span | None) -> Iterator[tuple[Field, int]]:
    blocks = document.pages.blocks_between(*(extent or (0, len(document.text)))) if document.pages else ()
    for block, origin in blocks:
        if not isinstance(block, Matched) and block.name not in ("node", "node_def"):
            yield from ((field, origin) for field in walk(block.fields) if field.kind == "message")
