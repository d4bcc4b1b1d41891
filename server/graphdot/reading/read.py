"""The ways into the readers: a path, a text, or a protobuf message."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from graphdot.dialects.registry import dialect_of, load
from graphdot.errors import UnreadableFile
from graphdot.ir.graph import Model
from graphdot.protobuf.binary import serialized
from graphdot.protobuf.schema import Proto
from graphdot.reading.binary import BINARY_CLUES, identify
from graphdot.reading.document import TextDocument
from graphdot.reading.files import read_file
from graphdot.storage.sources import MemorySource


def read_path(path: str | os.PathLike[str], companion: str = "") -> Model:
    """A file or a model's folder. Raises `UnreadableFile`, whose message does not repeat the path."""
    read = read_file(Path(path))
    model = read if isinstance(read, Model) else with_companion(read, companion).model
    # Weights are read only when wanted, but from their files as these are now.
    dialect = dialect_of(model)
    dialect.state_files(model)
    for file in dialect.weight_files(model):
        model.files.of(file)
    return model


def read_text(text: str, path: Path | None = None) -> Model:
    return with_companion(TextDocument.parse(text, path)).model


def read_message(message: Proto) -> Model:
    """One that a dialect reads, from whichever package."""
    type_name = message.DESCRIPTOR.full_name
    for name, clue in BINARY_CLUES:
        if clue.form == type_name:
            return load(name).read_binary(serialized(message), type_name)
    raise UnreadableFile(f"a {type_name} is not a graph")


def read_bytes(data: bytes) -> Model:
    """The contents of a binary file."""
    source = MemorySource(data)
    name, clue = identify(source.open())
    return load(name).read_binary(source, clue.form)


def as_text(model: Model) -> str:
    return dialect_of(model).as_text(model)


def with_companion(document: TextDocument, setting: str = "") -> TextDocument:
    """`document`, with the file that defines its missing weights, if it lacks any and there is one."""
    companion = None
    with suppress(UnreadableFile):
        companion = dialect_of(document.model).find_companion(document.model, setting, _read_alone)
    return replace(document, companion=companion) if companion or document.companion else document


def _read_alone(path: Path) -> Model:
    read = read_file(path)
    return read if isinstance(read, Model) else read.model
