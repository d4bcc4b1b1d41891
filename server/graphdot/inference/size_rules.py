"""For shape rules that are written in Python: the arithmetic of sizes that may be free."""

import math
from collections.abc import Collection, Iterable, Sequence
from itertools import zip_longest

from graphdot.ir.types import Shape

Size = int | None
Sizes = tuple[Size, ...]

# A tensor with more elements than this holds no sizes.
MOST_VALUES = 64


class Unknown(Exception):
    """A rule lacks a rank or a value."""


class Mismatch(Exception):
    """The op cannot take these inputs. Its text says why."""


# What a rule raises on attributes or values that are not what its op takes.
NO_RESULT = (Unknown, LookupError, ValueError, TypeError, ArithmeticError, AttributeError)


def sizes_of(shape: Shape | None) -> Sizes | None:
    """Rules know no names of sizes."""
    return None if shape is None else tuple(size if isinstance(size, int) else None for size in shape)


def opened(shape: Shape | None) -> Sizes | None:
    """Its rank alone."""
    return None if shape is None else (None,) * len(shape)


def are_sizes(shapes: Iterable[Sizes]) -> bool:
    """A damaged file may give a rule anything for a size."""
    return all(size is None or (type(size) is int and size >= 0) for shape in shapes for size in shape)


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


def divided(size: Size, by: Size) -> Size:
    if size is None or by is None:
        return None
    if by <= 0 or size % by:
        raise Mismatch(f"{size} cannot be divided by {by}")
    return size // by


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


def inserted(shape: Sizes, axis: int, size: Size) -> Sizes:
    axis = axis_in(axis, len(shape) + 1)
    return (*shape[:axis], size, *shape[axis:])


def space_to_batch(shape: Sizes, blocks: Sequence[int], amounts: Sequence[Size]) -> Sizes:
    """`amounts` has the padding before and after each axis that has a block."""
    batch, *sizes = shape
    spatial = [
        divided(total([sizes[n], *amounts[2 * n : 2 * n + 2]]), block) for n, block in enumerate(blocks)
    ]
    return (product([batch, *blocks]), *spatial, *sizes[len(blocks) :])


def batch_to_space(shape: Sizes, blocks: Sequence[int], crops: Sequence[int]) -> Sizes:
    batch, *sizes = shape
    spatial = [
        total([product([sizes[n], block]), -sum(crops[2 * n : 2 * n + 2])]) for n, block in enumerate(blocks)
    ]
    return (divided(batch, math.prod(blocks)), *spatial, *sizes[len(blocks) :])


def resolved_reshape(have: Size, sizes: Sequence[Size], kept: Collection[int]) -> Sizes:
    """One of `sizes` may be -1. Those at the places `kept` are the input's own, and cancel out even if free.

    `have` counts the input's elements without them.
    """
    given = product(size for at, size in enumerate(sizes) if at not in kept and size != -1)
    if sizes.count(-1) > 1:
        raise Mismatch("only one size can be -1")
    if have is not None and given and (have % given if -1 in sizes else have != given):
        raise Mismatch(f"{have:,} elements cannot become {'a multiple of ' * (-1 in sizes)}{given:,}")
    rest = have // given if have is not None and given else None
    return tuple(rest if size == -1 else size for size in sizes)


def matrix_product(a: Sizes, b: Sizes, transposes_a: bool, transposes_b: bool) -> Sizes:
    if not (a and b):
        raise Mismatch("a scalar is no matrix")
    a = (*a[:-2], *a[:-3:-1]) if transposes_a else a
    b = (*b[:-2], *b[:-3:-1]) if transposes_b else b
    depth = b[-2] if len(b) > 1 else b[0]
    agreed((a[-1], depth), f"the inner sizes {a[-1]} and {depth} differ")
    return (*broadcast(a[:-2], b[:-2]), *a[-2:-1], *(b[-1:] if len(b) > 1 else ()))


def einsum(equation: str, shapes: Sequence[Sizes]) -> Sizes:
    terms, arrow, result = equation.replace(" ", "").partition("->")
    sizes: dict[str, Sizes] = {}
    for shape, term in zip(shapes, terms.replace("...", ".").split(","), strict=True):
        spare = len(shape) - len(term) + 1
        for label in term:
            own, shape = (shape[:spare], shape[spare:]) if label == "." else (shape[:1], shape[1:])
            sizes[label] = broadcast(sizes.get(label, ()), own)
    labels = (
        result.replace("...", ".") if arrow else [x for x in sorted(sizes) if x == "." or terms.count(x) == 1]
    )
    return tuple(size for label in labels for size in sizes.get(label, ()))


def concatenated(shapes: Sequence[Sizes], axis: int) -> Sizes:
    if len(set(map(len, shapes))) > 1:
        raise Mismatch("their ranks differ")
    axis = axis_in(axis, len(shapes[0]))
    return tuple(
        total(sizes) if at == axis else agreed(sizes, f"they differ along axis {at}")
        for at, sizes in enumerate(zip(*shapes, strict=True))
    )


def attention(query: Sizes, key: Sizes, value: Sizes) -> Sizes:
    agreed((query[-1], key[-1]), "the query and the key differ in their last size")
    return (*broadcast(query[:-2], key[:-2], value[:-2]), query[-2], value[-1])


def common(shapes: Sequence[Sizes | None]) -> Sizes | None:
    """What holds of a tensor that may have any of them."""
    known = [shape for shape in shapes if shape is not None]
    if len(known) < len(shapes) or len(set(map(len, known))) != 1:
        return None
    return tuple(sizes[0] if len(set(sizes)) == 1 else None for sizes in zip(*known, strict=True))
