"""The shapes of an ML program's ops."""

import json
import math

from graphdot.dialects.coreml import geometry
from graphdot.dialects.coreml.calls import Call, Rule
from graphdot.dialects.coreml.geometry import Window
from graphdot.inference import size_rules
from graphdot.inference.size_rules import Mismatch, Size, Sizes, Unknown, agreed, broadcast, inserted, product


def same(call: Call) -> list[Sizes]:
    return [call.shape()]


def elementwise(call: Call) -> list[Sizes]:
    return [broadcast(*call.shapes())]


def _window(call: Call, taps: Sizes) -> Window:
    padding, ones = call.option("pad_type", "valid").lower(), [1] * len(taps)
    none = [0] * 2 * len(taps)
    pads = None if padding.startswith("same") else call.numbers("pad", none) if padding == "custom" else none
    return Window(taps, call.numbers("strides", ones), call.numbers("dilations", ones), pads)


def _convolved(call: Call) -> tuple[Sizes, Sizes]:
    data, weight = call.shape(), call.shape(1)
    if len(data) != len(weight):
        raise Mismatch("the weight's rank does not fit the input's")
    return data, weight


def _convolution(call: Call) -> list[Sizes]:
    data, weight = _convolved(call)
    geometry.check_channels(data[1], product((weight[1], call.option("groups", 1))))
    return [(data[0], weight[0], *_window(call, weight[2:]).places(data[2:]))]


def _transposed_convolution(call: Call) -> list[Sizes]:
    data, weight = _convolved(call)
    geometry.check_channels(data[1], weight[0])
    sizes = _window(call, weight[2:]).spread(data[2:])
    sizes = tuple(call.sizes("output_shape", sizes)[-len(sizes) :])
    return [(data[0], product((weight[1], call.option("groups", 1))), *sizes)]


def _pooling(call: Call) -> list[Sizes]:
    shape, window = call.shape(), _window(call, tuple(call.numbers("kernel_sizes")))
    return [(*shape[:2], *window.places(shape[2:], rounds_up=call.option("ceil_mode", False)))]


def _linear(call: Call) -> list[Sizes]:
    (*outer, given), (made, taken) = call.shape(), call.shape(1)
    agreed((given, taken), f"the inner sizes {given} and {taken} differ")
    return [(*outer, made)]


def _matmul(call: Call) -> list[Sizes]:
    flags = call.option("transpose_x", False), call.option("transpose_y", False)
    return [size_rules.matrix_product(call.shape(0), call.shape(1), *flags)]


def _einsum(call: Call) -> list[Sizes]:
    return [size_rules.einsum(call.option("equation"), call.shapes())]


def _recurrent(call: Call) -> list[Sizes]:
    (steps, batch, features), units = call.shape(), call.shape("weight_hh")[-1]
    taken = call.shape("weight_ih")[-1]
    agreed((features, taken), f"the input has {features} features, and the weight takes {taken}")
    units = product((units, 2 if call.option("direction", "forward") == "bidirectional" else 1))
    return [(steps if call.option("output_sequence", False) else 1, batch, units), *[(batch, units)] * 2]


def _reduction(call: Call) -> list[Sizes]:
    axes = call.numbers("axes", range(len(call.shape())))
    return [geometry.reduced(call.shape(), axes, call.option("keep_dims", False))]


def _arg_reduction(call: Call) -> list[Sizes]:
    return [geometry.reduced(call.shape(), [call.option("axis", -1)], call.option("keep_dims", False))]


def _concat(call: Call) -> list[Sizes]:
    return [size_rules.concatenated([shape or (1,) for shape in call.shapes()], call.option("axis"))]


def _gather(call: Call) -> list[Sizes]:
    picked = call.shape(1)[call.option("batch_dims", 0) :]
    return [geometry.resized(call.shape(), call.option("axis", 0), *picked)]


def index_slices(call: Call) -> list[slice | int | None]:
    masks = [call.numbers(f"{name}_mask", ()) for name in ("begin", "end", "squeeze")]
    begins = call.sizes("begin")
    return geometry.slices(begins, call.sizes("end"), call.numbers("stride", [1] * len(begins)), *masks)


