"""Finds the files that make up a model: those of its external tensors, its checkpoint and its companion."""

import glob
from collections.abc import Iterator
from pathlib import Path, PurePosixPath, PureWindowsPath

from graphdot.formats.files import SAVED_MODEL_FILES, SAVED_MODEL_FOLDERS
from graphdot.ir.attributes import Payload, Tensor, item_kind
from graphdot.ir.graph import Graph
from graphdot.ir.members import Member, Node
from graphdot.ir.model import Model
from graphdot.storage.versions import FileVersion

_SAVED_MODEL_EXTRAS = ("fingerprint.pb", "keras_metadata.pb", "assets.extra")


def external_tensors(
    model: Model, *, in_any_op: bool = False
) -> dict[str, list[tuple[Graph, Member, Payload]]]:
    """The tensors that lie at each location. Looking into other ops than Constant means parsing them all."""
    found: dict[str, list[tuple[Graph, Member, Payload]]] = {}
    for graph in model.graphs if model.dialect == "onnx" else ():
        for member in (*graph.initializers, *(n for n in graph.nodes if in_any_op or n.op == "Constant")):
            for tensor in _tensors_of(member):
                if tensor.payload and tensor.payload.location:
                    found.setdefault(tensor.payload.location, []).append((graph, member, tensor.payload))
    return found


def external_files(model: Model, *, in_any_op: bool = False) -> list[Path]:
    paths = (external_file(model, location) for location in external_tensors(model, in_any_op=in_any_op))
    return [path for path in paths if path]


def external_file(model: Model, location: str) -> Path | None:
    """Where `location` leads, whether or not a file is there; None if that is outside the model's folder."""
    windows = PureWindowsPath(location)
    if model.path is None or "\0" in location or windows.anchor or PurePosixPath(location).is_absolute():
        return None
    path = model.path.parent.joinpath(*windows.parts)
    # Model caches link both the model and its data into one store, so that folder is the model's too.
    folders = (model.path.parent.resolve(), model.path.resolve().parent)
    try:
        return path if any(path.resolve().is_relative_to(folder) for folder in folders) else None
    except (OSError, RuntimeError):
        return None


def saved_model_folder(model: Model) -> Path | None:
    is_saved = model.format == "tf-savedmodel" and model.path and model.path.name in SAVED_MODEL_FILES
    return model.path.parent if model.path and is_saved else None


def saved_model_data(model: Model) -> list[FileVersion]:
    """A SavedModel's checkpoint and assets."""
    folder = saved_model_folder(model)
    return (
        [file for name in SAVED_MODEL_FOLDERS for file in model.files.within(folder / name)] if folder else []
    )


def checkpoint_files(model: Model) -> list[FileVersion]:
    """Those with the values of a SavedModel's variables."""
    return [file for file in saved_model_data(model) if file.path.match("variables/variables.data-*")]


def record_versions(model: Model) -> None:
    """Ties the model to its files of weights as they are now, though they are read only when wanted."""
    saved_model_data(model)
    for path in external_files(model):
        model.files.of(path)


def would_harm(model: Model, target: Path) -> bool:
    """Whether writing there would replace, or add to, a file or a folder of the model."""
    folder = saved_model_folder(model)
    own = [model.path, model.companion and model.companion.path, *external_files(model, in_any_op=True)]
    if folder:
        own += [folder / name for name in (*SAVED_MODEL_FILES, *SAVED_MODEL_FOLDERS, *_SAVED_MODEL_EXTRAS)]
    elif model.format == "tf-metagraph" and model.path:
        # A checkpoint's files share the stem of its .meta.
        stem = glob.escape(model.path.stem)
        own += [*model.path.parent.glob(f"{stem}.index"), *model.path.parent.glob(f"{stem}.data-*-of-*")]
    return any(_overlaps(target, path) for path in own if path)


def _overlaps(a: Path, b: Path) -> bool:
    if a.exists() and b.exists() and a.samefile(b):
        return True
    a, b = a.resolve(), b.resolve()
    return a.is_relative_to(b) or b.is_relative_to(a)


def _tensors_of(member: Member) -> Iterator[Tensor]:
    """Those that it holds itself, not in a subgraph."""
    if isinstance(member, Node):
        for attribute in member.attributes.values():
            yield from attribute.items if item_kind(attribute.kind) == "tensor" else ()
    elif member.constant:
        yield member.constant
