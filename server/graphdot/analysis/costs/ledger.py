"""Sums costs over any set of nodes, with all that they run."""

from __future__ import annotations

import graphlib
from collections.abc import Hashable, Iterable, Sequence

from graphdot.analysis.costs.cost import Cost
from graphdot.analysis.costs.sizes import at_batch_one
from graphdot.analysis.costs.weights import Stored, Weights
from graphdot.analysis.costs.work import Tally, Workload
from graphdot.ir.cost_rule import Dims
from graphdot.ir.facts import Facts
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Declared, Member, Node
from graphdot.lazy import kept_on, lazy

# Calls below this depth are not counted, and are listed as such.
_MAX_CALL_DEPTH = 48


def ledger_of(facts: Facts) -> Ledger:
    """Pictures and details share one."""
    return kept_on(facts, Ledger)


class Ledger:
    """Positions are those of a graph's wiring. Those of declared values cost nothing."""

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self._weights = Weights(facts, self._inputs, self._arguments)
        self._workloads: dict[Graph, Workload] = {}
        self._calls: dict[Hashable, Tally] = {}
        self._read: dict[Node, Stored] = {}

    @lazy
    def applies(self) -> bool:
        """A pipeline's nodes are programs, whose weights and work its file does not tell."""
        return all(node.catalogued for node in self.facts.model.main.nodes[:1])

    @lazy
    def stored_count(self) -> int:
        """How many constants, variables and initializers the model has."""
        graphs = self.facts.model.graphs
        return sum(len(graph.initializers) + sum(n.info.is_stored for n in graph.nodes) for graph in graphs)

    def cost(self, graph: Graph, positions: Sequence[int]) -> Cost:
        tally = self.tally(graph, positions)
        if not self.applies:
            return Cost(None, None, None, None, False, dict(tally.nodes))
        parameters, weight_bytes = self.parameters(graph, positions) or (None, None)
        return Cost(
            parameters,
            weight_bytes,
            tally.activation_bytes,
            tally.total_flops,
            tally.batch_assumed,
            dict(tally.uncounted),
            dict(tally.unsized),
        )

    def parameters(self, graph: Graph, positions: Iterable[int]) -> tuple[int, int] | None:
        """How many these nodes compute with, and their bytes; None if a size is not known."""
        stored: list[Value] = []
        pending, seen = [(graph, positions)], {graph}
        while pending:
            current, inside = pending.pop()
            nodes = current.nodes
            for node in (nodes[at] for at in inside if at < len(nodes)):
                if node not in self._read:
                    self._read[node] = self._weights.read_by(current, node)
                stored += self._read[node]
                for _, body in self.bodies(current).get(node, ()):
                    if body not in seen:
                        seen.add(body)
                        pending.append((body, range(len(body.nodes))))
        # What is passed to a function was counted where it is called.
        return self._weights.measure(v for v in stored if v.graph is graph or not _is_argument(v))

    def carried(self, value: Value) -> tuple[int, int] | None:
        """The parameters that a constant value is made from, and their bytes."""
        return self._weights.measure(self._weights.behind(value) or ())

    def tally(self, graph: Graph, positions: Iterable[int]) -> Tally:
        return self._tally(self._workload(graph), positions, ())

    def running(self, graph: Graph) -> Sequence[int]:
        """The nodes that a run of the graph needs: those of its first signature, or else all."""
        wiring, count = graph.wiring, len(graph.nodes)
        if not (graph.signatures and graph.inputs and graph.outputs):
            return range(count)
        needed = wiring.reachable([wiring.position[member] for member in graph.outputs], upstream=True)
        return sorted(at for at in needed if at < count)

    def bodies(self, graph: Graph) -> dict[Node, list[tuple[str, Graph]]]:
        """For each node that runs other graphs, each of them with its attribute's name."""
        return self._bodies[graph]

    def _tally(self, workload: Workload, positions: Iterable[int], within: tuple[Graph, ...]) -> Tally:
        """`within` are the graphs whose calls led here."""
        graph, work = workload.graph, workload.work
        tally, nodes, bodies = Tally(), graph.nodes, self.bodies(graph)
        for position in positions:
            if position >= len(nodes):
                continue
            node, own = nodes[position], work[position]
            if node in bodies and (inner := self._run_by(workload, node, (*within, graph))):
                tally.add(inner)
                continue
            op = node.distinct_op
            tally.nodes[op] += 1
            if node.info.cost is None or node in bodies:
                tally.uncounted[op] += 1
            elif own.flops is None:
                tally.unsized[op] += 1
                tally.lacks_layer |= node.info.category == "layer"
            elif own.flops:
                tally.flops[op] += own.flops
            if self._weights.behind(Value(graph, node, 0)) is None:
                tally.add_bytes(own.output_bytes)
            tally.batch_assumed |= own.batch_assumed
        return tally

    def _run_by(self, caller: Workload, node: Node, within: tuple[Graph, ...]) -> Tally | None:
        """A call's body, or the dearest branch that may be taken. How often a loop turns is not known."""
        bodies = self.bodies(caller.graph)[node]
        recursive = any(body in within for _, body in bodies)
        if not _runs_once(node, bodies[0][0]) or len(within) > _MAX_CALL_DEPTH or recursive:
            return None
        taken = {run.graph for run in caller.facts.calls.get(node, ())}
        bodies = [named for named in bodies if named[1] in taken] or bodies
        tallies = [self._call(caller, node, attribute, body, within) for attribute, body in bodies]
        return max(tallies, key=lambda tally: (tally.total_flops is None, tally.total_flops))

    def _call(
        self, caller: Workload, node: Node, attribute: str, body: Graph, within: tuple[Graph, ...]
    ) -> Tally:
        """The work of `body` with the shapes and attributes of this one call."""
        run = next((run for run in caller.facts.calls.get(node, ()) if run.graph is body), None)
        passed = self._passed(caller.graph, node, attribute, body)
        sizes: dict[Member, Dims | None] = {
            m: value and caller.sizes_of(value) for m, value in zip(body.inputs, passed, strict=True)
        }
        given = node.gives(body, caller.given)
        # Without inference, calls that nest deeply could multiply the work without bound.
        key = body, run, *sizes.values(), repr(given), body.owner and caller
        if key not in self._calls:
            workload = Workload(
                caller.facts.within(run) if run else self.facts,
                body,
                lambda value: sizes.get(value.producer) if value.graph is body else caller.sizes_of(value),
                given,
            )
            self._calls[key] = self._tally(workload, range(len(body.nodes)), within)
        return self._calls[key]

    def _workload(self, graph: Graph, depth: int = 0) -> Workload:
        if graph not in self._workloads:
            self._workloads[graph] = Workload(self.facts, graph, lambda v: self._outside(graph, v, depth))
        return self._workloads[graph]

    def _outside(self, graph: Graph, value: Value, depth: int) -> Dims | None:
        """The sizes of an input on which all callers agree, or of a captured value."""
        sources = self._arguments(value) if value.graph is graph else [value]
        if not sources or value.graph.model is not graph.model:
            return at_batch_one(self.facts.type_of(value).shape)
        found = set()
        for source in sources:
            if source is None or source.graph is graph or depth > _MAX_CALL_DEPTH or self._recursive:
                return None
            position = source.graph.wiring.position[source.producer]
            found.add(self._workload(source.graph, depth + 1).sizes(position, source.port))
        return found.pop() if len(found) == 1 else None

    def _inputs(self, graph: Graph, node: Node) -> Sequence[Value | None]:
        wiring = graph.wiring
        edges = wiring.incoming[wiring.position[node]]
        if len(edges) != len(node.inputs) or node.bodies:
            return node.data_inputs(graph)
        return [Value(graph, wiring.members[e.source], e.port) for e in edges if e.kind != "control"]

    def _arguments(self, value: Value) -> list[Value | None]:
        """What each caller passes for an input of a function or a subgraph."""
        graph = value.graph
        if not (graph.parent and value.producer in graph.inputs):
            return []
        index = graph.inputs.index(value.producer)
        return [self._passed(*call, graph)[index] for call in self._callers.get(graph, ())]

    def _passed(self, caller: Graph, node: Node, attribute: str, body: Graph) -> list[Value | None]:
        """For each input of `body`; None where it changes from turn to turn."""
        given = self._inputs(caller, node)
        slots = node.info.body_ports(attribute, len(given), len(body.inputs), 0).inputs
        return [given[slot] if _runs_once(node, attribute) and slot >= 0 else None for slot in slots]

    @lazy
    def _bodies(self) -> dict[Graph, dict[Node, list[tuple[str, Graph]]]]:
        found = {}
        for graph in self.facts.model.graphs:
            nodes = graph.nodes if graph.root.functions else graph.subgraphs
            listed = ((node, node.runs(graph)) for node in nodes)
            found[graph] = {node: bodies for node, bodies in listed if bodies}
        return found

    @lazy
    def _callers(self) -> dict[Graph, list[tuple[Graph, Node, str]]]:
        found: dict[Graph, list[tuple[Graph, Node, str]]] = {}
        for graph, owners in self._bodies.items():
            for node, bodies in owners.items():
                for attribute, body in bodies:
                    found.setdefault(body, []).append((graph, node, attribute))
        return found

    @lazy
    def _recursive(self) -> bool:
        """Whether some function calls itself, be it through others."""
        callers = {graph: [caller for caller, _, _ in calls] for graph, calls in self._callers.items()}
        try:
            graphlib.TopologicalSorter(callers).prepare()
        except graphlib.CycleError:
            return True
        return False


def _runs_once(node: Node, attribute: str) -> bool:
    return node.info.control == "branch" or node.info.is_call(attribute)


def _is_argument(value: Value) -> bool:
    return isinstance(value.producer, Declared) and value.producer.role == "input"