def _slice_by_size(call: Call) -> list[Sizes]:
    def length(whole: Size, begin: Size, size: Size) -> Size:
        if size != -1:
            return size
        return None if whole is None or begin is None else len(range(whole)[begin:])

    return [tuple(map(length, call.shape(), call.sizes("begin"), call.sizes("size")))]


def _to_size(call: Call) -> list[Sizes]:
    return [(*call.shape()[:-2], *(call.option(f"target_size_{side}", 1) for side in ("height", "width")))]


def _by_factors(call: Call) -> list[Sizes]:
    factors = [call.option(f"scale_factor_{side}", 1) for side in ("height", "width")]
    return [geometry.scaled(call.shape(), factors)]


def _resize(call: Call) -> list[Sizes]:
    count, shape = call.option("resized_dims"), call.shape()
    pairs = zip(shape[-count:], call.sizes("shape")[-count:], strict=True)
    return [(*shape[:-count], *(old if new == 0 else new for old, new in pairs))]


def _batch_blocks(edges: str, *, to_space: bool) -> Rule:
    def rule(call: Call) -> list[Sizes]:
        (batch, depth, *space), blocks = call.shape(), call.numbers("block_shape")
        count, amounts = math.prod(blocks), call.sizes(edges)
        if to_space:
            sizes = geometry.padded(geometry.tiled(tuple(space), blocks), amounts, -1)
            return [(batch and batch // count, depth, *sizes)]
        pairs = zip(geometry.padded(tuple(space), amounts), blocks, strict=True)
        return [(batch and batch * count, depth, *(size and size // block for size, block in pairs))]

    return rule


def _crop_resize(call: Call) -> list[Sizes]:
    (batch, depth, *_), regions = call.shape(), call.shape(1)
    size = call.option("target_height", 1), call.option("target_width", 1)
    if len(regions) == 2:
        return [(regions[0], depth, *size)]
    # A region of five numbers names its image. One of four is cut from each.
    if regions[2] != 4 and batch != 1:
        raise Unknown
    return [(regions[0], batch, depth, *size)]


def _squeeze(call: Call) -> list[Sizes]:
    return [geometry.squeezed(call.shape(), call.numbers("axes") if call.has("axes") else None)]


def _split(call: Call) -> list[Sizes]:
    return geometry.split(call.shape(), call.option("axis"), call.sizes("split_sizes", ()), call.outputs)


def _one_hot(call: Call) -> list[Sizes]:
    return [inserted(call.shape(), call.option("axis", -1), *call.sizes("one_hot_vector_size"))]


def _range(call: Call) -> list[Sizes]:
    return [geometry.range_length(*(call.sizes(name)[0] for name in ("start", "end", "step")))]


def _sliding_windows(call: Call) -> list[Sizes]:
    return [
        geometry.windows(call.shape(), call.option("axis"), call.option("size"), call.option("stride", 1))
    ]


def _crop(call: Call) -> list[Sizes]:
    return [geometry.padded(call.shape(), call.numbers("crop_height") + call.numbers("crop_width"), -1)]


def _reshape_like(call: Call) -> list[Sizes]:
    # Several constants for one parameter are kept as texts.
    bounds = (
        [json.loads(each) if isinstance(each, str) else each for each in call.numbers(name)]
        for name in ("begins", "ends", "end_masks")
    )
    models = [call.shape(slot) for slot, formal in enumerate(call.formals) if formal == "ref_tensors"]
    parts = zip(models, *bounds, strict=True)
    sizes = [size for shape, begin, end, is_open in parts for size in shape[begin : None if is_open else end]]
    return [size_rules.resolved_reshape(product(call.shape()), sizes, ())]


def _suppression(call: Call) -> list[Sizes]:
    """From iOS 17 on the boxes lie along the last axis, and their count is no result."""
    (batch, first, last), most = call.shape("scores"), call.option("max_boxes")
    if call.outputs == 3:
        return [(batch, 4, most), (batch, first, most), (batch, most)]
    return [(batch, most, 4), (batch, most, last), (batch, most), (batch,)]


_SAME = """softmax batch_norm layer_norm instance_norm l2_norm local_response_norm cumsum argsort prelu cast
    softplus_parametric quantize dequantize identity read_state reverse reverse_sequence scatter band_part
    scatter_along_axis scatter_nd slice_update fill_like"""
_REDUCTIONS = "sum prod max min mean l1_norm l2_norm log_sum log_sum_exp sum_square"
_OF_A_SHAPE = ("fill", "random_bernoulli", "random_normal", "random_uniform")
RULES: dict[str, Rule] = {
    **dict.fromkeys(_SAME.split(), same),
    **{f"reduce_{name}": _reduction for name in _REDUCTIONS.split()},
    **dict.fromkeys(("reduce_argmax", "reduce_argmin"), _arg_reduction),
    **dict.fromkeys(("avg_pool", "max_pool", "l2_pool"), _pooling),
    **dict.fromkeys(("lstm", "gru", "rnn"), _recurrent),
    **dict.fromkeys(("resize_bilinear", "resize_nearest_neighbor"), _to_size),
    **dict.fromkeys(("upsample_bilinear", "upsample_nearest_neighbor"), _by_factors),
    **dict.fromkeys(_OF_A_SHAPE, lambda call: [tuple(call.sizes("shape"))]),
    "affine": lambda call: [(*call.shape()[:2], call.option("output_height"), call.option("output_width"))],
    "batch_to_space": _batch_blocks("crops", to_space=True),
    "concat": _concat,
    "conv": _convolution,
    "conv_transpose": _transposed_convolution,
    "crop": _crop,
    "crop_resize": _crop_resize,
    "depth_to_space": lambda call: [geometry.to_space(call.shape(), call.option("block_size"))],
    "einsum": _einsum,
    "expand_dims": lambda call: [geometry.expanded(call.shape(), call.numbers("axes"))],
    "flatten2d": lambda call: [geometry.flattened(call.shape(), call.option("axis", 1))],
    "gather": _gather,
    "gather_along_axis": lambda call: [call.shape(1)],
    "gather_nd": lambda call: [
        geometry.gathered_nd(call.shape(), call.shape(1), call.option("batch_dims", 0))
    ],
    "linear": _linear,
    "matmul": _matmul,
    "non_maximum_suppression": _suppression,
    "non_zero": lambda call: [(None, len(call.shape()))],
    "one_hot": _one_hot,
    "pad": lambda call: [geometry.padded(call.shape(), call.sizes("pad"))],
    "pixel_shuffle": lambda call: [geometry.to_space(call.shape(), call.option("upscale_factor"))],
    "pixel_unshuffle": lambda call: [geometry.to_depth(call.shape(), call.option("downscale_factor"))],
    "random_categorical": lambda call: [(*call.shape()[:-1], call.option("size", 1))],
    "range_1d": _range,
    "resample": lambda call: [(*call.shape()[:2], *call.shape(1)[1:3])],
    "reshape": lambda call: [geometry.reshaped(call.inputs[0].shape, call.sizes("shape"))],
    "reshape_like": _reshape_like,
    "resize": _resize,
    "scaled_dot_product_attention": lambda call: [size_rules.attention(*map(call.shape, range(3)))],
    "shape": lambda call: [(len(call.shape()),)],
    "slice_by_index": lambda call: [geometry.sliced(call.shape(), index_slices(call))],
    "slice_by_size": _slice_by_size,
    "sliding_windows": _sliding_windows,
    "space_to_batch": _batch_blocks("paddings", to_space=False),
    "space_to_depth": lambda call: [geometry.to_depth(call.shape(), call.option("block_size"))],
    "split": _split,
    "squeeze": _squeeze,
    "stack": lambda call: [geometry.stacked(call.shapes(), call.option("axis"))],
    "tile": lambda call: [geometry.tiled(call.shape(), call.sizes("reps"))],
    "topk": lambda call: [geometry.resized(call.shape(), call.option("axis", -1), *call.sizes("k", [1]))] * 2,
    "transpose": lambda call: [geometry.transposed(call.shape(), call.numbers("perm"))],
}
