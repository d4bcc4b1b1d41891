"""The FLOPs and activation bytes of each node of one graph, apart from the graphs that it runs."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from graphdot.analysis.costs.sizes import at_batch_one, byte_count, derived, open_axes
from graphdot.ir.attributes import Attribute
from graphdot.ir.cost_rule import Application, Dims, evaluate, free
from graphdot.ir.facts import Facts
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Member, Node
from graphdot.ir.types import ValueType


class Work(NamedTuple):
    # The sizes of each output, at a batch of one.
    sizes: tuple[Dims | None, ...]
    flops: int | None = 0
    output_bytes: int | None = 0
    batch_assumed: bool = False


_NOTHING = Work(())


class Workload:
    def __init__(
        self,
        facts: Facts,
        graph: Graph,
        outside: Callable[[Value], Dims | None],
        given: Mapping[str, Attribute] | None = None,
    ) -> None:
        """`outside` gives the sizes of the graph's inputs, and of values that other graphs define.

        `given` are the attributes of the one call that this is for, if any.
        """
        self.facts, self.graph, self.given, self._outside = facts, graph, given, outside
        wiring = graph.wiring
        self._types: list[tuple[ValueType, ...]] = [()] * len(wiring.members)
        # By position in the wiring.
        self.work = [_NOTHING] * len(wiring.members)
        self._irregular = {loose.target for loose in wiring.dangling}
        self._alike: dict[Any, Work] = {}
        faulty = {problem.member for problem in facts.problems if problem.severity == "error"}
        for position in wiring.order:
            member = wiring.members[position]
            if member.defines:
                types = self._types[position] = self._types_of(member)
                if not isinstance(member, Node):
                    self.work[position] = Work((self._of_input(member, types[0]),))
                    continue
                work = self._node(position, member, types)
                self.work[position] = work._replace(flops=None) if work.flops and member in faulty else work

    def sizes(self, position: int, port: int) -> Dims | None:
        sizes = self.work[position].sizes
        return sizes[port] if 0 <= port < len(sizes) else None

    def _types_of(self, member: Member) -> tuple[ValueType, ...]:
        inferred = self.facts.inferred.get(member)
        # Reading what the file states is slow, and adds nothing to a type that has a rank.
        if inferred and inferred[0].shape is not None:
            return inferred
        return self.facts.output_types(self.graph, member)

    def _of_input(self, member: Member, found: ValueType) -> Dims | None:
        if found.size is not None:
            return at_batch_one(found.shape)
        return self._outside(Value(self.graph, member, 0))

    def _node(self, position: int, node: Node, types: tuple[ValueType, ...]) -> Work:
        inputs = self._inputs(position, node)
        # Layers repeat, so most nodes are like one before them. Only these rules read no attribute.
        plain = node.info.is_elementwise or node.info.cost is free
        key = node.info, plain or id(node.attributes), types, inputs
        if key not in self._alike:
            self._alike[key] = self._compute(node, types, inputs)
        return self._alike[key]

    def _inputs(self, position: int, node: Node) -> tuple[tuple[Any, Dims | None], ...]:
        """The shape and the sizes of each data input."""
        if position in self._irregular or "" in node.inputs:
            values = node.data_inputs(self.graph)
            return tuple([(self.facts.type_of(v).shape, v and self.sizes_of(v)) for v in values])
        found = []
        for source, port, _, _, kind in self.graph.wiring.incoming[position]:
            if kind == "data":
                types = self._types[source]
                known = 0 <= port < len(types)
                found.append((types[port].shape, self.work[source].sizes[port]) if known else (None, None))
        return tuple(found)

    def sizes_of(self, value: Value) -> Dims | None:
        if value.graph is self.graph:
            return self.sizes(self.graph.wiring.position[value.producer], value.port)
        return self._outside(value)

    def _compute(
        self, node: Node, types: tuple[ValueType, ...], inputs: tuple[tuple[Any, Dims | None], ...]
    ) -> Work:
        is_source = node.info.sizing == "batch"
        sizes = tuple(
            derived(node, found.shape, inputs)
            if found.shape and found.size is None and not is_source
            else at_batch_one(found.shape)
            for found in types
        )
        rule = node.info.cost
        application = Application(node.bound_attributes(self.given), [dims for _, dims in inputs], sizes)
        count = evaluate(rule, application) if rule else None
        counts = [_bytes(found, dims) for found, dims in zip(types, sizes, strict=True)]
        # Further outputs are often a kernel's scratch space, which has no stated size.
        total = None if counts and counts[0] is None else sum(filter(None, counts))
        shapes = [*inputs, *((found.shape, dims) for found, dims in zip(types, sizes, strict=True))]
        assumed = any(dims is not None and open_axes(shape or ()) for shape, dims in shapes)
        return Work(sizes, count, total, assumed)


def _bytes(found: ValueType, dims: Dims | None) -> int | None:
    """Strings, handles and containers have no size in bytes that a shape would tell, and are left out."""
    is_numeric = found.dtype is None or byte_count(found.dtype, ()) is not None
    return byte_count(found.dtype, dims) if is_numeric else 0


@dataclass
class Tally:
    """The work of some nodes. The counters are by op type."""

    nodes: Counter[str] = field(default_factory=Counter)
    flops: Counter[str] = field(default_factory=Counter)
    uncounted: Counter[str] = field(default_factory=Counter)
    unsized: Counter[str] = field(default_factory=Counter)
    activation_bytes: int | None = 0
    batch_assumed: bool = False
    # Whether a layer is among the unsized.
    lacks_layer: bool = False

    def add(self, other: "Tally") -> None:
        self.nodes.update(other.nodes)
        self.flops.update(other.flops)
        self.uncounted.update(other.uncounted)
        self.unsized.update(other.unsized)
        self.add_bytes(other.activation_bytes)
        self.batch_assumed |= other.batch_assumed
        self.lacks_layer |= other.lacks_layer

    def add_bytes(self, count: int | None) -> None:
        known = count is not None and self.activation_bytes is not None
        self.activation_bytes = (self.activation_bytes or 0) + (count or 0) if known else None

    @property
    def total_flops(self) -> int | None:
        """Without a layer, or with nothing but gaps, a sum would mislead even as a lower bound."""
        total = self.flops.total()
        if self.lacks_layer:
            return None
        return total if total or not (self.uncounted or self.unsized) else None
