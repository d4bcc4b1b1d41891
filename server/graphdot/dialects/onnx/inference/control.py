"""Carries facts into the subgraphs of If, Loop, Scan and SequenceMap, and their results back out."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from graphdot.dialects.onnx.inference import dims
from graphdot.dialects.onnx.inference.rules import attribute
from graphdot.inference.counters import Arithmetic, Counter, LoopGraph, finite, integer
from graphdot.inference.facts import NOTHING, Fact, FactTuple, ShapeFault, at, join, join_all
from graphdot.inference.walks import MAY_RUN, NEVER_RUNS, RUNS, Call, Walk, settle


class Subgraphs(NamedTuple):
    """What the walk does for a node that has them."""

    # Walks the subgraph in the attribute of this name. It gives None if that cannot be done.
    enter: Callable[[str, FactTuple], Walk | None]
    # The name or the pin for a number of turns that data decides, given the integer that it equals, if any.
    turns: Callable[[Any], Any]


ControlResult = tuple[FactTuple, list[Call]]

_ARITHMETIC = Arithmetic(
    "Identity",
    "And",
    {"Add": 1, "Sub": -1},
    {"Less": (1, 1), "LessOrEqual": (1, 0), "Greater": (-1, 1), "GreaterOrEqual": (-1, 0)},
)


def unlike_branches(then: FactTuple, otherwise: FactTuple) -> ShapeFault | None:
    """An If's branches may differ in their shapes, but not in their dtypes."""
    for port, (a, b) in enumerate(zip(then, otherwise)):
        dtypes = {a.dtype, b.dtype}
        if len(dtypes) == 2 and dtypes.isdisjoint((None, "optional")):
            return ShapeFault("branch-dtypes", port, (a.dtype, b.dtype))
    return None


def _if(node: Any, opset: int, inputs: FactTuple, subgraphs: Subgraphs) -> ControlResult:
    condition = at(inputs, 0)
    truth = bool(condition.value[0]) if condition.value and condition.is_constant else None
    calls = []
    results: FactTuple | None = None
    for name, when in (("then_branch", True), ("else_branch", False)):
        walk = subgraphs.enter(name, ())
        certainty = MAY_RUN if truth is None else RUNS if truth == when else NEVER_RUNS
        if walk:
            calls.append(Call(walk, certainty))
        if certainty != NEVER_RUNS:
            given = walk.results if walk else ()
            results = given if results is None else tuple(map(_either_branch, results, given))
    return results or (), calls


def _loop(node: Any, opset: int, inputs: FactTuple, subgraphs: Subgraphs) -> ControlResult:
    limit = at(inputs, 0)
    condition = at(inputs, 1)
    initial = inputs[2:]
    # The body runs only while the condition holds.
    leading = (Fact("int64"), Fact("bool", condition.shape, (True,) if condition.size == 1 else None))
    state, walk, calls = _settle(initial, lambda state: subgraphs.enter("body", (*leading, *state)), skip=1)
    if walk is None:
        return (), calls
    # Without a condition that could end it early, the loop makes as many turns as its limit says.
    always = not any(node.input[1:2]) or (condition.value == (True,) and at(walk.results, 0).value == (True,))
    turns = limit.value[0] if always and limit.value and limit.size == 1 else None
    turns = max(turns, 0) if isinstance(turns, int) else turns
    turns = _counted_turns(node, inputs, walk) if turns is None else turns
    if turns is None or dims.is_from_values(turns):
        turns = subgraphs.turns(turns)
    scanned = [_stacked(fact, 0, turns) for fact in walk.results[1 + len(state) :]]
    return (*state, *scanned), _repeated(calls, turns)


def _counted_turns(node: Any, inputs: FactTuple, walk: Walk) -> int | None:
    """Of a Loop whose condition compares a counter with a bound."""
    limit = integer(at(inputs, 0)) if any(node.input[:1]) else math.inf
    condition = at(inputs, 1).value
    if condition == (False,):
        return 0
    if limit is None or condition != (True,):
        return None
    body = LoopGraph(walk, _ARITHMETIC)
    counters = [body.counter(fact, 2 + n, 1 + n) for n, fact in enumerate(inputs[2:])]
    # The turn on which the condition becomes false is still made.
    last = body.turns_while(0, [Counter(0, 1), None, *counters])
    return None if last is None else finite(max(min(limit, last + 1), 0))


def _repeated(calls: list[Call], turns: Any) -> list[Call]:
    return [call._replace(times=turns) for call in calls] if isinstance(turns, int) else calls


