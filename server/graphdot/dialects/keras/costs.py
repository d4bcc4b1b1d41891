"""The FLOPs of layers. Axes count from the end, so that a rule also holds within a TimeDistributed."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from graphdot.dialects import formulas
from graphdot.dialects.keras.options import DISTRIBUTED, option, within
from graphdot.ir.attributes import Attribute
from graphdot.ir.cost_rule import Application, CostRule
from graphdot.ir.count import Count

# By the class of a cell: its gates, and what it does for each unit besides products.
_CELLS = {
    "LSTMCell": (4, formulas.LSTM_FLOPS),
    "GRUCell": (3, formulas.GRU_FLOPS),
    "SimpleRNNCell": (1, formulas.RNN_FLOPS),
}


def activation(op: Application) -> Count:
    each = {"linear": 0, "softmax": formulas.SOFTMAX_FLOPS, "log_softmax": formulas.SOFTMAX_FLOPS}
    return each.get(op.attribute("activation", "linear"), 1) * math.prod(op.output())


def activated(rule: CostRule) -> CostRule:
    return lambda op: rule(op) + activation(op)


def dense(op: Application) -> Count:
    return 2 * math.prod(op.output()) * op.input()[-1]


def einsum_kernel(equation: str, given: Sequence[Any], made: Sequence[Any]) -> tuple[Any, ...]:
    """The sizes of an EinsumDense's kernel, from those of its input and of one sample's output."""
    first, kernel, result = equation.replace("->", ",").split(",")
    sizes: dict[str, Any] = {}
    for term, shape in ((result, (None, *made)), (first, given)):
        step = 1 if term.endswith("...") else -1
        sizes.update(zip(term.strip(".")[::step], shape[::step], strict=False))
    return tuple(sizes.get(label) for label in kernel)


def einsum_dense(op: Application) -> Count:
    kernel = einsum_kernel(op.attribute("equation"), op.input(), op.output()[1:])
    return formulas.einsum(op._replace(inputs=[op.input(), kernel]))


def convolution(op: Application) -> Count:
    return 2 * math.prod(op.output()) * _window(op) * (_channels(op) // int(op.attribute("groups", 1)))


def transposed_convolution(op: Application) -> Count:
    flops: Count = 2 * math.prod(op.input()) * _window(op) * op.attribute("filters")
    return flops


def depthwise_convolution(op: Application) -> Count:
    return 2 * math.prod(op.output()) * _window(op)


def separable_convolution(op: Application) -> Count:
    output = list(op.output())
    filters = output.pop(_channel_axis(op))
    between: Count = math.prod(output) * _channels(op) * op.attribute("depth_multiplier", 1)
    return 2 * between * (_window(op) + filters)


def convolutional_lstm(op: Application) -> Count:
    axis, filters = _channel_axis(op), op.attribute("filters")
    rank = len(op.attributes["kernel_size"].items)
    positions = math.prod(op.output()[-rank - 1 :]) // filters
    weights = 4 * filters * _window(op) * (op.input()[axis] + filters)
    return formulas.recurrent_flops(
        math.prod(op.input()[: -rank - 1]) * positions, weights, filters, formulas.LSTM_FLOPS
    )


def recurrent(name: str) -> CostRule:
    def rule(op: Application) -> Count:
        steps, width = math.prod(op.input()[:-1]), op.input()[-1]
        flops: Count = 0
        for cell, units in cells(name, op.attributes):
            gates, pointwise = _CELLS[cell]
            flops += formulas.recurrent_flops(steps, gates * units * (width + units), units, pointwise)
            width = units
        return flops

    return rule


def cells(op: str, options: Mapping[str, Attribute]) -> list[tuple[str, int]]:
    """The class and the units of each cell of a recurrent layer. Raises `LookupError` for a user's cell."""
    if op == "RNN":
        return cells(option(options, "cell", ""), within(options, "cell"))
    if op == "StackedRNNCells":
        keys = [key for key in options if key.startswith("cells.") and key.count(".") == 1]
        return [cell for key in keys for cell in cells(option(options, key), within(options, key))]
    cell = op.removeprefix("CuDNN").removesuffix("Cell") + "Cell"
    if cell not in _CELLS:
        raise LookupError(cell)
    return [(cell, options["units"].value)]


def projected_attention(op: Application, key_slot: int = 1) -> Count:
    """It goes by the options, since quantized weights may be packed. Without a key, the value is the key."""
    axes, batch_axes = option(op.attributes, "attention_axes"), 1 + op.attribute(DISTRIBUTED, 0)
    if axes is not None and len(op.attributes["attention_axes"].items) != len(op.input()) - 1 - batch_axes:
        raise LookupError("attention_axes")
    heads = op.attribute("num_heads", 0) or op.attribute("num_query_heads")
    shared_heads = op.attribute("num_key_value_heads", heads)
    key_size = op.attribute("key_dim", 0) or op.attribute("head_dim")
    value_size = op.attribute("value_dim", key_size)
    query, value, key = (math.prod(op.input(slot)) for slot in (0, 1, key_slot))
    projections = heads * (query * key_size + math.prod(op.output()) * value_size)
    projections += shared_heads * (key * key_size + value * value_size)
    rows, keys = math.prod(op.input()[:-1]) * heads, math.prod(op.input(1)[batch_axes:-1])
    # One more projection of the query, a sigmoid and a product.
    gate = 2 * (query * heads + rows) * value_size if op.attribute("use_gate", False) else 0
    flops: Count = 2 * projections + gate
    return flops + formulas.attention_flops(rows, keys, rows * key_size, rows * value_size)


def dot(op: Application) -> Count:
    return 2 * math.prod(op.output()) * op.input()[int(op.attributes["axes"].items[0])]


def matrix_product(op: Application) -> Count:
    is_transposed = any(op.attribute(name, False) for name in ("transpose_a", "adjoint_a", "adj_x"))
    # The first operand may be a literal, and then the first input is the second.
    if "x1" in op.attributes:
        return 2 * math.prod(op.output()) * op.input()[-2]
    return 2 * math.prod(op.output()) * op.input()[-2 if is_transposed else -1]


def resizing(op: Application) -> Count:
    # TensorFlow's ops have the method in their names.
    method = "".join(op.attribute(name, "") for name in ("interpolation", "method", "function")).lower()
    return 0 if "nearest" in method else formulas.interpolation(4 if "cubic" in method else 2)(op)


def _window(op: Application) -> int:
    return int(math.prod(op.attributes["kernel_size"].items))


def _channel_axis(op: Application) -> int:
    is_first = op.attribute("data_format", "") == "channels_first"
    return -len(op.attributes["kernel_size"].items) - 1 if is_first else -1


def _channels(op: Application) -> Count:
    return op.input()[_channel_axis(op)]
