"""The FLOPs and activation bytes of the nodes of one graph, apart from the graphs that they run.

Each is found when it is asked for, from as little of the graph as tells it. Threads share the caches here,
so nothing is put into one before it is complete.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from graphdot.analysis.costs.dimensions import Dimensions
from graphdot.inference.batch import derived, filled, open_axes
from graphdot.ir.analysis import Analysis
from graphdot.ir.attributes import Attribute
from graphdot.ir.cost_rule import Application, Dims, PerOutput, Sizes, evaluate, free
from graphdot.ir.count import Count, Symbolic, total
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Member, Node
from graphdot.ir.size_algebra import TooComplex
from graphdot.ir.types import Shape, ValueType, dtype_bits


@dataclass(frozen=True, eq=False)
class Work:
    """Nodes that are alike share one, so it is compared by identity."""

    flops: int | None
    output_bytes: int | None
    batch_assumed: bool
    # The same two for any value of the free sizes.
    flops_formula: Count | None
    bytes_formula: Count | None


class _Tensor(NamedTuple):
    dtype: str | None
    # At a batch of one.
    dims: Dims | None
    batch_assumed: bool
    # With the free sizes left in.
    shape: Shape | None


_UNSIZED = _Tensor(None, None, False, None)


def inputs_of(graph: Graph, node: Node) -> Sequence[Value | None]:
    """`node.data_inputs`, by way of the graph's wiring if that is at hand, which is much quicker."""
    if "wiring" not in vars(graph) or node.bodies:
        return node.data_inputs(graph)
    wiring = graph.wiring
    edges = wiring.incoming[wiring.position[node]]
    if len(edges) != len(node.inputs):
        return node.data_inputs(graph)
    members = wiring.members
    return [Value(graph, members[source], port) for source, port, _, _, kind in edges if kind != "control"]


InputsOf = Callable[[Graph, Node], Sequence[Value | None]]