def _scan(node: Any, opset: int, inputs: FactTuple, subgraphs: Subgraphs) -> ControlResult:
    count = attribute(node, "num_scan_inputs")
    # Opset 8 has the sequence lengths as its first input, and a batch axis in front of everything.
    batched = opset < 9
    batch = None
    if batched:
        batch = next((fact.shape[0] for fact in inputs[1:] if fact.shape), None)
        inputs = tuple(_sliced(fact, 0)[0] for fact in inputs[1:])
    if not isinstance(count, int) or not 0 < count <= len(inputs):
        return (), []
    axes = _axes(node, "scan_input_axes")
    cuts = [_sliced(fact, axes.get(index, 0)) for index, fact in enumerate(inputs[-count:])]
    slices = tuple(fact for fact, _ in cuts)
    state, walk, calls = _settle(
        inputs[:-count], lambda state: subgraphs.enter("body", (*state, *slices)), skip=0
    )
    if walk is None:
        return (), calls
    lengths = [length for _, length in cuts if length is not None]
    length = next((n for n in lengths if isinstance(n, int)), lengths[0] if lengths else None)
    axes = _axes(node, "scan_output_axes")
    scanned = [_stacked(fact, axes.get(n, 0), length) for n, fact in enumerate(walk.results[len(state) :])]
    # A Scan's state may not change its shape.
    outputs = (*(Fact(fact.dtype, fact.shape or end.shape) for fact, end in zip(inputs, state)), *scanned)
    if not batched:
        return outputs, _repeated(calls, length)
    # Sequence lengths may end each item of the batch early.
    if isinstance(length, int) and isinstance(batch, int) and not any(node.input[:1]):
        calls = _repeated(calls, length * batch)
    return tuple(_stacked(fact, 0, batch) for fact in outputs), calls


def _sequence_map(node: Any, opset: int, inputs: FactTuple, subgraphs: Subgraphs) -> ControlResult:
    walk = subgraphs.enter(
        "body", tuple(at(fact.inner, 0) if fact.dtype == "sequence" else fact for fact in inputs)
    )
    if walk is None:
        return (), []
    return tuple(Fact("sequence", inner=(fact._replace(value=None),)) for fact in walk.results), [Call(walk)]


def _settle(
    initial: FactTuple, turn: Callable[[FactTuple], Walk | None], skip: int
) -> tuple[FactTuple, Walk | None, list[Call]]:
    """Forgets whatever a turn of a loop changes, until a turn changes nothing."""
    walks: dict[FactTuple, Walk | None] = {}

    def walked(state: FactTuple) -> Walk | None:
        if state not in walks:
            walks[state] = turn(state)
        return walks[state]

    def widen(state: FactTuple) -> FactTuple:
        walk = walked(state)
        return join_all(state, walk.results[skip:])[: len(state)] if walk else state

    state = settle(initial, widen)
    first = walked(initial)
    walk = walked(state)
    calls = [Call(first, trial=True)] if first else []
    if walk is None:
        return state, None, calls
    final = tuple(_either(at(walk.results, skip + index), fact) for index, fact in enumerate(state))
    return final, walk, [*calls, Call(walk)]


def _either_branch(a: Fact, b: Fact) -> Fact:
    """Of two shape vectors, the elements that agree are kept."""
    fact = _either(a, b)
    if fact.value is None and fact.dtype in dims.INTEGERS and a.value and b.value and a.shape == b.shape:
        return fact._replace(value=tuple(x if x == y else None for x, y in zip(a.value, b.value)))
    return fact


def _either(a: Fact, b: Fact) -> Fact:
    """One side may wrap in an optional what the other gives bare."""
    if a.dtype == "optional" and b.dtype not in ("optional", None):
        a = at(a.inner, 0)
    elif b.dtype == "optional" and a.dtype not in ("optional", None):
        b = at(b.inner, 0)
    return NOTHING if a.dtype and b.dtype and a.dtype != b.dtype else join(a, b)


def _axes(node: Any, name: str) -> dict[int, int]:
    axes = attribute(node, name)
    return {n: axis for n, axis in enumerate(axes) if isinstance(axis, int)} if isinstance(axes, list) else {}


def _sliced(fact: Fact, axis: int) -> tuple[Fact, Any]:
    """One slice along an axis, and the length of that axis."""
    if fact.shape is None or not -len(fact.shape) <= axis < len(fact.shape):
        return Fact(fact.dtype), None
    shape = list(fact.shape)
    length = shape.pop(axis)
    return Fact(fact.dtype, tuple(shape), stale=fact.stale), length


def _stacked(fact: Fact, axis: int, length: Any) -> Fact:
    if fact.shape is None or not -len(fact.shape) - 1 <= axis <= len(fact.shape):
        return Fact(fact.dtype)
    axis %= len(fact.shape) + 1
    return Fact(fact.dtype, (*fact.shape[:axis], length, *fact.shape[axis:]), stale=fact.stale)


CONTROL: dict[str, Callable[[Any, int, FactTuple, Subgraphs], ControlResult]] = {
    "If": _if,
    "Loop": _loop,
    "Scan": _scan,
    "SequenceMap": _sequence_map,
}
