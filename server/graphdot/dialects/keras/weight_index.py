"""Where Keras keeps a model's weights in an HDF5 file."""

import itertools

from graphdot.dialects.keras.hdf5_objects import Dataset, Object

_LEGACY_WEIGHTS = "model_weights"


def archived_index(root: Object) -> dict[str, Dataset | None]:
    """Of the weights in a `.keras` file: its groups and datasets, by their paths."""
    # The optimizer's state is twice as large as the model, and no part of it.
    tops = {name: top for name, top in root.members.items() if top and not name.startswith("optimizer")}
    walked = {root}
    return {path: found for name, top in tops.items() for path, found in top.walk(name, walked)}


def has_weights(root: Object) -> bool:
    """As Keras saves them."""
    is_listed = any(root.strings(name) is not None for name in ("layer_names", "layer_names0"))
    return is_listed or any(map(root.members.get, ("vars", _LEGACY_WEIGHTS)))


def legacy_index(root: Object) -> dict[str, list[tuple[str, Dataset | None]]]:
    """For each outer layer of an `.h5` file, its weights in their order: their names, and their datasets."""
    weights = root.members.get(_LEGACY_WEIGHTS)
    if weights is None:
        return {}
    found = dict(weights.walk(_LEGACY_WEIGHTS, {root}))
    return {
        layer: [(name, found.get(_path(layer, name))) for name in _listed(group, "weight_names")]
        for layer in [*_listed(weights, "layer_names"), "top_level_model_weights"]
        if (group := _below(weights, layer)) and group.members
    }


def _parts(path: str) -> list[str]:
    """A layer's name may have slashes, and HDF5 takes several in a row for one."""
    return [part for part in path.split("/") if part not in ("", ".")]


def _path(layer: str, weight: str) -> str:
    return "/".join(_parts(f"{_LEGACY_WEIGHTS}/{layer}/{weight}"))


def _below(group: Object | None, path: str) -> Object | None:
    for name in _parts(path):
        group = group and group.members.get(name)
    return group


def _listed(group: Object, name: str) -> list[str]:
    """Keras splits a list that is too long for one attribute into `name0`, `name1` and so on."""
    parts = itertools.takewhile(bool, (group.strings(f"{name}{number}") for number in itertools.count()))
    return group.strings(name) or [item for part in parts for item in part or ()]
