"""`tf.image`, whose functions take one image or a batch, with the channels last."""

from collections.abc import Sequence

from graphdot.dialects.keras.calls import Call, Known, Rule, ranked, table
from graphdot.dialects.keras.operation_rules import same
from graphdot.inference.size_rules import Size, Sizes, Unknown, product


def _sized(call: Call, sizes: Sequence[Size], dtype: str | None = None) -> Sequence[Known]:
    *batch, _, _, channels = call.shape()
    return [Known((*batch, *sizes, channels), dtype)]


def _sides(call: Call) -> Sizes:
    return call.shape()[-3:-1]


def _with_channels(count: int) -> Rule:
    return lambda call: [Known((*call.shape()[:-1], count))]


def _resized_dtype(call: Call) -> str | None:
    is_nearest = call.option("method", "") == "nearest" or call.option("function") == "ResizeNearestNeighbor"
    return None if is_nearest else "float32"


def _resize(call: Call) -> Sequence[Known]:
    sizes, sides = call.numbers(1, "size"), _sides(call)
    if call.option("preserve_aspect_ratio", False):
        known = [(size, side) for size, side in zip(sizes, sides, strict=True) if size and side]
        scale = min(size / side for size, side in known) if len(known) == 2 else None
        sizes = [scale and side and round(scale * side) for side in sides]
    return _sized(call, sizes, _resized_dtype(call))


def _target(call: Call) -> list[Size]:
    return [call.numbers(None, f"target_{side}") for side in ("height", "width")]


def _central_crop(call: Call) -> Sequence[Known]:
    fraction = call.option("central_fraction")
    return _sized(call, [side and side - 2 * int((side - side * fraction) / 2) for side in _sides(call)])


def _rotation(call: Call) -> Sequence[Known]:
    turns = call.numbers(None, "k", default=1)
    return _sized(call, (None, None) if turns is None else _sides(call)[:: -1 if turns % 2 else 1])


def _crops(call: Call) -> Sequence[Known]:
    count = ranked(call.tensor(1, "boxes").shape)[0]
    return [Known((count, *call.numbers(3, "crop_size"), call.shape(4)[3]), "float32")]


def _similarity(call: Call) -> Sequence[Known]:
    if call.option("return_index_map", False):
        raise Unknown
    return [Known(call.shape()[:-3], "float32")]


def _kept_boxes(call: Call) -> Sequence[Known]:
    """Their indices, and then their scores."""
    return [Known((None,), "int32"), Known((None,))]


def _padded_suppression(call: Call) -> Sequence[Known]:
    count = call.numbers(2, "max_output_size") if call.option("pad_to_max_output_size", False) else None
    batch = call.shape()[:-2]
    return [Known((*batch, count), "int32"), Known(batch, "int32")]


def _combined_suppression(call: Call) -> Sequence[Known]:
    batch, count = call.shape(4)[0], call.numbers(3, "max_total_size")
    if call.option("pad_per_class", False):
        classes = ranked(call.tensor(1, "scores").shape)[-1]
        most = product((classes, call.numbers(2, "max_output_size_per_class")))
        count = count and most and min(count, most)
    return [Known((batch, count, 4)), Known((batch, count)), Known((batch, count)), Known((batch,), "int32")]


def _decoded(call: Call) -> Sequence[Known]:
    return [Known((None, None, call.option("channels", 0) or None), call.option("dtype", "uint8"))]


def _decoded_any(call: Call) -> Sequence[Known]:
    """A GIF would have an axis for its frames."""
    is_ranked = not call.option("expand_animations", True)
    return _decoded(call) if is_ranked else [Known(None, call.option("dtype", "uint8"))]


RULES = table(
    {
        """hsv_to_rgb rgb_to_hsv rgb_to_yiq rgb_to_yuv yiq_to_rgb yuv_to_rgb flip_left_right flip_up_down
        random_flip_left_right random_flip_up_down stateless_random_flip_left_right
        stateless_random_flip_up_down adjust_brightness adjust_contrast adjust_gamma adjust_hue
        adjust_saturation adjust_jpeg_quality draw_bounding_boxes""": same,
        "per_image_standardization": lambda call: [Known(call.shape(), "float32")],
        "convert_image_dtype": lambda call: [Known(call.shape(), call.option("dtype"))],
        "rgb_to_grayscale": _with_channels(1),
        "grayscale_to_rgb": _with_channels(3),
        "image.transpose": lambda call: _sized(call, _sides(call)[::-1]),
        "rot90": _rotation,
        """resize resize_bilinear resize_nearest_neighbor resize_bicubic resize_area""": _resize,
        "resize_with_pad resize_image_with_pad": lambda call: _sized(
            call, _target(call), _resized_dtype(call)
        ),
        "resize_with_crop_or_pad crop_to_bounding_box pad_to_bounding_box": lambda call: _sized(
            call, _target(call)
        ),
        "central_crop": _central_crop,
        "random_crop stateless_random_crop": lambda call: [Known(tuple(call.numbers(1, "size")))],
        "crop_and_resize": _crops,
        "extract_glimpse": lambda call: _sized(call, call.numbers(1, "size")),
        "psnr ssim ssim_multiscale": _similarity,
        "non_max_suppression non_max_suppression_overlaps NonMaxSuppressionWithOverlaps": lambda call: (
            _kept_boxes(call)[:1]
        ),
        "non_max_suppression_with_scores": _kept_boxes,
        "non_max_suppression_padded": _padded_suppression,
        "combined_non_max_suppression": _combined_suppression,
        "decode_jpeg decode_and_crop_jpeg decode_png decode_bmp": _decoded,
        "decode_gif": lambda _: [Known((None, None, None, 3), "uint8")],
        "decode_image": _decoded_any,
        "encode_jpeg encode_png EncodeJpegVariableQuality": lambda call: [Known(call.shape()[:-3], "string")],
    }
)
