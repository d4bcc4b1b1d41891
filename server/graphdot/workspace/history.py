"""Reads a model as Git has it, in a commit or in the index."""

import posixpath
import re
import weakref
from pathlib import Path
from typing import NamedTuple

from graphdot.caching import kept_on
from graphdot.dialects.registry import dialect_of
from graphdot.errors import UnreadableFile
from graphdot.ir.graph import Model
from graphdot.reading.read import read_path
from graphdot.workspace.copies import discard, new_folder
from graphdot.workspace.git import Files, NotStored, Tree, files_behind


class Version(NamedTuple):
    # In the working tree, where it need not exist.
    path: Path
    # Names a commit, or a stage of the index as `:0`.
    revision: str

    @property
    def place(self) -> str:
        if self.revision.startswith(":"):
            return "Git's index"
        short = re.sub(r"^([0-9a-f]{8})[0-9a-f]{32,}", r"\1", self.revision)
        return "Git's HEAD" if self.revision == "HEAD" else f"commit {short}"

    def tree(self) -> Tree:
        """What the revision stands for just now."""
        return Tree.of(self.path, self.revision)

    def files_to_watch(self) -> list[Path]:
        return files_behind(self.path, self.revision)


def read_version(version: Version, tree: Tree) -> Model:
    """Reads a copy of the model and of its files of weights, which lasts as long as the model does."""
    folder = new_folder()
    try:
        model = _read(version, Files(tree), folder)
    except BaseException:
        discard(folder)
        raise
    weakref.finalize(model, discard, folder)
    return model


def absent_weights(model: Model) -> list[str]:
    """For a model from Git, why any of its files of weights could not be had."""
    return kept_on(model, _no_notes)


def _no_notes(_: Model) -> list[str]:
    return []


def _read(version: Version, files: Files, folder: Path) -> Model:
    try:
        name = files.name_of(version.path)
        if name is not None:
            copy = folder / posixpath.basename(name)
            files.copy(name, copy)
            model = read_path(copy)
    except UnreadableFile as error:
        raise UnreadableFile(f"in {version.place}, {error}") from None
    if name is None:
        advice = "; commit it first, or compare it with another file" if version.revision == "HEAD" else ""
        raise UnreadableFile(f"it is not in {version.place}{advice}")

    dialect, home, notes = dialect_of(model), posixpath.dirname(name), []
    parts = {*dialect.weight_files(model, thorough=True), *dialect.other_files(model)} - {copy}
    for part in sorted(parts):
        local = part.relative_to(folder).as_posix()
        stored = posixpath.normpath(posixpath.join(home, local))
        try:
            for each in files.within(stored):
                # Git itself refuses to check out a name that leads out of the working tree.
                if ".." not in re.split(r"[/\\]", each):
                    files.copy(each, folder / (local + each.removeprefix(stored)))
        except NotStored as error:
            notes.append(f"In {version.place}, {error}.")
    # The first reading saw none of these files.
    model = read_path(copy) if parts else model
    absent_weights(model).extend(notes)
    return model
