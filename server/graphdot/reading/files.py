"""Reads one file from disk, as text or as a binary, whichever it holds."""

import re
from dataclasses import replace
from pathlib import Path

from graphdot.dialects.registry import MANIFESTS, dialect_of, load
from graphdot.errors import UnreadableFile
from graphdot.ir.graph import Model
from graphdot.limits import MAX_TEXT_BYTES, text_too_large
from graphdot.reading.binary import identify
from graphdot.reading.document import TextDocument
from graphdot.storage.paths import overlap
from graphdot.storage.versions import FileVersion, LogVersion

# A binary starts with one of these, or has several among its first bytes. Text has none, or a stray one that
# deserves an error on its line.
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_EXAMINED_BYTES = 4096
_FOLDER_FILES = [name for manifest in MANIFESTS.values() for name in manifest.folder_files]


def graph_file(path: Path) -> Path:
    """The file that holds the graph: `path` itself, or the one inside a folder such as a SavedModel's."""
    if not path.is_dir():
        return path
    for name in _FOLDER_FILES:
        if (path / name).is_file():
            return path / name
    for manifest in MANIFESTS.values():
        if found := manifest.find_in_folder(path):
            return found
    raise UnreadableFile(f"it is a folder without a {_FOLDER_FILES[0]}; name the model's file")


def read_file(path: Path) -> Model | TextDocument:
    try:
        # Weights are read later, when the working directory may be another.
        path = graph_file(path).absolute()
        if path.exists() and not path.is_file():
            raise UnreadableFile("it is not a regular file; save the model to one")
        with path.open("rb") as file:
            head = file.read(_EXAMINED_BYTES)
            if _CONTROL_BYTE.match(head) or len(_CONTROL_BYTE.findall(head)) > 1:
                name, clue = identify(file)
                version = LogVersion(path, head) if clue.is_log else FileVersion(path)
                return replace(load(name).read_binary(version, clue.form), path=path)
            if file.seek(0, 2) > MAX_TEXT_BYTES:
                raise text_too_large()
        return TextDocument.parse(path.read_bytes().decode("utf-8-sig"), path)
    except OSError as error:
        raise UnreadableFile(f"it cannot be read: {error.strerror or error}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UnreadableFile(f"line {line} is not UTF-8; save the file as UTF-8") from None


def would_harm(model: Model, target: Path) -> bool:
    """Whether writing there would replace, or add to, a file or a folder of the model."""
    dialect = dialect_of(model)
    own = [model.path, model.companion and model.companion.path]
    own += [*dialect.weight_files(model, thorough=True), *dialect.other_files(model)]
    return any(overlap(target, path) for path in own if path)
