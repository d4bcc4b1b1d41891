"""Gives each layer its weights, under names that are the same in both kinds of file."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from graphdot.dialects.keras.config import Entry
from graphdot.dialects.keras.hdf5 import Hdf5File
from graphdot.dialects.keras.options import Json, within
from graphdot.dialects.keras.sharing import join_shared
from graphdot.dialects.keras.variables import document_count, is_tf_idf, lora_weights, variable_names
from graphdot.ir.attributes import Tensor

# Keras 2.12 and 2.13 used the second.
_LAYER_LISTS = ("layers", "_layer_checkpoint_dependencies")
_NO_WEIGHTS = frozenset({"optimizer", "metrics", "_metrics", "_compile_metrics", "seed_generator"})
_PROJECTION = re.compile(r"_?(query|key|value|output|gate)_dense")
# The parts of a variable's path that say nothing, since a layer has one such part.
_SILENT = re.compile(r"cells?|layer|stacked_rnn_cells(_\d+)?")
_CELL = re.compile(r"\w+_cell(_\d+)?")
_DIRECTION = re.compile(r"(forward|backward)_.*")


def attach_archived(model: Entry, file: Hdf5File, index: Mapping[str, Any], *, is_keras_2: bool) -> None:
    """A `.keras` file has a group for each layer, named after its class, and numbers its variables."""
    root: dict[str, Any] = {}
    for path, dataset in index.items():
        # Keras 2 on Windows wrote backslashes.
        *folders, last = re.split(r"[/\\]", path)
        group = root
        for folder in folders:
            group = group.setdefault(folder, {})
        group.setdefault(last, dataset or {})
    _Archive(file, is_keras_2).attach(model, root)


class _Archive:
    def __init__(self, file: Hdf5File, is_keras_2: bool) -> None:
        self._file = file
        self._is_keras_2 = is_keras_2
        self._seen: dict[tuple[str, str], Entry] = {}

    def attach(self, model: Entry, group: Mapping[str, Any]) -> None:
        group = group.get("layer", {}) if model.is_distributed else group
        model.weights = [(name, self._file.tensor(found)) for name, found in _numbered(group)]
        listed: Mapping[str, Any] = next((group[key] for key in _LAYER_LISTS if key in group), {})
        layers = [layer for layer in model.layers.values() if layer.family not in ("input", "operation")]
        totals, counts = Counter(_snake_case(layer.op) for layer in layers), Counter[str]()
        for layer in layers:
            stem = _snake_case(layer.op)
            key = f"{stem}_{counts[stem]}" if counts[stem] else stem
            twin = self._seen.get((layer.name, layer.op))
            # A layer that two models share is stored with the first. Keras 2 skips it in the numbering.
            lacks_some = f"{stem}_{totals[stem] - 1}".removesuffix("_0") not in listed
            if twin and (lacks_some if self._is_keras_2 else key not in listed):
                _share(layer, twin)
                totals[stem] -= self._is_keras_2
                counts[stem] += not self._is_keras_2
                continue
            counts[stem] += 1
            self._seen.setdefault((layer.name, layer.op), layer)
            if layer.family == "model":
                self.attach(layer, listed.get(key, {}))
            else:
                self._attach_own(layer, listed.get(key, {}))

    def _attach_own(self, layer: Entry, group: Mapping[str, Any]) -> None:
        found = _variables(self._file, group, layer.op, layer.options, layer.family == "custom")
        layer.weights = [(_tidied(layer, path), tensor) for path, tensor in found]
        layer.weights += lora_weights(layer)
        if is_tf_idf(layer):
            # A TextVectorization stores its IDF weights twice, and in Keras 3 they are no variable.
            layer.weights = layer.weights[:1] + document_count(layer) if self._is_keras_2 else []


def _share(layer: Entry, twin: Entry) -> None:
    layer.weights = twin.weights
    for name, inner in layer.layers.items():
        if name in twin.layers:
            _share(inner, twin.layers[name])


def _variables(
    file: Hdf5File, group: Mapping[str, Any], op: str, options: Mapping[str, Json], is_custom: bool
) -> Iterator[tuple[list[str], Tensor]]:
    """Those of the layers within it, and then its own."""
    own = [(number, file.tensor(entry)) for number, entry in _numbered(group)]
    if op == "SpectralNormalization":
        # Before its own it has the kernel of its layer once more.
        own = own[-1:]
    names = [] if is_custom else variable_names(op, options, [tensor for _, tensor in own])
    for key, inner in group.items():
        if key == "vars" or key in _NO_WEIGHTS or not isinstance(inner, dict):
            continue
        wrapped = "backward_layer" if key == "backward_layer" and key in options else key.rpartition("_")[2]
        inner_op, inner_options = op, options
        if _PROJECTION.fullmatch(key):
            inner_op = "EinsumDense"
        elif _CELL.fullmatch(key):
            inner_op = "LSTMCell" if key.startswith(("lstm", "gru", "simple_rnn")) else ""
        elif wrapped in options:
            inner_op, inner_options = str(options[wrapped]), within(options, wrapped)
        for path, tensor in _variables(file, inner, inner_op, inner_options, is_custom):
            yield [key, *path], tensor
    for position, (number, tensor) in enumerate(own):
        yield [names[position] if position < len(names) and number.isdigit() else number], tensor


def _numbered(group: Mapping[str, Any]) -> list[tuple[str, Any]]:
    found = [(name, entry) for name, entry in group.get("vars", {}).items() if isinstance(entry, tuple)]
    return sorted(found, key=lambda pair: (len(pair[0]), pair[0]))


def _snake_case(name: str) -> str:
    """As Keras has it: `Conv2DTranspose` gives `conv2d_transpose`, and `ReLU` gives `re_lu`."""
    return re.sub(r"(?<=.)(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])", "_", re.sub(r"\W", "", name)).lower()


def attach_legacy(model: Entry, file: Hdf5File, stored: Mapping[str, Sequence[tuple[str, Any]]]) -> None:
    """An `.h5` file lists the variables of each outer layer, by paths that hold the inner layers' names."""
    paths: dict[Entry, list[str]] = {}
    for outer, listed in stored.items():
        layer = model.layers.get(outer, model)
        inner: dict[str, list[tuple[tuple[str, ...], Entry]]] = {}
        for around, leaf in layer.leaves() if layer is not model else ():
            inner.setdefault(leaf.name, []).append((around, leaf))
        for path, dataset in listed:
            parts = path.removesuffix(":0").split("/")
            owner, rest = _owner(parts, inner or {layer.name: [((), layer)]}) or (layer, parts)
            if len(rest) > 1 and rest[0] == owner.wrapped_name:
                rest = rest[1:]
            owner.weights.append((_tidied(owner, rest), file.tensor(dataset)))
            paths.setdefault(owner, []).append(path)
    join_shared(model, paths)


