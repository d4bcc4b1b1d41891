"""Shape rules of Keras 3's rarer operations on arrays: NumPy's variants, searches, scatters and losses."""

import re
from collections.abc import Sequence

from graphdot.dialects.keras.calls import Call, Known, Rule, as_list, ranked, table, typed
from graphdot.dialects.keras.operation_rules import MOST_PARTS, joined, reshaped, same
from graphdot.dialects.keras.operation_rules import RULES as COMMON
from graphdot.inference.size_rules import (
    axis_in,
    broadcast,
    inserted,
    product,
    replaced,
    total,
)
from graphdot.ir.types import dtype_bits

_AXES = re.compile(r"\w+|\(.*?\)")


def _argument(position: int) -> Rule:
    return lambda call: [Known(call.tensor(position).shape, call.tensor(position).dtype or "")]


def _rotation(call: Call) -> Sequence[Known]:
    one, other = call.option("axes", [0, 1])
    return COMMON["Swapaxes"](call.having(axis1=one, axis2=other)) if call.option("k", 1) % 2 else same(call)


def _append(call: Call) -> Sequence[Known]:
    shapes = [call.shape(), ranked(call.tensor(1).shape)]
    if call.option("axis", None) is None:
        return [Known((total(map(product, shapes)),))]
    return [Known(joined(shapes, call.option("axis")))]


def _stacked(call: Call) -> Sequence[Known]:
    """Each kind has its axis, and its way to raise a vector to the rank that it needs."""
    shapes = [ranked(each.shape) or (1,) for each in call.tensors()]
    if call.op in ("Vstack", "Dstack"):
        shapes = [(1, *shape) if len(shape) == 1 else shape for shape in shapes]
    axis = {"Vstack": 0, "Hstack": min(len(shapes[0]) - 1, 1), "ColumnStack": 1, "Dstack": 2}[call.op]
    return [Known(joined([(*shape, 1) if len(shape) == axis else shape for shape in shapes], axis))]


