"""What the wiring of a WHILE's body and condition tells: the values that stay, and the number of turns."""

from collections.abc import Mapping

from graphdot.dialects.tflite.calls import Known
from graphdot.inference import turns
from graphdot.inference.counters import Arithmetic
from graphdot.ir.graph import Graph
from graphdot.ir.members import Node

_ARITHMETIC = Arithmetic(
    identity=None,
    conjunction="LOGICAL_AND",
    sums={"ADD": 1, "SUB": -1},
    comparisons={"LESS": (1, 1), "LESS_EQUAL": (1, 0), "GREATER": (-1, 1), "GREATER_EQUAL": (-1, 0)},
)


def unchanged(body: Graph) -> set[int]:
    """The places of the variables that the body hands on as it got them."""
    pairs = zip(body.inputs, body.outputs, strict=False)
    return {place for place, (taken, given) in enumerate(pairs) if taken.name == given.name}


class Turn(turns.Turn):
    def __init__(self, graph: Graph, known: Mapping[str, Known]) -> None:
        super().__init__(graph, lambda name: known.get(name, Known()).values, _ARITHMETIC)

    def _is_plain(self, node: Node) -> bool:
        activation = node.attributes.get("fused_activation_function")
        return activation is None or activation.value == "NONE"
