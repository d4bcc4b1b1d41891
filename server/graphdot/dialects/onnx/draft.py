"""A part of an ONNX graph as a model of its own."""

from graphdot.dialects.onnx.schema import message_type
from graphdot.dialects.onnx.values import DTYPES
from graphdot.errors import InvalidOption
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Declared, Node
from graphdot.ir.part import Part, called_functions
from graphdot.ir.types import ValueType
from graphdot.protobuf.pieces import Draft, Piece, copied, function_piece, unused_name
from graphdot.protobuf.schema import Proto

_CONTENTS = ("node", "initializer", "sparse_initializer", "input", "output", "value_info")


def draft(part: Part) -> Draft:
    graph, whole = part.graph, part.graph.model.proto
    cut = {value.name for value in part.cuts}
    stored = {m.name for m in part.members if isinstance(m, Declared) and m.role == "initializer"}
    kept = set(part.members)
    # Old models must list their weights as inputs too, and newer ones may, to let a caller override them.
    given = [m for m in graph.declared if m.role == "input" and (m in kept or m.name in stored)]
    computed = {name for node in part.nodes for name in node.defines} - cut
    computed -= {value.name for value in part.outputs}
    notes = [m for m in graph.declared if m.role == "annotation" and m.name in computed]
    children = [
        *(("node", Piece(node, graph, member)) for node, member in _nodes(part, cut)),
        *(_weight(graph, m) for m in graph.initializers if m in kept),
        *(("input", _value(value, found, needs_type=True)) for value, found in part.cuts.items()),
        *(("input", Piece(member.proto, graph)) for member in given),
        *(("output", _value(value, found, needs_type=False)) for value, found in part.outputs.items()),
        *(("value_info", Piece(member.proto, graph)) for member in notes),
    ]
    root = Piece(copied(graph.proto, *_CONTENTS, "quantization_annotation"), graph, children=children)
    if whole.DESCRIPTOR.name == "ModelProto":
        functions = [("functions", function_piece(f, "node")) for f in called_functions(graph, part.nodes)]
        header = copied(whole, "graph", "functions", "training_info")
        root = Piece(header, graph, children=[("graph", root), *functions])
    inputs = [*(value.name for value in part.cuts), *(m.name for m in given if m.name not in stored)]
    return Draft(root, inputs, [value.name for value in part.outputs], len(part.nodes))


def _nodes(part: Part, cut: set[str]) -> list[tuple[Proto, Node]]:
    """A node that stays for one output must not define another that is now an input."""
    taken = {name for graph in part.graph.model.graphs for name in graph.definitions}
    nodes = []
    for node in part.nodes:
        message = node.proto if cut.isdisjoint(node.defines) else copied(node.proto)
        for port, name in enumerate(node.defines):
            if name in cut:
                message.output[port] = unused_name(f"{name}_unused", taken)
        nodes.append((message, node))
    return nodes


def _weight(graph: Graph, member: Declared) -> tuple[str, Piece]:
    is_sparse = member.constant and member.constant.sparse
    return "sparse_initializer" if is_sparse else "initializer", Piece(member.proto, graph, member)


def _value(value: Value, found: ValueType, *, needs_type: bool) -> Piece:
    declared = [m for m in value.graph.declared if m.name == value.name and m.role in ("input", "output")]
    for member in declared:
        if member.type == found:
            return Piece(member.proto, value.graph)
    message = message_type("onnx.ValueInfoProto").new(name=value.name)
    if not fill_type(message.type, found):
        if needs_type:
            raise InvalidOption(f"the type of {value.name!r} is not known, so it cannot become an input")
        message.ClearField("type")
    return Piece(message, value.graph)


def fill_type(message: Proto, found: ValueType) -> bool:
    """Whether enough is known to state it."""
    while found.element and found.dtype:
        kind, _, key = found.dtype.removesuffix(")").partition("(")
        container, found = getattr(message, f"{kind}_type"), found.element
        if key:
            container.key_type = DTYPES.get(key, 0)
        message = container.value_type if key else container.elem_type
    if found.dtype is None or found.dtype not in DTYPES:
        return False
    message.tensor_type.elem_type = DTYPES[found.dtype]
    if found.shape is not None:
        message.tensor_type.shape.SetInParent()
        for dim in found.shape:
            message.tensor_type.shape.dim.add(**{"dim_param" if isinstance(dim, str) else "dim_value": dim})
    return True
