"""Sizes that cannot go together. Torch proved them for the free sizes, but pins and edits can break that."""

from collections.abc import Iterator, Mapping

from graphdot.cancel import CancelToken
from graphdot.dialects.reporting import report
from graphdot.dialects.torch_export.signatures import packet_name, tag_of
from graphdot.ir.graph import Graph, Model, Value
from graphdot.ir.members import Member, Node
from graphdot.ir.problems import Finding, Problem
from graphdot.ir.types import Dim, Shape, ValueType, format_shape

Types = Mapping[Member, tuple[ValueType, ...]]

# The two arguments of each product.
_PRODUCTS = {
    "aten.linear": ("input", "weight"),
    "aten.matmul": ("self", "other"),
    "aten.mm": ("self", "mat2"),
    "aten.bmm": ("self", "mat2"),
    "aten.addmm": ("mat1", "mat2"),
    "aten.baddbmm": ("batch1", "batch2"),
}
_CONVOLUTIONS = ("aten.conv1d", "aten.conv2d", "aten.conv3d", "aten.convolution")
_RESHAPES = ("aten.view.default", "aten.reshape.default", "aten._unsafe_view.default")


def shape_of(value: Value | None, types: Types) -> Shape | None:
    """A weight is not in `types`, since no pin changes it."""
    if value is None:
        return None
    return (types.get(value.producer) or value.producer.stated_types(value.graph))[value.port].shape


def shape_problems(model: Model, types: Types, cancel: CancelToken) -> Iterator[Problem]:
    found = []
    for graph in model.graphs:
        cancel.check()
        for node in graph.nodes:
            if complaint := _complaint(node, _shapes(graph, node, types), types[node]):
                found.append((graph, Finding(node, "shape-mismatch", f"{node.short_op} {complaint}", "op")))
    return report(found)


def _shapes(graph: Graph, node: Node, types: Types) -> dict[str, Shape]:
    """By argument, without the scalars."""
    arguments = zip(node.input_names(graph), node.data_inputs(graph), strict=True)
    return {name: shape for name, value in arguments if (shape := shape_of(value, types))}


def _differ(a: Dim, b: Dim) -> bool:
    return isinstance(a, int) and isinstance(b, int) and a != b


def _complaint(node: Node, shapes: Mapping[str, Shape], outputs: tuple[ValueType, ...]) -> str:
    op = packet_name(node.op)
    if op in _PRODUCTS and shapes.keys() >= set(_PRODUCTS[op]):
        left, right = (shapes[name] for name in _PRODUCTS[op])
        depth = right[-1] if op == "aten.linear" or len(right) == 1 else right[-2]
        if _differ(left[-1], depth):
            return f"cannot multiply {format_shape(left)} by {format_shape(right)}: {left[-1]} is not {depth}"
    elif op in _CONVOLUTIONS and shapes.keys() >= {"input", "weight"}:
        return _convolution(node, shapes["input"], shapes["weight"])
    elif node.op in _RESHAPES and "self" in shapes and outputs:
        before, after = ValueType(shape=shapes["self"]), outputs[0]
        if _differ(before.size, after.size):
            sizes = f"{before.size:,} elements, into {format_shape(after.shape)}, with {after.size:,}"
            return f"cannot turn {format_shape(before.shape)}, with {sizes}"
    elif shapes.keys() >= {"self", "other"} and tag_of(node.op) == "pointwise":
        pairs = zip(reversed(shapes["self"]), reversed(shapes["other"]), strict=False)
        if any(_differ(a, b) and 1 not in (a, b) for a, b in pairs):
            return f"cannot broadcast {format_shape(shapes['self'])} with {format_shape(shapes['other'])}"
    return ""


def _convolution(node: Node, data: Shape, filters: Shape) -> str:
    groups, transposed = (node.attributes.get(name) for name in ("groups", "transposed"))
    count = groups.value if groups else 1
    # The batch may be left out.
    if (
        (transposed and transposed.value)
        or not 2 < len(filters) <= len(data) + 1
        or not isinstance(count, int)
    ):
        return ""
    channels, each = data[1 - len(filters)], filters[1]
    if isinstance(each, int) and _differ(channels, each * count):
        return f"has filters for {each * count} channels, but its input {format_shape(data)} has {channels}"
    return ""
