"""GraphDef, MetaGraphDef and SavedModel as graphs of the IR."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from graphdot.dialects.tensorflow.nodes import TensorflowNode, parse_ref
from graphdot.dialects.tensorflow.schema import message_type
from graphdot.dialects.tensorflow.signatures import read_signature
from graphdot.dialects.tensorflow.values import dtype_name, read_shape
from graphdot.ir.graph import Model
from graphdot.ir.members import DeclaredRole, GraphBody, GraphContext, Member, Ref
from graphdot.ir.signature import OpSignature
from graphdot.ir.stated import StatedValue
from graphdot.ir.types import UNKNOWN, ValueType
from graphdot.protobuf.blocks import Matched
from graphdot.protobuf.containers import Container, Located, MemberReader
from graphdot.protobuf.layout import Layout
from graphdot.protobuf.members import extent_of, mark
from graphdot.protobuf.schema import Proto
from graphdot.protobuf.tree import Field

LAYOUT = Layout(
    frozenset(
        f"tensorflow.{field}"
        for field in (
            "SavedModel.meta_graphs",
            "MetaGraphDef.graph_def",
            "GraphDef.library",
            "FunctionDefLibrary.function",
        )
    ),
    {f"tensorflow.{field}": ("name", "op", "input") for field in ("GraphDef.node", "FunctionDef.node_def")},
)


def read_graph_def(root: Container) -> Model:
    body = _graph([root])
    producer = {"GraphDef version": str(body.versions[""])} if body.versions[""] else {}
    header = partial(_graph_header, [root])
    return Model(
        "tf-graphdef", "tensorflow", [body], parse_ref=parse_ref, metadata=producer, read_header=header
    )


def read_meta_graph(root: Container) -> Model:
    header = partial(_meta_graph_header, [root])
    return Model("tf-metagraph", "tensorflow", [_meta_graph(root)], parse_ref=parse_ref, read_header=header)


def read_saved_model(root: Container) -> Model:
    meta_graphs = root.children("meta_graphs")
    bodies = [_meta_graph(child) for child in meta_graphs] or [_graph([])]
    header = partial(_meta_graph_header, meta_graphs)
    return Model("tf-savedmodel", "tensorflow", bodies, parse_ref=parse_ref, read_header=header)


def _graph_header(containers: Sequence[Container]) -> dict[str, str]:
    versions = [container.part("versions").versions for container in containers]
    return {
        f"versions.{name}": str(max((getattr(stated, name) for stated in versions), default=0) or "")
        for name in ("producer", "min_consumer")
    }


def _meta_graph_header(meta_graphs: Sequence[Container]) -> dict[str, str]:
    header: dict[str, str] = {}
    for number, container in enumerate(meta_graphs):
        info = container.part("meta_info_def").meta_info_def
        entries = _graph_header(container.children("graph_def"))
        entries["tags"] = ", ".join(sorted(info.tags))
        entries["tensorflow_version"] = info.tensorflow_version
        entries["meta_graph_version"] = info.meta_graph_version
        prefix = f"meta graph {number}: " if number else ""
        header |= {prefix + name: value for name, value in entries.items()}
    return header


def _meta_graph(container: Container) -> GraphBody:
    graph = _graph(container.children("graph_def"))
    segments = sorted([*graph.segments, *container.segments(_META_GRAPH)], key=lambda placed: placed[1])
    tags = container.part("meta_info_def").meta_info_def.tags
    return replace(graph, name=",".join(tags), segments=segments, extent=container.extent)


def _graph(containers: Sequence[Container]) -> GraphBody:
    """Protobuf merges a message that is given more than once, and takes a missing one as empty."""
    libraries = [library for container in containers for library in container.children("library")]
    producer = max((c.part("versions").versions.producer for c in containers), default=0)
    return GraphBody(
        "",
        "main",
        [placed for container in containers for placed in container.segments(_GRAPH)],
        containers[0].whole if containers else message_type("tensorflow.GraphDef").new,
        [_function(function) for library in libraries for function in library.children("function")],
        versions={"": producer},
    )


def _function(container: Container) -> GraphBody:
    name = container.part("signature").signature.name
    return GraphBody(
        name,
        "function",
        container.segments(_FUNCTION),
        container.whole,
        call_name=name,
        build_signature=lambda: _function_signature(container.part("signature", "attr", "arg_attr")),
        extent=container.extent,
        name_span=container.name_span("signature", "name"),
    )


def _function_signature(function: Proto) -> OpSignature:
    signature = read_signature(function.signature)
    listed = function.attr["_input_shapes"].list.shape if "_input_shapes" in function.attr else ()
    inputs = []
    for index, (parameter, arg) in enumerate(
        zip(signature.inputs, function.signature.input_arg, strict=True)
    ):
        own = function.arg_attr[index].attr if index in function.arg_attr else {}
        shapes = [
            *(own["_output_shapes"].list.shape if "_output_shapes" in own else ()),
            *listed[index : index + 1],
        ]
        shape = read_shape(shapes[0]) if shapes else None
        held = next((ValueType(dtype_name(h.dtype), read_shape(h.shape)) for h in arg.handle_data), None)
        # Some versions state the variable's shape for its handle, which is always a scalar.
        stated = ValueType(None, (), held) if parameter.dtype == "resource" else ValueType(None, shape)
        inputs.append(replace(parameter, stated=stated))
    return replace(signature, inputs=tuple(inputs))


class _Argument(StatedValue):
    def port(self, ref: Ref, graph: GraphContext) -> int:
        return 0

    def output_count(self, graph: GraphContext) -> int | None:
        # An argument may stand for a list, whose length only a call decides.
        return None

    def stated_types(self, graph: GraphContext) -> tuple[ValueType, ...]:
        parameters = graph.signature.inputs if graph.signature else ()
        return (self.type.refined(next((p.stated for p in parameters if p.name == self.name), UNKNOWN)),)


def _nodes(fragment: Located, field: str) -> list[Member]:
    nodes: list[Member] = []
    # Layers repeat. Nodes with equal attributes share one map, by which later stages tell alike nodes.
    first_with: dict[tuple[str, frozenset[tuple[str, bytes]]], TensorflowNode] = {}
    for source in fragment.each(field):
        message = source.message
        node = TensorflowNode(source, message.name, message.op, tuple(message.input[:]))
        values = message.attr
        attributes = frozenset([(name, values[name].SerializeToString()) for name in values])
        first = first_with.setdefault((message.device, attributes), node)
        if first is not node:
            source.derived = first.attributes
        nodes.append(node)
    return nodes


def _record(block: Matched) -> Member:
    return TensorflowNode(block, *block.identity)


def _function_members(fragment: Located) -> list[Member]:
    members: list[Member] = []
    for signature in fragment.each("signature"):
        for arg in signature.each("input_arg"):
            name, marks = arg.message.name, [mark("name", arg.syntax("name"))]
            of_type = ValueType(dtype_name(arg.message.type))
            members.append(
                _Argument("input", name, of_type, defines=name, extent=extent_of(arg.field), marks=marks)
            )
        for arg in signature.each("output_arg"):
            of_type = ValueType(dtype_name(arg.message.type))
            marks = [mark("name", arg.syntax("name"))]
            members.append(
                StatedValue("result", arg.message.name, of_type, extent=extent_of(arg.field), marks=marks)
            )
    members += _nodes(fragment, "node_def")
    for key, value, entry in fragment.entries("ret"):
        members.append(
            _pointer("output", key, value, parse_ref(value), entry, entry and entry.last("value", "string"))
        )
    for key, value, entry in fragment.entries("control_ret"):
        target = entry and entry.last("value", "string")
        members.append(_pointer("mention", key, value, Ref(value, 0, True), entry, target))
    return members


def _meta_graph_members(fragment: Located) -> list[Member]:
    members: list[Member] = []
    for name, message, entry in fragment.entries("signature_def"):
        signature = Located(message, entry and entry.last("value"))
        for role in ("input", "output"):
            for alias, info, syntax in signature.entries(f"{role}s"):
                value = syntax and syntax.last("value")
                for suffix, tensor, string in _tensors(Located(info, value)):
                    whole = ValueType(dtype_name(info.dtype), _stated_shape(info))
                    of_type = UNKNOWN if suffix else whole
                    members.append(
                        _pointer(
                            role, alias + suffix, tensor, parse_ref(tensor), syntax, string, of_type, name
                        )
                    )
    for label, text, string in _mentions(fragment):
        members.append(_pointer("mention", label, text, parse_ref(text), string, string))
    return members


def _stated_shape(info: Proto) -> tuple[int | str | None, ...] | None:
    return read_shape(info.tensor_shape) if info.HasField("tensor_shape") else None


def _tensors(info: Located) -> Iterator[tuple[str, str, Field | None]]:
    """The tensors of a `TensorInfo`: one, or the parts of a sparse or composite one."""
    if info.message.name:
        yield "", info.message.name, info.syntax("name")
    for sparse in info.each("coo_sparse"):
        for part in ("values", "indices", "dense_shape"):
            yield (
                f"/{part}",
                getattr(sparse.message, f"{part}_tensor_name"),
                sparse.syntax(f"{part}_tensor_name"),
            )
    for composite in info.each("composite_tensor"):
        for index, component in enumerate(composite.each("components")):
            yield from ((f"/{index}{suffix}", name, string) for suffix, name, string in _tensors(component))


def _mentions(fragment: Located) -> Iterator[tuple[str, str, Field | None]]:
    for saver in fragment.each("saver_def"):
        for field in ("filename_tensor_name", "save_tensor_name", "restore_op_name"):
            if getattr(saver.message, field):
                yield f"saver {field}", getattr(saver.message, field), saver.syntax(field)
    for asset in fragment.each("asset_file_def"):
        for info in asset.each("tensor_info"):
            yield from (
                (f"asset {asset.message.filename}", name, string) for _, name, string in _tensors(info)
            )
    for key, collection, entry in fragment.entries("collection_def"):
        for nodes in Located(collection, entry and entry.last("value")).each("node_list"):
            yield from ((f"collection {key}", name, string) for name, string in nodes.strings("value"))


def _pointer(
    role: DeclaredRole,
    name: str,
    target: str,
    ref: Ref,
    syntax: Field | None,
    string: Field | None,
    of_type: ValueType = UNKNOWN,
    signature: str = "",
) -> Member:
    """A declared value that points to a tensor or a node. `string` is where `target` is written."""
    marks = [mark("name", syntax and syntax.last("key", "string")), mark("input", string)]
    return StatedValue(
        role, name, of_type, reads=(target, ref), extent=extent_of(syntax), marks=marks, signature=signature
    )


_GRAPH = MemberReader(lambda fragment: _nodes(fragment, "node"), _record)
_FUNCTION = MemberReader(_function_members, _record)
_META_GRAPH = MemberReader(_meta_graph_members)


READERS = {
    "tensorflow.GraphDef": read_graph_def,
    "tensorflow.MetaGraphDef": read_meta_graph,
    "tensorflow.SavedModel": read_saved_model,
}
