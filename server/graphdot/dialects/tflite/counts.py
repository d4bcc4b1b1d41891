"""Names the sizes that depend on data, such as the rows of a WHERE, and puts their pins in."""

from collections.abc import Mapping
from functools import partial

from graphdot.caching import lazy
from graphdot.dialects.tflite.calls import Known
from graphdot.dialects.tflite.members import Operator
from graphdot.inference.counts import LONGEST_SHAPE, is_from_data, size_stems
from graphdot.inference.size_rules import product
from graphdot.ir.analysis import DataSize
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Member
from graphdot.ir.types import ValueType

# The data decides the first size of their first output.
COUNTING_OPS = frozenset({"RANGE", "SEGMENT_SUM", "UNIQUE", "WHERE"})


class DataSizes:
    def __init__(self, model: Model, pins: Mapping[str, int]) -> None:
        self._model = model
        self._pins = pins
        self.found: dict[Member, DataSize] = {}

    def pinned(self, graph: Graph, node: Operator, known: Mapping[str, Known], output: Known) -> Known:
        """The first output of one of `COUNTING_OPS`. The rules know no names, so only a pin goes in."""
        if not output.shape or output.shape[0] is not None:
            return output
        # Most ranges are open only because the batch is.
        if node.op == "RANGE" and not is_from_data(node.inputs, partial(_sources, graph, known)):
            return output
        name = self._stems[node] + ("_len" if node.op == "RANGE" else "_count")
        pin = self._pins.get(name)
        most = _size(known, node.inputs[0]) if node.op in ("UNIQUE", "WHERE") else None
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


def _size(known: Mapping[str, Known], name: str) -> int | None:
    shape = known.get(name, Known()).shape
    return None if shape is None else product(shape)


def _sources(graph: Graph, known: Mapping[str, Known], name: str) -> list[str] | None:
    producer = graph.definition(name)
    if producer is None or producer.constant or producer.info.reads_shape:
        return []
    size = _size(known, name)
    if size is None or size > LONGEST_SHAPE or (graph.kind == "main" and not isinstance(producer, Operator)):
        return None
    return list(producer.inputs)
