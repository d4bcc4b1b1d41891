"""The output shapes of TensorFlow Lite's builtin ops, as their kernels compute them.

A rule raises `Mismatch` where the kernel would surely fail, and `Unknown` where it cannot tell.
"""

from collections.abc import Callable, Mapping, Sequence

from graphdot.dialects.tflite.calls import OpCall
from graphdot.inference.size_rules import (
    Mismatch,
    Size,
    Sizes,
    Unknown,
    agreed,
    axis_in,
    batch_to_space,
    broadcast,
    concatenated,
    divided,
    inserted,
    matrix_product,
    product,
    replaced,
    resolved_reshape,
    space_to_batch,
    total,
)

ShapeRule = Callable[[OpCall], Sequence[Sizes]]


def _equal(sizes: Sequence[Size]) -> Size:
    known = [str(size) for size in dict.fromkeys(sizes) if size is not None]
    return agreed(sizes, f"sizes {' and '.join(known[:2])} must be equal")


def _window(call: OpCall, size: Size, window: Size, axis: str) -> Size:
    stride = call.option(f"stride_{axis}")
    dilation = call.option(f"dilation_{axis}_factor", 1)
    if size is None or window is None or stride <= 0:
        return None
    reach = 1 if call.option("padding") == "SAME" else (window - 1) * dilation + 1
    # A window that does not fit gives the kernel an empty result, or an error, by its version.
    return (size - reach) // stride + 1 if size >= reach else None


def _convolved(call: OpCall, filters: Size) -> list[Sizes]:
    batch, height, width, _ = call.shape(0, rank=4)
    _, rows, columns, _ = call.shape(1, rank=4)
    return [(batch, _window(call, height, rows, "h"), _window(call, width, columns, "w"), filters)]


def _convolution(call: OpCall) -> list[Sizes]:
    channels = call.shape(0, rank=4)[3]
    filters, _, _, depth = call.shape(1, rank=4)
    if channels is not None and depth and channels % depth:
        raise Mismatch(f"the input has {channels} channels, and the filter takes {depth}")
    return _convolved(call, filters)


def _depthwise_convolution(call: OpCall) -> list[Sizes]:
    channels = call.shape(0, rank=4)[3]
    filters = call.shape(1, rank=4)[3]
    if channels and filters is not None and filters % channels:
        raise Mismatch(f"the input has {channels} channels, and the filter gives {filters}")
    return _convolved(call, filters)


def _convolution_3d(call: OpCall) -> list[Sizes]:
    batch, *volume, channels = call.shape(0, rank=5)
    *window, depth, filters = call.shape(1, rank=5)
    _equal([channels, depth])
    sizes = [
        _window(call, size, reach, axis) for size, reach, axis in zip(volume, window, "dhw", strict=True)
    ]
    return [(batch, *sizes, filters)]


def _pooling(call: OpCall) -> list[Sizes]:
    batch, height, width, channels = call.shape(0, rank=4)
    rows = _window(call, height, call.option("filter_height"), "h")
    return [(batch, rows, _window(call, width, call.option("filter_width"), "w"), channels)]


def _fully_connected(call: OpCall) -> list[Sizes]:
    shape = call.shape()
    units, depth = call.shape(1, rank=2)
    if call.option("keep_num_dims", False):
        _equal([*shape[-1:], depth])
        return [(*shape[:-1], units)]
    return [(divided(product(shape), depth), units)]


def _batch_matmul(call: OpCall) -> list[Sizes]:
    a = call.shape(0)
    b = call.shape(1)
    if min(len(a), len(b)) < 2:
        raise Mismatch("it needs rank 2 or more")
    return [matrix_product(a, b, call.option("adj_x", False), call.option("adj_y", False))]


def _reshape(call: OpCall) -> list[Sizes]:
    # The kernel takes its option where the second input is no vector.
    has_vector = call.has(1) and len(call.shape(1)) == 1
    wanted = call.values(1) if has_vector else tuple(call.option("new_shape", ()))
    given = call.inputs[0].shape if call.inputs[0] else None
    count = None if given is None else product(given)
    if wanted == (0,) and count != 0:
        # Old converters wrote a scalar's shape so.
        raise Unknown
    if count and 0 in wanted:
        raise Mismatch(f"{count:,} elements cannot become 0")
    return [resolved_reshape(count, wanted, kept=())]


