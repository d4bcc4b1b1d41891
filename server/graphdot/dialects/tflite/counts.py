"""Names the sizes that depend on data, such as the rows of a WHERE, and puts their pins in."""

from collections.abc import Mapping

from graphdot.caching import lazy
from graphdot.dialects.tflite.members import Operator
from graphdot.dialects.tflite.shape_rules import Known, product
from graphdot.inference.counts import size_stems
from graphdot.ir.analysis import DataSize
from graphdot.ir.graph import Graph
from graphdot.ir.members import Member
from graphdot.ir.model import Model
from graphdot.ir.types import ValueType

# The data decides the first size of their first output.
COUNTING_OPS = frozenset({"SEGMENT_SUM", "UNIQUE", "WHERE"})


class DataSizes:
    def __init__(self, model: Model, pins: Mapping[str, int]) -> None:
        self._model = model
        self._pins = pins
        self.found: dict[Member, DataSize] = {}

    def pinned(self, graph: Graph, node: Operator, data: Known, output: Known) -> Known:
        """The first output of one of `COUNTING_OPS`. The rules know no names, so only a pin goes in."""
        if not output.shape or output.shape[0] is not None:
            return output
        name = f"{self._stems[node]}_count"
        pin = self._pins.get(name)
        most = None if node.op == "SEGMENT_SUM" or data.shape is None else product(data.shape)
        self.found[node] = DataSize(name, graph, node, (), pin, most)
        return Known((pin, *output.shape[1:]))

    def put_names(self, types: dict[Member, tuple[ValueType, ...]]) -> None:
        for node, size in self.found.items():
            first, *others = types.get(node, [ValueType()])
            if first.shape and first.shape[0] is None:
                types[node] = (first._replace(shape=(size.name, *first.shape[1:])), *others)

    @lazy
    def _stems(self) -> dict[Member, str]:
        nodes = [node for graph in self._model.graphs for node in graph.nodes if node.op in COUNTING_OPS]
        return dict(zip(nodes, size_stems([node.label for node in nodes]), strict=True))