def _owner(
    parts: list[str], layers: Mapping[str, Sequence[tuple[tuple[str, ...], Entry]]]
) -> tuple[Entry, list[str]] | None:
    """The layer that the path names first, and the rest of the path. A layer's name may have slashes."""
    spans = [(start, end) for start in range(len(parts)) for end in range(len(parts) - 1, start, -1)]
    # TensorFlow 1 numbered the scope of a layer whose name was taken.
    for counter in ("$", r"_\d+$"):
        for start, end in spans:
            if found := layers.get(re.sub(counter, "", "/".join(parts[start:end]))):
                _, layer = max(found, key=lambda pair: sum(1 if n in parts else -1 for n in pair[0]))
                return layer, parts[end:]
    return None


def _tidied(layer: Entry, path: list[str]) -> str:
    """`forward/kernel`, for both `forward_layer/cell/kernel` and `forward_lstm/lstm_cell_1/kernel`."""
    if layer.family != "layer":
        return "/".join(path)
    if is_tf_idf(layer):
        # An `.h5` file calls them `Variable`.
        return "idf_weights"
    is_stack = any(name.endswith("cells.0") for name in layer.options)
    kept = []
    for part in path[:-1]:
        if found := _DIRECTION.fullmatch(part) or _PROJECTION.fullmatch(part):
            kept.append(found[1])
        elif not (_SILENT.fullmatch(part) or (_CELL.fullmatch(part) and not is_stack)):
            kept.append(part.replace("attention_output", "output"))
    is_depthwise = layer.op.startswith("Depthwise")
    return "/".join([*kept, path[-1].removeprefix("depthwise_") if is_depthwise else path[-1]])
