"""The guards that a user asks for, by flag, argument or key."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path

from graphdot.errors import InvalidOption
from graphdot.inference.pins import NO_PINS, Pins
from graphdot.text.spelling import closest

_AMOUNT = re.compile(r"(\d[\d_]*(?:\.\d+)?(?:e\+?\d{1,2})?) *(?:([kmgt])(i)?)?(b)?", re.IGNORECASE)


@dataclass(frozen=True)
class Guards:
    """The defaults hold a model to nothing."""

    baseline: Path | None = None
    max_parameters: int | None = None
    max_flops: int | None = None
    max_bytes: int | None = None
    allow_ops: frozenset[str] | None = None
    weights: bool = False
    # The sizes that the budgets are for.
    pins: Pins = NO_PINS

    def __bool__(self) -> bool:
        return replace(self, pins=NO_PINS) != NO_GUARDS

    def updated(self, values: Mapping[str, object], folder: Path) -> "Guards":
        """`values` are named as the flags are, and None changes nothing. A baseline lies in `folder`."""
        guards = self
        for name, value in values.items():
            key = name.replace("_", "-")
            if key not in _READERS:
                close = f"did you mean {near}? " if (near := closest(key, _READERS)) else ""
                raise InvalidOption(f"unknown key {name!r}; {close}choose from {', '.join(_READERS)}")
            try:
                guards = guards if value is None else _READERS[key](guards, value, folder)
            except InvalidOption:
                # A pin's own message names the input or the dimension.
                raise
            except ValueError as error:
                raise InvalidOption(f"bad value {value!r:.80} for {key}: expected {error}") from None
        return guards


NO_GUARDS = Guards()


def amount(value: object, *, in_bytes: bool = False) -> int:
    found = None if isinstance(value, bool) else _AMOUNT.fullmatch(str(value).strip())
    # `7B` parameters are billions to many, and would be seven here.
    if not found or (not in_bytes and (found[3] or found[4])):
        raise ValueError("a number such as 1500000, " + ("500MB or 2GiB" if in_bytes else "25M or 7G"))
    power = " kmgt".index((found[2] or " ").lower())
    return int(Decimal(found[1]) * (1024 if found[3] else 1000) ** power)


def _names(value: object) -> frozenset[str]:
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple | set | frozenset) or not all(isinstance(i, str) for i in items):
        raise ValueError("a list of op types")
    return frozenset(name for item in items for name in re.findall(r"[^\s,]+", item))


def _switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value


def _path(value: object, folder: Path) -> Path:
    if not isinstance(value, str | os.PathLike) or not str(value):
        raise ValueError("the path of a model")
    return folder / value


def _pinned(guards: Guards, input_shapes: object, dims: object) -> Guards:
    if not isinstance(input_shapes, Mapping) or not isinstance(dims, Mapping):
        raise ValueError("a table of names and sizes")
    earlier = guards.pins
    pins = Pins.parse({**dict(earlier.input_shapes), **input_shapes}, {**dict(earlier.dims), **dims})
    return replace(guards, pins=pins)


_READERS: dict[str, Callable[[Guards, object, Path], Guards]] = {
    "baseline": lambda guards, value, folder: replace(guards, baseline=_path(value, folder)),
    "max-parameters": lambda guards, value, _: replace(guards, max_parameters=amount(value)),
    "max-flops": lambda guards, value, _: replace(guards, max_flops=amount(value)),
    "max-bytes": lambda guards, value, _: replace(guards, max_bytes=amount(value, in_bytes=True)),
    "allow-ops": lambda guards, value, _: replace(guards, allow_ops=_names(value)),
    "weights": lambda guards, value, _: replace(guards, weights=_switch(value)),
    "input-shapes": lambda guards, value, _: _pinned(guards, value, {}),
    "dims": lambda guards, value, _: _pinned(guards, {}, value),
}
