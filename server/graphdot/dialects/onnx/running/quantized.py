"""The scale and zero point of each computed tensor of integers, from the op that makes or reads it."""

from collections.abc import Sequence

from graphdot.ir.graph import Graph
from graphdot.ir.members import Node
from graphdot.ir.quantization import Quantization

# By op, the slot of its output's scale. The zero point follows that.
_OF_OUTPUT = {
    "QuantizeLinear": 1,
    "QLinearConcat": 0,
    "QGemm": 7,
    "QLinearWhere": 7,
    **dict.fromkeys(("QLinearConv", "QLinearMatMul", "QLinearAdd", "QLinearMul"), 6),
    **dict.fromkeys(("QLinearAveragePool", "QLinearGlobalAveragePool", "QLinearReduceMean"), 3),
    **dict.fromkeys(("QLinearLeakyRelu", "QLinearSigmoid", "QLinearSoftmax"), 3),
}
# They pick or move the integers of their first input.
_KEEPING = frozenset(
    "Identity Reshape Flatten Squeeze Unsqueeze Transpose Split Slice Gather Pad Resize MaxPool Relu".split()  # noqa: SIM905
)


def output_quantizations(graph: Graph) -> dict[str, Quantization]:
    """By tensor. Scales that are computed, or that go by blocks, are left out."""
    found: dict[str, Quantization] = {}
    for node in graph.topological_order():
        if not (node.inputs and node.defines):
            continue
        if node.op in _OF_OUTPUT and (made := _read(graph, node, _OF_OUTPUT[node.op])):
            found[node.defines[0]] = made
        elif node.op == "DequantizeLinear" and (read := _read(graph, node, 1)):
            found.setdefault(node.inputs[0], read)
        elif node.op in _KEEPING and (kept := found.get(node.inputs[0])) and len(kept.scales) == 1:
            found |= dict.fromkeys(node.defines if node.op == "Split" else node.defines[:1], kept)
    return found


def _read(graph: Graph, node: Node, slot: int) -> Quantization | None:
    scales = _numbers(graph, node, slot)
    has_zero_point = any(node.inputs[slot + 1 : slot + 2])
    zero_points = _numbers(graph, node, slot + 1) if has_zero_point else [0]
    blocks, axis = node.attributes.get("block_size"), node.attributes.get("axis")
    if not (scales and zero_points) or (blocks and blocks.value):
        return None
    along = None if len(scales) == 1 else axis.value if axis else 1
    return Quantization.of(scales, [int(number) for number in zero_points], along)


def _numbers(graph: Graph, node: Node, slot: int) -> Sequence[float]:
    value = graph.resolve(node.ref(slot)) if slot < len(node.inputs) else None
    constant = value.producer.constant if value else None
    if not (constant and constant.values and len(constant.values) == constant.type.size):
        return ()
    return [number for number in constant.values if isinstance(number, int | float)]
