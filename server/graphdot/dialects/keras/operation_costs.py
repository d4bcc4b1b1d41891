"""The FLOPs of the operations that convolve, pool and multiply, whose operands may be tensors or literals."""

import itertools
import math

from graphdot.dialects import formulas
from graphdot.dialects.keras.options import option
from graphdot.ir.cost_rule import Application, Sizes
from graphdot.ir.count import Count

# What TensorFlow's functions and ops call an argument.
_IN_TENSORFLOW = {
    "kernel": ("filter", "filters", "input1"),
    "depthwise_kernel": ("depthwise_filter",),
    "pointwise_kernel": ("pointwise_filter",),
    "pool_size": ("ksize", "window_shape"),
    "x2": ("b",),
    "x1": ("inputs",),
}


def convolution(op: Application) -> Count:
    _, kernel = _operands(op, "inputs", "kernel")
    return 2 * math.prod(op.output()) * math.prod(kernel[:-1])


def transposed_convolution(op: Application) -> Count:
    if "Backprop" in op.attribute("function", ""):
        # TensorFlow's op takes the sizes of its result first.
        _, kernel, data = _operands(op, "input0", "kernel", "input2")
    else:
        data, kernel = _operands(op, "inputs", "kernel")
    return 2 * math.prod(data) * math.prod(kernel[:-1])


def depthwise_convolution(op: Application) -> Count:
    _, kernel = _operands(op, "inputs", "kernel")
    return 2 * math.prod(op.output()) * math.prod(kernel[:-2])


def separable_convolution(op: Application) -> Count:
    _, depthwise, pointwise = _operands(op, "inputs", "depthwise_kernel", "pointwise_kernel")
    positions = list(op.output())
    del positions[1 if op.attribute("data_format", "") in ("channels_first", "NCHW") else -1]
    return 2 * math.prod(positions) * (math.prod(depthwise) + math.prod(pointwise))


def pooling(op: Application) -> Count:
    window = op.attributes[_spelt(op, "pool_size")].items
    sizes = window if len(window) > 1 else [*window] * (len(op.output()) - 2)
    return int(math.prod(sizes)) * math.prod(op.output())


def dot(op: Application) -> Count:
    first, second = _operands(op, "x1", "x2")
    return math.prod(op.output()) * (2 * first[-1] if first and second else 1)


def tensordot(op: Application) -> Count:
    first, axes = _operands(op, "x1")[0], option(op.attributes, "axes", 2)
    if isinstance(axes, int):
        return 2 * math.prod(op.output()) * math.prod(first[len(first) - axes :])
    summed = axes[0] if isinstance(axes[0], list) else axes[:1]
    return 2 * math.prod(op.output()) * math.prod(first[axis] for axis in summed)


def einsum(op: Application) -> Count:
    equation = op.attributes.get("subscripts") or op.attributes["equation"]
    later = (f"argument{position}" for position in range(1, equation.value.count(",") + 1))
    inputs = _operands(op, "inputs", *later) if "subscripts" in op.attributes else op.inputs
    return formulas.einsum(op._replace(attributes={"equation": equation}, inputs=inputs))


def attention(op: Application) -> Count:
    """The heads come after the steps."""
    query, key = _operands(op, "query", "key")
    return formulas.attention_flops(math.prod(query[:-1]), key[-3], math.prod(query), math.prod(op.output()))


def _operands(op: Application, *names: str) -> list[Sizes]:
    slots = itertools.count()
    return [
        _literal_sizes(option(op.attributes, name)) if name in op.attributes else op.input(next(slots))
        for name in (_spelt(op, name) for name in names)
    ]


def _spelt(op: Application, name: str) -> str:
    return next((other for other in _IN_TENSORFLOW.get(name, ()) if other in op.attributes), name)


def _literal_sizes(value: object) -> Sizes:
    sizes = []
    while isinstance(value, list):
        sizes.append(len(value))
        value = value[0]
    return tuple(sizes)
