"""Shape rules of Keras 3's operations on spatial axes. Most are those of the layer that does the same."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from graphdot.dialects.keras import spatial_rules
from graphdot.dialects.keras.calls import Call, Known, Rule, as_list, ranked, table
from graphdot.dialects.keras.operation_rules import same
from graphdot.dialects.keras.spatial_rules import Image, picture
from graphdot.inference.size_rules import Mismatch, Size, product, total


def _as_layer(call: Call, op: str, kernel: Known | None = None, **options: Any) -> Sequence[Known]:
    weights = {"kernel": replace(kernel, dtype="float32")} if kernel else {}
    layer = Call("layer", op, call.having(**options).options, [("inputs", call.tensor())], weights)
    return spatial_rules.RULES[op](layer)


def _convolution(call: Call) -> Sequence[Known]:
    kernel = call.tensor(1)
    *window, taken, made = ranked(kernel.shape)
    op, options = f"Conv{len(window)}D", {"filters": made}
    if call.op == "Conv":
        # Groups are told only by a kernel that takes a part of the channels.
        channels = Image(call, len(window)).channels
        options["groups"] = max(channels // taken, 1) if channels and taken else 1
    elif call.op == "ConvTranspose":
        op, options = f"{op}Transpose", {"filters": taken}
    elif call.op == "DepthwiseConv":
        op, options = f"Depthwise{op}", {"depth_multiplier": made}
    else:
        options = {"filters": ranked(call.tensor(2).shape)[-1]}
    return _as_layer(call, op, kernel, kernel_size=window, **options)


def _pooling(kind: str) -> Rule:
    return lambda call: _as_layer(call, f"{kind}{len(call.shape()) - 2}D")


def _patched(call: Call) -> tuple[Image, int]:
    """The input, which may lack a batch, and the elements of a patch in each channel."""
    rank = max(len(as_list(call.option("size"))), 2)
    image = Image(call, rank, int(len(call.shape()) != rank + 1))
    return image, math.prod(image.each("size"))


def _extract_patches(call: Call) -> Sequence[Known]:
    image, volume = _patched(call.having(strides=call.option("strides", call.option("size"))))
    return [Known(image.shaped(image.slid("size"), product((image.channels, volume))))]


def _reconstruct_patches(call: Call) -> Sequence[Known]:
    image, volume = _patched(call)
    each = zip(image.sizes, image.each("strides"), image.each("size"), strict=True)
    covered = [count and (count - 1) * stride + size for count, stride, size in each]
    channels = image.channels and image.channels // volume
    return [Known(image.shaped(call.option("output_size", covered), channels))]


def _unfold(call: Call) -> Sequence[Known]:
    image = Image(call.having(data_format="channels_first", dilation_rate=call.option("dilation")), 2)
    each = zip(image.sizes, image.spans("kernel_size"), *map(image.each, ("padding", "stride")), strict=True)
    places = [size and (size + 2 * padding - span) // stride + 1 for size, span, padding, stride in each]
    return [Known((*image.batch, product((image.channels, *image.each("kernel_size"))), product(places)))]


def _fold(call: Call) -> Sequence[Known]:
    batch, rows, _ = call.shape(3)
    window, sizes = ((as_list(call.option(name)) * 2)[:2] for name in ("kernel_size", "output_size"))
    return [Known((batch, rows and rows // math.prod(window), *sizes))]


def _framed(margin: str, sign: int) -> Rule:
    def rule(call: Call) -> Sequence[Known]:
        def changed(size: Size, target: str, *sides: str) -> Size:
            change = sign * sum(call.option(f"{side}_{margin}", 0) for side in sides)
            if size is not None and size + change < 0:
                raise Mismatch(f"{-change} cannot be cut from {size}")
            found: Size = call.option(f"target_{target}", total((size, change)))
            return found

        image = picture(call)
        height, width = image.sizes
        return image.giving(
            (changed(height, "height", "top", "bottom"), changed(width, "width", "left", "right"))
        )

    return rule


def _grayscale(call: Call) -> Sequence[Known]:
    image = picture(call)
    return [Known(image.shaped(image.sizes, 1))]


RULES = table(
    {
        "Conv DepthwiseConv SeparableConv ConvTranspose": _convolution,
        "MaxPool AveragePool": _pooling("MaxPooling"),
        "AdaptiveMaxPool AdaptiveAveragePool": _pooling("AdaptiveMaxPooling"),
        "ExtractPatches": _extract_patches,
        "ReconstructPatches": _reconstruct_patches,
        "Unfold": _unfold,
        "Fold": _fold,
        "PadImages": _framed("padding", 1),
        "CropImages": _framed("cropping", -1),
        "RGBToGrayscale": _grayscale,
        "RGBToHSV HSVToRGB AffineTransform PerspectiveTransform ElasticTransform GaussianBlur": same,
        "SobelEdges": lambda call: [Known((*call.shape(), 2))],
        "SSIM": lambda call: [Known(call.shape()[:-3])],
        "MapCoordinates": lambda call: [Known(ranked(call.tensor(1).shape)[1:])],
        "ScaleAndTranslate": lambda call: [Known(tuple(call.numbers(1)))],
    }
)
