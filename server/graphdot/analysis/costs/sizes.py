"""Shapes as plain numbers, for a batch of one."""

import math
from collections.abc import Sequence

from graphdot.analysis.costs.rules import Dims
from graphdot.ir.members import Node
from graphdot.ir.types import Shape, dtype_bits
from graphdot.ops import traits

_SAME_ELEMENTS = frozenset({"Reshape", "Flatten", "Squeeze", "Unsqueeze", "ExpandDims", "Transpose"})
# They may change any one dimension. If a known one changed, the open one is taken to have stayed.
_RESIZING = traits.SELECTIONS | {"Concat", "ConcatV2", "Pad", "PadV2", "Tile", "Split", "SplitV", "Expand"}
# Their inputs' values, not their shapes, decide a dimension.
_BY_VALUE = (
    traits.GENERATORS
    | {"NonZero", "Unique", "Range", "Compress", "TopK", "TopKV2", "DynamicPartition", "RoiAlign"}
    | {"NonMaxSuppression", "NonMaxSuppressionV3", "NonMaxSuppressionV4", "NonMaxSuppressionV5"}
    | {"SpaceToBatchND", "BatchToSpaceND", "CropAndResize"}
)


def open_axes(shape: Shape) -> list[int]:
    return [axis for axis, dim in enumerate(shape) if not isinstance(dim, int)]


def at_batch_one(shape: Shape | None) -> Dims | None:
    """None unless the first dimension is the only one that is open."""
    if shape is None or open_axes(shape[1:]):
        return None
    return _filled(shape, 1)


def derived(node: Node, shape: Shape, inputs: Sequence[tuple[Shape | None, Dims | None]]) -> Dims | None:
    """The sizes of an output with an open dimension, from the shape and the sizes of each input.

    An open first dimension is not always the batch: after `Reshape(x, [-1, 64])` it may be many times that.
    """
    if len(open_axes(shape)) > 1 or node.op in _BY_VALUE or (node.op == "Where" and len(inputs) == 1):
        return None
    fixed = _fixed(shape)
    if node.op in _SAME_ELEMENTS:
        source = inputs[0][1] if inputs else None
        return _filled(shape, math.prod(source) // math.prod(fixed)) if source and all(fixed) else None
    sizes = set()
    for stated, dims in inputs:
        if stated is None or not (axes := open_axes(stated)):
            continue
        if dims is None or (node.op in _RESIZING and _fixed(stated) == fixed):
            return None
        sizes.add(dims[axes[0]])
    return _filled(shape, max(sizes)) if sizes else None


def byte_count(dtype: str | None, dims: Dims | None) -> int | None:
    bits = dtype_bits(dtype)
    return None if bits is None or dims is None else -(-math.prod(dims) * bits // 8)


def _fixed(shape: Shape) -> list[int]:
    return [dim for dim in shape if isinstance(dim, int)]


def _filled(shape: Shape, size: int) -> Dims:
    return tuple([dim if isinstance(dim, int) else size for dim in shape])
