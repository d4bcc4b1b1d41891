"""Shapes as plain numbers, for a batch of one."""

import math
from collections.abc import Sequence

from graphdot.ir.cost_rule import Dims
from graphdot.ir.members import Node
from graphdot.ir.types import Shape, dtype_bits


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
    sizing = node.info.sizing
    if len(open_axes(shape)) > 1 or sizing == "values":
        return None
    fixed = _fixed(shape)
    if sizing == "elements":
        source = inputs[0][1] if inputs else None
        return _filled(shape, math.prod(source) // math.prod(fixed)) if source and all(fixed) else None
    sizes = set()
    for stated, dims in inputs:
        if stated is None or not (axes := open_axes(stated)):
            continue
        if dims is None or (sizing == "resized" and _fixed(stated) == fixed):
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
