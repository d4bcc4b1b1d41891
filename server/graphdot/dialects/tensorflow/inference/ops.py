"""Runs TensorFlow's shape function for one op.

The op is built in a scratch graph on stand-ins for its inputs, which are only ever placeholders, variables
and small constants. So when TensorFlow folds constants to find a shape, it meets no node of the model.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.client import pywrap_tf_session
from tensorflow.python.framework import cpp_shape_inference_pb2
from tensorflow.python.ops import handle_data_util

from graphdot.dialects.tensorflow.inference import values
from graphdot.dialects.tensorflow.inference.signatures import (
    REF,
    AttrValue,
    Binding,
    dtype_attribute,
    dtype_name,
    read_shape,
)
from graphdot.inference.facts import Fact, FactShape, FactTuple, Outcome, ShapeFault

# Up to this version of the producer, a Placeholder's empty shape meant an unknown one.
LAST_LEGACY_PRODUCER = 21
# A graph never frees an op, so it is replaced now and then.
_OPS_PER_SCRATCH_GRAPH = 5_000
# No tensor can have more dimensions, though a shape function may claim so.
_MAX_RANK = 254
_HANDLE_DTYPES = ("resource", "variant")
_FAILURES = (ValueError, TypeError, OverflowError, tf.errors.OpError)
# Only an error that a shape function raised ends like this. The others concern the op's signature.
_SHAPE_ERROR = re.compile(r"(.*?)\s*for '\{\{node .*with input shapes", re.DOTALL)
# Shape functions also fail for want of knowledge, or on a kind of tensor that the kernel accepts.
_NO_VERDICT = re.compile("No attr named|does not have a shape function|not implemented", re.IGNORECASE)


class Scratch:
    """The scratch graph for models of one producer version, which decides what ops exist."""

    def __init__(self, producer: int) -> None:
        self._producer = producer
        self._reset()

    def infer(self, op_type: str, binding: Binding, inputs: FactTuple) -> Outcome:
        if self._graph.version > _OPS_PER_SCRATCH_GRAPH:
            self._reset()
        wanted = binding.input_dtypes or ()
        if not all(wanted):
            return Outcome(binding.outputs)
        inputs = tuple(fact._replace(dtype=dtype, stale=False) for fact, dtype in zip(inputs, wanted))
        try:
            op = self._create(op_type, binding.attributes, inputs)
        except _FAILURES as error:
            return Outcome(binding.outputs, self._diagnose(op_type, binding, inputs, error))
        outputs = tuple(map(_read, op.outputs))
        return Outcome(values.measured(op_type, inputs, outputs) or self._fold(op, binding, inputs, outputs))

    def _reset(self) -> None:
        self._graph = tf.Graph()
        self._tensors: dict[Fact, Any] = {}
        with self._graph.as_default():
            tf.import_graph_def(tf.compat.v1.GraphDef(versions={"producer": self._producer}), name="")

    def _create(self, op_type: str, attributes: Mapping[str, Any], inputs: FactTuple = ()) -> Any:
        return self._graph.create_op(op_type, list(map(self._tensor, inputs)), name="n", attrs=attributes)

    def _diagnose(
        self, op_type: str, binding: Binding, inputs: FactTuple, error: Exception
    ) -> ShapeFault | None:
        reason = _reason(error)
        if reason is None:
            return None
        # An op that fails in the same way on inputs of any shape has a fault in its attributes.
        try:
            self._create(op_type, binding.attributes, tuple(Fact(fact.dtype) for fact in inputs))
        except _FAILURES as again:
            if _reason(again) == reason:
                return ShapeFault("attribute", "", reason)
        return ShapeFault("shapes", 0, reason)

    def _fold(self, op: Any, binding: Binding, inputs: FactTuple, outputs: FactTuple) -> FactTuple:
        constants = values.stand_ins(op.type, inputs, outputs)
        if constants is None:
            return outputs
        try:
            if constants != inputs:
                op = self._create(op.type, binding.attributes, constants)
            with self._graph._c_graph.get() as graph:
                evaluate = pywrap_tf_session.TF_TryEvaluateConstant_wrapper
                arrays = [evaluate(graph, tensor._as_tf_output()) for tensor in op.outputs]
        except _FAILURES:
            return outputs
        return tuple(
            output if array is None else values.computed(op.type, inputs, output, np.asarray(array))
            for output, array in zip(outputs, arrays)
        )

    def _tensor(self, fact: Fact) -> Any:
        if fact not in self._tensors:
            self._tensors[fact] = self._stand_in(fact).outputs[0]
            if fact.inner:
                handle_data_util.set_handle_data(self._tensors[fact], _handle_data(fact))
        return self._tensors[fact]

    def _stand_in(self, fact: Fact) -> Any:
        assert fact.dtype
        dtype = dtype_attribute(fact.dtype)
        typed = {"dtype": dtype, "shape": AttrValue(shape=_shape_proto(fact.shape))}
        if fact.dtype.endswith(REF):
            return self._create("VariableV2", typed)
        if fact.is_constant:
            array = np.array(fact.value).astype(fact.dtype).reshape(fact.shape)
            return self._create(
                "Const", {"dtype": dtype, "value": AttrValue(tensor=tf.make_tensor_proto(array))}
            )
        if fact.value and len(fact.shape or ()) == 1:
            # Shape functions see through a Pack to the elements that are known.
            parts = tuple(Fact(fact.dtype, (), None if x is None else (x,)) for x in fact.value)
            return self._create("Pack", {"T": dtype, "N": AttrValue(i=len(parts))}, parts)
        return self._create(
            "PlaceholderV2" if self._producer <= LAST_LEGACY_PRODUCER else "Placeholder", typed
        )


def _reason(error: Exception) -> str | None:
    found = _SHAPE_ERROR.match(str(error))
    return found[1] if found and not _NO_VERDICT.search(found[1]) else None


def _read(tensor: Any) -> Fact:
    shape = (
        None if tensor.shape.rank is None or tensor.shape.rank > _MAX_RANK else tuple(tensor.shape.as_list())
    )
    if tensor.dtype.name not in _HANDLE_DTYPES:
        return Fact(tensor.dtype.name, shape)
    # An entry's full type is opaque here. It rides along as its value.
    inner = tuple(
        Fact(dtype_name(entry.dtype), read_shape(entry.shape), (entry.type.SerializeToString(),))
        for entry in handle_data_util.get_resource_handle_data(tensor).shape_and_type
    )
    return Fact(tensor.dtype.name, shape, inner=inner)


def _handle_data(fact: Fact) -> Any:
    data = cpp_shape_inference_pb2.CppShapeInferenceResult.HandleData(is_set=True)
    for held in fact.inner:
        dtype = dtype_attribute(held.dtype).type if held.dtype else 0
        entry = data.shape_and_type.add(dtype=dtype, shape=_shape_proto(held.shape))
        if held.value:
            entry.type.ParseFromString(held.value[0])
    return data


def _shape_proto(shape: FactShape | None) -> Any:
    return tf.TensorShape(shape).as_proto()
