"""What the writers of the protobuf dialects share: the notation that a file's name asks for."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Literal

from graphdot.dialects.base import Written
from graphdot.dialects.manifest import PROTOBUF_TEXT_SUFFIXES
from graphdot.errors import InvalidOption
from graphdot.ir.graph import Model
from graphdot.protobuf import encoding
from graphdot.protobuf.pieces import Draft, Piece

Notation = Literal["binary", "text", "json"]

NOTATIONS: dict[str, Notation] = {
    **dict.fromkeys((".pb", ".onnx", ".meta", ".binpb"), "binary"),
    **dict.fromkeys(PROTOBUF_TEXT_SUFFIXES, "text"),
    ".json": "json",
}


def check_suffix(target: Path, refused: Collection[str]) -> None:
    if target.suffix.lower() in refused:
        raise InvalidOption(f"cannot write {target.suffix} files; name a binary one, or a .pbtxt")


def notation_for(model: Model, target: Path) -> Notation:
    """With any other extension, text stays text."""
    return NOTATIONS.get(target.suffix.lower(), "text" if model.text else "binary")


def encoded(encoder: encoding.Encoder, root: Piece, notation: Notation) -> Iterator[bytes]:
    if notation != "binary":
        return encoder.text(root) if notation == "text" else encoder.json(root)
    runs = encoder.binary(root)
    encoding.check_size(runs)
    return encoding.chunks(runs)


def written(draft: Draft) -> Written:
    return Written(draft.inputs, draft.outputs, draft.nodes, draft.notes)
