"""Finds the keys and values that a model hands from one run to the next, by how they are wired."""

import math
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from graphdot.analysis.costs.model import CostModel
from graphdot.analysis.costs.work import inputs_of, size_in_bytes
from graphdot.ir.cost_rule import free
from graphdot.ir.count import Count, Symbolic, total, value_at, variables
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Member, Node
from graphdot.ir.types import Shape, ValueType

# A cache is joined, cast, repeated for its heads, transposed and scaled: no more steps than this.
_MAX_STEPS = 12
# A recurrent layer's state has three axes. The keys of a fused attention have one more, for its heads.
_FUSED_RANK = 4
_MIN_RANK = 3
# The new queries, keys and values come before it.
_FIRST_PAST_SLOT = 3


@dataclass(frozen=True)
class KeyValueCache:
    """`inputs` and `outputs` are names, in pairs. A number counts a free batch as 1."""

    inputs: Sequence[str]
    outputs: Sequence[str]
    # What one run returns, and what each further token adds to that.
    size: Count | None
    size_per_token: Count | None
    bytes: int | None
    bytes_per_token: int | None

    @property
    def bytes_formula(self) -> str | None:
        return None if self.size is None else str(self.size)


class _Entry(NamedTuple):
    past: Value
    present: Value
    output_name: str
    # The node that adds the new tokens, and its graph.
    update: tuple[Graph, Node]


class _Place(NamedTuple):
    """A value that holds the cache, the graph that reads it, and the calls that lead there."""

    value: Value
    graph: Graph
    calls: tuple[tuple[Graph, Node, str], ...] = ()
    update: tuple[Graph, Node] | None = None
    steps: int = 0


def find_cache(cost_model: CostModel) -> KeyValueCache | None:
    finder = _Finder(cost_model)
    entries = finder.entries() if cost_model.applies else []
    if not entries:
        return None
    size = _sum([finder.size(entry) for entry in entries])
    per_token = _sum([finder.size_per_token(entry) for entry in entries])
    at_one = dict.fromkeys([*cost_model.dimensions.batches, cost_model.dimensions.unnamed_batch], 1)
    numbers = [
        None if count is None or set(variables(count)) - at_one.keys() else value_at(count, at_one)
        for count in (size, per_token)
    ]
    inputs = [entry.past.name for entry in entries]
    return KeyValueCache(inputs, [entry.output_name for entry in entries], size, per_token, *numbers)


