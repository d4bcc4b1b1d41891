"""Carries facts into the functions that a node calls, and their results back out."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from graphdot.shapes.facts import Fact, Facts, join_all
from graphdot.shapes.tensorflow.signatures import Binding
from graphdot.shapes.walks import MAX_LOOP_PASSES, MAY_RUN, NEVER_RUNS, RUNS, Call, Walk

# Walks the function that a `NameAttrList` names. It gives None if that cannot be done.
Enter = Callable[[Any, Facts], "Walk | None"]
Called = tuple[Facts, list[Call]]


def _call(binding: Binding, inputs: Facts, enter: Enter) -> Called:
    walk = enter(binding.attributes["f"].func, inputs)
    return (walk.results, [Call(walk)]) if walk else ((), [])


def _if(binding: Binding, inputs: Facts, enter: Enter) -> Called:
    truth = _scalar(inputs[0])
    branches = [binding.attributes[name].func for name in ("else_branch", "then_branch")]
    return _choose(branches, None if truth is None else int(bool(truth)), inputs[1:], enter)


def _case(binding: Binding, inputs: Facts, enter: Enter) -> Called:
    branches, index = list(binding.attributes["branches"].list.func), _scalar(inputs[0])
    if index is not None and not 0 <= index < len(branches):
        index = len(branches) - 1
    return _choose(branches, index, inputs[1:], enter)


def _choose(branches: list[Any], taken: int | None, arguments: Facts, enter: Enter) -> Called:
    calls = []
    results: Facts | None = None
    for index, branch in enumerate(branches):
        walk = enter(branch, arguments)
        certainty = MAY_RUN if taken is None else RUNS if index == taken else NEVER_RUNS
        if walk:
            calls.append(Call(walk, certainty))
        if certainty != NEVER_RUNS:
            given = walk.results if walk else ()
            results = given if results is None else join_all(results, given)
    return results or (), calls


def _while(binding: Binding, inputs: Facts, enter: Enter) -> Called:
    """Forgets whatever a turn of the loop changes, until a turn changes nothing."""
    condition, body = (binding.attributes[name].func for name in ("cond", "body"))
    test, first = enter(condition, inputs), enter(body, inputs)
    skipped = test is not None and len(test.results) == 1 and _scalar(test.results[0]) == 0
    certainty = NEVER_RUNS if skipped else RUNS
    calls = [Call(walk, sure, trial=True) for walk, sure in ((test, RUNS), (first, certainty)) if walk]
    state = inputs
    for _ in range(MAX_LOOP_PASSES):
        walk = enter(body, state)
        widened = join_all(state, walk.results if walk else ())[: len(inputs)]
        if widened == state:
            break
        state = widened
    else:
        state = tuple(Fact(fact.dtype) for fact in inputs)
    last = ((enter(condition, state), RUNS), (enter(body, state), certainty))
    return state, calls + [Call(walk, sure) for walk, sure in last if walk]


def _scalar(fact: Fact) -> Any:
    return fact.value[0] if fact.value and fact.shape == () else None


CALLERS: dict[str, Callable[[Binding, Facts, Enter], Called]] = {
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
