"""Which open dimensions are the batch, which costs count as 1."""

import functools
import math
import re
from collections.abc import Mapping, Sequence

from graphdot.ir.analysis import Batch
from graphdot.ir.cost_rule import Dims
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Member, Node
from graphdot.ir.op_info import OpInfo
from graphdot.ir.types import Dim, Shape, ValueType

Types = Mapping[Member, tuple[ValueType, ...]]

_NAME = re.compile(r"\w+")
# An open dimension of their output is one of an input's, unchanged.
_KEEPING = ("layer", "activation", "normalization", "pooling", "arithmetic", "quantization")


def open_axes(shape: Shape) -> list[int]:
    return [axis for axis, dim in enumerate(shape) if not isinstance(dim, int)]


def filled(shape: Shape, size: int) -> Dims:
    return tuple([dim if isinstance(dim, int) else size for dim in shape])


def at_batch_one(shape: Shape | None) -> Dims | None:
    """None unless the first dimension is the only one that is open."""
    if shape is None or open_axes(shape[1:]):
        return None
    return filled(shape, 1)


def derived(node: Node, shape: Shape, inputs: Sequence[tuple[Shape | None, Dims | None]]) -> Dims | None:
    """The sizes of an output with an open dimension, from the shape and the sizes of each input.

    An open first dimension is not always the batch: after `Reshape(x, [-1, 64])` it may be many times that.
    """
    sizing = node.info.sizing
    if sizing == "batch":
        return at_batch_one(shape)
    if len(open_axes(shape)) > 1 or sizing == "values":
        return None
    fixed = _fixed(shape)
    if sizing == "elements":
        source = inputs[0][1] if inputs else None
        return filled(shape, math.prod(source) // math.prod(fixed)) if source and all(fixed) else None
    sizes = set()
    for stated, dims in inputs:
        if stated is None or not (axes := open_axes(stated)):
            continue
        if dims is None or (sizing == "resized" and _fixed(stated) == fixed):
            return None
        sizes.add(dims[axes[0]])
    return filled(shape, max(sizes)) if sizes else None


class BatchSurvey:
    """What one inference says about the batch. It looks closely only at the ops that may change a size."""

    def __init__(self, model: Model, types: Types) -> None:
        self._types = types
        main = model.main
        self._suspects = {g: [node for node in g.nodes if _may_resize(node.info)] for g in model.graphs}
        inputs = [*main.inputs, *(node for node in self._suspects[main] if node.info.sizing == "batch")]
        self._inputs = {m: shape for m in inputs if m in types and (shape := types[m][0].shape) is not None}
        self._names = _batch_names(list(self._inputs.values()))
        self._batched = {
            member: shape
            for member, shape in self._inputs.items()
            if shape and (shape[0] is None or shape[0] in self._names)
        }
        unranked = any(member in types and member not in self._inputs for member in inputs)
        others = [shape[1:] if member in self._batched else shape for member, shape in self._inputs.items()]
        self._others_are_fixed = not (unranked or any(map(self._unnamed, others)))

    def batch(self, *, calls_vary: bool) -> Batch:
        """`calls_vary` if a function's shapes differ between calls, or a loop's turns are not known."""
        unnamed_in = tuple(member for member, shape in self._batched.items() if shape[0] is None)
        if self._batched and self._others_are_fixed and not calls_vary and self._keeps_batch():
            return Batch(self._names | {None}, may_derive=False, unnamed_in=unnamed_in)
        # A library of functions has its batch in their own inputs.
        has_source = not self._inputs or any(map(at_batch_one, self._batched.values()))
        return Batch(self._names, may_derive=has_source, unnamed_in=unnamed_in)

    def pins(self) -> tuple[dict[Member, Shape], dict[str, int]]:
        """The input shapes and named dimensions for a batch of one; none where they would add nothing."""
        # Its name tells the batch wherever it occurs, and all else depends on sizes that stay open.
        if not self._others_are_fixed and all(shape[0] for shape in self._batched.values()):
            return {}, {}
        shapes = {member: (1, *shape[1:]) for member, shape in self._batched.items()}
        return shapes, dict.fromkeys(self._names, 1)

    def _unnamed(self, shape: Shape) -> list[Dim]:
        """The open dimensions that do not have a batch's name."""
        return [dim for dim in shape if not isinstance(dim, int) and dim not in self._names]

    def _keeps_batch(self) -> bool:
        # Members share their rows of types, and there are few of those.
        rows = {id(row): row for row in self._types.values()}
        doubtful = set()
        for key, row in rows.items():
            for dims in (self._unnamed(found.shape or ()) for found in row):
                if dims not in ([], [None]):
                    return False
                if dims:
                    doubtful.add(key)
        return not doubtful or all(
            self._is_kept(graph, node)
            for graph, nodes in self._suspects.items()
            for node in nodes
            if id(self._types.get(node)) in doubtful
        )

    def _is_kept(self, graph: Graph, node: Node) -> bool:
        """Whether its open dimensions are the batch, if those of its inputs are."""
        info = node.info
        if node.function(graph):
            return True
        if info.cost is None and info.sizing != "batch":
            return False
        shapes = [value and self._shape(value.producer, value.port) for value in node.data_inputs(graph)]
        inputs = [(shape, None if shape is None else filled(shape, 1)) for shape in shapes]
        outputs = [found.shape for found in self._types[node] if found.shape and found.size is None]
        return all(derived(node, shape, inputs) == filled(shape, 1) for shape in outputs)

    def _shape(self, member: Member, port: int) -> Shape | None:
        types = self._types.get(member, ())
        return types[port].shape if 0 <= port < len(types) else None


def _batch_names(shapes: Sequence[Shape]) -> frozenset[str]:
    """Those of the inputs' first dimensions, less `length` and `batch*length` beside `batch×length`."""
    firsts = {shape[0] for shape in shapes if shape and isinstance(shape[0], str)}
    inner = {dim for shape in shapes if shape and shape[0] in firsts for dim in shape[1:] if dim != shape[0]}
    formulas = {name for name in firsts if firsts.intersection(_NAME.findall(name)) - {name}}
    return frozenset(firsts - inner - formulas)


@functools.lru_cache(maxsize=4096)
def _may_resize(info: OpInfo) -> bool:
    keeps = info.passes_through or info.is_literal or (info.sizing == "inputs" and info.category in _KEEPING)
    return not (keeps or info.control == "call")


def _fixed(shape: Shape) -> list[int]:
    return [dim for dim in shape if isinstance(dim, int)]
