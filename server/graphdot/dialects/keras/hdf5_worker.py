"""All use of h5py. It runs in a worker, since a damaged file can crash the HDF5 library or make it loop.

Only hard links are followed, and no dataset is read whose values lie in another file.
"""

import io
import itertools
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import h5py

from graphdot.limits import MAX_LOADED_TENSOR_BYTES
from graphdot.storage.archives import members
from graphdot.storage.sources import MemorySource, Source
from graphdot.storage.versions import FileVersion

# A file's path or its contents, and the member of that archive if it is one.
Place = tuple[str | bytes, str | None]

_ROOT_ATTRIBUTES = ("model_config", "keras_version")
_LEGACY_WEIGHTS = "model_weights"


def archived_index(place: Place) -> dict[str, Any]:
    """Of the weights in a `.keras` file: its groups and datasets, by their paths."""
    with _opened(place) as (file, raw):
        # The optimizer's state is twice as large as the model, and no part of it.
        tops = [name for name in _hard_links(file) if not name.startswith("optimizer")]
        return {path: found for top in tops for path, found in _walk(file, raw, top)}


def legacy_index(place: Place) -> dict[str, Any]:
    """Of a whole `.h5` file: what it says of itself, and each layer's weights in their order."""
    with _opened(place) as (file, raw):
        stated = {name: _text(file.attrs[name]) for name in _ROOT_ATTRIBUTES if name in file.attrs}
        tops = _hard_links(file)
        layers: dict[str, list[tuple[str, Any]]] = {}
        if "model_config" in stated and _LEGACY_WEIGHTS in tops:
            found = dict(_walk(file, raw, _LEGACY_WEIGHTS))
            holders = {path[:end] for path, entry in found.items() if entry for end in _slashes(path)}
            for layer in [*_listed(file[_LEGACY_WEIGHTS], "layer_names"), "top_level_model_weights"]:
                if (path := f"{_LEGACY_WEIGHTS}/{layer}") in holders:
                    names = _listed(file[path], "weight_names")
                    layers[layer] = [(name, found.get(f"{path}/{name}")) for name in names]
        has_weights = "layer_names" in file.attrs or not {"vars", _LEGACY_WEIGHTS}.isdisjoint(tops)
        return {"stated": stated, "layers": layers, "has_weights": has_weights}


def rows(place: Place, path: str, start: int, stop: int) -> bytes:
    """Of a dataset that is compressed, in chunks or big-endian."""
    with _opened(place) as (file, _):
        dataset = file[path]
        values = dataset[start:stop] if dataset.shape else dataset[...]
        return bytes(values.astype(values.dtype.newbyteorder("<")).tobytes())


@contextmanager
def _opened(place: Place) -> Iterator[tuple[Any, BinaryIO]]:
    whole, name = place
    source: Source = MemorySource(whole) if isinstance(whole, bytes) else FileVersion(Path(whole))
    member = members(source)[name] if name else None
    with ExitStack() as stack:
        raw = stack.enter_context((member or source).open())
        if member and member.is_compressed:
            packed, raw = raw, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(packed, raw)
        # Given a file and not its name, HDF5 takes no lock, which would make Keras fail to save it.
        yield stack.enter_context(h5py.File(raw, "r")), raw


def _hard_links(file: Any) -> list[str]:
    return [name for name in file if file.id.links.get_info(name.encode()).type == h5py.h5l.TYPE_HARD]


def _walk(file: Any, raw: BinaryIO, top: str) -> Iterator[tuple[str, Any]]:
    """None stands for a group."""
    group = h5py.h5o.open(file.id, top.encode())
    if not isinstance(group, h5py.h5g.GroupID):
        return
    links: list[tuple[bytes, int]] = []
    group.links.visit(lambda name, link: links.append((name, link.type)), info=True)
    for name, kind in links:
        path = f"{top}/{_text(name)}"
        if kind != h5py.h5l.TYPE_HARD:
            yield path, (path, None, None, "elsewhere")
        elif isinstance(found := h5py.h5o.open(group, name), h5py.h5d.DatasetID):
            yield path, (path, *_described(found, raw))
        else:
            yield path, None


def _described(dataset: Any, raw: BinaryIO) -> tuple[str, tuple[int, ...] | None, int | bytes | str]:
    """Its dtype, its shape, and its offset, its few bytes or else how it is stored."""
    dtype, shape, offset = dataset.dtype, dataset.shape, dataset.get_offset()
    # HDF5 has no bfloat16, so Keras stores it as two opaque bytes.
    name = "bfloat16" if dtype.str == "|V2" else dtype.name if dtype.kind in "biufc" else "string"
    length = dataset.get_storage_size()
    if offset is None or dtype.byteorder == ">":
        layout = dataset.get_create_plist()
        is_elsewhere = layout.get_external_count() or layout.get_layout() == h5py.h5d.VIRTUAL
        return name, shape, "elsewhere" if is_elsewhere else "encoded"
    if length > MAX_LOADED_TENSOR_BYTES:
        return name, shape, int(offset)
    raw.seek(offset, io.SEEK_SET)
    return name, shape, raw.read(length)


def _listed(group: Any, name: str) -> list[str]:
    """Keras splits a list that is too long for one attribute into `name0`, `name1` and so on."""
    stated = group.attrs
    parts = itertools.takewhile(stated.__contains__, (f"{name}{number}" for number in itertools.count()))
    return [_text(item) for key in ([name] if name in stated else parts) for item in stated[key]]


def _slashes(path: str) -> list[int]:
    return [position for position, character in enumerate(path) if character == "/"]


def _text(value: object) -> str:
    stored = value if isinstance(value, bytes) else str(value).encode(errors="surrogateescape")
    return stored.decode(errors="replace")
