"""The values of small tensors, such as shape vectors, which later shapes depend on."""

from __future__ import annotations

from typing import Any

import numpy as np
from onnx import helper
from onnx.reference import ReferenceEvaluator

from graphdot.dialects.onnx.inference import dims, formulas, protos
from graphdot.inference.facts import NOTHING, Fact, FactTuple

# Only these are ever computed, and only when their inputs and outputs are such small tensors.
_ARITHMETIC = frozenset(
    """Abs Add And Cast CastLike Ceil Clip Concat ConstantOfShape CumSum Div Equal Expand Flatten Floor Gather
    Greater GreaterOrEqual Less LessOrEqual Max Min Mod Mul Neg Not Or Pad Pow Range Reciprocal ReduceMax
    ReduceMin ReduceProd ReduceSum Reshape Round Slice Split Sqrt Squeeze Sub Sum Tile Transpose Unsqueeze
    Where Xor""".split()
)
# These hold any likely size exactly.
_EXACT_FLOATS = ("float32", "float64")
# These only rearrange the elements of their first input.
_MOVES = frozenset({"Flatten", "Gather", "Reshape", "Slice", "Squeeze", "Transpose", "Unsqueeze"})


def constant_node(node: Any) -> Fact:
    for attribute in node.attribute:
        value = helper.get_attribute_value(attribute)
        match attribute.name:
            case "value" if attribute.HasField("t"):
                return protos.constant(attribute.t)
            case "sparse_value" if attribute.HasField("sparse_tensor"):
                return Fact(protos.dtype_name(value.values.data_type), tuple(value.dims))
            case (
                "value_int" | "value_ints" | "value_float" | "value_floats" | "value_string" | "value_strings"
            ):
                kind = attribute.name.removeprefix("value_").removesuffix("s")
                items = tuple(value) if isinstance(value, list) else (value,)
                dtype = {"int": "int64", "float": "float32"}.get(kind, kind)
                fact = Fact(dtype, (len(items),) if isinstance(value, list) else ())
                numbers = all(isinstance(item, int | float) for item in items)
                return fact._replace(value=items) if numbers and protos.is_followed(fact) else fact
    return NOTHING


def with_values(node: Any, opset: int, inputs: FactTuple, outputs: FactTuple) -> FactTuple:
    """`outputs`, with the values that follow from those of the inputs."""
    if not outputs or not all(map(protos.is_followed, outputs)):
        return outputs
    given = {name: fact for name, fact in zip(node.input, inputs) if name}
    if node.op_type == "Identity":
        return (outputs[0]._replace(value=inputs[0].value),)
    if all(fact.value is None for fact in given.values()):
        return outputs
    if all(fact.is_constant for fact in given.values()):
        return _evaluate(node, opset, given, outputs)
    if node.op_type in _MOVES and all(given[name].is_constant for name in node.input[1:] if name):
        return _moved(node, opset, given, outputs) if inputs[0].value else outputs
    value = _with_formulas(node, inputs, outputs[0])
    if value is None or len(value) != outputs[0].size or all(item is None for item in value):
        return outputs
    return (outputs[0]._replace(value=value),)


def computed(node: Any, opset: int, arrays: dict[str, Any]) -> list[Any]:
    """Nothing unless the op is plain arithmetic."""
    if node.op_type not in _ARITHMETIC:
        return []
    try:
        with np.errstate(all="raise"):
            return list(ReferenceEvaluator(node, opsets={"": opset}).run(None, arrays))
    except Exception:
        # The evaluator has no error type of its own. Whatever it cannot compute has no known value.
        return []


def _evaluate(node: Any, opset: int, given: dict[str, Fact], outputs: FactTuple) -> FactTuple:
    try:
        arrays = computed(node, opset, {name: protos.to_array(fact) for name, fact in given.items()})
        with np.errstate(all="raise"):
            return tuple(
                fact._replace(
                    value=tuple(np.asarray(array).astype(fact.dtype).reshape(fact.size or 0).tolist())
                )
                for fact, array in zip(outputs, arrays, strict=True)
            )
    except (ArithmeticError, TypeError, ValueError):
        return outputs


def _moved(node: Any, opset: int, given: dict[str, Fact], outputs: FactTuple) -> FactTuple:
    """Named sizes cannot be computed with, but their positions can."""
    data = given[node.input[0]]
    items = data.value or ()
    numbered = {**given, node.input[0]: Fact("int64", data.shape, tuple(range(len(items))))}
    positions = _evaluate(node, opset, numbered, (Fact("int64", outputs[0].shape),))[0].value
    if positions is None:
        return outputs
    return (outputs[0]._replace(value=tuple(items[n] for n in positions)),)


def _with_formulas(node: Any, inputs: FactTuple, output: Fact) -> tuple[Any, ...] | None:
    """The first output's elements, where some of the inputs' are named or unknown."""
    op = node.op_type
    dtypes = {inputs[0].dtype, output.dtype}
    if op == "Cast" and dtypes <= {*dims.INTEGERS, *_EXACT_FLOATS}:
        return tuple(formulas.cast(item, output.dtype) for item in inputs[0].value or ())
    if op in formulas.REDUCTIONS and output.size == 1 and inputs[0].value:
        return (formulas.cast(formulas.REDUCTIONS[op](*inputs[0].value), output.dtype),)
    if "float16" in dtypes or not all(map(protos.is_followed, inputs)):
        return None
    arrays = [np.array(f.value or [None] * (f.size or 0), object).reshape(f.shape or ()) for f in inputs]
    if op == "Concat" and all(array.ndim == 1 for array in arrays):
        return tuple(np.concatenate(arrays))
    if op == "Expand" and inputs[1].is_constant:
        return tuple(np.broadcast_to(arrays[0], output.shape or ()).ravel())
    rule = (formulas.OF_FLOATS if output.dtype in _EXACT_FLOATS else formulas.ELEMENTWISE).get(op)
    if rule is None or (node.attribute and op != "Mod"):
        return None
    items = map(rule, *(column.ravel() for column in np.broadcast_arrays(*arrays)))
    is_float = output.dtype in _EXACT_FLOATS
    return tuple(float(item) if is_float and isinstance(item, int) else item for item in items)
