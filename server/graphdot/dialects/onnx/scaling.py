"""Where ONNX's quantized ops keep the scales and zero points of their weights."""

from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Node
from graphdot.ir.scaling import Scaling
from graphdot.ir.types import ValueType

# By op and the weight's slot: the slots of the scale's factors, that of the zero point, and the axis.
_SLOTS: dict[tuple[str, int], tuple[tuple[int, ...], int | None, int]] = {
    ("QLinearConv", 3): ((4,), 5, 0),
    ("QLinearConv", 8): ((1, 4), None, 0),
    ("QLinearMatMul", 0): ((1,), 2, 0),
    ("QLinearMatMul", 3): ((4,), 5, -1),
    ("QGemm", 3): ((4,), 5, -1),
    ("QGemm", 6): ((1, 4), None, -1),
    ("QLinearAdd", 0): ((1,), 2, -1),
    ("QLinearAdd", 3): ((4,), 5, -1),
    ("QLinearMul", 0): ((1,), 2, -1),
    ("QLinearMul", 3): ((4,), 5, -1),
    ("DynamicQuantizeMatMul", 1): ((2,), 3, -1),
    ("MatMulIntegerToFloat", 1): ((3,), 5, -1),
    ("QAttention", 1): ((4,), 7, -1),
}


def scaling(graph: Graph, node: Node, slot: int) -> Scaling | None:
    if (node.op, slot) in _SLOTS:
        scales, zero_point, axis = _SLOTS[node.op, slot]
        axis = 0 if slot == 3 and _number(node, "transB", 0) else axis
        return Scaling([_input(graph, node, at) for at in scales], _input(graph, node, zero_point), axis)
    if (node.op, slot) == ("DequantizeLinear", 0):
        axis, block_size = _number(node, "axis", 1), _number(node, "block_size", 0)
        return Scaling([_input(graph, node, 1)], _input(graph, node, 2), axis, block_size)
    if node.op in ("MatMulInteger", "ConvInteger") and slot == 1:
        scale = _later_scale(graph, node)
        return scale and Scaling([scale], _input(graph, node, 3), 0 if node.op == "ConvInteger" else -1)
    if (node.op, slot) == ("Gather", 0):
        # Only the rows that are picked get dequantized.
        readers = [reader for reader in graph.consumers(node) if reader.op == "DequantizeLinear"]
        return Scaling([_input(graph, readers[0], 1)], _input(graph, readers[0], 2)) if readers else None
    if (node.op, slot) == ("MatMulNBits", 1):
        return _packed_in_blocks(graph, node)
    return None


def _packed_in_blocks(graph: Graph, node: Node) -> Scaling | None:
    """It holds the transposed matrix, with each row padded to whole blocks."""
    bits, size = _number(node, "bits", 4), _number(node, "block_size", 0)
    if size <= 0 or bits not in (2, 4, 8):
        return None
    unpacked = ValueType(f"uint{bits}", (_number(node, "N", 0), -(-_number(node, "K", 0) // size) * size))
    return Scaling([_input(graph, node, 2)], _input(graph, node, 3), 1, size, unpacked, 1 << bits - 1)


def _later_scale(graph: Graph, layer: Node) -> Value | None:
    """The integer result is cast, and multiplied by the product of the input's scale and the weight's."""
    readers = graph.consumers(layer)
    # A convolution's bias may be added before the cast.
    readers += [later for reader in readers if reader.op == "Add" for later in graph.consumers(reader)]
    products = (m for cast in readers if cast.op == "Cast" for m in graph.consumers(cast) if m.op == "Mul")
    for factor in (value for product in products for value in product.data_inputs(graph) if value):
        if isinstance(factor.producer, Node) and factor.producer.op == "Mul":
            return next((v for v in factor.producer.data_inputs(graph) if v and v.producer.constant), None)
    return None


def _input(graph: Graph, node: Node, slot: int | None) -> Value | None:
    return graph.resolve(node.ref(slot)) if slot is not None and slot < len(node.inputs) else None


def _number(node: Node, name: str, default: int) -> int:
    attribute = node.attributes.get(name)
    return int(attribute.value) if attribute and attribute.kind == "int" else default
