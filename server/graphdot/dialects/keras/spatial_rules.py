"""Shape rules of the layers that have spatial axes and channels."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from graphdot.dialects.keras.calls import Call, Known, table
from graphdot.inference.size_rules import Mismatch, Size, Sizes, product, total


def positions(size: Size, span: Size, stride: int) -> Size:
    """Those that a window has along an axis. Where the axis is padded to fit, give it a `span` of 1."""
    if size is None or span is None:
        return None
    if span > max(size, 1):
        raise Mismatch(f"a window of {span} does not fit in {size}")
    return (size - span) // stride + 1


class Image:
    """An input, taken apart. The batch of a ConvLSTM includes its steps."""

    def __init__(self, call: Call, rank: int = 0, batch_axes: int = 1) -> None:
        stated = re.search(r"\d", call.op)
        self.rank = rank or int(stated[0] if stated else 2)
        self._call = call
        self._is_first = call.option("data_format", "") in ("channels_first", "NCHW")
        shape = call.shape(batch_axes + self.rank + 1)
        self.batch, rest = shape[:batch_axes], shape[batch_axes:]
        self.channels, self.sizes = (rest[0], rest[1:]) if self._is_first else (rest[-1], rest[:-1])

    def each(self, name: str, *default: Any) -> list[Any]:
        """An option that has one value for all axes, or one for each."""
        value = self._call.option(name, *default)
        return value if isinstance(value, list) else [value] * self.rank

    def shaped(self, sizes: Iterable[Size], channels: Size) -> Sizes:
        return (*self.batch, channels, *sizes) if self._is_first else (*self.batch, *sizes, channels)

    def giving(self, sizes: Iterable[Size]) -> list[Known]:
        return [Known(self.shaped(sizes, self.channels))]

    def slid(self, window: str) -> list[Size]:
        """The positions that a window has along each axis."""
        is_padded = self._call.option("padding", "valid").lower() != "valid"
        strides = self.each("strides", self._call.option(window) if window == "pool_size" else 1)
        each = zip(self.sizes, self.spans(window), strides, strict=True)
        return [positions(size, 1 if is_padded else span, stride) for size, span, stride in each]

    def spans(self, window: str) -> list[int]:
        pairs = zip(self.each(window), self.each("dilation_rate", 1), strict=True)
        return [(size - 1) * dilation + 1 for size, dilation in pairs]

    def taking(self, axis: int, groups: int = 1) -> Size:
        """Its channels, which this axis of the kernel must have."""
        kernel = self._call.weights.get("kernel") or self._call.weights.get("depthwise_kernel")
        # A quantized kernel may be packed.
        if not (
            kernel and kernel.shape and len(kernel.shape) == self.rank + 2 and "float" in str(kernel.dtype)
        ):
            return self.channels
        taken = product((kernel.shape[axis], groups))
        if self.channels not in (None, taken):
            raise Mismatch(f"the input has {self.channels} channels, and the kernel takes {taken}")
        return taken


def _convolution(call: Call) -> Sequence[Known]:
    image = Image(call)
    image.taking(-2, call.option("groups", 1))
    return [Known(image.shaped(image.slid("kernel_size"), call.option("filters")))]


def _locally_connected(call: Call) -> Sequence[Known]:
    image = Image(call)
    return [Known(image.shaped(image.slid("kernel_size"), call.option("filters")))]


def _depthwise(call: Call) -> Sequence[Known]:
    image = Image(call)
    channels = product((image.taking(-2), call.option("depth_multiplier", 1)))
    return [Known(image.shaped(image.slid("kernel_size"), channels))]


def _transposed(call: Call) -> Sequence[Known]:
    image = Image(call)
    image.taking(-1)
    is_same = call.option("padding", "valid") == "same"

    def grown(size: Size, span: int, stride: int, extra: int | None) -> Size:
        if size is None:
            return None
        if extra is None:
            return size * stride + (0 if is_same else max(span - stride, 0))
        return (size - 1) * stride + extra + (span % 2 if is_same else span)

    each = image.spans("kernel_size"), image.each("strides", 1), image.each("output_padding", None)
    return [Known(image.shaped(map(grown, image.sizes, *each), call.option("filters")))]


def _pooling(call: Call) -> Sequence[Known]:
    image = Image(call)
    return image.giving(image.slid("pool_size"))


def _global_pooling(call: Call) -> Sequence[Known]:
    image = Image(call)
    return image.giving([1] * image.rank if call.option("keepdims", False) else [])


def _adaptive_pooling(call: Call) -> Sequence[Known]:
    image = Image(call)
    return image.giving(image.each("output_size"))


def _margins(image: Image, name: str) -> list[int]:
    """For each axis, the sum of what is before and after it."""
    stated = image.each(name)
    pairs = [stated] if image.rank == 1 and len(stated) == 2 else stated
    return [sum(pair) if isinstance(pair, list) else 2 * pair for pair in pairs]


def _padding(call: Call) -> Sequence[Known]:
    image = Image(call)
    return image.giving(map(total, zip(image.sizes, _margins(image, "padding"), strict=True)))


def _cropping(call: Call) -> Sequence[Known]:
    image = Image(call)
    pairs = list(zip(image.sizes, _margins(image, "cropping"), strict=True))
    for size, margin in pairs:
        if size is not None and margin > size:
            raise Mismatch(f"{margin} cannot be cut from {size}")
    return image.giving(total((size, -margin)) for size, margin in pairs)


def _upsampling(call: Call) -> Sequence[Known]:
    image = Image(call)
    return image.giving(map(product, zip(image.sizes, image.each("size"), strict=True)))


def picture(call: Call) -> Image:
    """Preprocessing also takes one image without a batch."""
    shape = call.inputs[0][1].shape
    return Image(call, 2, 0 if shape and len(shape) == 3 else 1)


def _resizing(call: Call) -> Sequence[Known]:
    return picture(call).giving((call.option("height"), call.option("width")))


def _stretching(call: Call) -> Sequence[Known]:
    image = picture(call)
    return image.giving((None, image.sizes[1]) if call.op == "RandomHeight" else (image.sizes[0], None))


def _spectrogram(call: Call) -> Sequence[Known]:
    length = call.option("frame_length")
    image = Image(call.having(strides=call.option("frame_step", length // 2)), 1)
    (frames,) = image.slid("frame_length")
    bins = call.option("fft_length", 1 << (length - 1).bit_length()) // 2 + 1
    # It gives a real and an imaginary part.
    bins *= 2 if call.option("mode") == "stft" else 1
    if call.option("expand_dims", False):
        return image.giving((frames, bins))
    return [Known(image.shaped([frames], product((bins, image.channels))))]


RULES = table(
    {
        "Conv#D SeparableConv#D": _convolution,
        "LocallyConnected#D": _locally_connected,
        "DepthwiseConv#D": _depthwise,
        "Conv#DTranspose": _transposed,
        "MaxPooling#D AveragePooling#D": _pooling,
        "GlobalMaxPooling#D GlobalAveragePooling#D": _global_pooling,
        "AdaptiveMaxPooling#D AdaptiveAveragePooling#D": _adaptive_pooling,
        "ZeroPadding#D": _padding,
        "Cropping#D": _cropping,
        "UpSampling#D": _upsampling,
        "Resizing CenterCrop RandomCrop": _resizing,
        "RandomHeight RandomWidth": _stretching,
        "STFTSpectrogram": _spectrogram,
    }
)
