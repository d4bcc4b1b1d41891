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
    return root.strings("layer_names") is not None or any(map(root.members.get, ("vars", _LEGACY_WEIGHTS)))


def legacy_index(root: Object) -> dict[str, list[tuple[str, Dataset | None]]]:
    """For each outer layer of an `.h5` file, its weights in their order: their names, and their datasets."""
    weights = root.members.get(_LEGACY_WEIGHTS)
    if weights is None:
        return {}
    found = dict(weights.walk(_LEGACY_WEIGHTS, {root}))
    return {
        layer: [
            (name, found.get(f"{_LEGACY_WEIGHTS}/{layer}/{name}")) for name in _listed(group, "weight_names")
        ]
        for layer in [*_listed(weights, "layer_names"), "top_level_model_weights"]
        if (group := _below(weights, layer)) and group.members
    }


def _below(group: Object, path: str) -> Object | None:
    """A layer's name may have slashes."""
    name, _, rest = path.partition("/")
    member = group.members.get(name)
    return _below(member, rest) if member and rest else member


def _listed(group: Object, name: str) -> list[str]:
    """Keras splits a list that is too long for one attribute into `name0`, `name1` and so on."""
    parts = itertools.takewhile(bool, (group.strings(f"{name}{number}") for number in itertools.count()))
    return group.strings(name) or [item for part in parts for item in part or ()]
