"""Questions about the files around a model."""

from pathlib import Path, PurePosixPath, PureWindowsPath

LFS_POINTER = "version https://git-lfs"


def is_lfs_pointer(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(LFS_POINTER)) == LFS_POINTER.encode()


def beside(model_file: Path, location: str) -> Path | None:
    """Where a path in a model leads, whether or not a file is there; None if that is outside its folder."""
    windows = PureWindowsPath(location)
    if "\0" in location or windows.anchor or PurePosixPath(location).is_absolute():
        return None
    path = model_file.parent.joinpath(*windows.parts)
    # Model caches link both the model and its data into one store, so that folder is the model's too.
    folders = (model_file.parent.resolve(), model_file.resolve().parent)
    try:
        return path if any(path.resolve().is_relative_to(folder) for folder in folders) else None
    except (OSError, RuntimeError):
        return None


def overlap(a: Path, b: Path) -> bool:
    """Whether they are the same file, or one lies within the other."""
    if a.exists() and b.exists() and a.samefile(b):
        return True
    a = a.resolve()
    b = b.resolve()
    return a.is_relative_to(b) or b.is_relative_to(a)
