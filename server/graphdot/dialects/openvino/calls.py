"""What a rule for shapes or values is given, and the arithmetic of sizes that may be free."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from numpy.typing import NDArray

from graphdot.ir.attributes import Attribute

Array = NDArray[Any]
Size = int | None
Sizes = tuple[Size, ...]


class Known(NamedTuple):
    shape: Sizes | None = None
    # Of a small tensor: an array of Python numbers, with None for each that is not known.
    values: Array | None = None


class Unknown(Exception):
    """A rule lacks a rank or a value."""


class Mismatch(Exception):
    """The op cannot take these inputs. Its text says why."""


class Call(NamedTuple):
    inputs: Sequence[Known]
    attributes: Mapping[str, Attribute]
    outputs: int
    opset: int

    def has(self, slot: int) -> bool:
        return slot < len(self.inputs)

    def shape(self, slot: int = 0) -> Sizes:
        shape = self.inputs[slot].shape
        if shape is None:
            raise Unknown
        return shape

    def array(self, slot: int = 0) -> Array:
        values = self.inputs[slot].values
        if values is None:
            raise Unknown
        return values

    def sizes(self, slot: int) -> list[Any]:
        """Its values, or None for each if only their number is known."""
        if self.inputs[slot].values is not None:
            return list(self.array(slot).flat)
        count = product(self.shape(slot))
        if count is None or count > MOST_VALUES:
            raise Unknown
        return [None] * count

    def numbers(self, slot: int) -> list[Any]:
        numbers = self.sizes(slot)
        if None in numbers:
            raise Unknown
        return numbers

    def axes(self, slot: int, rank: int) -> list[int]:
        return [axis_in(axis, rank) for axis in self.numbers(slot)]

    def option(self, name: str, default: Any = None) -> Any:
        if name not in self.attributes and default is None:
            raise Unknown
        return self.attributes[name].value if name in self.attributes else default


# A tensor with more elements than this holds no sizes.
MOST_VALUES = 64


def axis_in(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise Mismatch(f"there is no axis {axis} among {rank}")
    return int(axis) % rank


def product(sizes: Iterable[Size]) -> Size:
    known = list(sizes)
    return None if None in known else math.prod(size for size in known if size is not None)


def total(sizes: Iterable[Size]) -> Size:
    known = list(sizes)
    return None if None in known else sum(size for size in known if size is not None)


def agreed(sizes: Iterable[Size], complaint: str) -> Size:
    """The one size that they all must be."""
    known = {size for size in sizes if size is not None}
    if len(known) > 1:
        raise Mismatch(complaint)
    return next(iter(known), None)


def broadcast(*shapes: Sizes) -> Sizes:
    result = []
    for sizes in zip_longest(*(reversed(shape) for shape in shapes), fillvalue=1):
        larger = [size for size in sizes if size != 1]
        result.append(agreed(larger, "they cannot be broadcast together") if larger else 1)
    return tuple(reversed(result))


def replaced(shape: Sizes, axis: int, *sizes: Size) -> Sizes:
    return (*shape[:axis], *sizes, *shape[axis + 1 :])
