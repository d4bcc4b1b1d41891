"""Where an edited model may be written, and the writing of it."""

import os
from collections.abc import Iterable
from pathlib import Path

from graphdot.analysis.extract.target import check_free, check_place
from graphdot.cancel import CancelToken
from graphdot.dialects.editor import Destination
from graphdot.dialects.registry import MANIFESTS, dialect_of
from graphdot.errors import GraphDotError
from graphdot.ir.graph import Model
from graphdot.storage.streams import Stream
from graphdot.storage.versions import FileVersion
from graphdot.storage.writing import save, transaction


def is_in_place(model: Model, target: Path) -> bool:
    """Whether `target` is the model's own file, or the folder that stands for it."""
    if model.path is None:
        return False
    own, real = os.path.realpath(model.path), os.path.realpath(target)
    return real == own or (
        model.path.name in _folder_files(model) and real == os.path.realpath(model.path.parent)
    )


def check_target(model: Model, target: Path, *, force: bool) -> None:
    dialect_of(model).check_editable(model)
    if not is_in_place(model, target):
        writer = dialect_of(model).writer
        assert writer
        if not keeps_text(model, target):
            writer.check_target(model, target)
        check_place(model, target)
    check_free(target, force=force)


def keeps_text(model: Model, file: Path) -> bool:
    """Whether a text model is saved as its own text, with its comments and its layout."""
    return bool(model.text and model.path and model.path.suffix.lower() == file.suffix.lower())


def write(
    destination: Destination,
    chunks: Iterable[bytes],
    *,
    force: bool,
    replaces: FileVersion | None,
    cancel: CancelToken,
) -> None:
    """All files or none. `replaces` is what the graph's file must still be."""
    file, folder = destination.file, destination.folder

    def guard(target: Path) -> None:
        if replaces:
            replaces.check()
        for path in [file, *destination.copies] if target == folder else [target]:
            check_free(path, force=force)

    try:
        with transaction(guard) as writing:
            staged = writing.stage(folder) if folder else None
            for path in destination.obsolete if force else ():
                writing.remove(path)
            # The weights go first, so that the model never appears without them.
            copies = [(path, Stream.whole(source).chunks()) for path, source in destination.copies.items()]
            for path, contents in [*copies, (file, chunks)]:
                place = staged / path.relative_to(folder) if staged and folder else writing.stage(path)
                place.parent.mkdir(parents=True, exist_ok=True)
                save(place, contents, cancel)
    except OSError as error:
        raise GraphDotError(f"cannot write {folder or file}: {error.strerror or error}") from None


def _folder_files(model: Model) -> Iterable[str]:
    return MANIFESTS[model.dialect].folder_files
