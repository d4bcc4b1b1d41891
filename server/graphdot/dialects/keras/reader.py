"""A `.keras` archive or an HDF5 file as a model of the IR."""

from dataclasses import replace

from graphdot.dialects.json_reading import as_damage, parse_json
from graphdot.dialects.keras.config import read_model
from graphdot.dialects.keras.flatten import flattened
from graphdot.dialects.keras.hdf5 import Hdf5File
from graphdot.dialects.keras.manifest import CONFIG, METADATA, WEIGHTS, model_folder
from graphdot.dialects.keras.members import model_of
from graphdot.dialects.keras.weight_index import archived_index, has_weights, legacy_index
from graphdot.dialects.keras.weights import attach_archived, attach_legacy
from graphdot.errors import UnreadableFile
from graphdot.ir.graph import Model
from graphdot.storage.archives import members
from graphdot.storage.sources import Source
from graphdot.text.wording import printable

_DAMAGE = ("its configuration", "download or save it again")


def read_archive(source: Source) -> Model:
    archive = members(source)
    folder = model_folder(list(archive)) or ""
    metadata, weights = archive.get(folder + METADATA), archive.get(folder + WEIGHTS)
    with as_damage(*_DAMAGE):
        version = printable(str(parse_json(metadata.read()).get("keras_version", ""))) if metadata else ""
        model = read_model(parse_json(archive[folder + CONFIG].read()))
        if weights:
            file = Hdf5File(source, weights)
            with file.root() as root:
                index = archived_index(root)
            attach_archived(model, file, index, is_keras_2=version.startswith("2."))
        return replace(model_of(model.name, flattened(model), version), source=source)


def read_hdf5(source: Source) -> Model:
    file = Hdf5File(source)
    with file.root() as root:
        config = root.strings("model_config")
        if config is None:
            raise UnreadableFile(
                "it is not a graph, but Keras weights alone; load them into their model and run"
                " model.save('model.keras')"
                if has_weights(root)
                else "it is not a graph, but an HDF5 file that holds no Keras model"
            )
        version = printable("".join(root.strings("keras_version") or ()))
        if version.startswith(("0.", "1.")):
            raise UnreadableFile(f"it is from Keras {version}; load it in Keras 2 and save it again")
        index = legacy_index(root)
    with as_damage(*_DAMAGE):
        model = read_model(parse_json("".join(config)))
        attach_legacy(model, file, index)
        return replace(model_of(model.name, flattened(model), version), source=source)
