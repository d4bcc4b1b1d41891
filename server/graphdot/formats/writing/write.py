"""The way into the writers: a part of a model becomes a file, or a SavedModel folder, all at once."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from graphdot.cancel import CancelToken
from graphdot.errors import GraphDotError, InvalidOption, OutputExists
from graphdot.formats.files import SAVED_MODEL_FILES
from graphdot.formats.onnx import writer as onnx
from graphdot.formats.tensorflow import writer as tensorflow
from graphdot.formats.weights.locations import would_harm
from graphdot.formats.weights.streams import file_stream
from graphdot.formats.writing import encoding
from graphdot.formats.writing.parts import Draft, Part
from graphdot.ir.model import Model
from graphdot.storage.writing import Transaction, save, transaction

_WRITERS: dict[str, Callable[[Part], Draft]] = {"tensorflow": tensorflow.draft, "onnx": onnx.draft}
_ENCODINGS = {
    **dict.fromkeys((".pb", ".onnx", ".meta", ".binpb"), "binary"),
    **dict.fromkeys((".pbtxt", ".textproto", ".txtpb", ".prototxt"), "text"),
    ".json": "json",
}
_ONNX_SYNTAX = (".onnxtxt", ".onnxtext")
_SAVED_MODEL_PATTERNS = (
    *SAVED_MODEL_FILES,
    "fingerprint.pb",
    "keras_metadata.pb",
    "debug/saved_model_debug_info.pb",
    "variables/variables.index",
    "variables/variables.data-*-of-*",
)


def check_target(model: Model, target: Path, *, force: bool) -> None:
    """Raises unless a part of `model` may be written there. Not even `force` replaces a source."""
    if model.dialect not in _WRITERS:
        raise InvalidOption(f"a {model.format} graph cannot be extracted from; only TensorFlow and ONNX can")
    if target.suffix.lower() in _ONNX_SYNTAX or (
        target.suffix.lower() == ".json" and model.dialect != "onnx"
    ):
        raise InvalidOption(f"cannot write {target.suffix} files; name a binary one, or a .pbtxt")
    if would_harm(model, target):
        raise InvalidOption(f"{target} is part of the source model; choose another place")
    if target.is_dir():
        replaceable = not any(target.iterdir()) or any((target / n).is_file() for n in SAVED_MODEL_FILES)
        if not (_is_folder(model, target) and replaceable):
            raise InvalidOption(f"{target} is a folder that holds something else; choose another name")
    elif target.exists() and not target.is_file():
        raise InvalidOption(f"{target} is not a regular file; choose another name")
    if os.path.lexists(target) and not force:
        raise OutputExists(f"{target} exists already, and is replaced only with --force")


def write_part(part: Part, target: Path, *, force: bool, cancel: CancelToken) -> Draft:
    model = part.graph.model
    draft = _WRITERS[model.dialect](part)
    try:
        with transaction() as writing:
            if _is_folder(model, target):
                _stage_folder(writing, draft, model, target, cancel)
            else:
                _stage_file(writing, draft, model, target, force, cancel)
            # Writing may have taken long enough for something else to appear there.
            if not target.is_dir():
                check_target(model, target, force=force)
    except OSError as error:
        raise GraphDotError(f"cannot write {target}: {error.strerror or error}") from None
    return draft


def _stage_file(
    writing: Transaction, draft: Draft, model: Model, target: Path, force: bool, cancel: CancelToken
) -> None:
    if draft.copies:
        draft.notes.append("Its variables are not copied; name a folder as the output to have them.")
    kind = _ENCODINGS.get(target.suffix.lower(), "text" if model.text else "binary")
    encoder = encoding.Encoder()
    if kind != "binary":
        chunks = encoder.text(draft.root) if kind == "text" else encoder.json(draft.root)
        _save(writing.stage(target), chunks, cancel)
        return
    runs = encoder.binary(draft.root)
    if encoding.length(runs) > encoding.MAX_MESSAGE_BYTES:
        data = target.with_name(f"{target.name}.data")
        check_target(model, data, force=force)
        encoder = encoding.Encoder(data.name)
        runs = encoder.binary(draft.root)
        encoding.check_size(runs)
        # The weights go first, so that the model never appears without them.
        _save(writing.stage(data), encoding.chunks(encoder.data), cancel)
        draft.notes.append(f"Its weights are too large for one file, and are in {data.name}.")
    _save(writing.stage(target), encoding.chunks(runs), cancel)


def _stage_folder(
    writing: Transaction, draft: Draft, model: Model, target: Path, cancel: CancelToken
) -> None:
    """Of a folder that exists, only the files of the SavedModel in it are replaced."""
    for path in _saved_model_files(target.resolve()):
        writing.remove(path)
    staged = writing.stage(target)
    staged.mkdir()
    for name, file in draft.copies.items():
        (staged / name).parent.mkdir(parents=True, exist_ok=True)
        _save(staged / name, file_stream(file).chunks(), cancel)
    encoder = encoding.Encoder()
    if model.text:
        _save(staged / "saved_model.pbtxt", encoder.text(draft.root), cancel)
        return
    runs = encoder.binary(draft.root)
    encoding.check_size(runs)
    _save(staged / "saved_model.pb", encoding.chunks(runs), cancel)


def _saved_model_files(folder: Path) -> list[Path]:
    """Those that would contradict a new model. Assets stay: a user's own may lie among them."""
    found = [path for pattern in _SAVED_MODEL_PATTERNS for path in folder.glob(pattern)]
    # What lies behind a linked subfolder may belong to another model.
    return [path for path in found if path.is_file() and not path.parent.is_symlink()]


def _save(staged: Path, chunks: Iterable[bytes], cancel: CancelToken) -> None:
    def until_cancelled() -> Iterator[bytes]:
        for chunk in chunks:
            cancel.check()
            yield chunk

    save(staged, until_cancelled())


def _is_folder(model: Model, target: Path) -> bool:
    return model.format == "tf-savedmodel" and target.suffix.lower() not in _ENCODINGS
