"""Writes a picture to a file, unless that would replace something more precious."""

import errno
import os
import re
from pathlib import Path

from graphdot.drawing.output import FORMATS
from graphdot.errors import InvalidOption, OutputExists, UnreadableFile
from graphdot.ir.graph import Model
from graphdot.reading.files import would_harm
from graphdot.reading.read import read_path
from graphdot.storage.writing import is_stream, write_file

_PICTURE = re.compile(rb"\x89PNG|%PDF|\s*(<\?xml[^>]*>\s*)?(<!.*?>\s*)*?<svg\b|\s*digraph\b", re.S)
_EXAMINED_BYTES = 1024


def check_destination(path: Path, *models: Model, force: bool = False) -> None:
    """An earlier picture may be replaced. Anything else takes `force`, and a file of `models` never is."""
    if is_stream(path) or not path.is_file():
        return
    if any(would_harm(model, path) for model in models):
        raise InvalidOption(
            f"the picture would replace {path}, which is part of a model; choose another name"
        )
    if not os.access(path, os.W_OK):
        # A rename would replace it all the same.
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    if not (force or _is_picture(path)):
        raise OutputExists(
            f"{path} exists and is no picture; choose another name, or replace it with --force"
        )


def save_picture(path: Path, data: bytes) -> None:
    """Raises an `OSError` that names `path`, and not the hidden file that was being written."""
    try:
        write_file(path, [data])
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None


def _is_picture(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(_EXAMINED_BYTES)
    if not head or _PICTURE.match(head):
        return True
    return path.suffix.lower().removeprefix(".") in (*FORMATS, "gv") and not _is_model(path)


def _is_model(path: Path) -> bool:
    try:
        read_path(path)
    except UnreadableFile:
        return False
    return True
