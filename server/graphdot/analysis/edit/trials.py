"""Numbers for the open sizes of a model's inputs, with which to try it before and after a change of shape."""

from collections.abc import Mapping
from itertools import cycle
from typing import NamedTuple

from graphdot.ir.size_algebra import number
from graphdot.ir.size_text import names_in, parse
from graphdot.ir.types import Dim, Shape

Sizes = tuple[int, ...]

# A size that is freed is tried at a multiple of what it was, which strides and pooling then still divide.
# Each gets its own factor, so that a change further on can be traced to it.
_FACTORS = (3, 2, 5, 7, 11, 13)
# For a size that was open already.
_USUAL_SIZE = 32


class Change(NamedTuple):
    """Of one size of an input."""

    old: int
    new: int
    # Whether `new` only stands for any size.
    is_open: bool


class Trial(NamedTuple):
    # By the name of each input that has a rank.
    old: dict[str, Sizes]
    new: dict[str, Sizes]
    changes: list[Change]


def trial_sizes(old: Mapping[str, Shape | None], new: Mapping[str, Shape]) -> Trial:
    """`old` has all inputs, and `new` those that change."""
    after = {name: found for name, shape in old.items() if (found := new.get(name, shape)) is not None}
    before = {name: shape if (shape := old[name]) is not None else after[name] for name in after}
    pairs = {
        name: [
            (_named(a, axis), _named(b, axis))
            for axis, (a, b) in enumerate(zip(before[name], shape, strict=True))
        ]
        for name, shape in after.items()
        if len(shape) == len(before[name])
    }
    every = [pair for listed in pairs.values() for pair in listed]
    was: dict[str, int] = {}
    now: dict[str, int] = {}
    factors = cycle(_FACTORS)
    for a, b in every:
        if isinstance(a, int) and isinstance(b, str) and b not in now:
            was[b], now[b] = a, max(a, 1) * next(factors)
    for a, b in every:
        if isinstance(a, str) and isinstance(b, int):
            was.setdefault(a, b)
    for a, b in every:
        if isinstance(a, str) and isinstance(b, str):
            now.setdefault(b, was.setdefault(a, _value(a, was)))
    changes = [Change(_value(a, was), _value(b, now), isinstance(b, str)) for a, b in every]
    old_sizes, new_sizes = (
        {
            name: tuple(_value(_named(dim, axis), values) for axis, dim in enumerate(shape))
            for name, shape in shapes.items()
        }
        for shapes, values in ((before, was), (after, now))
    )
    return Trial(old_sizes, new_sizes, [change for change in changes if change.old != change.new])


def _named(dim: Dim, axis: int) -> int | str:
    """Sizes without a name are taken to be equal on the same axis, as batches are."""
    return f"?{axis}" if dim is None else dim


def _value(dim: int | str, values: Mapping[str, int]) -> int:
    if isinstance(dim, int):
        return dim
    formula = parse(dim) if names_in(dim) != [dim] else None
    found = formula and formula.replaced(
        {name: number(values.get(name, _USUAL_SIZE)) for name in formula.names}
    )
    return (found and found.number) or values.get(dim, _USUAL_SIZE)
