"""Where a part of a model may be written, and the writing of it."""

import os
from functools import partial
from pathlib import Path

from graphdot.cancel import CancelToken
from graphdot.dialects.base import Writer, Written
from graphdot.dialects.registry import dialect_of
from graphdot.errors import GraphDotError, InvalidOption, OutputExists
from graphdot.ir.graph import Model
from graphdot.ir.part import Part
from graphdot.reading.files import would_harm
from graphdot.storage.writing import transaction
from graphdot.text.wording import with_article


def check_target(model: Model, target: Path, *, force: bool) -> None:
    """Raises unless a part of `model` may be written there. Not even `force` replaces a source."""
    _writer(model).check_target(model, target)
    check_place(model, target)
    check_free(target, force=force)


def check_place(model: Model, target: Path) -> None:
    """Raises for a place that is the source's, or that holds something other than a model."""
    if would_harm(model, target):
        raise InvalidOption(f"{target} is part of the source model; choose another place")
    if target.is_dir():
        if not _writer(model).takes_folder(model, target):
            raise InvalidOption(f"{target} is a folder that holds something else; choose another name")
    elif target.exists() and not target.is_file():
        raise InvalidOption(f"{target} is not a regular file; choose another name")


def check_free(target: Path, *, force: bool) -> None:
    if os.path.lexists(target) and not force:
        raise OutputExists(f"{target} exists already, and is replaced only with --force")


def write_part(part: Part, target: Path, *, force: bool, cancel: CancelToken) -> Written:
    model = part.graph.model
    try:
        with transaction(guard=partial(check_target, model, force=force)) as writing:
            return _writer(model).write(part, target, writing, cancel)
    except OSError as error:
        raise GraphDotError(f"cannot write {target}: {error.strerror or error}") from None


def _writer(model: Model) -> Writer:
    writer = dialect_of(model).writer
    if writer is None:
        raise InvalidOption(f"{with_article(model.format)} graph cannot be extracted from")
    return writer
