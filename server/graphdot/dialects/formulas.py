"""The FLOPs of each kind of computation, for the dialects' tables to pick from. A multiply-add is two.

Where TensorFlow's profiler has a rule for an op, the formula here gives the same number.
"""

import math

from graphdot.ir.cost_rule import Application, CostRule, ParameterRule, PerOutput
from graphdot.ir.count import Count

# For each element.
SOFTMAX_FLOPS = 5
# For each hidden unit and step, besides the products.
RNN_FLOPS = 1
GRU_FLOPS = 8
LSTM_FLOPS = 9


def per_output(count: int) -> CostRule:
    return PerOutput(count)


def per_input(count: int, slot: int = 0) -> CostRule:
    return lambda op: count * math.prod(op.input(slot))


def reduction(per_element: int = 1) -> CostRule:
    """The first element of each result needs no addition."""

    def rule(op: Application) -> Count:
        additions = per_element * math.prod(op.input()) - math.prod(op.output())
        return max(additions, 0) if isinstance(additions, int) else additions

    return rule


def variadic(per_result: int = 0) -> CostRule:
    """Combines any number of inputs, element by element."""
    return lambda op: (len(op.inputs) - 1 + per_result) * math.prod(op.output())


def matrix_product(transposed_by: str = "") -> CostRule:
    """`transposed_by` is the flag that swaps the last two axes of the first input, if it has two."""

    def rule(op: Application) -> Count:
        left = op.input()
        depth = left[-2 if op.attribute(transposed_by, 0) and len(left) > 1 else -1]
        return 2 * math.prod(op.output()) * depth

    return rule


def einsum(op: Application) -> Count:
    terms = op.attribute("equation").partition("->")[0].replace(" ", "").split(",")
    sizes: dict[str | int, Count] = {}
    for slot, term in enumerate(terms):
        dims, (before, _, after) = op.input(slot), term.partition("...")
        # Broadcast dimensions line up from the right.
        labels: list[str | int] = [*before, *range(len(before) + len(after) - len(dims), 0), *after]
        for label, size in zip(labels, dims, strict=True):
            if sizes.get(label, 1) == 1:
                sizes[label] = size
    loops = math.prod(sizes.values())
    results = math.prod(op.output())
    return (len(terms) - 1) * loops + (loops if loops != results else 0)


def convolution(per_result: slice, filter_slot: int = 1) -> CostRule:
    """`per_result` are the axes of the filter that one output element is summed over."""
    return lambda op: 2 * math.prod(op.output()) * math.prod(op.input(filter_slot)[per_result])


def transposed_convolution(per_element: slice, data_slot: int = 0) -> CostRule:
    """`per_element` are the axes of the filter that one input element is spread over."""
    return lambda op: 2 * math.prod(op.input(data_slot)) * math.prod(op.input(1)[per_element])


def pooling(*window: str) -> CostRule:
    """`window` are the attributes that give the window's sizes, each one or several."""

    def rule(op: Application) -> Count:
        sizes = [size for name in window for size in op.attributes[name].items]
        return int(math.prod(sizes)) * math.prod(op.output())

    return rule


def recurrent_flops(steps: Count, weights: Count, units: Count, pointwise: int) -> Count:
    """All products of every gate at every step, and `pointwise` operations for each hidden unit."""
    return steps * (2 * weights + pointwise * units)


def attention_flops(rows: Count, keys: Count, query_elements: Count, output_elements: Count) -> Count:
    """Both products and the softmax. There is a row of scores for each query of each head."""
    return keys * (2 * query_elements + SOFTMAX_FLOPS * rows + 2 * output_elements)


def attention(op: Application) -> Count:
    """Its inputs start with the query and the key."""
    query, output = op.input(), op.output()
    rows = math.prod(output[:-1])
    return attention_flops(rows, op.input(1)[-2], rows * query[-1], math.prod(output))


def interpolation(taps: int) -> CostRule:
    """An output element is a weighted sum of `taps` elements along each axis that is resized."""

    def rule(op: Application) -> Count:
        axes = sum(old != new for old, new in zip(op.input(), op.output(), strict=True))
        return 2 * int(taps**axes) * math.prod(op.output()) if axes else 0

    return rule


def one_each(op: Application, elements: Count, bits: int) -> Count:
    """The parameters of a quantized tensor that is not packed."""
    return elements


def packed(*width: str, default: int) -> ParameterRule:
    """The first of the attributes `width` that is given has the bits of one parameter."""

    def rule(op: Application, elements: Count, bits: int) -> Count:
        given = [op.attribute(name) for name in width if name in op.attributes]
        # A type that is itself narrower than a byte has one in each element.
        return elements if bits < 8 else elements * bits // (given[0] if given else default)

    return rule
