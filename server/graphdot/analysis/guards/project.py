"""The guards that `[tool.graphdot]` in a `pyproject.toml` sets."""

import fnmatch
import os
from collections.abc import Mapping
from pathlib import Path

from graphdot.analysis.guards.rules import NO_GUARDS, Guards
from graphdot.errors import InvalidOption


def project_files(*starts: Path) -> list[Path]:
    """Those in and above each of these folders, nearest first."""
    absolute = [Path(os.path.abspath(start)) for start in starts]
    folders = dict.fromkeys(folder for start in absolute for folder in (start, *start.parents))
    return [folder / "pyproject.toml" for folder in folders if os.path.isfile(folder / "pyproject.toml")]


def project_guards(model: Path, files: list[Path]) -> Guards:
    """From the first of the `files` that has the table."""
    for file in files:
        try:
            if (table := _table(file)) is not None:
                return _guards(table, file.parent, Path(os.path.abspath(model)))
        except (InvalidOption, OSError, ValueError) as error:
            raise InvalidOption(f"{file}: {error}") from None
    return NO_GUARDS


def _table(file: Path) -> Mapping[str, object] | None:
    data = file.read_bytes()
    # What is wrong with a file that does not speak of GraphDot is no reason to fail.
    if b"graphdot" not in data:
        return None
    import tomllib

    tools = tomllib.loads(data.decode("utf-8-sig")).get("tool")
    table = tools.get("graphdot") if isinstance(tools, dict) else None
    if table is not None and not isinstance(table, dict):
        raise InvalidOption("tool.graphdot must be a table")
    return table


def _guards(table: Mapping[str, object], folder: Path, model: Path) -> Guards:
    general = dict(table)
    by_pattern = general.pop("models", {})
    if not isinstance(by_pattern, dict) or not all(isinstance(own, dict) for own in by_pattern.values()):
        raise InvalidOption('models must hold tables, as in [tool.graphdot.models."small/*.onnx"]')
    guards = NO_GUARDS.updated(general, folder)
    # A SavedModel goes by its folder too.
    paths = [path for path in (model, model.parent) if path.is_relative_to(folder)]
    names = [path.relative_to(folder).as_posix() for path in paths]
    for pattern, own in by_pattern.items():
        # Every table is read, so that a mistake in one shows whichever model is checked.
        refined = guards.updated(own, folder)
        guards = refined if fnmatch.filter(names, pattern.removeprefix("./").rstrip("/")) else guards
    return guards
