"""ModelProto as graphs of the IR."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import chain, pairwise, repeat

from graphdot.formats.containers import Container, Decoded, Located, MemberReader, Source
from graphdot.formats.members import FromSource, StatedValue, mark
from graphdot.ir.attributes import Attribute, Tensor
from graphdot.ir.body import GraphBody, GraphKind
from graphdot.ir.graph import Graph
from graphdot.ir.members import Declared, DeclaredRole, Mark, Member, Node, Ref
from graphdot.ir.model import Model
from graphdot.ir.signature import AttributeSpec, OpSignature, Parameter
from graphdot.ir.types import ValueType
from graphdot.lazy import lazy
from graphdot.ops.onnx.bodies import body_counts
from graphdot.ops.onnx.signatures import canonical_domain, find_signature, first_opset, newest_opset, op_names
from graphdot.ops.onnx.values import read_attribute, read_sparse_tensor, read_tensor, read_type
from graphdot.syntax.blocks import Layout, Matched
from graphdot.syntax.schema import Proto, as_text, message_type

LAYOUT = Layout(
    frozenset({"onnx.ModelProto.graph", "onnx.ModelProto.functions"}),
    {
        **{
            f"onnx.{owner}.node": ("input", "output", "name", "op_type")
            for owner in ("GraphProto", "FunctionProto")
        },
        **{f"onnx.{owner}.value_info": ("name",) for owner in ("GraphProto", "FunctionProto")},
    },
)

_MAY_HOLD_GRAPH = re.compile(r"g(?:raphs)?\s*+:?\s*+[{\[]")
# PyTorch's exporter lists a node's modules here, each by its full path, and the node's own name last.
_SCOPES_KEY = "pkg.torch.onnx.name_scopes"
# ONNX Runtime supplies its own domains to a model that does not import them.
_ALWAYS_IMPORTED = "com.microsoft"
_CONSTANT_DTYPES = {"float": "float32", "int": "int64", "string": "string"}


def read_model(root: Container) -> Model:
    header = root.part("opset_import", "ir_version", "producer_name", "producer_version")
    graphs = root.children("graph") or [Decoded(Located(message_type("onnx.GraphProto").new()))]
    functions = [_function(function) for function in root.children("functions")]
    versions = _opsets(header)
    metadata = {
        "Producer": f"{as_text(header.producer_name)} {as_text(header.producer_version)}".strip(),
        "Opsets": ", ".join(f"{domain or 'ai.onnx'} {version}" for domain, version in versions.items()),
    }
    body = _graph(graphs[0], "main", functions, versions)
    return Model("onnx", "onnx", [body], metadata={key: value for key, value in metadata.items() if value})


def read_bare_graph(root: Container) -> Model:
    """A GraphProto saved without a model around it."""
    return Model("onnx", "onnx", [_graph(root, "main", (), {})])


def call_name(domain: str, name: str, overload: str) -> str:
    return (f"{domain}.{name}" if domain else name) + (f":{overload}" if overload else "")


class OnnxNode(FromSource, Node):
    def __init__(
        self, source: Source, inputs: tuple[str, ...], outputs: tuple[str, ...], name: str, op: str
    ) -> None:
        self.source = source
        self.name = name
        self.op = op
        self.inputs = inputs
        self.defines = outputs
        may_nest = not isinstance(source, Matched) or _MAY_HOLD_GRAPH.search(source.text)
        self._bodies = _subgraphs(Located(source.message, source.field)) if may_nest else ()

    @property
    def domain(self) -> str:  # type: ignore[override]
        return canonical_domain(as_text(self.source.remainder.message.domain))

    @property
    def bodies(self) -> Sequence[tuple[str, GraphBody]]:
        return self._bodies

    @property
    def uses(self) -> Sequence[str]:
        if not self._bodies:
            return self.inputs
        return [*self.inputs, *(symbol for _, body in self._bodies for symbol in body.captured)]

    @property
    def attributes(self) -> Mapping[str, Attribute]:
        remainder = self.source.remainder
        if remainder.derived is None:
            remainder.derived = {as_text(a.name): read_attribute(a) for a in remainder.message.attribute}
        attributes: Mapping[str, Attribute] = remainder.derived
        return attributes

    @property
    def doc(self) -> str:
        return as_text(self.source.remainder.message.doc_string)

    @property
    def scope(self) -> tuple[str, ...]:
        for entry in self.source.remainder.message.metadata_props:
            if entry.key == _SCOPES_KEY:
                paths = ["", *filter(None, re.findall(r"'([^']*)'", as_text(entry.value))[:-1])]
                return tuple(path.removeprefix(f"{outer}.") for outer, path in pairwise(paths))
        return tuple(filter(None, self.label.split("/")[:-1]))

    @property
    def constant(self) -> Tensor | None:
        if self.op != "Constant" or self.domain or len(self.attributes) != 1:
            return None
        ((kind, value),) = self.attributes.values()
        dtype = _CONSTANT_DTYPES.get(kind.removeprefix("list(").removesuffix(")"))
        if dtype is None:
            return value if kind == "tensor" else None
        values, shape = (value, (len(value),)) if kind.startswith("list") else ((value,), ())
        return Tensor(ValueType(dtype, shape), decode=lambda: values)

    @property
    def marks(self) -> Sequence[Mark]:
        marks = self.string_marks("name", "name") + self.string_marks("op", "op_type")
        marks += self.string_marks("input", "input") + self.string_marks("output", "output")
        for attribute in (
            Located(self.proto, self.source.field).each("attribute") if self.source.field else ()
        ):
            name = as_text(attribute.message.name)
            marks += filter(None, [mark("attribute", attribute.syntax("name"), name)])
            values = [f for f in attribute.fields if f.name not in ("name", "type", "doc_string")]
            if values:
                marks.append(Mark("attribute-value", values[0].span._replace(end=values[-1].span.end), name))
        return marks

    def signature(self, graph: Graph) -> OpSignature | None:
        for _, function in self.callees(graph):
            return function.signature
        return find_signature(self.domain, self.op, graph.version(self.domain))

    def similar_ops(self, graph: Graph) -> Collection[str]:
        local = [
            f.name for f in graph.root.functions if f.body.call_name == call_name(self.domain, f.name, "")
        ]
        return [*op_names(self.domain, graph.version(self.domain)), *local]

    def why_unknown(self, graph: Graph) -> str:
        imported = graph.version(self.domain) is not None or self.domain.startswith(_ALWAYS_IMPORTED)
        if graph.root.body.versions and not imported:
            return "the model's opset_import lacks that domain"
        first = first_opset(self.domain, self.op)
        return f"it needs opset {first}, and the model imports {graph.version(self.domain)}" if first else ""

    def is_checkable(self, graph: Graph) -> bool:
        return bool(self.callees(graph)) or 0 < (graph.version(self.domain) or 0) <= newest_opset(self.domain)

    def callees(self, graph: Graph) -> Sequence[tuple[str, Graph]]:
        if not graph.root.body.functions:
            return ()
        function = graph.function(
            call_name(self.domain, self.op, as_text(self.source.remainder.message.overload))
        )
        return [("", function)] if function else ()

    def input_range(self, graph: Graph) -> tuple[int, int] | None:
        signature = self.signature(graph)
        return signature.input_range if signature else None

    def body_counts(self, graph: Graph) -> Mapping[str, tuple[int, int]]:
        opset = graph.version("") or 0
        return {} if self.domain else body_counts(self.op, opset, len(self.inputs), len(self.defines))

    def input_names(self, graph: Graph) -> tuple[str, ...]:
        signature = self.signature(graph)
        formals = signature.inputs if signature else ()
        names = [parameter.name for parameter in formals if not parameter.variadic]
        if formals and formals[-1].variadic:
            names += [f"{formals[-1].name}[{n}]" for n in range(len(self.inputs) - len(names))]
        return tuple(name for name, _ in zip(chain(names, repeat("")), self.inputs, strict=False))

    def stated_types(self, graph: Graph) -> tuple[ValueType, ...]:
        types = super().stated_types(graph)
        constant = self.constant
        return (constant.type.refined(types[0]), *types[1:]) if constant and types else types


class OnnxValue(FromSource, Declared):
    """A ValueInfoProto: a graph's input or output, or a note on the type of another value."""

    def __init__(self, source: Source, role: DeclaredRole, name: str) -> None:
        self.source = source
        self.role = role
        self.name = name
        self.defines = (name,) if role == "input" else ()
        self.inputs = (name,) if role == "output" else ()

    @lazy
    def _type(self) -> ValueType:
        return read_type(self.source.remainder.message.type)

    @property
    def type(self) -> ValueType:
        return self._type

    @property
    def marks(self) -> Sequence[Mark]:
        return self.string_marks("input" if self.role == "output" else "name", "name")