class Workload:
    def __init__(
        self,
        graph: Graph,
        analysis: Analysis,
        sized: Analysis,
        dimensions: Dimensions,
        inputs: InputsOf,
        outside: Callable[[Value], Dims | None],
        given: Mapping[str, Attribute] | None = None,
    ) -> None:
        """`sized` is the analysis at a batch of one where that was inferred, and else `analysis` again.

        `outside` gives the sizes of the graph's inputs, and of values that other graphs define.
        `given` are the attributes of the one call that this is for, if any.
        """
        self.graph = graph
        self.analysis = analysis
        self.sized = sized
        self.given = given
        self._batch = analysis.batch
        self._dimensions = dimensions
        self._inputs = inputs
        self._outside = outside
        self._tensors: dict[Member, tuple[_Tensor, ...]] = {}
        self._of_types: dict[Hashable, tuple[_Tensor, ...] | None] = {}
        self._alike: dict[Hashable, Work] = {}

    def work(self, node: Node) -> Work:
        info, outputs = node.info, self._outputs(node)
        inputs = tuple([value and self._tensor(value) for value in self._inputs(self.graph, node)])
        # Layers repeat, so most nodes are like one before them. Only these rules read no attribute.
        plain = info.cost is free or isinstance(info.cost, PerOutput)
        key = info, plain or id(node.attributes), inputs, outputs
        return self._alike.get(key) or self._alike.setdefault(key, self._compute(node, inputs, outputs))

    def sizes_of(self, value: Value) -> Dims | None:
        return self._tensor(value).dims

    def output_count(self, member: Member) -> int:
        return len(self._outputs(member))

    def bytes_of(self, value: Value) -> Count | None:
        """As a formula where there is one, and else at a batch of one."""
        tensor = self._tensor(value)
        sizes = self._dimensions.sizes(tensor.shape)
        return size_in_bytes(tensor.dtype, tensor.dims if sizes is None else sizes)

    def assumes_batch(self, value: Value) -> bool:
        """Whether `bytes_of` holds only at a batch of one."""
        tensor = self._tensor(value)
        return tensor.batch_assumed and self._dimensions.sizes(tensor.shape) is None

    def _compute(self, node: Node, inputs: Sequence[_Tensor | None], outputs: Sequence[_Tensor]) -> Work:
        known = [tensor for tensor in (*inputs, *outputs) if tensor]
        batch_assumed = any(tensor.batch_assumed for tensor in known)
        counts = flops, size = self._count(node, inputs, outputs, lambda tensor: tensor.dims)
        assert not isinstance(flops, Symbolic) and not isinstance(size, Symbolic)
        is_fixed = self.sized is self.analysis and not (batch_assumed or self._batch.dims)
        if (is_fixed and None not in counts) or all(tensor.dims == tensor.shape for tensor in known):
            return Work(flops, size, batch_assumed, flops, size)
        formulas = self._count(node, inputs, outputs, lambda tensor: self._dimensions.sizes(tensor.shape))
        return Work(flops, size, batch_assumed, *formulas)

    def _count(
        self,
        node: Node,
        inputs: Sequence[_Tensor | None],
        outputs: Sequence[_Tensor],
        sizes: Callable[[_Tensor], Sizes | None],
    ) -> tuple[Count | None, Count | None]:
        """Its FLOPs, and the bytes of its outputs."""
        application = Application(
            node.bound_attributes(self.given),
            [tensor and sizes(tensor) for tensor in inputs],
            [sizes(tensor) for tensor in outputs],
            {slot for slot, tensor in enumerate(inputs) if tensor is None},
        )
        flops = evaluate(node.info.cost, application) if node.info.cost else None
        counts = [size_in_bytes(tensor.dtype, sizes(tensor)) for tensor in outputs]
        if len(counts) == 1 or (counts and counts[0] is None):
            return flops, counts[0]
        # Further outputs are often a kernel's scratch space, which has no stated size.
        return flops, total(Counter(filter(None, counts)))

    def _tensor(self, value: Value) -> _Tensor:
        if value.graph is not self.graph:
            found = self.analysis.type_of(value)
            dims = self._outside(value)
            return _Tensor(found.dtype, dims, dims is not None and found.size is None, found.shape)
        tensors = self._tensors.get(value.producer) or self._outputs(value.producer)
        return tensors[value.port] if 0 <= value.port < len(tensors) else _UNSIZED

    def _outputs(self, member: Member) -> tuple[_Tensor, ...]:
        found = self._tensors.get(member)
        if found is None:
            found = self._direct(member)
            if found is None:
                self._derive(member)
                return self._tensors[member]
            self._tensors[member] = found
        return found

    def _direct(self, member: Member) -> tuple[_Tensor, ...] | None:
        """None if a size can only be derived from those of its inputs."""
        types = self._types(self.analysis, member)
        sized = types if self.sized is self.analysis else self._types(self.sized, member)
        if not isinstance(member, Node) and sized and self._evident(sized[0]) is None:
            return _tensors(types, sized, [self._outside(Value(self.graph, member, 0))])
        key = types if sized is types else (types, sized)
        if key not in self._of_types:
            sizes = list(map(self._evident, sized))
            unsized = [found.shape for found, dims in zip(types, sizes, strict=False) if dims is None]
            derives = self._batch.may_derive and any(len(open_axes(shape or ())) == 1 for shape in unsized)
            self._of_types[key] = None if derives else _tensors(types, sized, sizes)
        return self._of_types[key]

    def _derive(self, node: Member) -> None:
        """Goes upstream until it meets sizes that are known, and works its way back."""
        pending, entered = [node], set[Member]()
        while pending:
            current = pending.pop()
            if current in self._tensors:
                continue
            if (direct := self._direct(current)) is not None:
                self._tensors[current] = direct
                continue
            assert isinstance(current, Node)
            sources = self._sources(current)
            if current in entered:
                self._tensors[current] = self._derived(current, sources)
                continue
            entered.add(current)
            own = [value.producer for value in sources if value and value.graph is self.graph]
            pending += [current, *(source for source in own if source not in entered)]

    def _evident(self, found: ValueType) -> Dims | None:
        shape = found.shape
        if shape is None or not all(isinstance(dim, int) or dim in self._batch.dims for dim in shape):
            return None
        return filled(shape, 1)

    def _sources(self, node: Node) -> list[Value | None]:
        values = enumerate(self._inputs(self.graph, node))
        return [value for slot, value in values if not (value and node.is_back_edge(slot, value.producer))]

    def _derived(self, node: Node, sources: Sequence[Value | None]) -> tuple[_Tensor, ...]:
        inputs = [(self.analysis.type_of(value).shape, value and self._if_ready(value)) for value in sources]
        types = self._types(self.analysis, node)
        sized = self._types(self.sized, node)
        sizes = list(map(self._evident, sized))
        for port, found in enumerate(types[: len(sizes)]):
            if sizes[port] is None and found.shape:
                sizes[port] = derived(node, found.shape, inputs)
        return _tensors(types, sized, sizes)

    def _if_ready(self, value: Value) -> Dims | None:
        """On a cycle, a source is still waiting for the node that asks."""
        return (
            self.sizes_of(value) if value.graph is not self.graph or value.producer in self._tensors else None
        )

    def _types(self, analysis: Analysis, member: Member) -> tuple[ValueType, ...]:
        inferred = analysis.inferred.get(member)
        # Reading what the file states is slow, and adds nothing to a type that has a rank.
        if inferred and inferred[0].shape is not None:
            return inferred
        return analysis.output_types(self.graph, member) if member.defines else ()


def _tensors(
    types: Sequence[ValueType], sized: Sequence[ValueType], sizes: Sequence[Dims | None]
) -> tuple[_Tensor, ...]:
    is_open = {port for port, found in enumerate(types) if found.shape and found.size is None}
    shapes = {port: found.shape for port, found in enumerate(types)}
    return tuple(
        _Tensor(found.dtype, dims, dims is not None and port in is_open, shapes.get(port))
        for port, (found, dims) in enumerate(zip(sized, sizes, strict=False))
    )


def size_in_bytes(dtype: str | None, sizes: Sizes | None) -> Count | None:
    """Strings, handles and containers have no size in bytes that a shape would tell, and are left out."""
    bits = dtype_bits(dtype)
    if bits is None:
        return 0 if dtype else None
    try:
        return None if sizes is None else (math.prod(sizes) * bits + 7) // 8
    except TooComplex:
        return None
