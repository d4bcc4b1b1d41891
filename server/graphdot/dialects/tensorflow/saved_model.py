"""The files around a TensorFlow graph: those of a SavedModel's folder, and a meta graph's checkpoint."""

import glob
from pathlib import Path

from graphdot.dialects.tensorflow.manifest import SAVED_MODEL_FILES
from graphdot.ir.graph import Model
from graphdot.storage.versions import FileVersion

_DATA_FOLDERS = ("variables", "assets")
_EXTRAS = ("fingerprint.pb", "keras_metadata.pb")
# What would contradict a new model in the same folder. Assets do not, and a user's own may lie among them.
_REPLACED = (
    *SAVED_MODEL_FILES,
    *_EXTRAS,
    "debug/saved_model_debug_info.pb",
    "variables/variables.index",
    "variables/variables.data-*-of-*",
)


def saved_model_folder(model: Model) -> Path | None:
    is_saved = model.format == "tf-savedmodel" and model.path and model.path.name in SAVED_MODEL_FILES
    return model.path.parent if model.path and is_saved else None


def saved_model_data(model: Model) -> list[FileVersion]:
    """A SavedModel's checkpoint and assets."""
    folder = saved_model_folder(model)
    return [file for name in _DATA_FOLDERS for file in model.files.within(folder / name)] if folder else []


def checkpoint_files(model: Model) -> list[FileVersion]:
    """Those with the values of a SavedModel's variables, and their index."""
    patterns = ("variables/variables.data-*", "variables/variables.index")
    return [file for file in saved_model_data(model) if any(map(file.path.match, patterns))]


def files_around(model: Model) -> list[Path]:
    if folder := saved_model_folder(model):
        return [folder / name for name in (*SAVED_MODEL_FILES, *_DATA_FOLDERS, *_EXTRAS, "assets.extra")]
    if model.format == "tf-metagraph" and model.path:
        # A checkpoint's files share the stem of its .meta.
        stem = glob.escape(model.path.stem)
        return [*model.path.parent.glob(f"{stem}.index"), *model.path.parent.glob(f"{stem}.data-*-of-*")]
    return []


def replaced_files(folder: Path) -> list[Path]:
    """Those of the SavedModel in a folder that must go when another is written there."""
    found = [path for pattern in _REPLACED for path in folder.glob(pattern)]
    # What lies behind a linked subfolder may belong to another model.
    return [path for path in found if path.is_file() and not path.parent.is_symlink()]
