"""Ops that slide a window over their input, or scale it: convolution, pooling, resizing and signal ops."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from graphdot.dialects.onnx.inference.kernels.operands import (
    UNKNOWN,
    KernelRule,
    Operands,
    Size,
    Sizes,
    Unsure,
    axis_of,
    best_known,
    with_size,
)

# Blocked layouts pad the channels to the processor's vector width, which divides this.
_WIDEST_BLOCK = 16
# A formula for a scaled size is given only if the kernel's rounding agrees with it up to this size.
_LARGEST_CHECKED_SIZE = 16_384


class _Window(NamedTuple):
    """Along one axis."""

    kernel: Size
    stride: int
    dilation: int
    before: Size
    after: Size

    @property
    def extent(self) -> Size:
        return (self.kernel - 1) * self.dilation + 1


def _windows(node: Operands, kernel: Sizes, pads: Sequence[Size] = ()) -> list[_Window]:
    count = len(kernel)
    strides = node.attribute("strides") or [1] * count
    dilations = node.attribute("dilations") or [1] * count
    pads = pads or node.attribute("pads")
    if not pads or node.attribute("auto_pad") == b"VALID":
        pads = [0] * 2 * count
    if min(*strides, *dilations) < 1:
        raise Unsure
    return [
        _Window(*axis) for axis in zip(kernel, strides, dilations, pads[:count], pads[count:], strict=True)
    ]


def _pads_to_same(node: Operands) -> bool:
    return node.attribute("auto_pad") in (b"SAME_UPPER", b"SAME_LOWER")


def _image(node: Operands, channels_last: bool, rank: int | None = None) -> tuple[Size, Size, Sizes]:
    """The first input's batch, channels and spatial sizes."""
    batch, *rest = node.shape(0, rank)
    return (batch, rest[-1], tuple(rest[:-1])) if channels_last else (batch, rest[0], tuple(rest[1:]))


def _laid_out(batch: Size, channels: Size, spatial: Sequence[Size], channels_last: bool) -> Sizes:
    return (batch, *spatial, channels) if channels_last else (batch, channels, *spatial)


def _convolution(node: Operands, weights: int = 1, channels_last: bool = False) -> list[Sizes]:
    filters, _, *kernel = node.shape(weights)
    return [_convolved(node, filters, tuple(kernel), channels_last or node.attribute("channels_last", 0))]


def _convolution_with_channels_last_weights(node: Operands) -> list[Sizes]:
    filters, *kernel, _ = node.shape(1)
    return [_convolved(node, filters, tuple(kernel), channels_last=True)]


def _convolved(node: Operands, filters: Size, kernel: Sizes, channels_last: bool) -> Sizes:
    batch, _, spatial = _image(node, channels_last, len(kernel) + 2)
    sizes = []
    for size, window in zip(spatial, _windows(node, node.attribute("kernel_shape") or kernel), strict=True):
        room = size - 1 if _pads_to_same(node) else size + window.before + window.after - window.extent
        sizes.append(_steps(room, window.stride))
    return _laid_out(batch, filters, sizes, channels_last)


def _steps(room: Size, stride: int) -> Size:
    """How many places a window takes when it has this much `room` to move."""
    # Kernels divide towards zero, so a window that is slightly too large still takes one place.
    if isinstance(room, int) and room < 0:
        return 1 - -room // stride
    return (room + stride) // stride


def _transposed_convolution(node: Operands, pads: Sizes = ()) -> list[Sizes]:
    _, filters, *kernel = node.shape(1)
    batch, _, spatial = _image(node, False, len(kernel) + 2)
    windows = _windows(node, node.attribute("kernel_shape") or tuple(kernel), pads)
    extras = node.attribute("output_padding") or [0] * len(kernel)
    sizes = []
    for size, window, extra in zip(spatial, windows, extras, strict=True):
        overhang = window.extent + extra - window.stride
        if not _pads_to_same(node):
            sizes.append(size * window.stride + overhang - window.before - window.after)
        else:
            # Padding only trims, so it cannot make up for a window that is shorter than the stride.
            sizes.append(size * window.stride + (min(overhang, 0) if isinstance(overhang, int) else UNKNOWN))
    asked = node.attribute("output_shape", [])[-len(kernel) :]
    return [(batch, filters * node.attribute("group", 1), *(asked or sizes))]


def _transposed_convolution_with_pads(node: Operands) -> list[Sizes]:
    return _transposed_convolution(node, node.values(2, 2 * len(node.shape(1)[2:])))


