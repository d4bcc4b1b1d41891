"""Combines what was inferred with what the file states."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from graphdot.dialects.tensorflow.inference.signatures import base_dtype
from graphdot.inference.facts import Fact, FactShape, FactTuple, Outcome, ShapeFault, contradicts
from graphdot.inference.program import Plan

# The inputs of each op that are often all zeros.
_BOUNDS = {
    "BatchToSpaceND": slice(2, 3),
    "Slice": slice(1, 2),
    "SpaceToBatchND": slice(2, 3),
    "StridedSlice": slice(1, 3),
}
# Those that are often a single zero.
_INDICES = dict.fromkeys(["All", "Any", "GatherV2", "Max", "Mean", "Min", "Prod", "Sum"], slice(1, 2))


def annotate(outputs: FactTuple, stated: Sequence[FactShape | None], attribute: str) -> Outcome:
    """Fills gaps from the shapes in `attribute`, unless they are out of date."""
    fault, merged = None, list(outputs)
    for port, (fact, shape) in enumerate(zip(outputs, stated)):
        if fact.stale or shape == fact.shape:
            continue
        if contradicts(fact.shape, shape):
            fault = fault or ShapeFault("stale", attribute, (port, shape))
            merged[port] = fact._replace(stale=True)
        else:
            merged[port] = fact._replace(shape=_filled(fact.shape, shape))
    return Outcome(tuple(merged), fault)


def argument(given: Fact, declared: Any) -> Fact:
    """A function may be called with other shapes than it was traced with. Its annotations are then stale."""
    dtype, shape, element = declared
    fact = typed(given, dtype)
    if element and not fact.inner:
        fact = fact._replace(inner=(Fact(*element[:2]),))
    if fact.stale or contradicts(fact.shape, shape):
        return fact._replace(stale=True)
    return fact._replace(shape=_filled(fact.shape, shape))


def typed(fact: Fact, dtype: str | None) -> Fact:
    """`fact`, where a signature says that it has `dtype`."""
    own = base_dtype(fact.dtype)
    return Fact(dtype) if own and dtype and own != dtype else fact._replace(dtype=dtype or own)


def narrowed(fact: Fact, shape: FactShape | None) -> Fact:
    """With its gaps filled from `shape`, unless that contradicts it."""
    return fact if contradicts(fact.shape, shape) else fact._replace(shape=_filled(fact.shape, shape))


def implicit_zeros(plans: Sequence[Plan]) -> dict[Plan, set[int]]:
    """The integer constants without contents that are zeros rather than stripped.

    TensorFlow's optimiser writes zeros that way. They are believed as scalars, axes and bounds,
    and only if a constant at least as large has kept its contents, which stripping would have taken too.
    """
    nodes = {plan: [item for item in plan.items if item.op == "Const"] for plan in plans}
    if not any(item.prepared.blank for items in nodes.values() for item in items):
        return {}
    kept = max(item.prepared.packed for items in nodes.values() for item in items)
    zeros = {}
    for plan in plans:
        bounds, indices = (
            {ref[0] for item in plan.items if item.op in slots for ref in item.refs[slots[item.op]]}
            for slots in (_BOUNDS, _INDICES)
        )
        zeros[plan] = {
            plan.producers[item.name]
            for item in nodes[plan]
            if (blank := item.prepared.blank) and item.name in plan.producers
            if blank.size <= kept
            and (blank.shape == () or item.name in bounds or (blank.size == 1 and item.name in indices))
        }
    return zeros


def _filled(shape: FactShape | None, stated: FactShape | None) -> FactShape | None:
    if shape is None or stated is None:
        return stated if shape is None else shape
    return tuple(other if own is None else own for own, other in zip(shape, stated))
