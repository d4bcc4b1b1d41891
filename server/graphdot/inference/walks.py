"""The record of inference over a graph, and the reply that is made of all such records."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from graphdot.inference.facts import Fact, FactTuple, ShapeFault, join_all
from graphdot.inference.messages import FaultResult, InferenceReply, RunResult
from graphdot.inference.program import Plan
from graphdot.workers.steps import STEPS

# Whether a graph runs when the node that calls it does.
NEVER_RUNS, MAY_RUN, RUNS = range(3)

# Calls and subgraphs deeper than this are not entered, which also ends recursive functions.
MAX_CALL_DEPTH = 100
# Loop variables settle in two or three passes. Those that have not by now are given up.
MAX_LOOP_PASSES = 8
# Nested calls and loops can multiply the work without bound. This many visits take some seconds.
_SPARE_VISITS = 1_000_000
_VISITS_PER_ITEM = 10


class Walk:
    """One pass over one graph, with one set of arguments."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.facts: list[FactTuple] = [()] * len(plan.items)
        self.results: FactTuple = ()
        # Each with its item's position, and the facts that it is about.
        self.faults: list[tuple[int, ShapeFault, FactTuple]] = []
        # By the position of the node that makes them.
        self.calls: dict[int, list[Call]] = {}


class Call(NamedTuple):
    walk: Walk
    certainty: int = RUNS
    # A trial shows what goes wrong in one special case, such as a loop's first turn. Its shapes are not kept.
    trial: bool = False
    # For a graph of a loop, how often it runs, if that is known.
    times: int | None = None

    @property
    def is_run(self) -> bool:
        return not self.trial and self.certainty != NEVER_RUNS


def settle(initial: FactTuple, widen: Callable[[FactTuple], FactTuple]) -> FactTuple:
    """What holds of a loop's variables on every turn. `widen` forgets whatever one more turn changes."""
    state = initial
    for _ in range(2):
        for _ in range(MAX_LOOP_PASSES):
            state, before = widen(state), state
            if state == before:
                return state
        # Values that are handed from one variable to the next take a pass each, and the shapes may yet hold.
        state = tuple(fact._replace(value=None) for fact in state)
    return tuple(Fact(fact.dtype) for fact in initial)


class Findings:
    """Gathers walks. A graph that is entered with several sets of arguments shows what holds for all."""

    def __init__(self, plans: list[Plan]) -> None:
        self.facts: list[list[FactTuple] | None] = [None] * len(plans)
        # By graph and item: the fault's certainty, the fault, and the facts that it is about.
        self.faults: dict[tuple[int, int], tuple[int, ShapeFault, FactTuple]] = {}
        self.exhausted = False
        self._visits = _SPARE_VISITS + _VISITS_PER_ITEM * sum(len(plan.items) for plan in plans)
        self._seen: set[Call] = set()
        self._walks: dict[Walk, None] = {}

    def admit(self, plan: Plan, depth: int) -> bool:
        """Whether the limits allow one more walk."""
        STEPS.checkpoint()
        self._visits -= len(plan.items) + 1
        self.exhausted |= self._visits < 0
        return depth < MAX_CALL_DEPTH and not self.exhausted

    def add(self, first: Call) -> None:
        pending = [first]
        while pending:
            call = pending.pop()
            if call in self._seen or (call.trial and call.certainty != RUNS):
                continue
            self._seen.add(call)
            walk, graph = call.walk, call.walk.plan.index
            if not call.trial:
                self._walks[walk] = None
                known = self.facts[graph]
                self.facts[graph] = walk.facts if known is None else list(map(_join, known, walk.facts))
            for position, fault, facts in walk.faults:
                if call.certainty > self.faults.get((graph, position), (-1,))[0]:
                    self.faults[graph, position] = (call.certainty, fault, facts)
            pending += [
                Call(inner.walk, min(inner.certainty, call.certainty), inner.trial or call.trial)
                for calls in reversed(walk.calls.values())
                for inner in reversed(calls)
            ]

    def reply(self, show: Callable[[Fact], Any], *, sure_from: int) -> InferenceReply:
        """`show` gives a fact's dtype, shape and element. A fault of a lower certainty is not `sure`."""
        rows: dict[FactTuple, int] = {(): 0}
        graphs = [[rows.setdefault(facts, len(rows)) for facts in graph or ()] for graph in self.facts]
        faults = [
            FaultResult(graph, position, *fault, tuple(map(show, facts)), certainty >= sure_from)
            for (graph, position), (certainty, fault, facts) in sorted(self.faults.items())
            if certainty != NEVER_RUNS
        ]
        runs = self._runs(rows)
        types = [tuple(map(show, facts)) for facts in rows]
        stale = frozenset(row for facts, row in rows.items() if any(fact.stale for fact in facts))
        return InferenceReply(types, graphs, runs, faults, self.exhausted, stale_rows=stale)

    def _runs(self, rows: dict[FactTuple, int]) -> list[RunResult]:
        numbers = {walk: number for number, walk in enumerate(self._walks)}
        return [
            RunResult(
                walk.plan.index,
                None
                if walk.facts == self.facts[walk.plan.index]
                else [rows.setdefault(facts, len(rows)) for facts in walk.facts],
                {
                    at: [(numbers[c.walk], c.times) for c in calls if c.is_run]
                    for at, calls in walk.calls.items()
                },
            )
            for walk in numbers
        ]


def _join(a: FactTuple, b: FactTuple) -> FactTuple:
    return a if a == b else join_all(a, b)
