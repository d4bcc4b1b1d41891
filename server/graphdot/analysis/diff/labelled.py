"""One graph as matching sees it: labelled vertices, and hashes of what surrounds each."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from graphdot.analysis.diff.traits import TensorDigest, TraitReader, Traits
from graphdot.caching import lazy
from graphdot.cancel import CancelToken
from graphdot.ir.graph import Graph, Model, Value
from graphdot.ir.members import Declared, Member, Node

# In place of a slot, for the inputs whose order means nothing.
CONTROL, CAPTURE = -1, -2


class Neighbour(NamedTuple):
    """An edge, seen from one end: the reader's slot, the producer's port, and the other end."""

    slot: int
    port: int
    other: int


class LabelledGraph:
    """A vertex is a position in the wiring. An initializer that is read is a trait of its readers instead."""

    kind: Hashes
    form: Hashes
    exact: Hashes

    def __init__(self, graph: Graph, reader: TraitReader, inner: Mapping[Graph, LabelledGraph]) -> None:
        """`inner` has the graphs that this one runs, but for those that run it in turn."""
        self.graph = graph
        wiring = graph.wiring
        self.members = members = wiring.members
        places: dict[Member, int] = {
            m: place for ends in (graph.inputs, graph.outputs) for place, m in enumerate(ends)
        }
        self.order = [at for at in wiring.order if self._is_vertex(at, places)]
        self.traits: dict[int, Traits] = {}
        # For each vertex, the stored tensors that it reads, by slot.
        self.weights: dict[int, dict[int, TensorDigest]] = {}
        self.sources: list[list[Neighbour]] = [[] for _ in members]
        self.targets: list[list[Neighbour]] = [[] for _ in members]
        self.bodies: dict[int, list[tuple[str, Graph]]] = {}
        # The vertices that read something which another graph defines, or none does.
        self.loose = {dangling.target for dangling in wiring.dangling}
        for dangling in wiring.dangling:
            if dangling.slot >= 0 and (value := graph.resolve(dangling.ref)):
                self._read_weight(reader, dangling.target, dangling.slot, value)
        kind, form, exact = ([0] * len(members) for _ in range(3))
        for at in self.order:
            member = members[at]
            traits = self.traits[at] = reader.of(graph, member, places.get(member, 0))
            self._link(reader, at)
            kind[at], form[at], exact[at] = hash(traits.float_op or traits.op), traits.form, traits.exact
            if weights := self.weights.get(at):
                form[at] = hash((form[at], *sorted((slot, hash(w.type)) for slot, w in weights.items())))
                exact[at] = hash((exact[at], frozenset(weights.items())))
            if isinstance(member, Node) and (bodies := member.runs(graph)):
                self.bodies[at] = bodies
                run = [(name, inner[body]) for name, body in bodies if body in inner]
                form[at] = hash((form[at], frozenset((name, side.form.whole) for name, side in run)))
                exact[at] = hash((exact[at], frozenset((name, side.exact.whole) for name, side in run)))
        # Three strengths of likeness: the op type, all but the weights' values, and everything.
        self.kind, self.form, self.exact = (Hashes(self, labels) for labels in (kind, form, exact))

    def without(self, at: int) -> LabelledGraph:
        """As if the vertex were not there, and its readers read its first input."""
        side, (_, port, source) = copy.copy(self), self.sources[at][0]
        side.order = [other for other in self.order if other != at]
        side.sources, side.targets = self.sources.copy(), self.targets.copy()
        for link in self.sources[at]:
            side.targets[link.other] = [each for each in side.targets[link.other] if each.other != at]
        side.targets[source] += [link._replace(port=port) for link in self.targets[at]]
        for _, _, reader in self.targets[at]:
            links = self.sources[reader]
            side.sources[reader] = [Neighbour(x.slot, port, source) if x.other == at else x for x in links]
        side.kind, side.form, side.exact = (Hashes(side, h.own) for h in (self.kind, self.form, self.exact))
        return side

    @lazy
    def names(self) -> list[object]:
        """An input and an output may have a node's name, and are not that node."""
        return [
            (member.role, member.signature, member.name) if isinstance(member, Declared) else member.label
            for member in self.members
        ]

    def _is_vertex(self, at: int, places: Mapping[Member, int]) -> bool:
        member = self.members[at]
        if not isinstance(member, Declared):
            return True
        if member.role == "initializer":
            return not self.graph.wiring.outgoing[at]
        return member in places or (member.role in ("input", "output") and bool(member.signature))

    def _link(self, reader: TraitReader, at: int) -> None:
        for source, port, _, slot, kind in self.graph.wiring.incoming[at]:
            if _stored(self.members[source]):
                if slot >= 0:
                    self._read_weight(reader, at, slot, Value(self.graph, self.members[source], 0))
                continue
            slot = CONTROL if kind == "control" else CAPTURE if kind == "capture" else slot
            self.sources[at].append(Neighbour(slot, port, source))
            self.targets[source].append(Neighbour(slot, port, at))

    def _read_weight(self, reader: TraitReader, at: int, slot: int, value: Value) -> None:
        member = value.producer
        # A companion file's constants are weights of this graph too.
        is_weight = _stored(member) or value.graph.model is not self.graph.model
        if is_weight and member.constant:
            self.weights.setdefault(at, {})[slot] = reader.weight(value.graph, member, member.constant)


