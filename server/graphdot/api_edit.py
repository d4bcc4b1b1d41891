"""The Python API's way to change a model."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphdot.api import load

if TYPE_CHECKING:
    from graphdot.analysis.edit.run import Edited


def edit(
    source: object, path: str | os.PathLike[str], edits: Sequence[Sequence[Any]], *, force: bool = False
) -> Edited:
    """Writes `source` to `path` with `edits` such as `("rename", "x", "image")`, which docs/editing.md lists.

    Either all apply, or nothing is written. Only `force` replaces a file, which may be the source's own.
    """
    from graphdot.analysis.edit.run import edit_model
    from graphdot.analysis.edit.steps import read_steps

    return edit_model(load(source), read_steps(edits), Path(path), force=force)