class _Finder:
    def __init__(self, cost_model: CostModel) -> None:
        self._cost_model = cost_model
        self._analysis = cost_model.analysis
        self._main = cost_model.analysis.model.main

    def entries(self) -> list[_Entry]:
        """The inputs that attention reads and that come out again, each with its own output."""
        found: dict[Value, _Entry] = {}
        shapes = self._cost_model.dimensions.inputs
        # New tokens may be an input too, and reach the same output. The cache is the larger of the two.
        for member in sorted(shapes, key=lambda member: _bulk(shapes[member]), reverse=True):
            if len(shapes[member]) >= _MIN_RANK:
                entries = self._follow(Value(self._main, member, 0), shapes[member])
                if entry := next((entry for entry in entries if entry.present not in found), None):
                    found[entry.present] = entry
        return sorted(found.values(), key=lambda entry: self._main.wiring.position[entry.past.producer])

    def size(self, entry: _Entry) -> Count | None:
        return self._bytes(self._analysis.type_of(entry.present))

    def size_per_token(self, entry: _Entry) -> Count | None:
        past = self._analysis.type_of(entry.past)
        axis = self._token_axis(entry, past.shape or ())
        if axis is None or not past.shape:
            return None
        return self._bytes(past._replace(shape=past.shape[:axis] + past.shape[axis + 1 :]))

    def _bytes(self, found: ValueType) -> Count | None:
        shape = found.shape
        if shape and shape[0] is None:
            shape = (f"1*{self._cost_model.dimensions.unnamed_batch}", *shape[1:])
        return size_in_bytes(found.dtype, self._cost_model.dimensions.sizes(shape))

    def _token_axis(self, entry: _Entry, shape: Shape) -> int | None:
        """The one that grows. In a cache of fixed length, it is where the new tokens have another size."""
        graph, node = entry.update
        free_axes = [axis for axis, dim in enumerate(shape) if axis and not isinstance(dim, int)]
        others = [entry.present, *inputs_of(graph, node)]
        differing = (_differences(shape, self._analysis.type_of(value).shape) for value in others)
        single = next((axes for axes in (*differing, free_axes) if axes and len(axes) == 1), None)
        return single[0] if single else len(shape) - 2 if node.info.category == "layer" else None

    def _follow(self, past: Value, shape: Shape) -> list[_Entry]:
        entries: list[_Entry] = []
        is_attended = False
        pending, seen = deque([_Place(past, self._main)]), set[_Place]()
        while pending:
            place = pending.popleft()
            onward: list[_Place] = []
            readers = list(_readers(place))
            # Where a graph declares no outputs, they are what nothing reads.
            if not (readers or self._main.outputs) and place.graph is self._main and place.update:
                entries += [_Entry(past, place.value, place.value.name, place.update)]
            for reader, slot in readers:
                if isinstance(reader, Node) and not reader.info.is_output:
                    is_attended |= self._attends(place.graph, reader)
                    onward += self._through(place, reader, slot, len(shape))
                elif place.graph is not self._main:
                    onward += _returned(place, reader)
                elif place.update:
                    entries.append(_Entry(past, place.value, reader.label, place.update))
            for following in onward:
                if following._replace(steps=0) not in seen and place.steps < _MAX_STEPS:
                    seen.add(following._replace(steps=0))
                    pending.append(following._replace(steps=place.steps + 1))
        return [entry for entry in entries if is_attended and self._fits(shape, entry.present)]

    def _fits(self, past: Shape, present: Value) -> bool:
        shape = self._analysis.type_of(present).shape
        axes = _differences(past, shape)
        return shape is None or (axes is not None and sum(_are_numbers(past[n], shape[n]) for n in axes) <= 1)

    def _attends(self, graph: Graph, node: Node) -> bool:
        """A product of two computed tensors, or a layer that returns more than its result."""
        if node.info.category != "layer":
            return False
        weights = self._cost_model.weights
        computed = [value for value in inputs_of(graph, node) if value and weights.behind(value) is None]
        outputs = self._analysis.output_types(graph, node)
        return len(computed) > 1 and (len(outputs) > 1 or not weights.read_by(graph, node))

    def _through(self, place: _Place, node: Node, slot: int, rank: int) -> Iterator[_Place]:
        graph, info = place.graph, node.info
        if bodies := node.runs(graph):
            yield from self._entering(place, node, bodies)
            return
        ports = range(len(self._analysis.output_types(graph, node)))
        if info.category == "layer":
            ports = ports[1:] if slot >= _FIRST_PAST_SLOT and rank >= _FUSED_RANK else range(0)
        elif info.reads_shape or not self._keeps_values(graph, node):
            return
        computed = [v for v in inputs_of(graph, node) if v and self._cost_model.weights.behind(v) is None]
        update = place.update or ((graph, node) if len(computed) > 1 and not info.selects else None)
        yield from (place._replace(value=Value(graph, node, port), update=update) for port in ports)

    def _keeps_values(self, graph: Graph, node: Node) -> bool:
        """It moves, converts or scales them."""
        info = node.info
        if info.category == "arithmetic":
            return any(value and self._analysis.type_of(value).size == 1 for value in inputs_of(graph, node))
        return info.cost is free or info.category in ("shape", "quantization", "other")

    def _entering(self, place: _Place, node: Node, bodies: list[tuple[str, Graph]]) -> Iterator[_Place]:
        graph = place.graph
        for attribute, body in bodies:
            calls = (*place.calls, (graph, node, attribute))
            passed = self._cost_model.passed(graph, node, attribute, body)
            for member, value in zip(body.inputs, passed, strict=True):
                if value == place.value:
                    yield _Place(Value(body, member, 0), body, calls, place.update)
            if body.outer is graph:
                yield _Place(place.value, body, calls, place.update)


def _readers(place: _Place) -> Iterator[tuple[Member, int]]:
    value, wiring = place.value, place.graph.wiring
    if value.graph is not place.graph:
        captured = (edge for edge in wiring.dangling if edge.ref.symbol == value.symbol)
        yield from ((wiring.members[edge.target], edge.slot) for edge in captured)
        return
    for edge in wiring.outgoing[wiring.position[value.producer]]:
        if edge.port == value.port and edge.kind != "control":
            yield wiring.members[edge.target], edge.slot


def _returned(place: _Place, output: Member) -> list[_Place]:
    """The caller's value for an output of a body."""
    body = place.graph
    if not place.calls or output not in body.outputs:
        return []
    caller, node, attribute = place.calls[-1]
    port = node.info.body_ports(attribute, 0, 0, len(body.outputs)).outputs[body.outputs.index(output)]
    return [_Place(Value(caller, node, port), caller, place.calls[:-1], place.update)] if port >= 0 else []


def _differences(shape: Shape, other: Shape | None) -> list[int] | None:
    """The axes on which they differ; None for another rank."""
    if other is None or len(other) != len(shape):
        return None
    return [axis for axis, (a, b) in enumerate(zip(shape, other, strict=True)) if a != b]


def _bulk(shape: Shape) -> tuple[int, int]:
    fixed = [dim for dim in shape if isinstance(dim, int)]
    return len(shape) - len(fixed), math.prod(fixed)


def _are_numbers(*dims: object) -> bool:
    return all(isinstance(dim, int) for dim in dims)


def _sum(counts: Sequence[Count | None]) -> Count | None:
    known = [count for count in counts if isinstance(count, int | Symbolic)]
    return total(Counter(known)) if len(known) == len(counts) else None
