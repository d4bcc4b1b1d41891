"""Reads one file from disk, as text or as binary protobuf, whichever it holds."""

import re
from dataclasses import replace
from pathlib import Path

from graphdot.errors import UnreadableFile
from graphdot.formats.binary import read_binary
from graphdot.formats.document import LFS_POINTER, TextDocument
from graphdot.formats.tensorflow.events import is_event_file
from graphdot.ir.model import Model
from graphdot.limits import MAX_TEXT_BYTES, text_too_large
from graphdot.storage.versions import FileVersion, LogVersion

SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")
SAVED_MODEL_FOLDERS = ("variables", "assets")

# Binary protobuf starts with one of these, or has several among its first tags and lengths. Text has
# none, or a stray one that deserves an error on its line.
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_EXAMINED_BYTES = 4096


def graph_file(path: Path) -> Path:
    """The file that holds the graph: `path` itself, or the one inside a SavedModel folder."""
    if not path.is_dir():
        return path
    for name in SAVED_MODEL_FILES:
        if (path / name).is_file():
            return path / name
    raise UnreadableFile("it is a folder without a saved_model.pb; name the model's file")


def is_lfs_pointer(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(LFS_POINTER)) == LFS_POINTER.encode()


def read_file(path: Path) -> Model | TextDocument:
    try:
        # Weights are read later, when the working directory may be another.
        path = graph_file(path).absolute()
        if path.exists() and not path.is_file():
            raise UnreadableFile("it is not a regular file; save the model to one")
        with path.open("rb") as file:
            head = file.read(_EXAMINED_BYTES)
            if _CONTROL_BYTE.match(head) or len(_CONTROL_BYTE.findall(head)) > 1:
                version = LogVersion(path, head) if is_event_file(head) else FileVersion(path)
                return replace(read_binary(version.open), path=path)
            if file.seek(0, 2) > MAX_TEXT_BYTES:
                raise text_too_large()
        return TextDocument.parse(path.read_bytes().decode("utf-8-sig"), path)
    except OSError as error:
        raise UnreadableFile(f"it cannot be read: {error.strerror or error}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UnreadableFile(f"line {line} is not UTF-8; save the file as UTF-8") from None
