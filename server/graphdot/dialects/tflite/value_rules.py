"""The values of small tensors of integers, from which converted models compute their shapes."""

import operator
from collections.abc import Callable, Mapping

from graphdot.dialects.tflite.shape_rules import (
    Call,
    Size,
    Sizes,
    Unknown,
    broadcast_arguments,
    product,
    slice_of,
)

Rule = Callable[[Call], Sizes]


def _vector(call: Call, slot: int = 0) -> Sizes:
    """The values of a scalar or a vector. Those of a higher rank would need their strides."""
    if len(call.shape(slot)) > 1:
        raise Unknown
    return call.values(slot)


def _elementwise(combine: Callable[[int, int], int]) -> Rule:
    def rule(call: Call) -> Sizes:
        a, b = _vector(call, 0), _vector(call, 1)
        if call.option("fused_activation_function", "NONE") != "NONE":
            raise Unknown
        pairs = zip(a * len(b) if len(a) == 1 else a, b * len(a) if len(b) == 1 else b, strict=True)
        return tuple(None if x is None or y is None else combine(x, y) for x, y in pairs)

    return rule


def _joined(call: Call) -> Sizes:
    """Tensors that are joined along their first axis follow each other."""
    if call.option("axis", 0) != 0 and any(len(shape) > 1 for shape in call.shapes()):
        raise Unknown
    return tuple(value for slot in range(len(call.inputs)) for value in call.values(slot))


def _packed(call: Call) -> Sizes:
    if call.option("axis", 0) != 0 and call.shape():
        raise Unknown
    return tuple(value for slot in range(len(call.inputs)) for value in call.values(slot))


def _strided_slice(call: Call) -> Sizes:
    values, bounds = _vector(call), slice_of(call, 0)
    if (
        bounds is None
        or len(call.values(1)) != 1
        or call.option("ellipsis_mask", 0) | call.option("new_axis_mask", 0)
    ):
        raise Unknown
    return (values[bounds.start or 0],) if call.option("shrink_axis_mask", 0) else values[bounds]


def _slice(call: Call) -> Sizes:
    (start,), (size,) = call.integers(1), call.integers(2)
    return _vector(call)[start : None if size == -1 else start + size]


def _product(call: Call) -> Sizes:
    total: Size = product(_vector(call))
    return (total,)


_ROWS: list[tuple[str, Rule]] = [
    ("SHAPE", lambda call: call.shape()),
    ("RANK", lambda call: (len(call.shape()),)),
    ("CAST RESHAPE SQUEEZE EXPAND_DIMS UNPACK", lambda call: call.values(0)),
    ("CONCATENATION", _joined),
    ("PACK", _packed),
    ("STRIDED_SLICE", _strided_slice),
    ("SLICE", _slice),
    ("GATHER", lambda call: tuple(_vector(call)[index] for index in call.integers(1))),
    ("REDUCE_PROD", _product),
    ("FILL", lambda call: call.values(1) * (product(call.integers(0)) or 0)),
    ("RANGE", lambda call: tuple(range(*(call.integers(slot)[0] for slot in range(3))))),
    ("BROADCAST_ARGS", broadcast_arguments),
    ("NEG", lambda call: tuple(value and -value for value in call.values(0))),
    ("ADD", _elementwise(operator.add)),
    ("SUB", _elementwise(operator.sub)),
    ("MUL", _elementwise(operator.mul)),
    ("DIV", _elementwise(lambda a, b: abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1))),
    ("FLOOR_DIV", _elementwise(operator.floordiv)),
    ("FLOOR_MOD", _elementwise(operator.mod)),
    ("MAXIMUM", _elementwise(max)),
    ("MINIMUM", _elementwise(min)),
]
# Each gives the values of all outputs, one after the other.
RULES: Mapping[str, Rule] = {op: rule for names, rule in _ROWS for op in names.split()}
