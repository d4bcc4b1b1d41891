"""Sums costs over any set of nodes, with all that they run. Hover, pictures and reports all ask here."""

from __future__ import annotations

import functools
import graphlib
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from graphdot.analysis.costs.cost import Cost, Formulas
from graphdot.analysis.costs.dimensions import Dimensions
from graphdot.analysis.costs.tally import Share, Tally, dearest
from graphdot.analysis.costs.weights import HeldWeights, Weight, Weights
from graphdot.analysis.costs.work import Workload, inputs_of
from graphdot.caching import kept_on, lazy
from graphdot.inference.batch import at_batch_one
from graphdot.inference.walks import MAX_CALL_DEPTH
from graphdot.ir.analysis import Analysis, Run
from graphdot.ir.cost_rule import Dims
from graphdot.ir.count import Count
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Declared, Member, Node

# A loop's variable is followed back through so many ops that pass it on.
_MAX_IDENTITIES = 4


@dataclass(frozen=True, eq=False)
class RunOfAnyBatch(Run):
    """Of a loop over the batch. `times` are its `turns` at a batch of one."""

    turns: Count | None = None


class Call(NamedTuple):
    """`node` of `caller` runs `body`, which its `attribute` names."""

    caller: Graph
    node: Node
    attribute: str
    body: Graph


class Part(NamedTuple):
    """Some nodes of a graph, as the calls of `route` run it. Without any, as all calls to it do."""

    route: tuple[Call, ...]
    graph: Graph
    positions: Sequence[int]


def cost_model_of(analysis: Analysis) -> CostModel:
    return kept_on(analysis, CostModel)


