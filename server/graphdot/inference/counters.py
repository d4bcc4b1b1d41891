"""The number of turns of a loop that compares a counter with a bound. Only the standard library is used."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from graphdot.inference.facts import NOTHING, Fact, at
from graphdot.inference.program import Item
from graphdot.inference.walks import Walk

# An expression is followed through this many ops.
_MAX_STEPS = 12


class Arithmetic(NamedTuple):
    """A dialect's names for the ops that counters and conditions are made of."""

    identity: str
    conjunction: str
    # Each with the sign of its second input.
    sums: Mapping[str, int]
    # Each as the sign and the margin for which it means `sign * (second - first) >= margin`.
    comparisons: Mapping[str, tuple[int, int]]


class Counter(NamedTuple):
    """An integer that is `start + step * turn`."""

    start: int
    step: int


class LoopGraph:
    """The body or the condition of a loop, walked with what holds on every turn."""

    def __init__(self, walk: Walk, ops: Arithmetic) -> None:
        self._walk = walk
        self._plan = walk.plan
        self._ops = ops

    def counter(self, initial: Fact, input_index: int, output_index: int) -> Counter | None:
        """If that output of a body is that input plus a constant."""
        start = integer(initial)
        if start is None:
            return None
        # Seen from this turn, the input is the turn's number, and the output that plus the step.
        only = [Counter(0, 1) if n == input_index else None for n in range(len(self._plan.inputs))]
        output = self._value(self._output(output_index), only, _MAX_STEPS)
        return Counter(start, output.start) if output and output.step == 1 else None

    def turns_while(self, output_index: int, inputs: Sequence[Counter | None]) -> float | None:
        """The first turn on which that output is false: infinite for never, None if that is not known."""
        return self._first_false(self._output(output_index), inputs, _MAX_STEPS)

    def _first_false(
        self, position: int | None, inputs: Sequence[Counter | None], steps: int
    ) -> float | None:
        if position is None or not steps:
            return None
        item, fact = self._plan.items[position], self._fact(position)
        if fact.value in ((True,), (False,)):
            return math.inf if fact.value == (True,) else 0
        op, sources = self._op(item)
        if op in (self._ops.identity, self._ops.conjunction):
            ends = [self._first_false(source, inputs, steps - 1) for source in sources]
            return None if None in ends else min((end for end in ends if end is not None), default=None)
        if op not in self._ops.comparisons or len(sources) != 2:
            return None
        first, second = (self._value(source, inputs, steps - 1) for source in sources)
        if first is None or second is None:
            return None
        sign, margin = self._ops.comparisons[op]
        room, closing = sign * (second.start - first.start) - margin, sign * (first.step - second.step)
        if room < 0:
            return 0
        return room // closing + 1 if closing > 0 else math.inf

    def _value(self, position: int | None, inputs: Sequence[Counter | None], steps: int) -> Counter | None:
        if position is None or not steps:
            return None
        if (constant := integer(self._fact(position))) is not None:
            return Counter(constant, 0)
        if position in self._plan.inputs:
            index = self._plan.inputs.index(position)
            return inputs[index] if index < len(inputs) else None
        op, sources = self._op(self._plan.items[position])
        if op == self._ops.identity and sources:
            return self._value(sources[0], inputs, steps - 1)
        if op not in self._ops.sums or len(sources) != 2:
            return None
        first, second = (self._value(source, inputs, steps - 1) for source in sources)
        if first is None or second is None:
            return None
        sign = self._ops.sums[op]
        return Counter(first.start + sign * second.start, first.step + sign * second.step)

    def _op(self, item: Item) -> tuple[str, list[int | None]]:
        return "" if item.domain else item.op, [self._producer(symbol) for symbol, _, _ in item.refs]

    def _output(self, index: int) -> int | None:
        outputs = self._plan.outputs
        refs = self._plan.items[outputs[index]].refs if index < len(outputs) else ()
        return self._producer(refs[0][0]) if refs else None

    def _producer(self, symbol: str) -> int | None:
        return None if symbol in self._plan.ambiguous else self._plan.producers.get(symbol)

    def _fact(self, position: int) -> Fact:
        """Counters are made by ops with one output."""
        facts = self._walk.facts[position]
        return at(facts, 0) if len(facts) == 1 else NOTHING


def integer(fact: Fact) -> int | None:
    value = fact.value[0] if fact.value and fact.size == 1 else None
    return value if type(value) is int else None


def finite(turns: float | None) -> int | None:
    return None if turns is None or turns == math.inf else int(turns)
