"""A node as a shape rule sees it, and arithmetic on sizes that may be named or unknown."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any

import onnx
import onnx_ir as ir

from graphdot.dialects.onnx.inference import dims
from graphdot.dialects.onnx.inference.rules import attribute
from graphdot.inference.facts import FactTuple, at

Size = int | ir.SymbolicDim
Sizes = tuple[Size, ...]
# Arithmetic on an unknown size gives an unknown size.
UNKNOWN = ir.SymbolicDim(None)
_LONGEST_VECTOR = 1024


class Unsure(Exception):
    """The inputs are not known well enough, or not in a form that the rule covers."""


class Operands:
    def __init__(self, node: onnx.NodeProto, inputs: FactTuple) -> None:
        self._node = node
        self.inputs = inputs
        self.output_count = len(node.output)

    def attribute(self, name: str, default: Any = None) -> Any:
        return attribute(self._node, name, default)

    def has(self, slot: int) -> bool:
        return slot < len(self._node.input) and bool(self._node.input[slot])

    def rank(self, slot: int) -> int | None:
        shape = at(self.inputs, slot).shape
        return None if shape is None else len(shape)

    def shape(self, slot: int, rank: int | None = None) -> Sizes:
        """With the `rank` that the op demands, an input of unknown shape has that many unknown sizes."""
        shape = at(self.inputs, slot).shape
        if shape is None and rank is not None:
            return (UNKNOWN,) * rank
        if shape is None or rank not in (None, len(shape)):
            raise Unsure
        return tuple(map(as_size, shape))

    def values(self, slot: int, count: int) -> Sizes:
        """The elements of an integer input."""
        value = at(self.inputs, slot).value or (None,) * count
        if len(value) != count:
            raise Unsure
        return tuple(map(as_size, value))

    def vector(self, slot: int) -> Sizes:
        """The same, however many there are."""
        count = at(self.inputs, slot).size
        if count is None or count > _LONGEST_VECTOR:
            raise Unsure
        return self.values(slot, count)

    def value(self, slot: int) -> Size:
        return self.values(slot, 1)[0]

    def constant(self, slot: int) -> tuple[Any, ...]:
        fact = at(self.inputs, slot)
        if fact.value is None or not fact.is_constant:
            raise Unsure
        return fact.value


# Gives the shapes of the first outputs. None is a shape of which nothing is known.
KernelRule = Callable[[Operands], Sequence[Sizes | None]]


def like_first(node: Operands) -> list[Sizes]:
    return [node.shape(0)]


def is_known(size: Size) -> bool:
    return isinstance(size, int) or size.value is not None


def best_known(*sizes: Size) -> Size:
    """Of sizes that must be equal: a number, or else a name that the user knows, the plainer the better."""

    def obscurity(size: Size) -> tuple[bool, ...]:
        dim = dims.from_library(size)
        is_clamped = isinstance(dim, str) and ("Min(" in dim or "Max(" in dim)
        return not isinstance(dim, int), dim is None, dims.is_from_values(dim), dims.is_vague(dim), is_clamped

    return min(sizes, key=obscurity)


def product(sizes: Sizes) -> Size:
    total: Size = 1
    for size in sizes:
        total = total * size
    return total


def larger(a: Size, b: Size) -> Size:
    if isinstance(a, int) and isinstance(b, int):
        return max(a, b)
    if not is_known(a) or not is_known(b):
        return UNKNOWN
    if a == 0 or a == b:
        return b
    return a if b == 0 else ir.SymbolicDim(f"Max({a}, {b})")


def broadcast(*shapes: Sizes) -> Sizes:
    columns = zip_longest(*(reversed(shape) for shape in shapes), fillvalue=1)
    stretched = ([size for size in column if size != 1] or [1] for column in columns)
    return tuple(best_known(*sizes) for sizes in stretched)[::-1]


def axis_of(shape: Sizes, axis: int) -> int:
    """Counted from the front."""
    return range(len(shape))[axis]


def with_size(shape: Sizes, axis: int, *sizes: Size) -> Sizes:
    """`shape`, with these sizes in place of one axis."""
    axis = axis_of(shape, axis)
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def as_size(dim: Any) -> Size:
    dim = dims.whole(dim) if isinstance(dim, float) else dim
    size: Size = UNKNOWN if dim is None else dims.to_library(dim)
    return size