def _graph(
    container: Container, kind: GraphKind, functions: Sequence[GraphBody], versions: dict[str, int]
) -> GraphBody:
    name = as_text(container.part("name").name)
    return GraphBody(
        name,
        kind,
        container.segments(_GRAPH),
        container.whole,
        functions,
        versions=versions,
        extent=container.extent if kind == "subgraph" else None,
    )


def _subgraphs(node: Located) -> Sequence[tuple[str, GraphBody]]:
    bodies = []
    for attribute in node.each("attribute") if node.message.attribute else ():
        if attribute.message.HasField("g") or attribute.message.graphs:
            name = as_text(attribute.message.name)
            named = [(name, graph) for graph in attribute.each("g")]
            named += [(f"{name}[{index}]", graph) for index, graph in enumerate(attribute.each("graphs"))]
            bodies += [(label, _graph(Decoded(graph), "subgraph", (), {})) for label, graph in named]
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
        name, default = as_text(attribute.name), read_attribute(attribute)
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
    for node in fragment.each("node"):
        message = node.message
        inputs, outputs = tuple(map(as_text, message.input)), tuple(map(as_text, message.output))
        members.append(OnnxNode(node, inputs, outputs, as_text(message.name), as_text(message.op_type)))
    return members + _values(fragment, "value_info", "annotation")


