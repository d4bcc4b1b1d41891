"""The shapes of the ops that compute: products, windows, reductions and recurrences."""

from collections.abc import Callable, Sequence

from graphdot.dialects.openvino.calls import Call
from graphdot.inference.size_rules import (
    Mismatch,
    Size,
    Sizes,
    agreed,
    attention,
    axis_in,
    broadcast,
    einsum,
    matrix_product,
    product,
    replaced,
)

Rule = Callable[[Call], Sequence[Sizes]]


def same(call: Call) -> list[Sizes]:
    return [call.shape()]


def elementwise(call: Call) -> list[Sizes]:
    shapes = call.shapes()
    mode = str(call.option("auto_broadcast", "numpy")).lower()
    if mode == "none":
        complaint = "without auto_broadcast they must have one shape"
        agreed(map(len, shapes), complaint)
        return [tuple(agreed(sizes, complaint) for sizes in zip(*shapes, strict=True))]
    return [shapes[0] if mode == "pdpd" else broadcast(*shapes)]


def _matmul(call: Call) -> list[Sizes]:
    flags = call.option("transpose_a", False), call.option("transpose_b", False)
    return [matrix_product(call.shape(0), call.shape(1), *flags)]


def _einsum(call: Call) -> list[Sizes]:
    return [einsum(str(call.option("equation")), call.shapes())]


