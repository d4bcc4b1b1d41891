"""The values of small tensors, such as shape vectors, which later shapes depend on."""

from __future__ import annotations

from typing import Any

import numpy as np
from onnx import helper
from onnx.reference import ReferenceEvaluator

from graphdot.dialects.onnx.inference import dims, protos
from graphdot.inference.facts import NOTHING, Fact, FactTuple

# Only these are ever computed, and only when their inputs and outputs are such small tensors.
_ARITHMETIC = frozenset(
    """Abs Add And Cast CastLike Ceil Clip Concat ConstantOfShape CumSum Div Equal Expand Flatten Floor Gather
    Greater GreaterOrEqual Less LessOrEqual Max Min Mod Mul Neg Not Or Pad Pow Range Reciprocal ReduceMax
    ReduceMin ReduceProd ReduceSum Reshape Round Slice Split Sqrt Squeeze Sub Sum Tile Transpose Unsqueeze
    Where Xor""".split()
)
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
    if any(fact.value is None for fact in given.values()):
        return outputs
    if node.op_type in _ARITHMETIC and all(fact.is_constant for fact in given.values()):
        return _evaluate(node, opset, given, outputs)
    if node.op_type in _MOVES and all(given[name].is_constant for name in node.input[1:] if name):
        return _moved(node, opset, given, outputs)
    rule = _SYMBOLIC.get(node.op_type)
    if rule is None:
        return outputs
    columns = np.broadcast_arrays(
        *(np.array(fact.value, object).reshape(fact.shape or ()) for fact in inputs)
    )
    value = tuple(map(rule, *(column.ravel() for column in columns)))
    return (outputs[0]._replace(value=value),) if any(item is not None for item in value) else outputs


def _evaluate(node: Any, opset: int, given: dict[str, Fact], outputs: FactTuple) -> FactTuple:
    try:
        with np.errstate(all="raise"):
            evaluator = ReferenceEvaluator(node, opsets={"": opset})
            arrays = evaluator.run(None, {name: protos.to_array(fact) for name, fact in given.items()})
        return tuple(
            fact._replace(value=tuple(np.asarray(array).astype(fact.dtype).reshape(fact.size or 0).tolist()))
            for fact, array in zip(outputs, arrays, strict=True)
        )
    except Exception:
        # The evaluator has no error type of its own. Whatever it cannot compute has no known value.
        return outputs


def _moved(node: Any, opset: int, given: dict[str, Fact], outputs: FactTuple) -> FactTuple:
    """Named sizes cannot be computed with, but their positions can."""
    data = given[node.input[0]]
    items = data.value or ()
    numbered = {**given, node.input[0]: Fact("int64", data.shape, tuple(range(len(items))))}
    positions = _evaluate(node, opset, numbered, (Fact("int64", outputs[0].shape),))[0].value
    return outputs if positions is None else (outputs[0]._replace(value=tuple(items[n] for n in positions)),)


def _equal(a: Any, b: Any) -> bool | None:
    if not isinstance(a, str) and not isinstance(b, str):
        return bool(a == b)
    # Exporters compare sizes with -1 before an Expand. A sum of names is a size, and so not negative.
    symbol, other = (a, b) if isinstance(a, str) else (b, a)
    if isinstance(other, int) and other < 0 and "-" not in symbol:
        return False
    return True if a == b else None


def _divide(a: Any, b: Any) -> Any:
    if not isinstance(b, int) or b <= 0 or (isinstance(a, int) and a < 0):
        return None
    return dims.from_library(dims.to_library(a) // b)


_SYMBOLIC: dict[str, Any] = {
    "Equal": _equal,
    "Where": lambda condition, a, b: None if isinstance(condition, str) else a if condition else b,
    "Div": _divide,
}
