"""Chooses the shapes of the inputs that are made up."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from graphdot.analysis.runs.given import port_named
from graphdot.errors import InvalidOption
from graphdot.inference.inputs import no_such
from graphdot.inference.pins import Pins
from graphdot.ir.count import count_of, value_at
from graphdot.ir.size_text import names_in, parse
from graphdot.ir.types import Dim, Shape, format_shape
from graphdot.runtimes.runner import Port
from graphdot.text.wording import quoted

Sizes = tuple[int, ...]

_CACHE = re.compile(r"past|cache|(\b|_)kv(\b|_)", re.IGNORECASE)
_MASK = re.compile(r"mask", re.IGNORECASE)
_NO_NAMES = ("?", "-1", "None", "*", "")
_CHANNELS = 3


class Guess(NamedTuple):
    """The sizes of free axes: a length of integers, one of floats, an image's side, and a cache's length."""

    tokens: int
    samples: int
    side: int
    cached: int


# Each is tried if the model fails with those before it.
GUESSES = (Guess(16, 128, 224, 8), Guess(128, 16_000, 256, 0), Guess(1, 1, 512, 8))


class InputSizes:
    """What is given or pinned decides every axis of the same name, and each nameless one at its place."""

    def __init__(
        self, ports: Sequence[Port], given: Mapping[Port, Sizes], pins: Pins, channel_axis: int
    ) -> None:
        self._channel_axis = channel_axis
        self._stated = {
            port: _stated(port.type.shape) for port in ports if port in given or not port.optional
        }
        names = [
            n for shape in self._stated.values() for d in shape or () if isinstance(d, str) for n in _names(d)
        ]
        for name, _ in pins.dims:
            if name not in names:
                raise no_such("dimension", name, list(dict.fromkeys(names)))
        # By a dimension's name, or by the number of a nameless axis.
        self._known: dict[str | int, int] = dict(pins.dims)
        self._origins = dict.fromkeys(self._known, "pinned")
        self._shapes = dict(self._stated)
        for name, pin in pins.input_shapes:
            port = port_named(name, ports)
            self._fix(port, pin)
            if port in given and any(a not in (None, b) for a, b in zip(pin, given[port], strict=False)):
                raise InvalidOption(
                    f"the input {quoted(name)} is given as {format_shape(given[port])}, not as pinned"
                )
        for port, sizes in given.items():
            self._fix(port, sizes)
        self._made_up = [port for port in self._shapes if port not in given]

    def assume(self, port: Port, shape: Shape) -> None:
        """Takes the fixed sizes of another model's input for the axes that are still free, if they fit."""
        own = self._shapes.get(port)
        if port not in self._made_up or (own is not None and len(own) != len(shape)):
            return
        pairs = list(zip(own or [None] * len(shape), shape, strict=True))
        if all(a == b for a, b in pairs if isinstance(a, int) and isinstance(b, int)):
            self._fix(port, [b if isinstance(b, int) and a not in self._known else None for a, b in pairs])

    def choices(self) -> Iterator[dict[Port, Sizes]]:
        """The shapes to try, in order, without repeats."""
        tried = []
        for guess in GUESSES:
            if (shapes := self._guessed(guess)) not in tried:
                tried.append(shapes)
                yield shapes

    def _fix(self, port: Port, sizes: Sequence[int | None]) -> None:
        shape = self._shapes.get(port, _stated(port.type.shape))
        shape = (None,) * len(sizes) if shape is None else shape
        pairs = list(zip(shape, sizes, strict=False))
        if len(shape) != len(sizes) or any(isinstance(a, int) and b not in (None, a) for a, b in pairs):
            raise InvalidOption(
                f"the input {quoted(port.name)} is {format_shape(shape)},"
                f" so it cannot be {format_shape(tuple(sizes))}"
            )
        for axis, (dim, size) in enumerate(pairs):
            if size is None or isinstance(dim, int):
                continue
            # Exporters give a mask the name of the tokens' length even where it also covers a cache.
            is_binding = dim is not None and not (axis and _MASK.search(port.name) and self._has_cache())
            key = axis if dim is None else dim
            if self._known.setdefault(key, size) != size and is_binding:
                raise InvalidOption(
                    f"{quoted(str(dim))} is {size} in the input {quoted(port.name)},"
                    f" and {self._known[key]} as {self._origins[key]}"
                )
            self._origins.setdefault(key, f"in {quoted(port.name)}")
        self._shapes[port] = tuple(dim if size is None else size for dim, size in pairs)

    def _has_cache(self) -> bool:
        return any(_CACHE.search(port.name) for port in self._stated)

    def _guessed(self, guess: Guess) -> dict[Port, Sizes]:
        known = dict(self._known)
        chosen: dict[Port, Sizes] = {}
        # A mask comes last, since its length may follow from the others'.
        for port in sorted(self._made_up, key=lambda port: bool(_MASK.search(port.name))):
            shape = self._shapes[port]
            if shape is None:
                raise InvalidOption(
                    f"the input {quoted(port.name)} has no stated shape, so it cannot be made up;"
                    " give it, or pin its shape"
                )
            chosen[port] = tuple(self._size(port, shape, axis, guess, known) for axis in range(len(shape)))
        return {port: chosen[port] for port in self._made_up}

    def _size(self, port: Port, shape: Shape, axis: int, guess: Guess, known: dict[str | int, int]) -> int:
        dim = shape[axis]
        if isinstance(dim, int):
            return dim
        if dim in known:
            return known[dim]
        if axis and axis == len(shape) - 1 and _MASK.search(port.name):
            cached, new = self._length(known, cached=True), self._length(known, cached=False)
            if cached is not None and new is not None:
                return cached + new if dim is None else known.setdefault(dim, cached + new)
        example = self._example(port, shape, axis, guess)
        if dim is None:
            return known.get(axis, example) if axis < 2 else example
        formula = parse(dim)
        if _names(dim) == [dim] or formula is None:
            return known.setdefault(dim, example)
        sizes = {name: known.setdefault(name, example) for name in _names(dim)}
        return max(value_at(count_of(formula), sizes), 0)

    def _length(self, known: Mapping[str | int, int], *, cached: bool) -> int | None:
        """That of the first cache, or of the first input that is neither a cache nor a mask."""
        for port, stated in self._stated.items():
            if bool(_CACHE.search(port.name)) != cached or _MASK.search(port.name):
                continue
            for dim, size in list(zip(stated or (), self._shapes[port] or (), strict=False))[1:]:
                if not isinstance(dim, int) and not self._is_batch(dim):
                    return size if isinstance(size, int) else known.get(dim or "")
        return None

    def _example(self, port: Port, shape: Shape, axis: int, guess: Guess) -> int:
        dim = shape[axis]
        if self._is_batch(dim) or (axis == 0 and len(shape) > 1):
            return 1
        if _CACHE.search(port.name) or _CACHE.search(str(dim or "")):
            return guess.cached
        free = [at for at, size in enumerate(shape) if at and not isinstance(size, int)]
        if "channel" in str(dim).lower() or (
            len(shape) == 4 and len(free) == 3 and axis == self._channel_axis
        ):
            return _CHANNELS
        if len(shape) == 4 and len(free) >= 2:
            return guess.side
        is_float = "float" in (port.type.dtype or "") and not _MASK.search(port.name)
        # Vectors of features are tokens too. Only a bare row of floats may be sound.
        return guess.samples if is_float and axis == len(shape) - 1 else guess.tokens

    def _is_batch(self, dim: Dim) -> bool:
        if not isinstance(dim, str):
            return False
        return "batch" in dim.lower() or any(s and len(s) > 1 and s[0] == dim for s in self._stated.values())


def _stated(shape: Shape | None) -> Shape | None:
    if shape is None:
        return None
    return tuple(None if dim in _NO_NAMES or (isinstance(dim, int) and dim < 0) else dim for dim in shape)


def _names(dim: str) -> list[str]:
    return names_in(dim) if parse(dim) is not None else [dim]
