"""Which files are Core ML's."""

import json
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from graphdot.dialects.manifest import BinaryClue, Format, Manifest, TextClue
from graphdot.errors import UnreadableFile
from graphdot.protobuf import wire
from graphdot.protobuf.probe import first_fields, layout_of
from graphdot.storage.paths import beside

MODEL = "CoreML.Specification.Model"
# The field that opens the text of a model.
TEXT_HEADER = "coreml"
# The numbers of the fields for each kind of model.
_KINDS = range(200, 3001)


def _is_model(file: BinaryIO, size: int) -> bool:
    """A version, a description, and one kind."""
    layout = layout_of(first_fields(file, size))
    has_kind = any(number in _KINDS and kind == wire.DELIMITED for number, kind in layout)
    return has_kind and layout >= {(1, wire.VARINT), (2, wire.DELIMITED)}


def _find_in_folder(folder: Path) -> Path | None:
    """A package's model may have any name, which its manifest gives."""
    if (folder / "coremldata.bin").is_file():
        raise UnreadableFile(
            "it is a compiled Core ML model; open the .mlpackage or .mlmodel that it was compiled from"
        )
    with suppress(OSError, ValueError, LookupError, TypeError):
        listing = json.loads((folder / "Manifest.json").read_bytes())
        entry = listing["itemInfoEntries"][listing["rootModelIdentifier"]]
        if (path := beside(folder / "Manifest.json", f"Data/{entry['path']}")) and path.is_file():
            return path
    if folder.suffix == ".mlpackage":
        raise UnreadableFile("it is a Core ML package without its model; download or export it again")
    return None


MANIFEST = Manifest(
    "Core ML",
    formats=[
        Format(
            "coreml",
            "A [Core ML](coreml.md) `.mlpackage` or `.mlmodel`: ML programs, neural networks and pipelines",
            "binary, GraphDot's text",
            "text",
        )
    ],
    binary=[BinaryClue(MODEL, _is_model)],
    text=[TextClue("text", telling=[f"{TEXT_HEADER}{{"])],
    folder_files=["Data/com.apple.CoreML/model.mlmodel"],
    find_in_folder=_find_in_folder,
    binary_patterns=["*.mlmodel"],
)
