"""Shape rules of Keras 3's operations, and of the TensorFlow functions and ops that Keras 2 wraps.

The three call an argument by different names, so a rule gives them all, and its position in the op.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from graphdot.dialects.keras import indexing
from graphdot.dialects.keras.calls import Call, Known, Rule, as_list, as_tensor, ranked, table
from graphdot.dialects.keras.info import BINARY, COMPARISONS, PREDICATES
from graphdot.dialects.keras.spatial_rules import picture
from graphdot.inference.size_rules import (
    Mismatch,
    Size,
    Sizes,
    Unknown,
    agreed,
    axis_in,
    broadcast,
    concatenated,
    divided,
    einsum,
    matrix_product,
    product,
    replaced,
    total,
)

_ON_SIZES: dict[str, Callable[[int, int], int]] = {
    "Add": operator.add,
    "Subtract": operator.sub,
    "Multiply": operator.mul,
    "FloorDivide": operator.floordiv,
    "Maximum": max,
    "Minimum": min,
}
MOST_PARTS = 4096


def same(call: Call) -> Sequence[Known]:
    return [Known(call.shape())]


def joined(shapes: Sequence[Sizes | None], axis: int) -> Sizes:
    """One known rank tells the others."""
    rank = max(len(shape) for shape in shapes if shape is not None)
    return concatenated([(None,) * rank if shape is None else shape for shape in shapes], axis)


def split_into(shape: Sizes, axis: int, sizes: Sequence[Any]) -> Sequence[Known]:
    """One of `sizes` may be -1, for what is left."""
    axis = axis_in(axis, len(shape))
    parts = (total((shape[axis], -1 - sum(sizes))) if size == -1 else size for size in sizes)
    return [Known(replaced(shape, axis, part)) for part in parts]


def reshaped(count: Size, wanted: Sequence[Size]) -> Sizes:
    """One size may be -1, for what is left of `count` elements."""
    given = product(size for size in wanted if size != -1)
    if count is None or not given:
        return tuple(None if size == -1 else size for size in wanted)
    if count % given if -1 in wanted else count != given:
        raise Mismatch(f"{count} elements cannot become {'×'.join(map(str, wanted))}")
    return tuple(count // given if size == -1 else size for size in wanted)


def _binary(op: str) -> Rule:
    def rule(call: Call) -> Sequence[Known]:
        one, other = call.tensor(), call.tensor(1, "y", "x", "q", "other", "bias")
        is_sizes = op in _ON_SIZES and type(one.values) is type(other.values) is int
        values = _ON_SIZES[op](one.values, other.values) if is_sizes else None
        dtypes = {one.dtype, other.dtype} - {None}
        # Integers may become floats, by rules that differ between backends.
        is_kept = len(dtypes) == 1 and ("float" in str(*dtypes) or (call.is_tensorflow and op != "Divide"))
        dtype = "bool" if op in COMPARISONS.split() else dtypes.pop() if is_kept else ""
        return [Known(broadcast(ranked(one.shape), ranked(other.shape)), dtype, values)]

    return rule


def _where(call: Call) -> Sequence[Known]:
    given = call.tensor(), call.tensor(1, "x"), call.tensor(2, "y")
    return [Known(broadcast(*(ranked(each.shape) for each in given)), given[1].dtype or given[2].dtype or "")]


def _cast(call: Call) -> Sequence[Known]:
    dtype = call.option("dtype", call.option("DstT", ""))
    return [Known(call.shape(), dtype, call.tensor().values if "int" in str(dtype) else None)]


def _part(call: Call) -> Sequence[Known]:
    """Of a complex number."""
    parts = {"complex64": "float32", "complex128": "float64"}
    return [Known(call.shape(), parts.get(str(call.tensor().dtype)))]


def _like(call: Call) -> Sequence[Known]:
    return [Known(call.shape(), call.option("dtype", None))]


def _axes(call: Call, rank: int, *names: str) -> list[int]:
    given = call.argument(1 if call.is_tensorflow else None, "axis", *names, default=None)
    return (
        list(range(rank)) if given is None else [axis_in(a, rank) for a in as_list(as_tensor(given).values)]
    )


def _reduced(call: Call, axes: Sequence[int]) -> Sizes:
    keeps = call.option("keepdims", False) or call.option("keep_dims", False)
    return tuple(
        1 if axis in axes else size for axis, size in enumerate(call.shape()) if keeps or axis not in axes
    )


def _reduction(call: Call) -> Sequence[Known]:
    return [Known(_reduced(call, _axes(call, len(call.shape()), "axes")))]


def _product(call: Call) -> Sequence[Known]:
    (known,), sizes = _reduction(call), call.tensor().values
    return [Known((), values=product(sizes)) if known.shape == () and isinstance(sizes, list) else known]


def _position(call: Call) -> Sequence[Known]:
    axes = _axes(call, len(call.shape()))
    if call.is_tensorflow:
        return [Known(_reduced(call, axes[:1]), call.option("output_type", "int64"))]
    return [Known(_reduced(call, axes), "int32")]


def _running(call: Call) -> Sequence[Known]:
    is_flat = not call.is_tensorflow and call.option("axis", None) is None
    return [Known((product(call.shape()),) if is_flat else call.shape())]


def _top_k(call: Call) -> Sequence[Known]:
    shape = (*call.shape()[:-1], call.numbers(1, "k", default=1))
    return [Known(shape), Known(shape, "int32")]


def _matmul(call: Call) -> Sequence[Known]:
    left, right = (
        any(call.option(flag, False) for flag in (f"transpose_{name}", f"adjoint_{name}", f"adj_{letter}"))
        for name, letter in ("ax", "by")
    )
    return [Known(matrix_product(call.shape(), ranked(call.tensor(1, "b").shape), left, right))]


def _einsum(call: Call) -> Sequence[Known]:
    equation = call.option("subscripts", None) or call.option("equation")
    if call.is_tensorflow:
        operands = [known for _, known in call.inputs]
    else:
        operands = [call.tensor(position) for position in range(equation.count(",") + 1)]
    return [Known(einsum(equation, [ranked(known.shape) for known in operands]))]


def _reshape(call: Call) -> Sequence[Known]:
    shape = call.tensor().shape
    wanted = as_list(call.numbers(1, "newshape", "shape"))
    return [Known(reshaped(None if shape is None else product(shape), wanted))]


def _transpose(call: Call) -> Sequence[Known]:
    shape = call.shape()
    order = call.numbers(1, "axes", "perm", default=list(range(len(shape)))[::-1])
    return [Known(tuple(call.shape(len(order))[axis] for axis in order))]


def _swap_axes(call: Call) -> Sequence[Known]:
    sizes, one, other = list(call.shape()), call.option("axis1"), call.option("axis2")
    sizes[one], sizes[other] = sizes[other], sizes[one]
    return [Known(tuple(sizes))]


def _move_axes(call: Call) -> Sequence[Known]:
    shape = call.shape()
    sources, places = (
        [axis % len(shape) for axis in as_list(call.option(n))] for n in ("source", "destination")
    )
    sizes = [size for axis, size in enumerate(shape) if axis not in sources]
    for place, source in sorted(zip(places, sources, strict=True)):
        sizes.insert(place, shape[source])
    return [Known(tuple(sizes))]


def _expand_dims(call: Call) -> Sequence[Known]:
    sizes, axes = list(call.shape()), as_list(call.numbers(1, "axis"))
    for axis in sorted([axis_in(axis, len(sizes) + len(axes)) for axis in axes]):
        sizes.insert(axis, 1)
    return [Known(tuple(sizes))]


def _squeeze(call: Call) -> Sequence[Known]:
    shape, given = call.shape(), as_list(call.numbers(None, "axis", "squeeze_dims", default=[]))
    if not given and None in shape:
        raise Unknown
    axes = [axis_in(axis, len(shape)) for axis in given] or [a for a, size in enumerate(shape) if size == 1]
    for axis in axes:
        agreed((shape[axis], 1), f"axis {axis} has size {shape[axis]}, and not 1")
    return [Known(tuple(size for axis, size in enumerate(shape) if axis not in axes))]


def _joined_values(given: Sequence[Known], rank: int) -> list[Any] | None:
    if any(each.shape is None or len(each.shape) != rank for each in given):
        return None
    if rank and any(each.values is None for each in given):
        return None
    return [value for each in given for value in as_list(each.values)]


def _concatenate(call: Call) -> Sequence[Known]:
    if call.is_raw_op:
        *listed, axis = call.op_inputs()
        # An empty constant is saved without its rank.
        given = [as_tensor(each) for each in listed if each != []]
    else:
        given, axis = call.tensors(), call.numbers(None, "axis")
    return [Known(joined([each.shape for each in given], axis), values=_joined_values(given, 1))]


def _stack(call: Call) -> Sequence[Known]:
    given = list(map(as_tensor, call.op_inputs())) if call.is_raw_op else call.tensors()
    shapes = [ranked(each.shape) for each in given]
    axis = axis_in(call.option("axis", 0), len(shapes[0]) + 1)
    raised = [(*shape[:axis], 1, *shape[axis:]) for shape in shapes]
    return [Known(concatenated(raised, axis), values=_joined_values(given, 0))]


def _split(call: Call) -> Sequence[Known]:
    if call.is_raw_op:
        axis, whole = call.op_inputs()
        shape, parts = ranked(whole.shape), call.option("num_split")
    else:
        shape, axis = call.shape(), call.option("axis", 0)
        parts = call.numbers(None, "indices_or_sections", "num_or_size_splits")
    size = shape[axis_in(axis, len(shape))]
    if isinstance(parts, int):
        sizes = [divided(size, parts)] * min(parts, MOST_PARTS)
    elif call.is_tensorflow:
        sizes = parts
    else:
        ends = zip([0, *parts], [*parts, None], strict=True)
        sizes = [indexing.length(size, start, stop, 1) for start, stop in ends]
    return split_into(shape, axis, sizes)


def _unstack(call: Call) -> Sequence[Known]:
    shape = call.shape()
    axis = axis_in(call.option("axis", 0), len(shape))
    count = min(shape[axis] or call.option("num"), MOST_PARTS)
    values = call.tensor().values or [None] * count
    return [Known(replaced(shape, axis), values=value) for value in values]


def _slice(call: Call) -> Sequence[Known]:
    starts, sizes = call.numbers(1, "begin"), call.numbers(2, "size", "shape")
    each = zip(call.shape(len(sizes)), starts, sizes, strict=True)
    return [
        Known(tuple(total((whole, start and -start)) if size == -1 else size for whole, start, size in each))
    ]


def _take(call: Call) -> Sequence[Known]:
    shape, indices = call.shape(), ranked(call.tensor(1, "indices").shape)
    shared = call.option("batch_dims", 0)
    axis = call.numbers(2, "axis", default=shared if call.is_tensorflow else None)
    found = indices if axis is None else replaced(shape, axis_in(axis, len(shape)), *indices[shared:])
    return [Known(found, values=_taken(call.tensor().values, call.tensor(1, "indices").values))]


def _taken(sizes: Any, places: Any) -> Any:
    if isinstance(places, list) and isinstance(sizes, list):
        return [_taken(sizes, place) for place in places]
    return sizes[places] if isinstance(sizes, list) and places in range(len(sizes)) else None


def _take_along_axis(call: Call) -> Sequence[Known]:
    shape, indices = call.shape(), ranked(call.tensor(1).shape)
    return [Known(broadcast(replaced(shape, axis_in(call.option("axis"), len(shape)), 1), indices))]


def _pad(call: Call) -> Sequence[Known]:
    shape, pairs = call.shape(), call.numbers(1, "pad_width", "paddings")
    # As in NumPy, one width may stand for both sides, and one pair for all axes.
    pairs = pairs if isinstance(as_list(pairs)[0], list) else [as_list(pairs)]
    pairs = [(pair * 2)[:2] for pair in pairs] * (len(shape) if len(pairs) == 1 else 1)
    return [Known(tuple(total((size, *pair)) for size, pair in zip(shape, pairs, strict=True)))]


def _tile(call: Call) -> Sequence[Known]:
    shape, counts = call.shape(), as_list(call.numbers(1, "repeats", "multiples"))
    pairs = zip(
        [1] * (len(counts) - len(shape)) + [*shape], [1] * (len(shape) - len(counts)) + counts, strict=True
    )
    return [Known(tuple(map(product, pairs)))]


def _repeat(call: Call) -> Sequence[Known]:
    shape, counts = call.shape(), as_list(call.numbers(None, "repeats"))
    if call.option("axis", None) is None:
        shape = (product(shape),)
    axis = axis_in(call.option("axis", 0), len(shape))
    return [
        Known(replaced(shape, axis, total(counts) if len(counts) > 1 else product((shape[axis], *counts))))
    ]


def _one_hot(call: Call) -> Sequence[Known]:
    shape = call.shape()
    axis = axis_in(call.option("axis", -1), len(shape) + 1)
    depth = call.numbers(1, "num_classes", "depth")
    return [Known((*shape[:axis], depth, *shape[axis:]), call.option("dtype", "float32"))]


def _resize(call: Call) -> Sequence[Known]:
    (known,) = picture(call).giving(call.numbers(1, "size"))
    return [Known(known.shape, None if "float" in str(call.tensor().dtype) else "")]


def _blocks(*, to_space: bool) -> Rule:
    def rule(call: Call) -> Sequence[Known]:
        image, block = picture(call), call.option("block_size")
        if to_space:
            sizes, channels = (
                [s and s * block for s in image.sizes],
                image.channels and image.channels // block**2,
            )
        else:
            sizes, channels = [s and s // block for s in image.sizes], product((image.channels, block**2))
        return [Known(image.shaped(sizes, channels))]

    return rule


def _glu(call: Call) -> Sequence[Known]:
    shape = call.shape()
    axis = axis_in(call.option("axis", -1), len(shape))
    size = shape[axis]
    return [Known(replaced(shape, axis, size and size // 2))]


RULES = {op: _binary(op) for op in f"{BINARY} {COMPARISONS}".split()} | table(
    {
        PREDICATES: lambda call: [Known(call.shape(), "bool")],
        "Where": _where,
        "Real Imag Angle": _part,
        "Cast SaturateCast": _cast,
        "OnesLike ZerosLike FullLike EmptyLike": _like,
        "Softmax LogSoftmax Sparsemax Normalize BatchNorm LayerNorm RMSNorm Flip Roll Tril Triu": same,
        """Sum Nansum Mean Average Nanmean Max Amax Nanmax Min Amin Nanmin Nanprod Std Var Nanstd Nanvar
        Median Nanmedian Ptp Logsumexp Norm All Any""": _reduction,
        "Prod": _product,
        "Moments": lambda call: [*_reduction(call)] * 2,
        "Argmax Argmin": _position,
        "Cumsum Cumprod": _running,
        "Sort": lambda call: [Known(_running(call)[0].shape, call.tensor().dtype)],
        "Argsort": lambda call: [Known(_running(call)[0].shape, "int32")],
        "TopK": _top_k,
        "Matmul": _matmul,
        "Einsum": _einsum,
        "DotProductAttention": lambda call: [Known((*call.shape()[:-1], ranked(call.tensor(2).shape)[-1]))],
        "Reshape": _reshape,
        "Ravel": lambda call: [Known((product(call.shape()),))],
        "Transpose": _transpose,
        "Swapaxes": _swap_axes,
        "Moveaxis": _move_axes,
        "ExpandDims": _expand_dims,
        "Squeeze": _squeeze,
        "Concatenate": _concatenate,
        "Stack": _stack,
        "Split": _split,
        "Unstack": _unstack,
        "GetItem": indexing.get_item,
        "Slice": _slice,
        "Take": _take,
        "TakeAlongAxis": _take_along_axis,
        "Pad": _pad,
        "Tile": _tile,
        "Repeat": _repeat,
        "BroadcastTo": lambda call: [Known(tuple(call.numbers(1, "shape")))],
        "OneHot": _one_hot,
        "Resize": _resize,
        "DepthToSpace": _blocks(to_space=True),
        "SpaceToDepth": _blocks(to_space=False),
        "Glu": _glu,
        "Shape": lambda call: [
            Known(
                (len(call.shape()),),
                call.option("out_type", "int32"),
                list(call.shape()),
            )
        ],
    }
)
