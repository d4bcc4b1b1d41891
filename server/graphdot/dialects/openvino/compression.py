"""Compressed weights: the layers that restore one, and its scales."""

from collections.abc import Sequence

from graphdot.dialects.openvino.members import Layer, Terminal, Written
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Node
from graphdot.ir.scaling import Scaling
from graphdot.ir.types import dtype_bits


def mark_decompression(members: Sequence[Written]) -> None:
    """A compressed weight is a Const, a Convert to floats, perhaps a Subtract, and a Multiply."""
    narrow: set[str] = set()
    converted: set[str] = set()
    for member in members:
        first = next(iter(member.inputs), "")
        if isinstance(member, Terminal):
            is_narrow = member.tensor and (dtype_bits(member.type.dtype) or 64) <= 8
            narrow.update(member.defines if is_narrow and member.type.dtype != "bool" else ())
        elif isinstance(member, Layer) and member.op == "Convert" and first in narrow:
            converted.update(member.defines)
        elif isinstance(member, Layer) and member.op in ("Subtract", "Multiply") and first in converted:
            member.decompresses = True
            converted.update(member.defines if member.op == "Subtract" else ())


def scaling(graph: Graph, node: Node) -> Scaling | None:
    """Of the weight that this Convert reads."""
    operands: dict[str, Value | None] = {}
    while "Multiply" not in operands:
        step = next((n for n in graph.consumers(node) if isinstance(n, Layer) and n.decompresses), None)
        if step is None or step.op in operands or len(step.inputs) != 2 or not step.defines:
            return None
        node, operands[step.op] = step, graph.resolve(step.ref(1))
    scale = operands["Multiply"]
    types = scale.producer.stated_types(graph) if scale else ()
    shape, whole = (types[0].shape or ()) if types else (), node.stated_types(graph)[0].shape or (1,)
    axes = [axis - len(shape) for axis, size in enumerate(shape) if size != 1]
    # In groups, the last axis runs along a group.
    group = whole[-1] if len(axes) > 1 and isinstance(whole[-1], int) else 0
    return Scaling([scale], operands.get("Subtract"), axes[0] if len(axes) == 1 else -1, group)
