"""Writes a part of a TensorFlow model as a file, or as a SavedModel folder."""

from pathlib import Path

from graphdot.cancel import CancelToken
from graphdot.dialects.base import Writer, Written
from graphdot.dialects.protobuf_writer import NOTATIONS, check_suffix, encoded, notation_for, written
from graphdot.dialects.tensorflow.draft import draft
from graphdot.dialects.tensorflow.manifest import SAVED_MODEL_FILES
from graphdot.dialects.tensorflow.saved_model import replaced_files
from graphdot.ir.graph import Model
from graphdot.ir.part import Body, Part
from graphdot.protobuf.encoding import Encoder
from graphdot.protobuf.pieces import Draft
from graphdot.storage.streams import Stream
from graphdot.storage.writing import Transaction, save


class TensorflowWriter(Writer):
    def check_target(self, model: Model, target: Path) -> None:
        check_suffix(target, refused=(".json", ".onnxtxt", ".onnxtext", ".tflite"))

    def takes_folder(self, model: Model, target: Path) -> bool:
        is_saved_model = any((target / name).is_file() for name in SAVED_MODEL_FILES)
        return _is_folder(model, target) and (is_saved_model or not any(target.iterdir()))

    def write(self, part: Part, target: Path, writing: Transaction, cancel: CancelToken) -> Written:
        model, drafted = part.graph.model, draft(part)
        if _is_folder(model, target):
            file = _stage_folder(drafted, target, writing, cancel) / SAVED_MODEL_FILES[bool(model.text)]
            notation = notation_for(model, file)
        else:
            file = writing.stage(target)
            notation = notation_for(model, target)
            if drafted.copies:
                drafted.notes.append(
                    "Its variables are not copied; name a folder as the output to have them."
                )
        save(file, encoded(Encoder(), drafted.root, notation), cancel)
        return written(drafted)

    def lift(self, body: Body) -> Model:
        from graphdot.dialects.tensorflow.lifting import lift

        return lift(body)


def _is_folder(model: Model, target: Path) -> bool:
    return model.format == "tf-savedmodel" and target.suffix.lower() not in NOTATIONS


def _stage_folder(drafted: Draft, target: Path, writing: Transaction, cancel: CancelToken) -> Path:
    """With all but the graph. Of a folder that exists, only its SavedModel's files are replaced."""
    for path in replaced_files(target.resolve()):
        writing.remove(path)
    staged = writing.stage(target)
    staged.mkdir()
    for name, file in drafted.copies.items():
        (staged / name).parent.mkdir(parents=True, exist_ok=True)
        save(staged / name, Stream.whole(file).chunks(), cancel)
    return staged
