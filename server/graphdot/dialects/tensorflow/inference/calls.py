"""Carries facts into the functions that a node calls, and their results back out."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from graphdot.dialects.tensorflow.inference.lists import either_each
from graphdot.dialects.tensorflow.inference.signatures import Binding
from graphdot.dialects.tensorflow.inference.stated import narrowed
from graphdot.inference.counters import Arithmetic, Counter, LoopGraph, finite
from graphdot.inference.facts import Fact, FactTuple, at, join
from graphdot.inference.walks import MAY_RUN, NEVER_RUNS, RUNS, Call, Walk, settle

# Walks the function that a `NameAttrList` names. It gives None if that cannot be done.
EnterFunction = Callable[[Any, FactTuple], "Walk | None"]
CallResult = tuple[FactTuple, list[Call]]

_INT32_LIMIT = 2**31
_ARITHMETIC = Arithmetic(
    "Identity",
    "LogicalAnd",
    {"Add": 1, "AddV2": 1, "Sub": -1},
    {"Less": (1, 1), "LessEqual": (1, 0), "Greater": (-1, 1), "GreaterEqual": (-1, 0)},
)


def _call(binding: Binding, inputs: FactTuple, enter: EnterFunction) -> CallResult:
    walk = enter(binding.attributes["f"].func, inputs)
    return (walk.results, [Call(walk)]) if walk else ((), [])


def _if(binding: Binding, inputs: FactTuple, enter: EnterFunction) -> CallResult:
    truth = _scalar(inputs[0])
    branches = [binding.attributes[name].func for name in ("else_branch", "then_branch")]
    return _choose(branches, None if truth is None else int(bool(truth)), inputs[1:], enter)


def _case(binding: Binding, inputs: FactTuple, enter: EnterFunction) -> CallResult:
    branches = list(binding.attributes["branches"].list.func)
    index = _scalar(inputs[0])
    if index is not None and not 0 <= index < len(branches):
        index = len(branches) - 1
    return _choose(branches, index, inputs[1:], enter)


def _choose(branches: list[Any], taken: int | None, arguments: FactTuple, enter: EnterFunction) -> CallResult:
    calls = []
    results: FactTuple | None = None
    for index, branch in enumerate(branches):
        walk = enter(branch, arguments)
        certainty = MAY_RUN if taken is None else RUNS if index == taken else NEVER_RUNS
        if walk:
            calls.append(Call(walk, certainty))
        if certainty != NEVER_RUNS:
            given = walk.results if walk else ()
            results = given if results is None else either_each(results, given)
    return results or (), calls


def _while(binding: Binding, inputs: FactTuple, enter: EnterFunction) -> CallResult:
    condition, body = (binding.attributes[name].func for name in ("cond", "body"))
    test = enter(condition, inputs)
    first = enter(body, inputs)
    skipped = test is not None and len(test.results) == 1 and _scalar(test.results[0]) == 0
    certainty = NEVER_RUNS if skipped else RUNS
    calls = [Call(walk, sure, trial=True) for walk, sure in ((test, RUNS), (first, certainty)) if walk]

    def widen(state: FactTuple) -> FactTuple:
        walk = enter(body, state)
        return either_each(state, walk.results if walk else ())[: len(inputs)]

    state = settle(inputs, widen)
    test = enter(condition, state)
    walk = enter(body, state)
    if not (test and walk):
        return state, calls + [Call(last, sure) for last, sure in ((test, RUNS), (walk, certainty)) if last]
    counters = [LoopGraph(walk, _ARITHMETIC).counter(fact, n, n) for n, fact in enumerate(inputs)]
    turns = finite(LoopGraph(test, _ARITHMETIC).turns_while(0, counters))
    calls += [Call(test, times=None if turns is None else turns + 1), Call(walk, certainty, times=turns)]
    return tuple(_final(fact, walk, n, counters[n], turns) for n, fact in enumerate(state)), calls


def _final(fact: Fact, body: Walk, index: int, counter: Counter | None, turns: int | None) -> Fact:
    """A loop variable after the last turn. `fact` holds of it on every turn."""
    if counter and turns is not None and abs(last := counter.start + counter.step * turns) < _INT32_LIMIT:
        return fact._replace(value=(last,))
    if index >= len(body.plan.inputs):
        return fact
    # The body may declare a shape that the initial value does not tell.
    taken = at(body.facts[body.plan.inputs[index]], 0)
    result = at(body.results, index)
    return narrowed(fact, (result if turns else join(taken, result)).shape)


def _scalar(fact: Fact) -> Any:
    return fact.value[0] if fact.value and fact.shape == () else None


CALLERS: dict[str, Callable[[Binding, FactTuple, EnterFunction], CallResult]] = {
    "PartitionedCall": _call,
    "StatefulPartitionedCall": _call,
    "TPUPartitionedCall": lambda binding, inputs, enter: _call(binding, inputs[:-1], enter),
    "If": _if,
    "StatelessIf": _if,
    "Case": _case,
    "StatelessCase": _case,
    "While": _while,
    "StatelessWhile": _while,
}
