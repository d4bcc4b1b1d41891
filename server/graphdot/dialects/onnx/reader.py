"""ModelProto as graphs of the IR."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from graphdot.dialects.onnx.nodes import OnnxNode, OnnxValue, call_name
from graphdot.dialects.onnx.schema import message_type
from graphdot.dialects.onnx.signatures import canonical_domain
from graphdot.dialects.onnx.values import read_attribute, read_sparse_tensor, read_tensor
from graphdot.ir.graph import Model
from graphdot.ir.members import DeclaredRole, GraphBody, GraphKind, Member, Node, Ref
from graphdot.ir.signature import AttributeSpec, OpSignature, Parameter
from graphdot.ir.stated import StatedValue
from graphdot.protobuf.blocks import Matched
from graphdot.protobuf.containers import Container, Decoded, Located, MemberReader
from graphdot.protobuf.layout import Layout
from graphdot.protobuf.members import extent_of, mark
from graphdot.protobuf.paged import container_of
from graphdot.protobuf.schema import Proto, as_text, as_texts

LAYOUT = Layout(
    frozenset({"onnx.ModelProto.graph", "onnx.ModelProto.functions"}),
    {
        **{
            f"onnx.{owner}.node": ("input", "output", "name", "op_type")
            for owner in ("GraphProto", "FunctionProto")
        },
        **{f"onnx.{owner}.value_info": ("name",) for owner in ("GraphProto", "FunctionProto")},
    },
    nested=frozenset({"onnx.AttributeProto.g", "onnx.AttributeProto.graphs"}),
)

# Before this version of the format, every initializer had to be listed as an input.
FIRST_IR_WITH_DEFAULTS = 4

_HEADER_FIELDS = ("ir_version", "producer_name", "producer_version", "domain", "model_version", "doc_string")
_MAY_HOLD_GRAPH = re.compile(r"g(?:raphs)?\s*+:?\s*+[{\[]")


@dataclass(frozen=True, eq=False)
class ModelBody(GraphBody):
    """The main graph of a whole model, which unlike a bare graph must import its opsets."""

    ir_version: int = 0


def read_model(root: Container) -> Model:
    header = root.part("opset_import", "ir_version", "producer_name", "producer_version")
    graphs = root.children("graph") or [Decoded(Located(message_type("onnx.GraphProto").new()))]
    functions = [_function(function) for function in root.children("functions")]
    versions = _opsets(header)
    metadata = {
        "Producer": f"{as_text(header.producer_name)} {as_text(header.producer_version)}".strip(),
        "Opsets": ", ".join(f"{domain or 'ai.onnx'} {version}" for domain, version in versions.items()),
    }
    graph = graphs[0]
    body = ModelBody(
        _name(graph),
        "main",
        graph.segments(_GRAPH),
        graph.whole,
        functions,
        versions=versions,
        ir_version=header.ir_version,
    )
    stated = {key: value for key, value in metadata.items() if value}
    return Model("onnx", "onnx", [body], metadata=stated, read_header=lambda: _header(root))


def _header(root: Container) -> dict[str, str]:
    header = root.part("opset_import", "metadata_props", *_HEADER_FIELDS)
    entries = {f"opset {domain or 'ai.onnx'}": str(version) for domain, version in _opsets(header).items()}
    for name in _HEADER_FIELDS:
        value = getattr(header, name)
        entries[name] = str(value or "") if isinstance(value, int) else as_text(value)
    return entries | {f"metadata {as_text(e.key)}": as_text(e.value) for e in header.metadata_props}


def read_bare_graph(root: Container) -> Model:
    """A GraphProto saved without a model around it."""
    return Model("onnx", "onnx", [_graph(root, "main")])


def _graph(container: Container, kind: GraphKind) -> GraphBody:
    extent = container.extent if kind == "subgraph" else None
    return GraphBody(_name(container), kind, container.segments(_GRAPH), container.whole, extent=extent)


def _name(graph: Container) -> str:
    return as_text(graph.part("name").name)


def _subgraphs(node: Located) -> Sequence[tuple[str, GraphBody]]:
    bodies = []
    for attribute in node.each("attribute") if node.message.attribute else ():
        if attribute.message.HasField("g") or attribute.message.graphs:
            name = as_text(attribute.message.name)
            named = [(name, graph) for graph in attribute.each("g")]
            named += [(f"{name}[{index}]", graph) for index, graph in enumerate(attribute.each("graphs"))]
            for label, graph in named:
                bodies.append((label, body := _graph(container_of(graph), "subgraph")))
                # The attribute's value is this name, which a graph in pages of its own has not left here.
                if body.name and graph.field and graph.field.inner:
                    graph.message.name = body.name
    return bodies


def _function(container: Container) -> GraphBody:
    header = container.part("name", "domain", "overload", "opset_import")
    name = as_text(header.name)
    formals = ("name", "domain", "input", "output", "attribute", "attribute_proto", "doc_string")
    return GraphBody(
        name,
        "function",
        container.segments(_FUNCTION),
        container.whole,
        call_name=call_name(canonical_domain(as_text(header.domain)), name, as_text(header.overload)),
        build_signature=lambda: _function_signature(container.part(*formals)),
        versions=_opsets(header),
        extent=container.extent,
        name_span=container.name_span("name"),
    )


def _function_signature(function: Proto) -> OpSignature:
    # A call may leave out any attribute, and any inputs at the end.
    attributes = {as_text(name): AttributeSpec(as_text(name), "any", False) for name in function.attribute}
    for attribute in function.attribute_proto:
        name = as_text(attribute.name)
        default = read_attribute(attribute)
        attributes[name] = AttributeSpec(name, default.kind, False, default)
    return OpSignature(
        as_text(function.name),
        tuple(Parameter(as_text(name), optional=True) for name in function.input),
        tuple(Parameter(as_text(name)) for name in function.output),
        attributes,
        domain=as_text(function.domain),
        input_range=(0, len(function.input)),
        documentation=as_text(function.doc_string),
    )


def _opsets(message: Proto) -> dict[str, int]:
    return {canonical_domain(as_text(opset.domain)): opset.version for opset in message.opset_import}


def _nodes_and_annotations(fragment: Located) -> list[Member]:
    members: list[Member] = []
    # Layers repeat. Nodes with equal attributes share one map, by which later stages tell alike nodes.
    first_with: dict[tuple[str | bytes, ...], Node] = {}
    for source in fragment.each("node"):
        message = source.message
        key = (message.domain, message.overload, *[a.SerializeToString() for a in message.attribute[:]])
        first = first_with.get(key)
        bodies = () if first else _subgraphs(source)
        inputs = as_texts(message.input)
        outputs = as_texts(message.output)
        node = OnnxNode(source, bodies, inputs, outputs, as_text(message.name), as_text(message.op_type))
        if first:
            source.derived = first.attributes
        elif not bodies:
            first_with[key] = node
        members.append(node)
    return members + _values(fragment, "value_info", "annotation")


def _values(fragment: Located, field: str, role: DeclaredRole) -> list[Member]:
    return [OnnxValue(value, role, as_text(value.message.name)) for value in fragment.each(field)]


def _graph_members(fragment: Located) -> list[Member]:
    weights = [(tensor, tensor, read_tensor(tensor.message)) for tensor in fragment.each("initializer")]
    for sparse in fragment.each("sparse_initializer"):
        weights += [(sparse, values, read_sparse_tensor(sparse.message)) for values in sparse.each("values")]
    members: list[Member] = []
    for whole, named, tensor in weights:
        name = as_text(named.message.name)
        marks = [mark("name", named.syntax("name"))]
        members.append(
            StatedValue(
                "initializer",
                name,
                tensor.type,
                defines=name,
                extent=extent_of(whole.field),
                marks=marks,
                constant=tensor,
                proto=whole.message,
            )
        )
    members += _values(fragment, "input", "input")
    return members + _nodes_and_annotations(fragment) + _values(fragment, "output", "output")


def _function_members(fragment: Located) -> list[Member]:
    members: list[Member] = []
    for raw, string in fragment.strings("input"):
        name = as_text(raw)
        members.append(
            StatedValue("input", name, defines=name, extent=extent_of(string), marks=[mark("name", string)])
        )
    members += _nodes_and_annotations(fragment)
    for raw, string in fragment.strings("output"):
        name = as_text(raw)
        members.append(
            StatedValue(
                "output",
                name,
                reads=(name, Ref(name)),
                extent=extent_of(string),
                marks=[mark("input", string)],
            )
        )
    return members


def _may_nest(text: str) -> bool:
    return _MAY_HOLD_GRAPH.search(text) is not None


def _record(block: Matched) -> Member:
    if block.name != "node":
        return OnnxValue(block, "annotation", *block.identity)
    bodies = _subgraphs(Located(block.message, block.field)) if _may_nest(block.text) else ()
    return OnnxNode(block, bodies, *block.identity)


_GRAPH = MemberReader(_graph_members, _record, _may_nest)
_FUNCTION = MemberReader(_function_members, _record, _may_nest)


READERS = {"onnx.ModelProto": read_model, "onnx.GraphProto": read_bare_graph}