def _windows(call: Call, sizes: Sizes, window: Sequence[Size]) -> Sizes:
    """How many places a window has along each spatial axis."""
    count, padding = len(sizes), call.option("auto_pad", "explicit")
    rounding = call.option("rounding_type", "floor")
    result: list[Size] = []
    for size, taps, stride, dilation, before, after in zip(
        sizes,
        window,
        call.option("strides"),
        call.option("dilations", (1,) * count) or (1,) * count,
        *(
            (call.option(name, ()) if padding != "valid" else ()) or (0,) * count
            for name in ("pads_begin", "pads_end")
        ),
        strict=True,
    ):
        if size is None or taps is None or padding.startswith("same"):
            result.append(-(-size // stride) if size is not None and padding.startswith("same") else None)
            continue
        room = size + before + after - dilation * (taps - 1) - 1
        if room < 0 and rounding == "floor":
            raise Mismatch("the window is larger than the padded input")
        steps = room // stride if rounding == "floor" else -(-room // stride)
        # PyTorch starts no window in the padding at the end.
        result.append(steps + (rounding != "ceil_torch" or steps * stride < size + before))
    return tuple(result)


def _filters(call: Call, slot: int, *, is_grouped: bool, is_transposed: bool) -> tuple[Size, Sizes]:
    """The output's channels, and the window."""
    data, filters = call.shape(), call.shape(slot)
    if len(filters) != len(data) + is_grouped or len(data) < 3:
        raise Mismatch("the filters' rank does not fit the data's")
    groups, given, taken, *window = filters if is_grouped else (1, *filters)
    given, taken = (taken, given) if is_transposed else (given, taken)
    wanted = product((groups, taken))
    agreed((data[1], wanted), f"the data has {data[1]} channels, and the filters take {wanted}")
    return product((groups, given)), tuple(window)


def _convolution(*, is_grouped: bool) -> Rule:
    def rule(call: Call) -> list[Sizes]:
        channels, window = _filters(call, 1, is_grouped=is_grouped, is_transposed=False)
        return [(call.shape()[0], channels, *_windows(call, call.shape()[2:], window))]

    return rule


def _transposed_convolution(*, is_grouped: bool) -> Rule:
    def rule(call: Call) -> list[Sizes]:
        channels, window = _filters(call, 1, is_grouped=is_grouped, is_transposed=True)
        if call.has(2):
            return [(call.shape()[0], channels, *call.sizes(2))]
        is_padded = call.option("auto_pad", "explicit") in ("explicit", "notset")
        names = ("strides", "dilations", "output_padding", "pads_begin", "pads_end")
        options = [call.option(name, ()) or (0,) * len(window) for name in names]
        sizes = [
            size
            and taps
            and stride * (size - 1) + dilation * (taps - 1) + 1 + extra - (before + after) * is_padded
            for size, taps, stride, dilation, extra, before, after in zip(
                call.shape()[2:], window, *options, strict=True
            )
        ]
        return [(call.shape()[0], channels, *sizes)]

    return rule


def _pooling(call: Call) -> list[Sizes]:
    shape = call.shape()
    return [(*shape[:2], *_windows(call, shape[2:], call.option("kernel")))] * call.outputs


def _reduction(call: Call) -> list[Sizes]:
    shape, keeps = call.shape(), call.option("keep_dims", False)
    axes = call.axes(1, len(shape) or 1)
    return [tuple(1 if at in axes else size for at, size in enumerate(shape) if keeps or at not in axes)]


def _top_k(call: Call) -> list[Sizes]:
    shape, (k,) = call.shape(), call.sizes(1)
    axis = axis_in(call.option("axis"), len(shape))
    size = shape[axis]
    return [replaced(shape, axis, None if k is None or size is None else min(k, size))] * 2


def _attention(call: Call) -> list[Sizes]:
    return [attention(*map(call.shape, range(3)))]


def _sequence(call: Call) -> list[Sizes]:
    (batch, steps, _), units = call.shape(), call.option("hidden_size")
    directions = 2 if call.option("direction") == "bidirectional" else 1
    return [(batch, directions, steps, units), *[(batch, directions, units)] * (call.outputs - 1)]


def _interpolate(call: Call) -> list[Sizes]:
    shape = list(call.shape())
    for name in ("pads_begin", "pads_end"):
        for axis, pad in enumerate(call.option(name, ())[: len(shape)]):
            size = shape[axis]
            shape[axis] = None if size is None else size + pad
    is_scaled = call.option("shape_calculation_mode", "sizes") == "scales"
    if call.opset < 4:
        axes, wanted = list(call.option("axes")), call.sizes(1)
    else:
        # Before opset 11 it has both sizes and scales.
        last = 2 if call.opset < 11 else 1
        axes = call.axes(last + 1, len(shape)) if call.has(last + 1) else list(range(len(shape)))
        wanted = call.sizes(last if is_scaled else 1)
    for axis, value in zip(axes, wanted, strict=True):
        size = shape[axis]
        shape[axis] = value if not is_scaled else None if None in (size, value) else int(size * value + 1e-5)
    return [tuple(shape)]


def _regions(call: Call) -> list[Sizes]:
    return [(call.shape(1)[0], call.shape()[1], call.option("pooled_h"), call.option("pooled_w"))]


_SAME = """Softmax LogSoftmax MVN LRN GRN NormalizeL2 BatchNormInference GroupNormalization CumSum PRelu Swish
    Selu HardSigmoid FakeQuantize FakeConvert ConvertLike Identity Assign Inverse Bucketize"""
RULES: dict[str, Rule] = {
    **dict.fromkeys(_SAME.split(), same),
    **{f"Reduce{op}": _reduction for op in ("Sum", "Prod", "Max", "Min", "Mean", "L1", "L2")},
    **dict.fromkeys(("ReduceLogicalAnd", "ReduceLogicalOr"), _reduction),
    **dict.fromkeys(("MaxPool", "AvgPool"), _pooling),
    **dict.fromkeys(("LSTMSequence", "GRUSequence", "RNNSequence"), _sequence),
    **dict.fromkeys(("LSTMCell", "GRUCell", "RNNCell"), lambda call: [call.shape(1)] * call.outputs),
    **dict.fromkeys(("ROIAlign", "ROIAlignRotated", "ROIPooling"), _regions),
    "AdaptiveAvgPool": lambda call: [(*call.shape()[:2], *call.sizes(1))],
    "AdaptiveMaxPool": lambda call: [(*call.shape()[:2], *call.sizes(1))] * 2,
    "ConvertPromoteTypes": lambda call: [call.shape(0), call.shape(1)],
    "Convolution": _convolution(is_grouped=False),
    "ConvolutionBackpropData": _transposed_convolution(is_grouped=False),
    "Einsum": _einsum,
    "GridSample": lambda call: [(*call.shape()[:2], *call.shape(1)[1:-1])],
    "GroupConvolution": _convolution(is_grouped=True),
    "GroupConvolutionBackpropData": _transposed_convolution(is_grouped=True),
    "Interpolate": _interpolate,
    "MatMul": _matmul,
    "ScaledDotProductAttention": _attention,
    "TopK": _top_k,
}
