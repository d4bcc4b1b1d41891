"""The Keras files that the project keeps, and the making of others without Keras."""

import functools
import io
import json
import zipfile
from pathlib import Path

import h5py
import numpy as np

import graphdot

# zoo.py makes these.
SAVED = Path(__file__).with_name("saved")
NESTED, SEQUENTIAL = SAVED / "nested.keras", SAVED / "sequential.h5"


@functools.cache
def keras_2():
    return json.loads((SAVED / "keras2.json").read_text())


def restored(name, folder):
    """A file of Keras 2, with zeros for its weights."""
    kept, contents = keras_2()[name], io.BytesIO()
    with h5py.File(contents, "w") as file:
        for path, (dtype, shape) in kept["datasets"].items():
            file[path] = np.zeros(shape, dtype.replace("O", "S1"))
        for path, lists in kept["groups"].items():
            file.require_group(path).attrs.update(lists)
        if name.endswith(".h5"):
            file.attrs.update(model_config=json.dumps(kept["config"]), keras_version="2.22.0")
    if name.endswith(".h5"):
        (folder / name).write_bytes(contents.getvalue())
        return folder / name
    members = {"metadata.json": '{"keras_version": "2.22.0"}', "config.json": json.dumps(kept["config"])}
    return packed(folder / name, {**members, "model.weights.h5": contents.getvalue()})


def packed(path, members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    return path


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def editable(folder):
    """A copy of the sequential model, open in h5py."""
    (folder / "model.h5").write_bytes(SEQUENTIAL.read_bytes())
    return h5py.File(folder / "model.h5", "r+")


def types_of(model, **pins):
    """For each node's name: the dtype and the shape of each output."""
    found = graphdot.shapes(model, input_shapes=pins)
    return {
        node.name: [
            [each.dtype, None if each.shape is None else list(each.shape)] for each in found.outputs(node)
        ]
        for node in model.main.nodes
    }