def _squeeze(call: OpCall) -> list[Sizes]:
    shape = call.shape()
    axes = [axis_in(axis, len(shape)) for axis in call.option("squeeze_dims", ())]
    if not axes and None in shape:
        raise Unknown
    for axis in axes:
        _equal([shape[axis], 1])
    return [tuple(size for axis, size in enumerate(shape) if not (axis in axes if axes else size == 1))]


def _expand_dims(call: OpCall) -> list[Sizes]:
    shape = call.shape()
    return [inserted(shape, call.integers(1)[0], 1)]


def _transpose(call: OpCall) -> list[Sizes]:
    order = call.integers(1)
    shape = call.shape(0, rank=len(order))
    return [tuple(shape[axis_in(axis, len(shape))] for axis in order)]


def _pack(call: OpCall) -> list[Sizes]:
    rank = len(call.shape())
    columns = zip(*(call.shape(slot, rank) for slot in range(len(call.inputs))), strict=True)
    shape = tuple(map(_equal, columns))
    axis = axis_in(call.option("axis", 0), rank + 1)
    return [(*shape[:axis], len(call.inputs), *shape[axis:])]


def _unpack(call: OpCall) -> list[Sizes]:
    shape = call.shape()
    axis = axis_in(call.option("axis", 0), len(shape))
    _equal([shape[axis], call.output_count])
    return [replaced(shape, axis)] * call.output_count


def _split(call: OpCall) -> list[Sizes]:
    shape = call.shape(1)
    axis = axis_in(call.integers(0)[0], len(shape))
    return [replaced(shape, axis, divided(shape[axis], call.output_count))] * call.output_count


def _split_v(call: OpCall) -> list[Sizes]:
    shape = call.shape()
    sizes = call.integers(1)
    axis = axis_in(call.integers(2)[0], len(shape))
    whole, given = shape[axis], sum(size for size in sizes if size != -1)
    if -1 not in sizes:
        _equal([whole, given])
    rest = None if whole is None else whole - given
    return [replaced(shape, axis, rest if size == -1 else size) for size in sizes]


