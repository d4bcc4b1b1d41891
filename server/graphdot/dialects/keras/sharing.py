"""Finds the layers that nested models share in an `.h5` file, which has a copy for each outer layer."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from graphdot.dialects.keras.config import Entry
from graphdot.errors import UnreadableFile
from graphdot.ir.attributes import Tensor
from graphdot.ir.tensor_data import RawData, TensorData

# So much of each weight is compared. It reaches past an embedding's first row, which may be zeros.
_SAMPLE_BYTES = 16 << 10


class _Use(NamedTuple):
    layer: Entry
    # The model that has it, and the layer of the outermost model that it is or lies in.
    owner: Entry
    outer: Entry
    # Whether the file says that it, or a model around it, has been met before.
    is_marked: bool


def join_shared(model: Entry, paths: Mapping[Entry, Sequence[str]]) -> None:
    """Gives all uses of a layer one list of weights. `paths` are those of each layer's variables."""
    namesakes: dict[tuple[str, str], list[_Use]] = {}
    for outer in model.layers.values():
        for use in _uses(outer, model, outer, is_marked=False):
            namesakes.setdefault((use.layer.name, use.layer.op), []).append(use)
    values = _Values(paths)
    for uses in (uses for uses in namesakes.values() if len(uses) > 1):
        originals: list[_Use] = []
        for use in (use for use in uses if use.layer in paths):
            if twin := next((each for each in originals if values.are_shared(each, use)), None):
                use.layer.weights = twin.layer.weights
            else:
                originals.append(use)
        # Within one outer layer, a variable is listed once.
        listed = {use.outer: use.layer for use in uses if use.layer in paths}
        for use in uses:
            if use.layer not in paths and use.outer in listed:
                use.layer.weights = listed[use.outer].weights


def _uses(layer: Entry, owner: Entry, outer: Entry, *, is_marked: bool) -> Iterator[_Use]:
    is_marked |= layer.is_met_again
    if layer.family != "model":
        yield _Use(layer, owner, outer, is_marked)
    for inner in layer.layers.values():
        yield from _uses(inner, layer, outer, is_marked=is_marked)


class _Values:
    """Keras 3 marks nothing, so only equal values tell a shared layer from another of the same name."""

    def __init__(self, paths: Mapping[Entry, Sequence[str]]) -> None:
        self._paths = paths
        self._samples = cache(_samples)
        self._share_layers = cache(self._compare_models)

    def are_shared(self, first: _Use, second: _Use) -> bool:
        return self._are_equal(first.layer, second.layer) and (
            second.is_marked or self._share_layers(first.owner, second.owner)
        )

    def _are_equal(self, a: Entry, b: Entry) -> bool:
        return (
            self._paths[a] == self._paths[b]
            and a.options == b.options
            and self._samples(a) == self._samples(b)
        )

    def _compare_models(self, a: Entry, b: Entry) -> bool:
        """Whether their equal layers are more than a coincidence."""
        own, other = ({n: x for n, x in model.layers.items() if x in self._paths} for model in (a, b))
        equal = [
            layer for name, layer in own.items() if name in other and self._are_equal(layer, other[name])
        ]
        is_frozen = not any(layer.options.get("trainable", True) for layer in equal)
        # So are two instances of a pretrained backbone. One instance has one input, wherever it is used.
        if is_frozen and len(equal) == len(own) == len(other) and _input_names(a) != _input_names(b):
            return False
        # Any two normalizations start out equal.
        return any(len(set(sample)) > 4 for layer in equal for sample in self._samples(layer))


def _input_names(model: Entry) -> list[str]:
    return [link.layer for _, link in model.inputs]


def _samples(layer: Entry) -> list[bytes]:
    return [_sample(tensor) for _, tensor in layer.weights]


def _sample(tensor: Tensor) -> bytes:
    """Empty for a weight that cannot be read, which a check reports."""
    with suppress(UnreadableFile):
        if isinstance(tensor.stored, RawData):
            return tensor.stored.stream.read(_SAMPLE_BYTES)
        if isinstance(tensor.stored, TensorData):
            return next(tensor.stored.chunks(), b"")[:_SAMPLE_BYTES]
    return b""
