"""Which nodes run which graphs."""

from collections import Counter, deque
from collections.abc import Container, Iterable
from typing import NamedTuple

from graphdot.caching import lazy
from graphdot.ir.graph import Graph, Model, Value
from graphdot.ir.members import Node
from graphdot.ir.op_info import BodyPorts, OpInfo

# An exporter's function for one operator has about this many ops at most, with its special cases.
_MAX_COMPACT_OPS = 32
# A loop of no more ops than this is one recurrent layer.
_MAX_CELL_OPS = 64


class OpType(NamedTuple):
    """What ops are counted by."""

    name: str
    info: OpInfo


def count_ops(nodes: Iterable[Node]) -> Counter[OpType]:
    counts = Counter((node.short_op or node.distinct_op, node.info) for node in nodes)
    return Counter({OpType(*op): count for op, count in counts.items()})


class Site(NamedTuple):
    """The node at `position` of `caller` runs `body`, which its `attribute` names."""

    caller: Graph
    position: int
    attribute: str
    body: Graph

    @property
    def node(self) -> Node:
        return self.caller.nodes[self.position]

    @property
    def is_call(self) -> bool:
        return self.node.info.is_call(self.attribute)

    @property
    def ports(self) -> BodyPorts:
        given = sum(not ref.control for ref in self.node.refs)
        counts = len(self.body.inputs), len(self.body.outputs)
        return self.node.info.body_ports(self.attribute, given, *counts)


class Calls:
    """The call graph of one model, with subgraph attributes counted as calls."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._sites: dict[Graph, dict[int, list[Site]]] = {}
        self._ops: dict[Graph, Counter[OpType]] = {}

    def sites(self, graph: Graph) -> dict[int, list[Site]]:
        """By the position of the node."""
        if graph not in self._sites:
            found = {}
            for position, node in enumerate(graph.nodes if graph.root.functions or graph.subgraphs else ()):
                if bodies := node.runs(graph):
                    found[position] = [Site(graph, position, name, body) for name, body in bodies]
            self._sites[graph] = found
        return self._sites[graph]

    def callers(self, graph: Graph) -> list[Site]:
        return self._callers.get(graph, []) if graph.parent else []

    def argument(self, value: Value, *, only: bool) -> Value | None:
        """What a function's first caller passes for an input; with `only`, none if there are others."""
        graph = value.graph
        sites = self.callers(graph)
        if (
            not sites
            or (only and len(sites) > 1)
            or not sites[0].is_call
            or value.producer not in graph.inputs
        ):
            return None
        slot = sites[0].ports.inputs[graph.inputs.index(value.producer)]
        return sites[0].caller.resolve(sites[0].node.ref(slot)) if slot >= 0 else None

    def route(self, start: Graph, goal: Graph, among: Container[int] | None = None) -> list[Site] | None:
        """The shortest chain of calls from one graph to another. `among` are the nodes it may start at."""
        onward: dict[Graph, Site | None] = {goal: None}
        pending = deque([goal])
        while pending and start not in onward:
            for site in self.callers(pending.popleft()):
                is_barred = among is not None and site.caller is start and site.position not in among
                if site.caller not in onward and not is_barred:
                    onward[site.caller] = site
                    pending.append(site.caller)
        if start not in onward:
            return None
        chain = []
        while step := onward[start]:
            chain.append(step)
            start = step.body
        return chain

    def ops(self, graph: Graph) -> Counter[OpType]:
        """How often each op type occurs in a graph and all that it runs. Recursion counts once."""
        pending, entered = [graph], set()
        while pending:
            current = pending[-1]
            bodies = [site.body for sites in self.sites(current).values() for site in sites]
            if current not in entered and current not in self._ops:
                entered.add(current)
                pending += [body for body in bodies if body not in entered]
                continue
            pending.pop()
            if current not in self._ops:
                sites = self.sites(current)
                plain = (
                    n for at, n in enumerate(current.nodes) if at not in sites or not sites[at][0].is_call
                )
                working = (n for n in plain if not (n.info.is_stored or n.info.reads_variable))
                total = count_ops(working)
                for body in bodies:
                    total.update(self._ops.get(body, ()))
                self._ops[current] = total
        return self._ops[graph]

    def is_compact(self, sites: list[Site]) -> bool:
        """Whether what a node runs is about one layer's worth."""
        counts = sum((self.ops(site.body) for site in sites), Counter[OpType]())
        layers = [count for op, count in counts.items() if op.info.category == "layer"]
        return counts.total() <= _MAX_COMPACT_OPS and max(layers, default=0) <= 1

    def is_recurrent(self, graph: Graph, scope: str) -> bool:
        """Whether a module's own loop steps one cell. All else in it is that loop's plumbing."""
        for at, sites in self.sites(graph).items() if scope else ():
            node = graph.nodes[at]
            if node.info.control == "loop" and "/".join(node.scope) == scope:
                return sum(self.ops(site.body).total() for site in sites) <= _MAX_CELL_OPS
        return False

    @lazy
    def _callers(self) -> dict[Graph, list[Site]]:
        index: dict[Graph, list[Site]] = {}
        for graph in self._model.graphs:
            for sites in self.sites(graph).values():
                for site in sites:
                    index.setdefault(site.body, []).append(site)
        return index
