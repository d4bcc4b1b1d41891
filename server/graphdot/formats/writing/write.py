"""The way into the writers: a part of a model becomes a file, or a SavedModel folder, all at once."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from graphdot.cancel import CancelToken
from graphdot.errors import GraphDotError, InvalidOption, OutputExists
from graphdot.formats.files import SAVED_MODEL_FILES
from graphdot.formats.onnx import writer as onnx
from graphdot.formats.tensorflow import writer as tensorflow
from graphdot.formats.weights.locations import would_harm
from graphdot.formats.writing import encoding
from graphdot.formats.writing.parts import Draft, Part
from graphdot.ir.model import Model

_WRITERS: dict[str, Callable[[Part], Draft]] = {"tensorflow": tensorflow.draft, "onnx": onnx.draft}
_ENCODINGS = {
    **dict.fromkeys((".pb", ".onnx", ".meta", ".binpb"), "binary"),
    **dict.fromkeys((".pbtxt", ".textproto", ".txtpb", ".prototxt"), "text"),
    ".json": "json",
}
_ONNX_SYNTAX = (".onnxtxt", ".onnxtext")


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
    """The work is done in a hidden folder beside the target, so a failure leaves nothing behind."""
    model = part.graph.model
    draft = _WRITERS[model.dialect](part)
    try:
        with tempfile.TemporaryDirectory(prefix=".graphdot-", dir=target.absolute().parent) as name:
            staged = Path(name, "new")
            staged.mkdir()
            file = staged / target.name
            if _is_folder(model, target):
                file.mkdir()
                for folder in draft.folders:
                    shutil.copytree(folder, file / folder.name)
                file /= SAVED_MODEL_FILES[bool(model.text)]
            elif draft.folders:
                draft.notes.append("Its variables are not copied; name a folder as the output to have them.")
            _write(draft, model, file, cancel)
            # The model goes last, so that it never appears without its weights.
            written = sorted(staged.iterdir(), key=lambda path: path.name == target.name)
            for path in written:
                check_target(model, target.with_name(path.name), force=force)
            for path in written:
                _put(path, target.absolute().with_name(path.name), Path(name, "old"))
    except OSError as error:
        raise GraphDotError(f"cannot write {target}: {error.strerror or error}") from None
    return draft


def _write(draft: Draft, model: Model, file: Path, cancel: CancelToken) -> None:
    kind = _ENCODINGS.get(file.suffix.lower(), "text" if model.text else "binary")
    encoder = encoding.Encoder()
    if kind != "binary":
        _save(file, encoder.text(draft.root) if kind == "text" else encoder.json(draft.root), cancel)
        return
    runs = encoder.binary(draft.root)
    if encoding.length(runs) > encoding.MAX_MESSAGE_BYTES:
        data = file.with_name(f"{file.name}.data")
        encoder = encoding.Encoder(data.name)
        encoding.check_size(runs := encoder.binary(draft.root))
        _save(data, encoding.chunks(encoder.data), cancel)
        draft.notes.append(f"Its weights are too large for one file, and are in {data.name}.")
    _save(file, encoding.chunks(runs), cancel)


def _save(path: Path, chunks: Iterable[bytes], cancel: CancelToken) -> None:
    with path.open("wb") as file:
        for chunk in chunks:
            cancel.check()
            file.write(chunk)
        file.flush()
        os.fsync(file.fileno())


def _put(new: Path, target: Path, aside: Path) -> None:
    """A folder cannot replace anything in one step, so what is there is moved away first."""
    if not (new.is_dir() and os.path.lexists(target)):
        new.replace(target)
        return
    target.replace(aside)
    try:
        new.replace(target)
    except OSError:
        aside.replace(target)
        raise


def _is_folder(model: Model, target: Path) -> bool:
    return model.format == "tf-savedmodel" and target.suffix.lower() not in _ENCODINGS