def _parted(call: Call) -> Sequence[Known]:
    shape, parts = call.shape(), call.option("indices_or_sections")
    axes = {"Vsplit": 0, "Hsplit": min(len(shape) - 1, 1), "Dsplit": 2}
    axis = axis_in(axes.get(call.op, call.option("axis", 0)), len(shape))
    if call.op != "ArraySplit" or isinstance(parts, list):
        return COMMON["Split"](call.having(axis=axis))
    size = shape[axis]
    sizes = (size and size // parts + (n < size % parts) for n in range(min(parts, MOST_PARTS)))
    return [Known(replaced(shape, axis, part)) for part in sizes]


def _difference(call: Call) -> Sequence[Known]:
    shape = call.shape()
    axis = axis_in(call.option("axis", -1), len(shape))
    size = shape[axis]
    return [Known(replaced(shape, axis, size and max(size - call.option("n", 1), 0)))]


def _without_axis(position: int) -> Rule:
    def rule(call: Call) -> Sequence[Known]:
        given = call.tensor(position)
        shape = ranked(given.shape)
        return [Known(replaced(shape, axis_in(call.option("axis", -1), len(shape))), given.dtype or "")]

    return rule


def _quantile(call: Call) -> Sequence[Known]:
    (reduced,) = COMMON["Sum"](call)
    return [Known((*ranked(call.tensor(1).shape), *ranked(reduced.shape)))]


def _meshgrid(call: Call) -> Sequence[Known]:
    sizes = [product(ranked(known.shape)) for _, known in call.inputs]
    if call.option("indexing", "xy") == "xy":
        sizes[:2] = sizes[1::-1]
    return [Known(tuple(sizes))] * len(sizes)


def _histogram(call: Call) -> Sequence[Known]:
    bins = call.option("bins", 10)
    return [Known((bins,)), Known((bins + 1,))]


def _unique(call: Call) -> Sequence[Known]:
    shape, count, axis = call.shape(), call.option("size", None), call.option("axis", None)
    values = (count,) if axis is None else replaced(shape, axis_in(axis, len(shape)), count)
    more = {"index": (count,), "inverse": shape if axis is None else (shape[axis],), "counts": (count,)}
    wanted = [found for name, found in more.items() if call.option(f"return_{name}", False)]
    return [Known(values, call.tensor().dtype or ""), *(Known(found, "int32") for found in wanted)]


def _select(call: Call) -> Sequence[Known]:
    choice = next(known for role, known in [*call.inputs, ("choice", Known())] if role.startswith("choice"))
    return [Known(broadcast(*(ranked(known.shape) for _, known in call.inputs)), choice.dtype or "")]


def _view(call: Call) -> Sequence[Known]:
    *others, last = call.shape()
    dtype = call.option("dtype", call.tensor().dtype)
    bits, each = product((last, dtype_bits(call.tensor().dtype))), dtype_bits(dtype)
    return [Known((*others, bits // each if bits and each else None), dtype)]


def _spaced(call: Call) -> Sequence[Known]:
    ends = broadcast(call.shape(), ranked(call.tensor(1).shape))
    return [Known(inserted(ends, call.option("axis", 0), call.option("num")), call.option("dtype", None))]


def _multi_hot(call: Call) -> Sequence[Known]:
    shape = inserted(call.shape(), call.option("axis", -1), call.option("num_classes"))
    return [Known(replaced(shape, int(len(shape) > 2)), call.option("dtype", "float32"))]


def _ctc_decode(call: Call) -> Sequence[Known]:
    batch, steps, _ = call.shape(3)
    paths = 1 if call.option("strategy", "greedy") == "greedy" else call.option("top_paths", 1)
    return [Known((paths, batch, steps), "int32"), Known((batch, paths))]


def _rearrange(call: Call) -> Sequence[Known]:
    before, after = (
        [re.findall(r"\w+", group) for group in _AXES.findall(side)]
        for side in call.option("pattern").split("->")
    )
    sizes = {**call.option("axes_lengths", {})}
    for group, size in zip(before, call.shape(len(before)), strict=True):
        wanted = [sizes.get(axis, call.option(axis, -1)) for axis in group]
        sizes.update(zip(group, reshaped(size, wanted), strict=True))
    return [Known(tuple(product(sizes[axis] for axis in group) for group in after))]


RULES = table(
    {
        "Fliplr Flipud ScatterUpdate SliceUpdate": same,
        "Rot90": _rotation,
        "Append": _append,
        "Hstack Vstack Dstack ColumnStack": _stacked,
        "Hsplit Vsplit Dsplit ArraySplit": _parted,
        "Rearrange": _rearrange,
        "View": _view,
        "Diff": _difference,
        "Trapezoid": _without_axis(0),
        "CountNonzero Nanargmax Nanargmin": COMMON["Argmax"],
        "Nancumsum Nancumprod": COMMON["Cumsum"],
        "Quantile Percentile Nanquantile Nanpercentile": _quantile,
        "Histogram": _histogram,
        "Bincount": lambda call: [
            Known((*call.shape()[:-1], None), "" if "weights" in call.options else "int32")
        ],
        "AllClose": lambda _: [Known((), "bool")],
        "Argpartition Digitize": typed(same, "int32"),
        "SearchSorted": typed(_argument(1), "int32"),
        "IsIn InTopK": typed(same, "bool"),
        "Nonzero": lambda call: [Known((None,), "int32")] * len(call.shape()),
        "Unique": _unique,
        "UnravelIndex": lambda call: [*_argument(0)(call)] * len(call.option("shape")),
        "Select": _select,
        "Meshgrid": _meshgrid,
        "Linspace Logspace Geomspace": _spaced,
        "Full": lambda call: [Known(tuple(as_list(call.option("shape"))), call.option("dtype", "float32"))],
        "Scatter": lambda call: [Known(tuple(call.option("shape")), call.tensor(1).dtype or "")],
        "SegmentSum SegmentMax SegmentMin SegmentProd": lambda call: [
            Known((call.option("num_segments", None), *call.shape()[1:]))
        ],
        "MultiHot": _multi_hot,
        "BinaryCrossentropy": _argument(1),
        "CategoricalCrossentropy SparseCategoricalCrossentropy": _without_axis(1),
        "CTCLoss": lambda call: [Known(call.shape()[:1], "float32")],
        "CTCDecode": _ctc_decode,
        "PSNR": lambda _: [Known(())],
        # Whatever their function does, it has to keep these. What `scan` stacks is up to it.
        "AssociativeScan Scan": lambda call: [
            Known(known.shape, known.dtype or "")
            for role, known in call.inputs
            if role.startswith("argument1")
        ],
    }
)