def _values(fragment: Located, field: str, role: DeclaredRole) -> list[Member]:
    return [OnnxValue(value, role, as_text(value.message.name)) for value in fragment.each(field)]


def _graph_members(fragment: Located) -> list[Member]:
    weights = [(tensor, tensor, read_tensor(tensor.message)) for tensor in fragment.each("initializer")]
    for sparse in fragment.each("sparse_initializer"):
        weights += [(sparse, values, read_sparse_tensor(sparse.message)) for values in sparse.each("values")]
    members: list[Member] = []
    for whole, named, tensor in weights:
        name, marks = as_text(named.message.name), [mark("name", named.syntax("name"))]
        members.append(
            StatedValue(
                "initializer",
                name,
                tensor.type,
                defines=name,
                syntax=whole.field,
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
        members.append(StatedValue("input", name, defines=name, syntax=string, marks=[mark("name", string)]))
    members += _nodes_and_annotations(fragment)
    for raw, string in fragment.strings("output"):
        name = as_text(raw)
        members.append(
            StatedValue("output", name, reads=(name, Ref(name)), syntax=string, marks=[mark("input", string)])
        )
    return members


def _record(block: Matched) -> Member:
    return (
        OnnxNode(block, *block.identity)
        if block.name == "node"
        else OnnxValue(block, "annotation", *block.identity)
    )


_GRAPH = MemberReader(_graph_members, _record)
_FUNCTION = MemberReader(_function_members, _record)