class CostModel:
    """Positions are those of a graph's wiring. Those of declared values cost nothing."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        pinned = analysis.batch.at_one
        self._sized = replace(analysis, inferred=pinned.inferred, calls=pinned.calls) if pinned else analysis
        # Both a node's work and its weights ask for its inputs.
        self._inputs = functools.cache(inputs_of)
        self.weights = Weights(analysis, self._arguments, self._inputs)
        self.dimensions = Dimensions(analysis)
        self._workloads: dict[Graph, Workload] = {}
        self._entered: dict[Hashable, Workload] = {}
        self._calls: dict[Workload, Tally] = {}
        # A node is summed once for each group around it.
        self._shares: dict[Workload, dict[Node, Share]] = {}
        self._steady: dict[Node, set[int]] = {}
        self._read: dict[Node, HeldWeights] = {}

    @lazy
    def applies(self) -> bool:
        """A pipeline's nodes are programs, whose weights and work its file does not tell."""
        return all(node.catalogued for node in self.analysis.model.main.nodes[:1])

    @lazy
    def stored_count(self) -> int:
        """How many constants, variables and initializers the model has."""
        graphs = self.analysis.model.graphs
        return sum(len(graph.initializers) + sum(n.info.is_stored for n in graph.nodes) for graph in graphs)

    def cost(self, graph: Graph, positions: Iterable[int]) -> Cost:
        if not self.applies:
            return Cost(None, None, None, None, False, dict(self.tally(graph, positions).nodes))
        return self.cost_of(graph, _nodes_at(graph, positions))

    def cost_of(self, graph: Graph, nodes: Sequence[Node]) -> Cost:
        """It looks at no more of the graph than these nodes need."""
        tally = self._tally(self.workload(graph), nodes, ())
        return self._summed(tally, self._parameters(graph, nodes))

    def work_of(self, parts: Iterable[Part]) -> Cost:
        """Their cost together, without parameters."""
        tally = Tally()
        for route, graph, positions in parts:
            within = tuple(call.caller for call in route)
            tally.add(self._tally(self.workload_on(route, graph), _nodes_at(graph, positions), within))
        return self._summed(tally, None)

    def weights_of(self, part: Part) -> list[Weight]:
        """With the callers' own in place of the arguments that stand for them."""
        stored = self._stored(part.graph, _nodes_at(part.graph, part.positions))
        for call in reversed(part.route):
            given: dict[Member, Value | None] = dict(zip(call.body.inputs, self.passed(*call), strict=True))
            stored = [found for weight in stored for found in self._at_caller(weight, given)]
        return stored

    def workload_on(self, route: Sequence[Call], graph: Graph) -> Workload:
        workload = self.workload(route[0].caller if route else graph)
        for call in route:
            workload = self.entered(workload, call.node, call.attribute, call.body)
        return workload

    def _at_caller(self, weight: Weight, given: Mapping[Member, Value | None]) -> Sequence[Weight]:
        argument = given.get(weight.value.producer)
        return (self.weights.behind(argument) or ()) if argument else (weight,)

    def _summed(self, tally: Tally, stored: tuple[int, int] | None) -> Cost:
        parameters, weight_bytes = stored or (None, None)
        return Cost(
            parameters,
            weight_bytes,
            tally.activation_bytes,
            tally.total_flops,
            tally.batch_assumed,
            dict(tally.uncounted),
            dict(tally.unsized),
            Formulas(tally.flops_formula, tally.bytes_formula, dict(tally.sizeless), self.dimensions),
        )

    def parameters(self, graph: Graph, positions: Iterable[int]) -> tuple[int, int] | None:
        """How many these nodes compute with, and their bytes; None if a size is not known."""
        return self._parameters(graph, _nodes_at(graph, positions))

    def carried(self, value: Value) -> tuple[int, int] | None:
        """The parameters that a constant value is made from, and their bytes."""
        return self.weights.carried(value)

    def tally(self, graph: Graph, positions: Iterable[int]) -> Tally:
        return self._tally(self.workload(graph), _nodes_at(graph, positions), ())

    def running(self, graph: Graph) -> Sequence[int]:
        """The nodes that a run of the graph needs: those of its first signature, or else all."""
        wiring, count = graph.wiring, len(graph.nodes)
        if not (graph.signatures and graph.inputs and graph.outputs):
            return range(count)
        needed = wiring.reachable([wiring.position[member] for member in graph.outputs], upstream=True)
        return sorted(at for at in needed if at < count)

    def _parameters(self, graph: Graph, nodes: Sequence[Node]) -> tuple[int, int] | None:
        return self.weights.measure(self._stored(graph, nodes))

    def _stored(self, graph: Graph, nodes: Sequence[Node]) -> list[Weight]:
        stored: list[Weight] = []
        pending, seen = [(graph, nodes)], {graph}
        while pending:
            current, inside = pending.pop()
            has_functions = bool(current.root.body.functions)
            for node in inside:
                if node not in self._read:
                    self._read[node] = self.weights.read_by(current, node)
                stored += self._read[node]
                for _, body in node.runs(current) if has_functions or node.bodies else ():
                    if body not in seen:
                        seen.add(body)
                        pending.append((body, body.nodes))
        # What is passed to a function was counted where it is called.
        return [w for w in stored if w.value.graph is graph or not _is_argument(w.value)]

    def _tally(self, workload: Workload, nodes: Iterable[Node], within: tuple[Graph, ...]) -> Tally:
        """`within` are the graphs whose calls led here."""
        graph, tally = workload.graph, Tally()
        has_functions = bool(graph.root.body.functions)
        shares = self._shares.setdefault(workload, {})
        plain: list[Share] = []
        for node in nodes:
            if node not in shares:
                bodies = node.runs(graph) if has_functions or node.bodies else []
                if bodies and (inner := self._run_by(workload, node, bodies, (*within, graph))):
                    tally.add(inner)
                    continue
                if bodies:
                    plain.append(self._share(workload, node, has_rule=False))
                    continue
                shares[node] = self._share(workload, node, has_rule=node.info.cost is not None)
            plain.append(shares[node])
        for share, times in Counter(plain).items():
            tally.add_share(share, times)
        return tally

    def _share(self, workload: Workload, node: Node, *, has_rule: bool) -> Share:
        info = node.info
        if info.is_stored and not node.bodies:
            return Share(node.distinct_op)
        work = workload.work(node)
        if work.flops != 0 and has_rule and node in self._faulty:
            work = replace(work, flops=None, flops_formula=None)
        is_constant = info.is_foldable and self.weights.is_constant(workload.graph, node)
        return Share(node.distinct_op, work, has_rule, info.category == "layer", is_constant)

    def _run_by(
        self, caller: Workload, node: Node, bodies: list[tuple[str, Graph]], within: tuple[Graph, ...]
    ) -> Tally | None:
        """A call's body, the dearest branch that may be taken, or every turn of a loop; else None."""
        if len(within) > MAX_CALL_DEPTH or any(body in within for _, body in bodies):
            return None
        runs = caller.sized.calls.get(node, ())
        if runs_once(node, bodies[0][0]):
            entered = [self.entered(caller, node, *named) for named in taken(caller, node, bodies)]
            total = dearest([self._call(workload, within) for workload in entered])
        elif runs and all(run.times is not None for run in runs):
            attributes = {body: attribute for attribute, body in bodies}
            total = Tally(batch_assumed=caller.work(node).batch_assumed)
            for run in runs:
                workload = self.entered(caller, node, attributes[run.graph], run.graph)
                turns = run.turns if isinstance(run, RunOfAnyBatch) else None
                total.add(self._call(workload, within), run.times or 0, turns)
        else:
            return None
        # A batch of one may take a branch, or a number of turns, that no other does.
        is_general = _turns(runs) == _turns(caller.analysis.calls.get(node, ()))
        return total if is_general else replace(total, lacks_formula=True, byte_terms=None)

    def _call(self, workload: Workload, within: tuple[Graph, ...]) -> Tally:
        if workload not in self._calls:
            self._calls[workload] = self._tally(workload, workload.graph.nodes, within)
        return self._calls[workload]

    def entered(self, caller: Workload, node: Node, attribute: str, body: Graph) -> Workload:
        """`body` with the shapes and attributes of this one call."""
        run, sized_run = (_run_of(analysis, node, body) for analysis in (caller.analysis, caller.sized))
        passed = self.passed(caller.graph, node, attribute, body)
        sizes: dict[Member, Dims | None] = {
            m: value and caller.sizes_of(value) for m, value in zip(body.inputs, passed, strict=True)
        }
        given = node.gives(body, caller.given)
        # Equal calls share their work, which nested calls would otherwise multiply without bound.
        key = body, run, sized_run, *sizes.values(), repr(given), body.owner and caller
        if key not in self._entered:
            analysis = sized = caller.analysis.within(run) if run else self.analysis
            if self._sized is not self.analysis:
                sized = caller.sized.within(sized_run) if sized_run else self._sized

            def outside(value: Value) -> Dims | None:
                return sizes.get(value.producer) if value.graph is body else caller.sizes_of(value)

            workload = Workload(body, analysis, sized, self.dimensions, self._inputs, outside, given)
            self._entered.setdefault(key, workload)
        return self._entered[key]

    def workload(self, graph: Graph) -> Workload:
        """For all calls to a graph at once."""
        if graph not in self._workloads:
            workload = Workload(
                graph,
                self.analysis,
                self._sized,
                self.dimensions,
                self._inputs,
                lambda v: self._outside(graph, v),
            )
            self._workloads.setdefault(graph, workload)
        return self._workloads[graph]

    def _outside(self, graph: Graph, value: Value) -> Dims | None:
        """The sizes of an input on which all callers agree, or of a captured value."""
        sources = self._arguments(value) if value.graph is graph else [value]
        if not sources or value.graph.model is not graph.model:
            shape = self._sized.type_of(value).shape
            # Inference has told which of the main graph's inputs have a batch.
            is_other_size = (
                shape and isinstance(shape[0], str) and graph.kind == "main" and self.analysis.inferred
            )
            return None if is_other_size else at_batch_one(shape)
        if not self._is_shallow:
            return None
        found = {source and self.workload(source.graph).sizes_of(source) for source in sources}
        return found.pop() if len(found) == 1 else None

    def _arguments(self, value: Value) -> list[Value | None]:
        """What each caller passes for an input of a function or a subgraph."""
        graph = value.graph
        if not (graph.parent and value.producer in graph.inputs):
            return []
        index = graph.inputs.index(value.producer)
        return [self.passed(*call, graph)[index] for call in self._callers.get(graph, ())]

    def passed(self, caller: Graph, node: Node, attribute: str, body: Graph) -> list[Value | None]:
        """For each input of `body`; None where it changes from turn to turn."""
        given = inputs_of(caller, node)
        slots = node.info.body_ports(attribute, len(given), len(body.inputs), 0).inputs
        steady = range(len(slots)) if runs_once(node, attribute) else self._invariants(caller, node)
        return [given[slot] if n in steady and slot >= 0 else None for n, slot in enumerate(slots)]

    def _invariants(self, caller: Graph, loop: Node) -> set[int]:
        """The inputs of a loop's graphs that its body hands on unchanged, as TensorFlow's do with weights."""
        if loop not in self._steady:
            bodies = [body for _, body in loop.runs(caller) if len(body.inputs) == len(body.outputs)]
            is_aligned = loop.info.carries_all_inputs and bodies
            self._steady[loop] = set.intersection(*map(_handed_on, bodies)) if is_aligned else set()
        return self._steady[loop]

    @lazy
    def _faulty(self) -> set[Member | None]:
        """The shapes around these mean nothing."""
        return {problem.member for problem in self.analysis.problems if problem.severity == "error"}

    @lazy
    def _callers(self) -> dict[Graph, list[tuple[Graph, Node, str]]]:
        found: dict[Graph, list[tuple[Graph, Node, str]]] = {}
        for graph in self.analysis.model.graphs:
            for node in graph.nodes if graph.root.functions else graph.subgraphs:
                for attribute, body in node.runs(graph):
                    found.setdefault(body, []).append((graph, node, attribute))
        return found

    @lazy
    def _is_shallow(self) -> bool:
        """Whether no function calls itself, be it through others, and no chain of calls is too long."""
        callers = {graph: {caller for caller, _, _ in calls} for graph, calls in self._callers.items()}
        depths: dict[Graph, int] = {}
        try:
            for graph in graphlib.TopologicalSorter(callers).static_order():
                depths[graph] = 1 + max((depths[caller] for caller in callers.get(graph, ())), default=0)
        except graphlib.CycleError:
            return False
        return max(depths.values(), default=0) <= MAX_CALL_DEPTH