class Hashes:
    """Equal hashes mean equal surroundings, whatever the names and the order of the file."""

    def __init__(self, side: LabelledGraph, own: list[int]) -> None:
        self._order = side.order
        self._sources = side.sources
        self._targets = side.targets
        self.own = own

    @lazy
    def upstream(self) -> list[int]:
        """Of a vertex and all that it depends on."""
        return _folded(self.own, self._order, self._sources)

    @lazy
    def downstream(self) -> list[int]:
        """Of a vertex and all that depends on it, with the constants that those read."""
        leaves = [[link for link in links if not self._sources[link.other]] for links in self._sources]
        return _folded(_folded(self.own, self._order, leaves), self._order[::-1], self._targets)

    @lazy
    def everywhere(self) -> list[int]:
        return _folded(_folded(self.upstream, self._order[::-1], self._targets), self._order, self._sources)

    @lazy
    def nearby(self) -> list[int]:
        """Of a vertex and its neighbours."""
        hashes = self.own.copy()
        for at in self._order:
            around = [_around(self.own, links[at]) for links in (self._sources, self._targets)]
            hashes[at] = hash((self.own[at], *around))
        return hashes

    @lazy
    def whole(self) -> int:
        return hash(tuple(sorted(self.upstream[at] for at in self._order)))


def label_graphs(model: Model, reader: TraitReader, cancel: CancelToken) -> dict[Graph, LabelledGraph]:
    """Callees first, since a call is as like another as their functions are."""
    sides: dict[Graph, LabelledGraph] = {}
    entered: set[Graph] = set()
    pending = list(reversed(model.graphs))
    while pending:
        cancel.check()
        graph = pending[-1]
        if graph not in entered:
            entered.add(graph)
            nodes = graph.nodes if graph.root.functions else graph.subgraphs
            pending += [body for node in nodes for _, body in node.runs(graph) if body not in entered]
        elif pending.pop() not in sides:
            sides[graph] = LabelledGraph(graph, reader, sides)
    return sides


def _stored(member: Member) -> bool:
    return isinstance(member, Declared) and member.role == "initializer"


def _folded(own: list[int], order: Sequence[int], links: Sequence[Sequence[Neighbour]]) -> list[int]:
    hashes = own.copy()
    for at in order:
        if links[at]:
            hashes[at] = hash((own[at], _around(hashes, links[at])))
    return hashes


def _around(hashes: list[int], links: Sequence[Neighbour]) -> tuple[tuple[int, int, int], ...]:
    return tuple(sorted([(2 * slot, port, hashes[other]) for slot, port, other in links]))
