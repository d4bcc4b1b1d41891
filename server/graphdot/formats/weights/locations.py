"""Finds the files that hold a model's external tensors."""

from pathlib import Path, PurePosixPath, PureWindowsPath

from graphdot.ir.model import Model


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