def _unpool(node: Operands) -> list[Sizes]:
    if node.has(2):
        raise Unsure
    kernel = node.attribute("kernel_shape")
    batch, channels, spatial = _image(node, False, len(kernel) + 2)
    sizes = [
        (size - 1) * window.stride + window.kernel - window.before - window.after
        for size, window in zip(spatial, _windows(node, kernel), strict=True)
    ]
    return [(batch, channels, *sizes)]


def _pool(node: Operands, channels_last: bool = False) -> list[Sizes]:
    """The second output is MaxPool's indices."""
    channels_last = channels_last or node.attribute("channels_last", 0)
    kernel = node.attribute("kernel_shape")
    batch, channels, spatial = _image(node, channels_last, len(kernel) + 2)
    sizes = [
        _pooled(node, size, window) for size, window in zip(spatial, _windows(node, kernel), strict=True)
    ]
    return [_laid_out(batch, channels, sizes, channels_last)] * 2


def _pooled(node: Operands, size: Size, window: _Window) -> Size:
    stride = window.stride
    extent = window.extent
    before = window.before
    after = window.after
    if not (isinstance(extent, int) and isinstance(before, int) and isinstance(after, int)):
        raise Unsure
    rounds_up = node.attribute("ceil_mode", 0)
    if _pads_to_same(node):
        # The kernel pads for the window as if it were not dilated, so a dilated one takes fewer places.
        excess = extent - window.kernel
        if rounds_up:
            return _steps(size - 1, stride) - excess // stride
        if isinstance(size, int):
            return _steps((size - 1) // stride * stride - excess, stride)
        return _steps(size - 1, stride) + -excess // stride
    if rounds_up:
        # At every opset, a window that would start past the input's end is left out.
        return (size + min(before + after - extent + stride - 1, before - 1) + stride) // stride
    return _steps(size + before + after - extent, stride)


def _global_pool(node: Operands) -> list[Sizes]:
    channels_last = node.attribute("channels_last", 0)
    batch, channels, spatial = _image(node, channels_last)
    return [_laid_out(batch, channels, [1] * len(spatial), channels_last)]


def _to_blocked(node: Operands) -> list[Sizes]:
    batch, channels, spatial = _image(node, node.attribute("channels_last", 0))
    is_whole = isinstance(channels, int) and channels % _WIDEST_BLOCK == 0
    return [(batch, channels if is_whole else UNKNOWN, *spatial)]


def _from_blocked(node: Operands) -> list[Sizes]:
    batch, _, spatial = _image(node, False)
    return [_laid_out(batch, node.attribute("channels"), spatial, node.attribute("channels_last", 0))]


def _blocked_upsample(node: Operands) -> list[Sizes]:
    return [
        tuple(size * scale for size, scale in zip(node.shape(0, 4), node.attribute("scales"), strict=True))
    ]


def _resize(node: Operands) -> list[Sizes]:
    if node.has(3) and node.inputs[3].size != 0:
        return _resize_to_sizes(node)
    scales = node.attribute("scales") or node.inputs[2 if len(node.inputs) > 2 else 1].value
    if not scales:
        raise Unsure
    axes = node.attribute("axes")
    shape = list(node.shape(0, None if axes else len(scales)))
    for axis, scale in zip(axes or range(len(shape)), scales, strict=True):
        shape[axis] = _scaled(shape[axis], np.float32(scale)) if isinstance(scale, float) else UNKNOWN
    return [tuple(shape)]


def _resize_to_sizes(node: Operands) -> list[Sizes]:
    if node.attribute("keep_aspect_ratio_policy", b"stretch") != b"stretch":
        raise Unsure
    sizes = node.vector(3)
    axes = node.attribute("axes")
    shape = list(node.shape(0, None if axes else len(sizes)))
    for axis, size in zip(axes or range(len(shape)), sizes, strict=True):
        shape[axis] = size
    return [tuple(shape)]


def _scaled(size: Size, scale: np.float32) -> Size:
    """The kernel multiplies in float32, where 0.7 times 10 is 7. In the standard's arithmetic it is less."""
    if isinstance(size, int):
        return size if scale == 1 else int(scale * np.float32(size))
    exact = Fraction(float(scale))
    near = (exact.limit_denominator(10**digits) for digits in range(1, 8))
    ratio = next((ratio for ratio in near if np.float32(float(ratio)) == scale), exact)
    sizes = np.arange(_LARGEST_CHECKED_SIZE + 1)
    rounded = np.floor(scale * sizes.astype(np.float32))
    if not np.array_equal(rounded, sizes * ratio.numerator // ratio.denominator):
        return UNKNOWN
    return size * ratio.numerator // ratio.denominator


def _short_time_transform(node: Operands) -> list[Sizes]:
    batch, length = node.shape(0)[:2]
    frame = best_known(node.value(3), node.shape(2, 1)[0])
    bins = frame // 2 + 1 if node.attribute("onesided", 1) else frame
    step = node.value(1)
    return [(batch, _steps(length - frame, step) if isinstance(step, int) else UNKNOWN, bins, 2)]


def _fourier_transform(node: Operands) -> list[Sizes]:
    """Only with a length. The other cases are the standard's."""
    shape = node.shape(0)
    # Without an axis, the default depends on the opset, unless there is only one that it can be.
    axis = node.constant(2)[0] if node.has(2) else node.attribute("axis", 1 if len(shape) == 3 else None)
    if not node.has(1) or axis is None:
        raise Unsure
    length = node.value(1)
    inverse = node.attribute("inverse")
    onesided = node.attribute("onesided")
    shape = with_size(shape, axis, length // 2 + 1 if onesided and not inverse else length)
    return [with_size(shape, -1, 1 if onesided and inverse else 2)]


def _taper(node: Operands) -> list[Sizes]:
    return [(node.value(0),)]


def _mel_weights(node: Operands) -> list[Sizes]:
    return [(node.value(1) // 2 + 1, node.value(0))]


def _unfold(node: Operands) -> list[Sizes]:
    shape = node.shape(0)
    length = node.attribute("size")
    axis = axis_of(shape, node.attribute("dim", -1))
    return [(*with_size(shape, axis, _steps(shape[axis] - length, node.attribute("step", 1))), length)]


def _crop(node: Operands) -> list[Sizes]:
    batch, channels, height, width = node.shape(0, 4)
    left, top, right, bottom = node.attribute("border")
    return [(batch, channels, *(node.attribute("scale") or (height - top - bottom, width - left - right)))]


def _crop_and_resize(node: Operands) -> list[Sizes]:
    return [(node.shape(1, 2)[0], node.shape(0, 4)[1], *node.values(3, 2))]


def _grid_sample(node: Operands) -> list[Sizes]:
    return [(*node.shape(0, 4)[:2], *node.shape(1, 4)[1:3])]


RULES: dict[str, KernelRule] = {
    "AveragePool": _pool,
    "BlackmanWindow": _taper,
    "Conv": _convolution,
    "ConvInteger": _convolution,
    "ConvTranspose": _transposed_convolution,
    "Crop": _crop,
    "DFT": _fourier_transform,
    "HammingWindow": _taper,
    "HannWindow": _taper,
    "LpPool": _pool,
    "MaxPool": _pool,
    "MaxUnpool": _unpool,
    "MelWeightMatrix": _mel_weights,
    "QLinearConv": partial(_convolution, weights=3),
    "Resize": _resize,
    "STFT": _short_time_transform,
    "Upsample": _resize,
    "com.microsoft.ConvTransposeWithDynamicPads": _transposed_convolution_with_pads,
    "com.microsoft.CropAndResize": _crop_and_resize,
    "com.microsoft.FusedConv": _convolution,
    "com.microsoft.GridSample": _grid_sample,
    "com.microsoft.MaxpoolWithMask": _pool,
    "com.microsoft.NhwcConv": _convolution_with_channels_last_weights,
    "com.microsoft.NhwcFusedConv": partial(_convolution, channels_last=True),
    "com.microsoft.NhwcMaxPool": partial(_pool, channels_last=True),
    "com.microsoft.QLinearAveragePool": _pool,
    "com.microsoft.QLinearConv": partial(_convolution, weights=3),
    "com.microsoft.QLinearGlobalAveragePool": _global_pool,
    "com.microsoft.UnfoldTensor": _unfold,
    "com.microsoft.nchwc.AveragePool": _pool,
    "com.microsoft.nchwc.Conv": _convolution,
    "com.microsoft.nchwc.GlobalAveragePool": _global_pool,
    "com.microsoft.nchwc.GlobalMaxPool": _global_pool,
    "com.microsoft.nchwc.MaxPool": _pool,
    "com.microsoft.nchwc.ReorderInput": _to_blocked,
    "com.microsoft.nchwc.ReorderOutput": _from_blocked,
    "com.microsoft.nchwc.Upsample": _blocked_upsample,
}
