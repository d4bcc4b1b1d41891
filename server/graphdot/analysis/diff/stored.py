"""Finds the stored tensor that an op's input is made of."""

from typing import NamedTuple

from graphdot.dialects.registry import dialect_of
from graphdot.ir.attributes import Tensor
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Member, Node
from graphdot.ir.scaling import Scaling

# Exporters put fewer ops than this between a weight and its layer.
_MAX_WAY = 6


class Stored(NamedTuple):
    graph: Graph
    member: Member
    tensor: Tensor

    @property
    def is_float(self) -> bool:
        return "float" in (self.tensor.type.dtype or "")

    def scaling(self) -> Scaling | None:
        """As the first of its readers to dequantize it has it."""
        wiring, dialect = self.graph.wiring, dialect_of(self.graph.model)
        if self.tensor.type.dtype in ("float16", "float32", "float64"):
            return None
        for edge in wiring.outgoing[wiring.position[self.member]]:
            reader = wiring.members[edge.target]
            if isinstance(reader, Node) and (found := dialect.scaling(self.graph, reader, edge.slot)):
                return found
        return None


def stored_behind(value: Value | None) -> Stored | None:
    """Through ops that only dequantize, cast or transpose it, or pass it on."""
    for _ in range(_MAX_WAY):
        if value is None:
            break
        graph, member, _ = value
        if member.constant:
            return Stored(graph, member, member.constant)
        if not (member.inputs and _keeps_values(member)):
            break
        value = graph.resolve(member.ref(0))
    return None


def _keeps_values(member: Member) -> bool:
    info = member.info
    converts = info.category == "shape" and info.is_foldable and len(member.inputs) == 1
    return info.passes_through or info.category == "quantization" or converts
