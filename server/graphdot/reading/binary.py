"""Tells from its content which dialect a binary file is in, or says what else it seems to be."""

import re
from typing import BinaryIO

from graphdot.dialects.manifest import BinaryClue
from graphdot.dialects.registry import MANIFESTS
from graphdot.errors import UnreadableFile
from graphdot.protobuf import wire
from graphdot.protobuf.probe import first_fields, layout_of

_OTHER_FORMATS = [
    (
        rb"PK\x03\x04",
        "a ZIP archive, such as a PyTorch or Keras file; unpack it, or export the model to ONNX",
    ),
    (rb"\x1f\x8b", "a gzip archive; unpack it first"),
    (rb"\x89HDF", "an HDF5 file, such as a Keras .h5; export it as a SavedModel"),
    (rb".{4}ORTM", "an ONNX Runtime .ort file; open the .onnx that it was converted from"),
    (rb"GGUF|.{8}\{\"", "weights without a graph; export the model to ONNX"),
    (rb"\x80[\x02-\x05]", "a Python pickle; export the model to ONNX"),
    (rb"\xff\xfe|\xfe\xff", "text in UTF-16; save it as UTF-8"),
]
_HEAD_BYTES = 64

BINARY_CLUES = [(name, clue) for name, manifest in MANIFESTS.items() for clue in manifest.binary]


def identify(file: BinaryIO) -> tuple[str, BinaryClue]:
    """The dialect's name, and its clue that fits."""
    size = file.seek(0, 2)
    for name, clue in BINARY_CLUES:
        if not clue.is_weak and clue.fits(file, size):
            return name, clue
    file.seek(0)
    head = file.read(_HEAD_BYTES)
    for signature, description in _OTHER_FORMATS:
        if re.match(signature, head, re.S):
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
