"""Input shapes and dimensions that the user fixes without touching the file."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from graphdot.errors import InvalidOption

# Frameworks keep a dimension in a signed 64-bit integer.
_LARGEST_SIZE = 2**63 - 1


@dataclass(frozen=True)
class Pins:
    """Sorted by name. In a shape, None leaves that dimension as the file has it."""

    input_shapes: tuple[tuple[str, tuple[int | None, ...]], ...] = ()
    dims: tuple[tuple[str, int], ...] = ()

    def __bool__(self) -> bool:
        return bool(self.input_shapes or self.dims)

    @classmethod
    def parse(cls, input_shapes: Mapping[str, str | Sequence[Any]], dims: Mapping[str, int | str]) -> Pins:
        """A shape is a list, or text such as `1,128`, `1x128` or `?,3`; `scalar` has no dimensions."""
        for given, what in ((input_shapes, "input shapes"), (dims, "dimensions")):
            if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
                raise InvalidOption(f"pinned {what} must be a mapping from names to values")
        return cls(
            tuple((name, _parse_shape(name, input_shapes[name])) for name in sorted(input_shapes)),
            tuple((name, _parse_dim(name, dims[name])) for name in sorted(dims)),
        )


NO_PINS = Pins()


def _parse_shape(name: str, shape: object) -> tuple[int | None, ...]:
    items = shape
    if isinstance(shape, str):
        text = shape.strip()
        items = [] if text in ("scalar", "[]", "()") else re.split("[,x×]", text.strip("[]()"))
    if isinstance(items, list | tuple):
        unknown = [item is None or str(item).strip() in ("?", "-1", "None") for item in items]
        sizes = tuple(map(_size, items))
        if all(size is not None or left for size, left in zip(sizes, unknown, strict=True)):
            return sizes
    raise InvalidOption(f"bad shape {shape!r} for the input {name!r}: give sizes such as 1,128 or ?,3")


def _parse_dim(name: str, value: object) -> int:
    size = _size(value)
    if size is None:
        raise InvalidOption(f"bad size {value!r} for the dimension {name!r}: give a whole number, 0 or more")
    return size


def _size(value: object) -> int | None:
    text = str(value).strip()
    return int(text) if re.fullmatch("[0-9]{1,19}", text) and int(text) <= _LARGEST_SIZE else None