def _nodes_at(graph: Graph, positions: Iterable[int]) -> list[Node]:
    nodes = graph.nodes
    return [nodes[at] for at in positions if at < len(nodes)]


def _run_of(analysis: Analysis, node: Node, body: Graph) -> Run | None:
    return next((run for run in analysis.calls.get(node, ()) if run.graph is body), None)


def taken(caller: Workload, node: Node, bodies: list[tuple[str, Graph]]) -> list[tuple[str, Graph]]:
    """Those of a node's graphs that inference has not ruled out."""
    run = {run.graph for run in caller.sized.calls.get(node, ())}
    return [named for named in bodies if named[1] in run] or bodies


def _turns(runs: Iterable[Run]) -> list[tuple[Graph, int | None]]:
    return [(run.graph, run.times) for run in runs]


def _handed_on(body: Graph) -> set[int]:
    found = set()
    for index, (given, output) in enumerate(zip(body.inputs, body.outputs, strict=True)):
        member: Member | None = output
        for _ in range(_MAX_IDENTITIES):
            if member and member.inputs and (member is output or member.info.passes_through):
                value = body.resolve(member.ref(0))
                member = value.producer if value else None
        if member is given:
            found.add(index)
    return found


def runs_once(node: Node, attribute: str) -> bool:
    return node.info.control == "branch" or node.info.is_call(attribute)


def _is_argument(value: Value) -> bool:
    return isinstance(value.producer, Declared) and value.producer.role == "input"
