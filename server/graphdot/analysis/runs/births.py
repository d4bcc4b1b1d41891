"""Follows a NaN or an infinity from an output back to where it was born."""

import functools
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from graphdot.analysis.tensors.stored import stored_in
from graphdot.analysis.tensors.survey import measure
from graphdot.analysis.tensors.uses import is_mask
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Member, Node
from graphdot.runtimes.messages import Summary

Kind = Literal["NaN", "inf", "-inf"]

# What may have turned into each kind, the likeliest first.
_CAUSES: dict[Kind, tuple[Kind, ...]] = {
    "NaN": ("NaN", "inf", "-inf"),
    "inf": ("inf", "-inf"),
    "-inf": ("-inf", "inf"),
}


class Birth(NamedTuple):
    """The first tensor of the way to an output."""

    value: Value
    kind: Kind
    # The weight or the input that its node has it from, if it did not make it.
    source: Value | None = None


_State = tuple[Value, Kind]


def kinds_in(summary: Summary) -> list[Kind]:
    counts = summary["nans"], summary["positive_infinities"], summary["negative_infinities"]
    return [kind for kind, count in zip(_CAUSES, counts, strict=True) if count]


def first_birth(graph: Graph, tensors: Mapping[str, Summary], outputs: Iterable[Value]) -> Birth | None:
    """The earliest of those that reach an output. A mask's counts only if it arrives as it is."""
    return _Tracer(graph, tensors).first(outputs)


class _Tracer:
    def __init__(self, graph: Graph, tensors: Mapping[str, Summary]) -> None:
        self._graph = graph
        self._tensors = tensors
        self._rank = {graph.wiring.members[at]: rank for rank, at in enumerate(graph.wiring.order)}
        self._stored = functools.cache(self._read_stored)

    def first(self, outputs: Iterable[Value]) -> Birth | None:
        ends = [(value, kind) for value in outputs for kind in self._kinds(value)]
        parents: dict[_State, list[_State]] = {}
        pending = list(ends)
        while pending:
            state = pending.pop()
            if state not in parents:
                parents[state] = self._parents(*state)
                pending += parents[state]
        # For each, its birth, and whether that is only a mask.
        found: dict[_State, tuple[bool, int, Birth]] = {}
        for state in sorted(parents, key=lambda state: self._rank[state[0].producer]):
            value, kind = state
            here = self._rank[value.producer], Birth(value, kind)
            inherited = [(parent, found[parent]) for parent in parents[state] if parent in found]
            if not inherited:
                found[state] = (self._is_stored(value) and self._stored(value.producer)[1], *here)
                continue
            (source, _), best = min(inherited, key=lambda each: each[1][:2])
            if best[0] and kind == "NaN":
                # A mask is meant to be infinite. It is this node that makes something else of it.
                best = (False, *here)
            elif best[2].value == source and (self._is_stored(source) or not self._is_computed(source)):
                best = (best[0], here[0], Birth(value, kind, source))
            found[state] = best
        return min((found[end] for end in ends), key=lambda each: each[:2])[2] if ends else None

    def _parents(self, value: Value, kind: Kind) -> list[_State]:
        if not self._is_computed(value):
            return []
        inputs = self._inputs(value.producer)
        for cause in _CAUSES[kind]:
            # Weights are read only where no computed tensor explains it.
            for are_stored in (False, True):
                chosen = (each for each in inputs if self._is_stored(each) == are_stored)
                if parents := [(each, cause) for each in chosen if cause in self._kinds(each)]:
                    return parents
        return []

    def _inputs(self, member: Member) -> list[Value]:
        """Where one was not measured, as inside a loop, what that was made of."""
        wiring = self._graph.wiring
        found, pending, seen = [], [member], {member}
        while pending:
            for edge in wiring.incoming[wiring.position[pending.pop()]]:
                value = Value(self._graph, wiring.members[edge.source], edge.port)
                if edge.kind in ("control", "back"):
                    continue
                if value.name in self._tensors or self._is_stored(value):
                    found.append(value)
                elif value.producer not in seen:
                    seen.add(value.producer)
                    pending.append(value.producer)
        return found

    def _kinds(self, value: Value) -> list[Kind]:
        if value.name in self._tensors:
            return kinds_in(self._tensors[value.name])
        return self._stored(value.producer)[0] if self._is_stored(value) else []

    def _is_stored(self, value: Value) -> bool:
        return value.producer.constant is not None

    def _is_computed(self, value: Value) -> bool:
        producer = value.producer
        return isinstance(producer, Node) and not (producer.info.is_input or self._is_stored(value))

    def _read_stored(self, member: Member) -> tuple[list[Kind], bool]:
        """What is not finite in a constant, and whether that is meant."""
        stored = stored_in(self._graph, member)
        found = measure(stored).statistics if stored else None
        if not (stored and found):
            return [], False
        counts = found.nans, found.positive_infinities, found.negative_infinities
        return [kind for kind, count in zip(_CAUSES, counts, strict=True) if count], is_mask(stored, found)
