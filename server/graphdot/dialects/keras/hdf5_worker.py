"""All use of h5py. It runs in a worker, since a damaged file can crash the HDF5 library or make it loop.

Only hard links are followed, and no dataset is read whose values lie in another file.
"""

import functools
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


def legacy_header(place: Place) -> tuple[dict[str, str], bool]:
    """What an `.h5` file says of itself, and whether it has weights as Keras saves them."""
    with _opened(place) as (file, _):
        stated = {name: _text(file.attrs[name]) for name in _ROOT_ATTRIBUTES if name in file.attrs}
        return stated, "layer_names" in file.attrs or not {"vars", _LEGACY_WEIGHTS}.isdisjoint(
            _hard_links(file)
        )


def legacy_index(place: Place) -> dict[str, list[tuple[str, Any]]]:
    """For each outer layer of an `.h5` file, its weights in their order: their names, and their datasets."""
    with _opened(place) as (file, raw):
        if _LEGACY_WEIGHTS not in _hard_links(file):
            return {}
        found = dict(_walk(file, raw, _LEGACY_WEIGHTS))
        holders = {path[:end] for path, entry in found.items() if entry for end in _slashes(path)}
        layers = [*_listed(file[_LEGACY_WEIGHTS], "layer_names"), "top_level_model_weights"]
        return {
            layer: [(name, found.get(f"{path}/{name}")) for name in _listed(file[path], "weight_names")]
            for layer in layers
            if (path := f"{_LEGACY_WEIGHTS}/{layer}") in holders
        }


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
    parents = {name.rpartition(b"/")[0] for name, _ in links}
    for name, kind in links:
        path = f"{top}/{_text(name)}"
        if kind != h5py.h5l.TYPE_HARD:
            yield path, (path, None, None, "elsewhere")
        elif name not in parents and isinstance(found := h5py.h5o.open(group, name), h5py.h5d.DatasetID):
            yield path, (path, *_described(found, raw))
        else:
            yield path, None


def _described(dataset: Any, raw: BinaryIO) -> tuple[str, tuple[int, ...] | None, int | bytes | str]:
    """Its dtype, its shape, and its offset, its few bytes or else how it is stored."""
    dtype, shape, offset = dataset.dtype, dataset.shape, dataset.get_offset()
    name, length = _dtype_name(dtype), dataset.get_storage_size()
    if offset is None or dtype.byteorder == ">":
        layout = dataset.get_create_plist()
        is_elsewhere = layout.get_external_count() or layout.get_layout() == h5py.h5d.VIRTUAL
        return name, shape, "elsewhere" if is_elsewhere else "encoded"
    if length > MAX_LOADED_TENSOR_BYTES:
        return name, shape, int(offset)
    raw.seek(offset)
    return name, shape, raw.read(length)


@functools.lru_cache
def _dtype_name(dtype: Any) -> str:
    """HDF5 has no bfloat16, so Keras stores it as two opaque bytes."""
    return "bfloat16" if dtype.str == "|V2" else str(dtype.name) if dtype.kind in "biufc" else "string"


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