def _pad(call: OpCall) -> list[Sizes]:
    amounts = call.values(1)
    shape = call.shape(0, rank=len(amounts) // 2)
    return [tuple(total([size, *amounts[2 * axis : 2 * axis + 2]]) for axis, size in enumerate(shape))]


def _reduction(call: OpCall) -> list[Sizes]:
    shape = call.shape()
    axes = {axis_in(axis, len(shape)) for axis in call.integers(1)} if shape else set()
    if call.option("keep_dims", False):
        return [tuple(1 if axis in axes else size for axis, size in enumerate(shape))]
    return [tuple(size for axis, size in enumerate(shape) if axis not in axes)]


def _slice(call: OpCall) -> list[Sizes]:
    starts = call.values(1)
    sizes = call.values(2)
    shape = call.shape(0, rank=len(sizes))
    rests = [total([whole, start and -start]) for whole, start in zip(shape, starts, strict=True)]
    return [tuple(rest if size == -1 else size for size, rest in zip(sizes, rests, strict=True))]


def slice_of(call: OpCall, entry: int) -> slice | None:
    """One entry of a STRIDED_SLICE's bounds; None if it is not known."""
    begin, end, stride = (call.values(slot)[entry] for slot in (1, 2, 3))
    if call.option("offset", False):
        end = total([begin, end])
    from_start, to_end = (call.option(f"{name}_mask", 0) >> entry & 1 for name in ("begin", "end"))
    if not stride or (begin is None and not from_start) or (end is None and not to_end):
        return None
    return slice(None if from_start else begin, None if to_end else end, stride)


def _strided_slice(call: OpCall) -> list[Sizes]:
    remaining = list(call.shape())
    entries = len(call.values(1))
    ellipsis, added, dropped = (
        call.option(f"{name}_mask", 0) for name in ("ellipsis", "new_axis", "shrink_axis")
    )
    result: list[Size] = []
    for entry in range(entries):
        if ellipsis >> entry & 1:
            later = sum(not added >> other & 1 for other in range(entry + 1, entries))
            skipped = max(len(remaining) - later, 0)
            result += remaining[:skipped]
            del remaining[:skipped]
        elif added >> entry & 1:
            result.append(1)
        else:
            size = remaining.pop(0)
            bounds = slice_of(call, entry)
            if not dropped >> entry & 1:
                result.append(None if size is None or bounds is None else len(range(size)[bounds]))
    return [(*result, *remaining)]


def _gather(call: OpCall) -> list[Sizes]:
    shape = call.shape()
    indices = call.shape(1)
    batch_axes = call.option("batch_dims", 0)
    return [replaced(shape, axis_in(call.option("axis", 0), len(shape)), *indices[batch_axes:])]


def _gather_nd(call: OpCall) -> list[Sizes]:
    *leading, depth = call.shape(1)
    if depth is None:
        raise Unknown
    return [(*leading, *call.shape()[depth:])]


def _tile(call: OpCall) -> list[Sizes]:
    multiples = call.values(1)
    return [tuple(map(product, zip(call.shape(0, rank=len(multiples)), multiples, strict=True)))]


def _resize(call: OpCall) -> list[Sizes]:
    batch, _, _, channels = call.shape(0, rank=4)
    return [(batch, *call.values(1), channels)]


def _depth_to_space(call: OpCall) -> list[Sizes]:
    (batch, height, width, channels), block = call.shape(0, rank=4), call.option("block_size")
    return [(batch, product([height, block]), product([width, block]), divided(channels, block * block))]


def _space_to_depth(call: OpCall) -> list[Sizes]:
    (batch, height, width, channels), block = call.shape(0, rank=4), call.option("block_size")
    return [(batch, divided(height, block), divided(width, block), product([channels, block, block]))]


def _space_to_batch(call: OpCall) -> list[Sizes]:
    return [space_to_batch(call.shape(), call.integers(1), call.values(2))]


def _batch_to_space(call: OpCall) -> list[Sizes]:
    return [batch_to_space(call.shape(), call.integers(1), call.integers(2))]


def _one_hot(call: OpCall) -> list[Sizes]:
    shape = call.shape()
    axis = axis_in(call.option("axis", 0), len(shape) + 1)
    return [(*shape[:axis], call.values(1)[0], *shape[axis:])]


def _range(call: OpCall) -> list[Sizes]:
    start, limit, step = (call.values(slot)[0] for slot in range(3))
    return [(None if start is None or limit is None or not step else len(range(start, limit, step)),)]


def _rfft2d(call: OpCall) -> list[Sizes]:
    rows, columns = call.integers(1)
    return [(*call.shape()[:-2], rows, columns // 2 + 1)]


def _arg_extreme(call: OpCall) -> list[Sizes]:
    return [replaced(call.shape(), axis_in(call.integers(1)[0], len(call.shape())))]


def _segments(call: OpCall) -> list[Sizes]:
    return [(call.values(2)[0], *call.shape()[len(call.shape(1)) :])]


def elementwise(call: OpCall) -> list[Sizes]:
    """For a Flex op of that kind. Not all of them broadcast, so it tells only where the inputs agree."""
    shapes = set(call.shapes()) - {()}
    if len(shapes) > 1:
        raise Unknown
    return [shapes.pop() if shapes else ()]


def _bidirectional(forward_slot: int, backward_slot: int) -> ShapeRule:
    """The slots are those of recurrent weights, whose second size is that of the layer's output."""

    def rule(call: OpCall) -> list[Sizes]:
        steps = call.shape()[:-1]
        widths = [call.shape(forward_slot)[1], call.shape(backward_slot)[1]]
        if call.option("merge_outputs", False):
            widths = [total(widths)]
        return [(*steps, width) for width in widths]

    return rule


def _lstm_cell(call: OpCall) -> list[Sizes]:
    if call.output_count != 1:
        raise Unknown
    return [(call.shape()[0], call.shape(8)[1])]


def _suppression(call: OpCall) -> list[Sizes]:
    """The indices, then in the later version their scores, and last their number."""
    padded = (call.values(2)[0],)
    return [*[padded] * (call.output_count - 1), ()]


_ROWS: list[tuple[str, ShapeRule]] = [
    (
        """ABS CAST CEIL COMPLEX_ABS COS CUMSUM DENSIFY DEQUANTIZE DYNAMIC_UPDATE_SLICE ELU EXP FAKE_QUANT
        FLOOR GELU HARD_SWISH IMAG L2_NORMALIZATION LEAKY_RELU LOCAL_RESPONSE_NORMALIZATION LOG LOGICAL_NOT
        LOGISTIC LOG_SOFTMAX MATRIX_SET_DIAG NEG QUANTIZE REAL RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1
        REVERSE_SEQUENCE REVERSE_V2 ROUND RSQRT SIGN SIN SOFTMAX SQRT SQUARE TANH ZEROS_LIKE ADD_N
        BUCKETIZE""",
        lambda call: [call.shape()],
    ),
    (
        """ADD BITWISE_XOR DIV EQUAL FLOOR_DIV FLOOR_MOD GREATER GREATER_EQUAL LESS LESS_EQUAL
        LOGICAL_AND LOGICAL_OR MAXIMUM MINIMUM MUL NOT_EQUAL POW PRELU RIGHT_SHIFT SELECT_V2
        SQUARED_DIFFERENCE SUB""",
        lambda call: [broadcast(*call.shapes())],
    ),
    # The kernel does not broadcast, and compares only the ranks.
    ("ATAN2", lambda call: [call.shape(0, rank=len(call.shape(1)))]),
    ("SELECT", lambda call: [call.shape(1)]),
    ("CONV_2D", _convolution),
    ("DEPTHWISE_CONV_2D", _depthwise_convolution),
    ("CONV_3D", _convolution_3d),
    ("AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D", _pooling),
    ("FULLY_CONNECTED", _fully_connected),
    ("BATCH_MATMUL", _batch_matmul),
    ("RNN UNIDIRECTIONAL_SEQUENCE_RNN", lambda call: [(*call.shape()[:-1], call.shape(1)[0])]),
    ("UNIDIRECTIONAL_SEQUENCE_LSTM", lambda call: [(*call.shape()[:-1], call.shape(8)[1])]),
    ("LSTM", _lstm_cell),
    ("BIDIRECTIONAL_SEQUENCE_LSTM", _bidirectional(8, 25)),
    ("BIDIRECTIONAL_SEQUENCE_RNN", _bidirectional(2, 6)),
    ("NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5", _suppression),
    ("HASHTABLE_FIND", lambda call: [call.shape(1)]),
    ("UNIQUE", lambda call: [(None,), call.shape()]),
    ("SEGMENT_SUM", lambda call: [(None, *call.shape()[1:])]),
    ("MULTINOMIAL", lambda call: [(call.shape()[0], call.values(1)[0])]),
    ("SVDF", lambda call: [(call.shape()[0], divided(call.shape(1)[0], call.option("rank")))]),
    (
        "TRANSPOSE_CONV CONV_3D_TRANSPOSE FILL RANDOM_UNIFORM RANDOM_STANDARD_NORMAL",
        lambda call: [call.values(0)],
    ),
    ("BROADCAST_TO SPARSE_TO_DENSE", lambda call: [call.values(1)]),
    ("SCATTER_ND", lambda call: [call.values(2)]),
    ("RESHAPE", _reshape),
    ("SQUEEZE", _squeeze),
    ("EXPAND_DIMS", _expand_dims),
    ("TRANSPOSE", _transpose),
    ("CONCATENATION", lambda call: [concatenated(call.shapes(), call.option("axis", 0))]),
    ("PACK", _pack),
    ("UNPACK", _unpack),
    ("SPLIT", _split),
    ("SPLIT_V", _split_v),
    ("PAD PADV2 MIRROR_PAD", _pad),
    ("MEAN SUM REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD", _reduction),
    ("ARG_MAX ARG_MIN", _arg_extreme),
    ("SLICE", _slice),
    ("STRIDED_SLICE", _strided_slice),
    ("GATHER", _gather),
    ("GATHER_ND", _gather_nd),
    ("EMBEDDING_LOOKUP", lambda call: [(*call.shape(0, rank=1), *call.shape(1)[1:])]),
    ("TILE", _tile),
    ("RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", _resize),
    ("DEPTH_TO_SPACE", _depth_to_space),
    ("SPACE_TO_DEPTH", _space_to_depth),
    ("SPACE_TO_BATCH_ND", _space_to_batch),
    ("BATCH_TO_SPACE_ND", _batch_to_space),
    ("ONE_HOT", _one_hot),
    ("RANGE", _range),
    ("RFFT2D", _rfft2d),
    ("UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_SUM", _segments),
    ("TOPK_V2", lambda call: [(*call.shape()[:-1], call.values(1)[0])] * 2),
    ("MATRIX_DIAG", lambda call: [(*call.shape(), call.shape()[-1])]),
    ("WHERE", lambda call: [(None, len(call.shape()))]),
    ("SHAPE", lambda call: [(len(call.shape()),)]),
    ("RANK", lambda call: [()]),
    ("BROADCAST_ARGS", lambda call: [(max(len(call.values(0)), len(call.values(1))),)]),
]
RULES: Mapping[str, ShapeRule] = {op: rule for names, rule in _ROWS for op in names.split()}
