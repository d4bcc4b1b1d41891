"""The inputs of a run: given or made up, and converted for a second model."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from graphdot.analysis.runs.given import Inputs, dtype_of, given_arrays
from graphdot.analysis.runs.made_up import dequantized, made_up, quantized_range
from graphdot.analysis.runs.sizes import InputSizes
from graphdot.errors import InvalidOption
from graphdot.inference.pins import Pins
from graphdot.ir.elements import numpy_type
from graphdot.ir.types import Shape, format_shape
from graphdot.runtimes.messages import Packed
from graphdot.runtimes.runner import Port, Runner
from graphdot.text.wording import first_few, quoted

if TYPE_CHECKING:
    from graphdot.ir.elements import Array


class Feeds:
    def __init__(self, runner: Runner, other: Runner | None, inputs: Inputs, pins: Pins, seed: int) -> None:
        """Raises `InvalidOption` for a faulty input."""
        self._runner, self._other, self._seed = runner, other, seed
        ports = runner.inputs()
        self.given = given_arrays(inputs, ports)
        shapes = {port: array.shape for port, array in self.given.items()}
        self._sizes = InputSizes(ports, shapes, pins, runner.channel_axis)
        # For each input of the other model, this one's.
        self.sources = _sources(ports, other.inputs()) if other else {}
        for theirs, port in self.sources.items():
            if theirs.type.shape is not None:
                self._sizes.assume(port, self._in_own_layout(theirs.type.shape))

    def choices(self) -> Iterator[dict[Port, Array]]:
        """The same arrays where they are given, and others of each size that is worth trying."""
        for chosen in self._sizes.choices():
            shapes = {port: array.shape for port, array in self.given.items()} | chosen
            arrays = {
                port: made_up(self._runner, port, shapes, self._seed, self._range(port)) for port in chosen
            }
            yield arrays | self.given

    def for_other(self, arrays: Mapping[Port, Array]) -> dict[Port, Array]:
        """The same numbers, in the other model's dtypes, layouts and quantization."""
        return {
            theirs: self._converted(arrays[port], port, theirs)
            for theirs, port in self.sources.items()
            if port in arrays
        }

    def _range(self, port: Port) -> tuple[float, float] | None:
        own = quantized_range(self._runner, port)
        theirs = next((theirs for theirs, source in self.sources.items() if source == port), None)
        return own or (quantized_range(self._other, theirs) if self._other and theirs else None)

    def _in_own_layout(self, shape: Shape) -> Shape:
        if self._other is None or self._other.channel_axis == self._runner.channel_axis or len(shape) != 4:
            return shape
        sizes = list(shape)
        sizes.insert(self._runner.channel_axis, sizes.pop(self._other.channel_axis))
        return tuple(sizes)

    def _converted(self, array: Array, port: Port, theirs: Port) -> Array:
        assert self._other
        layouts = [array]
        if array.ndim > 2 and self._other.channel_axis != self._runner.channel_axis:
            layouts += [np.moveaxis(array, 1, -1), np.moveaxis(array, -1, 1)]
        fitting = [layout for layout in layouts if _fits(layout.shape, theirs.type.shape)]
        if not fitting:
            raise InvalidOption(
                f"the other model's input {quoted(theirs.name)} is {format_shape(theirs.type.shape)},"
                f" so it cannot take the {format_shape(array.shape)} of {quoted(port.name)}"
            )
        array, wanted = fitting[0], numpy_type(theirs.type.dtype)
        own, other = self._runner.quantization(port.value), self._other.quantization(theirs.value)
        if wanted is None or dtype_of(array) == "string" or (own == other and wanted == array.dtype):
            return array
        if own and array.dtype.kind in "iu":
            array = dequantized(array, own)
        if other and wanted.kind in "iu" and array.dtype.kind not in "iu":
            steps = np.rint(array / other.scales[0]) + other.zero_points[0]
            array = np.clip(steps, np.iinfo(wanted).min, np.iinfo(wanted).max)
        with np.errstate(all="ignore"):
            return np.asarray(array).astype(wanted)


def packed(arrays: Mapping[Port, Array]) -> dict[str, Packed]:
    """By the tensors' names. A worker may have another version of NumPy, so they go as bytes."""
    return {port.value.name: _packed(array) for port, array in arrays.items()}


def paired_ports(own: Sequence[Port], theirs: Sequence[Port]) -> dict[Port, Port]:
    """For each of `theirs`, one of `own`: by name, else by equal fixed sizes, else in order."""
    pairs: dict[Port, Port] = {}
    for alike in ("name", "shape", "order"):
        for port in (port for port in theirs if port not in pairs):
            free = [each for each in own if each not in pairs.values()]
            if alike == "name":
                free = [each for each in free if _plain_names(each) & _plain_names(port)]
            elif alike == "shape":
                free = [each for each in free if _fixed_sizes(each) == _fixed_sizes(port)]
            if free and (alike != "order" or len(own) == len(theirs)):
                pairs[port] = free[0]
    return pairs


def _sources(own: Sequence[Port], theirs: Sequence[Port]) -> dict[Port, Port]:
    needed = [[port for port in ports if not port.optional] for ports in (own, theirs)]
    pairs = paired_ports(needed[0], needed[1])
    for port in needed[1]:
        if port not in pairs:
            names = first_few([each.name for each in own]) or "none"
            raise InvalidOption(f"the other model's input {quoted(port.name)} is none of this one's: {names}")
    optional = ((a, b) for a in theirs for b in own if a.optional and _plain_names(a) & _plain_names(b))
    return pairs | dict(optional)


def _plain_names(port: Port) -> set[str]:
    """Without what TensorFlow's converters add."""
    return {name.removeprefix("serving_default_").removesuffix(":0") for name in port.names}


def _fixed_sizes(port: Port) -> list[int]:
    return sorted(size for size in (port.type.shape or ())[1:] if isinstance(size, int))


def _fits(sizes: tuple[int, ...], shape: Shape | None) -> bool:
    if shape is None:
        return True
    pairs = zip(shape, sizes, strict=False)
    return len(shape) == len(sizes) and all(dim == size for dim, size in pairs if isinstance(dim, int))


def _packed(array: Array) -> Packed:
    if dtype_of(array) == "string":
        texts = [item if isinstance(item, bytes) else str(item).encode() for item in array.flat]
        return "string", array.shape, texts
    native = array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))
    return array.dtype.name, array.shape, native.tobytes()
