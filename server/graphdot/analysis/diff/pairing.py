"""Pairs the graphs of two models: main graphs, subgraphs, and functions whatever their names."""

import re
from collections import deque
from collections.abc import Callable, Hashable, Mapping

from graphdot.analysis.diff.attempts import match
from graphdot.analysis.diff.labelled import LabelledGraph
from graphdot.analysis.diff.matching import Matching
from graphdot.cancel import CancelToken
from graphdot.ir.graph import Graph, Model

_NUMBERS = re.compile(r"_?\d+")


def pair_graphs(
    old: Model,
    new: Model,
    sides: tuple[Mapping[Graph, LabelledGraph], Mapping[Graph, LabelledGraph]],
    cancel: CancelToken,
) -> list[Matching]:
    """Each graph comes after the one around it."""
    matchings: list[Matching] = []
    taken: tuple[set[Graph], set[Graph]] = set(), set()
    pending: deque[tuple[Graph, Graph]] = deque()

    def pair(a: Graph, b: Graph) -> None:
        if a not in taken[0] and b not in taken[1]:
            taken[0].add(a)
            taken[1].add(b)
            pending.append((a, b))

    def pair_functions(key: Callable[[LabelledGraph], Hashable]) -> None:
        for a, b in zip(old.roots, new.roots, strict=False):
            waiting: dict[Hashable, deque[Graph]] = {}
            for function in sorted(set(a.functions) - taken[0], key=lambda graph: graph.id):
                waiting.setdefault(key(sides[0][function]), deque()).append(function)
            for function in sorted(set(b.functions) - taken[1], key=lambda graph: graph.id):
                if alike := waiting.get(key(sides[1][function])):
                    pair(alike.popleft(), function)
        while pending:
            a, b = pending.popleft()
            matching = match(sides[0][a], sides[1][b], cancel)
            matchings.append(matching)
            for at, bodies in matching.old.bodies.items():
                counterparts = matching.new.bodies.get(matching.forward[at], [])
                for (_, body), (_, other) in zip(sorted(bodies, key=_name), sorted(counterparts, key=_name)):  # noqa: B905
                    if body.kind == other.kind:
                        pair(body, other)

    for roots in zip(old.roots, new.roots, strict=False):
        pair(*roots)
    pair_functions(lambda side: (side.graph.id, side.exact.whole))
    pair_functions(lambda side: (_NUMBERS.sub("", side.graph.id), side.exact.whole))
    pair_functions(lambda side: side.exact.whole)
    pair_functions(lambda side: side.graph.id)
    pair_functions(lambda side: side.form.whole)
    pair_functions(lambda side: _NUMBERS.sub("", side.graph.id))
    return matchings


def _name(body: tuple[str, Graph]) -> str:
    return body[0]
