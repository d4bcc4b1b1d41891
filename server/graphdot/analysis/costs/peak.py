"""The most activations that are alive at once, when the nodes run in file order."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from graphdot.analysis.costs.model import CostModel, runs_once, taken
from graphdot.analysis.costs.work import Workload
from graphdot.inference.walks import MAX_CALL_DEPTH
from graphdot.ir.count import Count, value_at
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Node


class LiveTensor(NamedTuple):
    value: Value
    bytes: int

    @property
    def name(self) -> str:
        return self.value.name


@dataclass(frozen=True)
class Peak:
    bytes: int
    # The one that is running, and its graph. Of several with the same peak, the first.
    node: Node
    graph: Graph
    # Largest first, with those that the callers of `graph` still hold.
    tensors: Sequence[LiveTensor]
    # The example values of the free sizes, of which a batch is 1.
    sizes: Mapping[str, int] = field(default_factory=dict)
    batch_assumed: bool = False
    # How many tensors are left out since their sizes are not known, so that `bytes` is a lower bound.
    unsized: int = 0


class _Lifetime(NamedTuple):
    """From the step that makes it to the last that reads it. An input is there before step 0."""

    tensor: LiveTensor
    first: int
    last: int


class _Candidate(NamedTuple):
    """A step that may be the peak. In a body, `elsewhere` are counted by `inner` or are not made yet."""

    bytes: int
    step: int
    inner: "_Moment | None" = None
    elsewhere: Collection[_Lifetime] = ()


class _Moment(NamedTuple):
    bytes: int
    node: Node
    graph: Graph
    tensors: list[LiveTensor]


def find_peak(cost_model: CostModel) -> Peak | None:
    """Of one run of the model. None if it computes nothing of a known size."""
    return _Search(cost_model).peak() if cost_model.applies else None


class _Search:
    def __init__(self, cost_model: CostModel) -> None:
        self._cost_model = cost_model
        self._moments: dict[tuple[Workload, frozenset[int]], _Moment | None] = {}
        self._amounts: dict[Count, int] = {}
        self._unsized: set[Value] = set()
        self._batch_assumed = False

    def peak(self) -> Peak | None:
        main, dimensions = self._cost_model.analysis.model.main, self._cost_model.dimensions
        moment = self._fullest(self._cost_model.workload(main), frozenset(), ())
        if moment is None or not moment.bytes:
            return None
        tensors = sorted(moment.tensors, key=lambda tensor: -tensor.bytes)
        sizes = dimensions.examples(self._amounts)
        assumed = self._batch_assumed or any(name in dimensions.batches for name in sizes)
        return Peak(moment.bytes, moment.node, moment.graph, tensors, sizes, assumed, len(self._unsized))

    def _fullest(self, workload: Workload, lent: frozenset[int], within: tuple[Graph, ...]) -> _Moment | None:
        """`lent` are the indices of the inputs that the caller counts. `within` are the callers."""
        if (workload, lent) not in self._moments:
            self._moments[workload, lent] = self._sweep(workload, lent, (*within, workload.graph))
        return self._moments[workload, lent]

    def _sweep(self, workload: Workload, lent: frozenset[int], within: tuple[Graph, ...]) -> _Moment | None:
        graph = workload.graph
        running = set(self._cost_model.running(graph))
        order = [at for at in graph.wiring.order if at in running]
        lifetimes = list(self._lifetimes(workload, order, lent))
        best = max(self._candidates(workload, order, lifetimes, within), key=lambda c: c.bytes, default=None)
        if best is None:
            return None
        alive = (life for life in lifetimes if life.first <= best.step <= life.last)
        tensors = [life.tensor for life in alive if life not in best.elsewhere]
        if best.inner:
            return _Moment(best.bytes, best.inner.node, best.inner.graph, tensors + best.inner.tensors)
        return _Moment(best.bytes, graph.nodes[order[best.step]], graph, tensors)

    def _candidates(
        self, workload: Workload, order: list[int], lifetimes: list[_Lifetime], within: tuple[Graph, ...]
    ) -> Iterator[_Candidate]:
        born: dict[int, list[_Lifetime]] = defaultdict(list)
        dying: dict[int, list[_Lifetime]] = defaultdict(list)
        for lifetime in lifetimes:
            born[lifetime.first].append(lifetime)
            dying[lifetime.last].append(lifetime)
        alive = _bytes(born[-1])
        for step, position in enumerate(order):
            node = workload.graph.nodes[position]
            is_inlined = False
            for inner, handed, is_call in self._bodies(workload, node, dying[step], within):
                yield _Candidate(alive - _bytes(handed) + inner.bytes, step, inner, {*handed, *born[step]})
                is_inlined |= is_call
            alive += _bytes(born[step])
            # A call holds its arguments and its results at once only if its body does.
            if not (is_inlined or node.info.is_stored or node.info.is_input):
                yield _Candidate(alive, step)
            alive -= _bytes(dying[step])

    def _bodies(
        self, caller: Workload, node: Node, last_read: Sequence[_Lifetime], within: tuple[Graph, ...]
    ) -> Iterator[tuple[_Moment, set[_Lifetime], bool]]:
        """For each graph that the node may run: its peak, the tensors it takes over, and if it is a call."""
        bodies = node.runs(caller.graph) if caller.graph.root.body.functions or node.bodies else []
        if not bodies or len(within) > MAX_CALL_DEPTH or any(body in within for _, body in bodies):
            return
        for attribute, body in taken(caller, node, bodies):
            free = {life.tensor.value: life for life in last_read} if runs_once(node, attribute) else {}
            handed, lent = set[_Lifetime](), set[int]()
            for index, value in enumerate(self._cost_model.passed(caller.graph, node, attribute, body)):
                if value in free:
                    handed.add(free.pop(value))
                elif value:
                    lent.add(index)
            workload = self._cost_model.entered(caller, node, attribute, body)
            if inner := self._fullest(workload, frozenset(lent), within):
                yield inner, handed, node.info.is_call(attribute)

    def _lifetimes(self, workload: Workload, order: list[int], lent: Collection[int]) -> Iterator[_Lifetime]:
        graph, wiring = workload.graph, workload.graph.wiring
        steps = {position: step for step, position in enumerate(order)}
        # What leaves the graph is read after its last node.
        ends = [wiring.position[member] for member in graph.outputs]
        ends += [at for at in order if graph.nodes[at].info.is_output]
        readers = steps | dict.fromkeys(ends, len(order))
        given = [wiring.position[m] for n, m in enumerate(graph.inputs) if m.defines and n not in lent]
        for position in (*given, *order):
            member = wiring.members[position]
            first = -1 if member.info.is_input else steps.get(position, -1)
            # Where a graph declares no outputs, they are what nothing reads.
            is_result = not (ends or wiring.outgoing[position] or first < 0)
            unread = len(order) if is_result else max(first, 0)
            lasts = dict.fromkeys(range(workload.output_count(member)), unread)
            read = {0}
            for edge in wiring.outgoing[position]:
                if edge.kind != "control" and edge.target in readers and edge.port >= 0:
                    lasts[edge.port] = max(lasts.get(edge.port, unread), readers[edge.target])
                    read.add(edge.port)
            for port, last in lasts.items():
                value = Value(graph, member, port)
                if value.name and (size := self._size(workload, value, is_needed=port in read)):
                    yield _Lifetime(LiveTensor(value, size), first, last)

    def _size(self, workload: Workload, value: Value, *, is_needed: bool) -> int:
        """0 for a weight. An output that nothing needs is often scratch space, which has no stated size."""
        if self._cost_model.weights.behind(value) is not None:
            return 0
        count = workload.bytes_of(value)
        if count is None:
            if is_needed:
                self._unsized.add(value)
            return 0
        self._batch_assumed |= workload.assumes_batch(value)
        if count not in self._amounts:
            self._amounts[count] = max(value_at(count, self._cost_model.dimensions.examples([count])), 0)
        return self._amounts[count]


def _bytes(lifetimes: Iterable[_Lifetime]) -> int:
    return sum(lifetime.tensor.bytes for lifetime in lifetimes)
