"""Convolutions, pools and patches."""

from collections.abc import Sequence
from typing import Any

from graphdot.dialects.keras.calls import Call, Known, as_list, ranked, table
from graphdot.dialects.keras.spatial_rules import positions
from graphdot.inference.size_rules import Mismatch, Size, Sizes, product, replaced, total


def _channel_axis(call: Call, rank: int) -> int:
    """There may be several batch axes before the `rank` spatial ones."""
    is_first = call.option("data_format", "").startswith("NC")
    return len(call.shape()) - 1 - (rank if is_first else 0)


def _each_axis(call: Call, rank: int, given: Any) -> list[Any]:
    """An option has one value, one for each spatial axis, or also those of the batch and the channels."""
    values = as_list(given)
    values = values * rank if len(values) == 1 else values
    count = len(call.shape())
    if len(values) == rank and _channel_axis(call, rank) == count - 1:
        values = [*values, 1]
    return [1] * (count - len(values)) + values


def _slid(call: Call, rank: int, window: Any) -> Sizes:
    shape, padding = call.shape(), call.option("padding", "VALID")
    if len(shape) < rank + 2:
        raise Mismatch(f"it needs rank {rank + 2} where it gets rank {len(shape)}")
    if padding == "EXPLICIT":
        flat = call.option("explicit_paddings")
        padding = list(zip(flat[::2], flat[1::2], strict=True))
    if isinstance(padding, list):
        shape = tuple(total((size, *pair)) for size, pair in zip(shape, padding, strict=True))
    strides = call.numbers(None, "strides", "stride", default=1)
    rates = call.numbers(None, "dilations", "dilation_rate", "rate", "rates", default=1)
    axes = zip(shape, *(_each_axis(call, rank, given) for given in (window, strides, rates)), strict=True)
    return tuple(
        positions(size, 1 if padding == "SAME" else length and (length - 1) * rate + 1, stride)
        for size, length, stride, rate in axes
    )


def _kernel(call: Call) -> Sizes:
    return ranked(call.tensor(1, "filter", "filters", "depthwise_filter").shape)


def _convolved(call: Call, channels: Size) -> Sequence[Known]:
    *window, taken, _ = _kernel(call)
    shape, axis = _slid(call, len(window), window), _channel_axis(call, len(window))
    given = shape[axis]
    # A kernel that takes a part of the channels makes groups.
    if given and taken and given % taken:
        raise Mismatch(f"the input has {given} channels, and the kernel takes {taken}")
    return [Known(replaced(shape, axis, channels))]


def _transposed(call: Call) -> Sequence[Known]:
    data = call.tensor(2 if call.is_raw_op else 0)
    return [Known(tuple(call.numbers(0, "output_shape")), data.dtype)]


def _pooling(call: Call) -> Sequence[Known]:
    return [Known(_slid(call, len(call.shape()) - 2, call.numbers(None, "ksize", "window_shape")))]


def _fractional_pooling(call: Call) -> Sequence[Known]:
    ratios = _each_axis(call, 2, call.option("pooling_ratio"))
    shape = tuple(size and int(size / ratio) for size, ratio in zip(call.shape(4), ratios, strict=True))
    # The borders of the rows and of the columns, with both ends.
    return [Known(shape), *(Known((total((size, 1)),), "int64") for size in shape[1:3])]


def _patches(call: Call) -> Sequence[Known]:
    window = call.numbers(None, "sizes", "ksizes")
    *others, channels = _slid(call, len(window) - 2, window)
    return [Known((*others, product((channels, *window))))]


RULES = table(
    {
        "conv#d convolution atrous_conv2d": lambda call: _convolved(call, _kernel(call)[-1]),
        "depthwise_conv2d DepthwiseConv2dNative": lambda call: _convolved(call, product(_kernel(call)[-2:])),
        "separable_conv2d": lambda call: _convolved(
            call, ranked(call.tensor(2, "pointwise_filter").shape)[-1]
        ),
        "conv#d_transpose conv_transpose atrous_conv2d_transpose Conv#DBackpropInput": _transposed,
        "max_pool avg_pool max_pool#d avg_pool#d pool": _pooling,
        "max_pool_with_argmax": lambda call: [pooled := _pooling(call)[0], Known(pooled.shape, "int64")],
        "fractional_max_pool fractional_avg_pool": _fractional_pooling,
        "dilation2d erosion2d": lambda call: [Known(_slid(call, 2, list(_kernel(call)[:2])))],
        "extract_patches ExtractImagePatches extract_volume_patches": _patches,
    }
)
