"""Tells from its content which dialect a binary file is in, or says what else it seems to be."""

from typing import BinaryIO

from graphdot.dialects.manifest import BinaryClue
from graphdot.dialects.registry import MANIFESTS
from graphdot.errors import UnreadableFile
from graphdot.protobuf import wire
from graphdot.protobuf.probe import first_fields, layout_of
from graphdot.reading.other_formats import other_format

BINARY_CLUES = [(name, clue) for name, manifest in MANIFESTS.items() for clue in manifest.binary]


def identify(file: BinaryIO) -> tuple[str, BinaryClue]:
    """The dialect's name, and its clue that fits."""
    size = file.seek(0, 2)
    for name, clue in BINARY_CLUES:
        if not clue.is_weak and clue.fits(file, size):
            return name, clue
    if description := other_format(file):
        raise UnreadableFile(f"it is not a graph, but {description}")
    for name, clue in BINARY_CLUES:
        if clue.is_weak and clue.fits(file, size):
            return name, clue
    raise UnreadableFile(_what_else(file, size))


def _what_else(file: BinaryIO, size: int) -> str:
    fields = first_fields(file, size)
    layout = layout_of(fields)
    if fields and fields[-1].end > size and layout & {(1, wire.VARINT), (1, wire.DELIMITED)}:
        return "the file is cut short before its first node, or is no model; download or export it again"
    if fields and fields[-1].end == size:
        is_tensor = layout >= {(2, wire.VARINT), (9, wire.DELIMITED)}
        what = "a single ONNX tensor" if is_tensor else "something else"
        return f"it is protobuf that holds {what}, not a graph; open the .onnx, frozen .pb or saved_model.pb"
    return f"it is not a graph in any format that GraphDot reads; {what_to_open()}"


def what_to_open() -> str:
    *others, last = sorted(manifest.title for manifest in MANIFESTS.values())
    return f"open a model of {', '.join(others)} or {last}"
