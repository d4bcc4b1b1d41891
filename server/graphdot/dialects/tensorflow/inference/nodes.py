"""Infers one node from the facts of its inputs, and remembers the result: layers repeat."""

from __future__ import annotations

import functools
from typing import NamedTuple

import tensorflow as tf

from graphdot.caching import Memo
from graphdot.dialects.tensorflow.inference import lists, values
from graphdot.dialects.tensorflow.inference.ops import LAST_LEGACY_PRODUCER, Scratch
from graphdot.dialects.tensorflow.inference.signatures import (
    Binding,
    TensorflowOp,
    bind,
    dtype_name,
    read_shape,
    registered,
)
from graphdot.inference.facts import Fact, FactShape, FactTuple, Outcome, ShapeFault, inherit_staleness
from graphdot.inference.program import Item
from graphdot.workers.steps import STEPS

_REMEMBERED = 100_000
_RECENT_MESSAGES = 1024
# These name a resource. They decide no shape, and would make every variable an op of its own.
_LABELS = ("container", "debug_name", "shared_name")

_ops: Memo[TensorflowOp] = Memo(_REMEMBERED)
_results: Memo[tuple[Binding | None, Outcome]] = Memo(_REMEMBERED)
_scratch = functools.lru_cache(maxsize=4)(Scratch)


class Prepared(NamedTuple):
    op: TensorflowOp
    # From `_output_shapes`.
    stated: tuple[FactShape | None, ...]
    # For a small integer constant: its type if it has no contents, and its size if they are packed as bytes.
    blank: Fact | None = None
    packed: int = 0


def prepare(item: Item, message: bytes) -> Prepared | None:
    return _prepare(item.op, message) if item.role == "node" else None


@functools.lru_cache(_RECENT_MESSAGES)
def _prepare(op_type: str, message: bytes) -> Prepared:
    attributes = tf.compat.v1.NodeDef.FromString(message).attr
    stated: tuple[FactShape | None, ...] = ()
    if "_output_shapes" in attributes:
        stated = tuple(map(read_shape, attributes["_output_shapes"].list.shape))
    kept = {
        name: attributes[name] for name in sorted(attributes) if name[:1] != "_" or name[:8] == "_handle_"
    }
    for name in _LABELS:
        if name in kept and kept[name].HasField("s"):
            kept[name].s = b""
    key = (op_type, *((name, value.SerializeToString(deterministic=True)) for name, value in kept.items()))
    op = _ops.get(key) or _ops.put(key, TensorflowOp(op_type, kept))
    if op_type == "Const" and "value" in kept:
        tensor = kept["value"].tensor
        fact = Fact(dtype_name(tensor.dtype), read_shape(tensor.tensor_shape))
        if fact.dtype in ("int32", "int64") and values.is_followed(fact):
            packed = (fact.size or 0) if tensor.tensor_content else 0
            return Prepared(op, stated, None if values.has_contents(tensor) else fact, packed)
    return Prepared(op, stated)


def infer_node(
    op: TensorflowOp, inputs: FactTuple, producer: int, lenient: bool
) -> tuple[Binding | None, Outcome]:
    """An op that TensorFlow does not know has no binding. That is not remembered: a library may bring it."""
    key = (op, inputs, producer, lenient)
    result = _results.get(key)
    if result is not None:
        return result
    signature = registered(op.type)
    if signature is None:
        return None, Outcome(())
    binding = bind(signature, op, inputs, lenient)
    attributes = {name: value.SerializeToString(deterministic=True) for name, value in op.attributes.items()}
    attempted = STEPS.attempt((op.type, attributes, inputs), lambda: _outcome(op, binding, inputs, producer))
    outputs, fault = attempted or Outcome(binding.outputs, ShapeFault("crashed"))
    if not fault:
        outputs = lists.follow(op.type, binding.attributes, inputs, outputs)
    outcome = Outcome(inherit_staleness(outputs, inputs), fault if binding.complete else None)
    return _results.put(key, (binding, outcome))


def _outcome(op: TensorflowOp, binding: Binding, inputs: FactTuple, producer: int) -> Outcome:
    if binding.fault or binding.input_dtypes is None:
        return Outcome(binding.outputs, binding.fault)
    attributes = binding.attributes
    if op.type in ("Const", "HostConst"):
        if "value" not in attributes or not attributes["value"].HasField("tensor"):
            return Outcome(binding.outputs)
        fact, stated = values.constant(attributes["value"].tensor), binding.outputs[0].dtype
        if fact.dtype and stated and fact.dtype != stated:
            return Outcome(
                (Fact(None, fact.shape),), ShapeFault("constant-dtype", "dtype", (stated, fact.dtype))
            )
        return Outcome((fact._replace(dtype=fact.dtype or stated),))
    if op.type == "Placeholder":
        shape = read_shape(attributes["shape"].shape) if attributes["shape"].HasField("shape") else None
        legacy = shape == () and producer <= LAST_LEGACY_PRODUCER
        return Outcome((binding.outputs[0]._replace(shape=None if legacy else shape),))
    if op.type == "_Arg":
        return Outcome((binding.outputs[0]._replace(inner=_stated_handle(op)),))
    if op.type in ("Enter", "RefEnter"):
        # TensorFlow forgets this shape since the loop may change it. Here the Merge takes care of that.
        return Outcome((inputs[0]._replace(dtype=binding.outputs[0].dtype, value=None),))
    return _scratch(producer).infer(op.type, binding, inputs)


def _stated_handle(op: TensorflowOp) -> FactTuple:
    if "_handle_dtypes" not in op.attributes or "_handle_shapes" not in op.attributes:
        return ()
    pairs = zip(op.attributes["_handle_dtypes"].list.type, op.attributes["_handle_shapes"].list.shape)
    return tuple(Fact(dtype_name(dtype), read_shape(shape)) for dtype, shape in pairs)
