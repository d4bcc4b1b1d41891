"""The ways into the readers: a path, a text, or a protobuf message."""

import os
from pathlib import Path

from graphdot.errors import UnreadableFile
from graphdot.formats.companion import with_companion
from graphdot.formats.document import TextDocument, read_serialized
from graphdot.formats.files import read_file
from graphdot.formats.readers import READERS
from graphdot.formats.weights.locations import record_versions
from graphdot.ir.model import Model
from graphdot.syntax.schema import Proto


def read_path(path: str | os.PathLike[str], companion: str = "") -> Model:
    """A file or a SavedModel folder. Raises `UnreadableFile`, whose message does not repeat the path."""
    read = read_file(Path(path))
    model = read if isinstance(read, Model) else with_companion(read, companion).model
    record_versions(model)
    return model


def read_text(text: str, path: Path | None = None) -> Model:
    return with_companion(TextDocument.parse(text, path)).model


def read_message(message: Proto) -> Model:
    """A GraphDef, MetaGraphDef, SavedModel, ModelProto or GraphProto, from whichever package."""
    if message.DESCRIPTOR.full_name not in READERS:
        raise UnreadableFile(f"a {message.DESCRIPTOR.full_name} is not a graph")
    return read_serialized(message)
