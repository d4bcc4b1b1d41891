"""Holds what a subgraph declares of its inputs against what its node hands it, as ONNX Runtime does."""

from __future__ import annotations

from graphdot.dialects.onnx.inference import dims
from graphdot.inference.facts import Fact, FactTuple, ShapeFault, at, contradicts
from graphdot.inference.program import Plan

_CONDITION = 1


def contradicted_input(
    op: str, inputs: FactTuple, body: Plan, handed: FactTuple, *, pinned: bool
) -> ShapeFault | None:
    """`inputs` are the node's, and `handed` is what the body gets on its first turn."""
    for slot, (position, given) in enumerate(zip(body.inputs, handed)):
        item = body.items[position]
        declared = dims.stated_fact(item.type, {})
        if op == "Loop" and slot == _CONDITION:
            # If the node has no condition, the body may declare any.
            given = at(inputs, slot)
        # The runtime compares shapes when it loads the model, so it knows nothing of pinned sizes.
        unlike_shapes = _unlike_ranks(given, declared) if pinned else contradicts(given.shape, declared.shape)
        detail = (item.name, dims.shown(declared), dims.shown(given))
        if _unlike_dtypes(given, declared):
            return ShapeFault("body-dtype", "body", detail)
        if unlike_shapes and not given.stale and _compares_shapes(op, slot, inputs):
            return ShapeFault("body-shape", "body", detail)
    return None


def _compares_shapes(op: str, slot: int, inputs: FactTuple) -> bool:
    """A Loop's state and a sequence's elements may change their shape, so theirs are not compared."""
    if op == "Loop":
        return slot == _CONDITION
    return op == "Scan" or at(inputs, slot).dtype not in ("sequence", None)


def _unlike_ranks(a: Fact, b: Fact) -> bool:
    return a.shape is not None and b.shape is not None and len(a.shape) != len(b.shape)


def _unlike_dtypes(a: Fact, b: Fact) -> bool:
    # Inference does not keep track of whether a value is wrapped in an optional.
    if a.dtype is None or b.dtype is None or "optional" in (a.dtype, b.dtype):
        return False
    return a.dtype != b.dtype or any(map(_unlike_dtypes, a.inner, b.inner))
