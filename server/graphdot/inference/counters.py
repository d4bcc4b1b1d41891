"""The number of turns of a loop that compares a counter with a bound. Only the standard library is used."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from graphdot.inference.facts import NOTHING, Fact, at
from graphdot.inference.walks import Walk

# An expression is followed through this many ops.
_MAX_STEPS = 12


class Arithmetic(NamedTuple):
    """A dialect's names for the ops that counters and conditions are made of."""

    identity: str | None
    conjunction: str
    # Each with the sign of its second input.
    sums: Mapping[str, int]
    # Each as the sign and the margin for which it means `sign * (second - first) >= margin`.
    comparisons: Mapping[str, tuple[int, int]]


class Counter(NamedTuple):
    """An integer that is `start + step * turn`."""

    start: int
    step: int


class Counting(ABC):
    """The body or the condition of a loop. A subclass chooses what stands for a tensor; None is for none."""

    def __init__(self, ops: Arithmetic, inputs: Sequence[Any], outputs: Sequence[Any]) -> None:
        self._ops = ops
        self._inputs = inputs
        self._outputs = outputs

    @abstractmethod
    def _op(self, tensor: Any) -> tuple[str, Sequence[Any]]:
        """The op that makes it, and that op's inputs."""

    @abstractmethod
    def _fact(self, tensor: Any) -> Fact:
        """What holds of it on every turn."""

    def counter(self, initial: Fact, input_index: int, output_index: int) -> Counter | None:
        """If that output of a body is that input plus a constant."""
        start = integer(initial)
        if start is None:
            return None
        # Seen from this turn, the input is the turn's number, and the output that plus the step.
        only = [Counter(0, 1) if n == input_index else None for n in range(len(self._inputs))]
        output = self._value(self._output(output_index), only, _MAX_STEPS)
        return Counter(start, output.start) if output and output.step == 1 else None

    def turns_while(self, output_index: int, inputs: Sequence[Counter | None]) -> float | None:
        """The first turn on which that output is false: infinite for never, None if that is not known."""
        return self._first_false(self._output(output_index), inputs, _MAX_STEPS)

    def handed_on(self, output_index: int) -> int | None:
        """The index of the input that this output is, unchanged."""
        tensor = self._output(output_index)
        for _ in range(_MAX_STEPS):
            if tensor in self._inputs:
                return self._inputs.index(tensor)
            op, sources = ("", ()) if tensor is None else self._op(tensor)
            tensor = sources[0] if op == self._ops.identity and sources else None
        return None

    def _first_false(self, tensor: Any, inputs: Sequence[Counter | None], steps: int) -> float | None:
        if tensor is None or not steps:
            return None
        fact = self._fact(tensor)
        if fact.value in ((True,), (False,)):
            return math.inf if fact.value == (True,) else 0
        op, sources = self._op(tensor)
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

    def _value(self, tensor: Any, inputs: Sequence[Counter | None], steps: int) -> Counter | None:
        if tensor is None or not steps:
            return None
        if (constant := integer(self._fact(tensor))) is not None:
            return Counter(constant, 0)
        if tensor in self._inputs:
            index = self._inputs.index(tensor)
            return inputs[index] if index < len(inputs) else None
        op, sources = self._op(tensor)
        if op == self._ops.identity and sources:
            return self._value(sources[0], inputs, steps - 1)
        if op not in self._ops.sums or len(sources) != 2:
            return None
        first, second = (self._value(source, inputs, steps - 1) for source in sources)
        if first is None or second is None:
            return None
        sign = self._ops.sums[op]
        return Counter(first.start + sign * second.start, first.step + sign * second.step)

    def _output(self, index: int) -> Any:
        return self._outputs[index] if index < len(self._outputs) else None


class LoopGraph(Counting):
    """In a worker, where a tensor goes by the position of the item that makes it."""

    def __init__(self, walk: Walk, ops: Arithmetic) -> None:
        self._walk = walk
        self._plan = plan = walk.plan
        ends = (plan.items[position].refs for position in plan.outputs)
        super().__init__(ops, plan.inputs, [self._producer(refs[0][0]) if refs else None for refs in ends])

    def _op(self, tensor: int) -> tuple[str, list[int | None]]:
        item = self._plan.items[tensor]
        return "" if item.domain else item.op, [self._producer(symbol) for symbol, _, _ in item.refs]

    def _producer(self, symbol: str) -> int | None:
        return None if symbol in self._plan.ambiguous else self._plan.producers.get(symbol)

    def _fact(self, tensor: int) -> Fact:
        """Counters are made by ops with one output."""
        facts = self._walk.facts[tensor]
        return at(facts, 0) if len(facts) == 1 else NOTHING


def integer(fact: Fact) -> int | None:
    value = fact.value[0] if fact.value and fact.size == 1 else None
    return value if type(value) is int else None


def finite(turns: float | None) -> int | None:
    return None if turns is None or turns == math.inf else int(turns)
