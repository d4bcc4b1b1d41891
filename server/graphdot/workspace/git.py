"""The files of a commit or of the index. Nothing here uses the network, or runs a filter or a hook."""

import os
import posixpath
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from graphdot.errors import UnreadableFile
from graphdot.storage.paths import is_lfs_pointer

# A partial clone would otherwise fetch what it lacks, and so use the network and the programs it configures.
_ENVIRONMENT = {
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
# Stage 0 is what is staged. In a conflict, 1 to 3 are the base, ours and theirs.
_STAGE = re.compile(r":([0-3])")
_LFS_OBJECT = re.compile(rb"[^\n]*\noid sha256:([0-9a-f]{64})\r?\nsize (\d+)\s*")
_LONGEST_POINTER = 1024
_LINK_MODE = "120000"
_MOST_LINKS = 40


class NotStored(UnreadableFile):
    """Git has the file's name, but what it stands for is elsewhere."""


class _Entry(NamedTuple):
    mode: str
    id: str


@dataclass(frozen=True)
class Tree:
    """Two are equal if they hold the same. Names are from the repository's top folder, with slashes."""

    top: Path
    # None for the index.
    commit: str | None
    stage: str = ""
    index: bytes = field(default=b"", repr=False)

    @classmethod
    def of(cls, path: Path, revision: str) -> "Tree":
        """In the repository that `path` lies in, or lay in. `revision` names a commit, or is `:0` to `:3`."""
        top = _top_folder(path)
        if stage := _STAGE.fullmatch(revision):
            return cls(top, None, stage[1], _output(top, "ls-files", "--stage", "-z"))
        done = _git(top, ["rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"])
        if done.returncode:
            raise UnreadableFile(
                "Git has no commit yet" if revision == "HEAD" else f"Git has no commit {revision!r}"
            )
        return cls(top, done.stdout.decode().strip())


class Files:
    """What a tree holds."""

    def __init__(self, tree: Tree) -> None:
        self._top = tree.top
        self._commit = tree.commit
        self._entries: dict[str, _Entry] = {}
        listing = _output(tree.top, "ls-tree", "-r", "-z", tree.commit) if tree.commit else tree.index
        for line in _fields(listing):
            facts, _, name = line.partition("\t")
            mode, second, third = facts.split()
            if tree.commit:
                self._entries[name] = _Entry(mode, third)
            # A file that is in no conflict has only stage 0.
            elif third in ("0", tree.stage):
                self._entries[name] = _Entry(mode, second)

    def name_of(self, path: Path) -> str | None:
        """The name here of a file in the working tree, which may have been renamed since."""
        # The repository may be reached through a link, and the file through a link that Git does not know.
        tops = [parent for parent in reversed(path.parents) if parent.resolve() == self._top.resolve()]
        ways = [(path, top) for top in tops[:1]] + [(Path(os.path.realpath(path)), self._top.resolve())]
        for name in (file.relative_to(top).as_posix() for file, top in ways if file.is_relative_to(top)):
            if self._followed(name) in self._entries:
                return name
            if earlier := self._renamed_from(name):
                return earlier
        return None

    def within(self, name: str) -> list[str]:
        """The file of this name, or all in the folder of this name."""
        real = self._followed(name)
        found = (each for each in self._entries if each == real or each.startswith(f"{real}/"))
        return [name + each.removeprefix(real) for each in found]

    def copy(self, name: str, target: Path) -> None:
        """Writes what a checkout would give, if the tree has the file."""
        name = self._followed(name)
        if name not in self._entries:
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") as file:
            done = _git(self._top, ["cat-file", "blob", self._entries[name].id], file.fileno())
        if done.returncode:
            target.unlink()
            raise NotStored(f"this clone lacks the content of {name}: {_complaint(done)}")
        if target.stat().st_size <= _LONGEST_POINTER and is_lfs_pointer(target):
            pointer = target.read_bytes()
            target.unlink()
            shutil.copyfile(self._lfs_object(name, pointer), target)

    def _followed(self, name: str) -> str:
        """Where a name leads through the links of this tree, which may differ from those on disk."""
        for _ in range(_MOST_LINKS):
            parts = name.split("/")
            starts = ("/".join(parts[:end]) for end in range(1, len(parts) + 1))
            link = next(
                (s for s in starts if s in self._entries and self._entries[s].mode == _LINK_MODE), None
            )
            if link is None:
                return name
            target = os.fsdecode(_output(self._top, "cat-file", "blob", self._entries[link].id))
            place = Path(os.path.normpath(self._top / posixpath.dirname(link) / target))
            if not place.is_relative_to(self._top) or place.is_relative_to(self._top / ".git"):
                raise NotStored(f"{link} is a link to {target}, which Git does not keep")
            name = posixpath.normpath(place.relative_to(self._top).as_posix() + name.removeprefix(link))
        raise NotStored(f"the links of {name} lead in a circle")

    def _renamed_from(self, name: str) -> str | None:
        """As `git status` sees it: by what is staged."""
        if self._commit is None:
            return None
        words = ("diff-index", "--cached", "--find-renames", "--diff-filter=R", "--name-status", "-z")
        fields = _fields(_git(self._top, [*words, self._commit, "--"]).stdout)
        return dict(zip(fields[2::3], fields[1::3], strict=True)).get(name)

    def _lfs_object(self, name: str, pointer: bytes) -> Path:
        found = _LFS_OBJECT.fullmatch(pointer)
        if not found:
            raise NotStored(f"{name} is a Git LFS pointer that names no plain object")
        digest = found[1].decode()
        common = _line(self._top, "rev-parse", "--git-common-dir")
        storage = os.fsdecode(_git(self._top, ["config", "lfs.storage"]).stdout.strip()) or "lfs"
        path = self._top / common / storage / "objects" / digest[:2] / digest[2:4] / digest
        if path.is_file() and path.stat().st_size == int(found[2]):
            return path
        remotes = os.fsdecode(_output(self._top, "remote")).split()
        remote = "origin" if "origin" in remotes or not remotes else remotes[0]
        place = [remote, self._commit[:12]] if self._commit else []
        command = shlex.join(["git", "lfs", "fetch", *place, "--include", name])
        raise NotStored(f"the Git LFS object of {name} is not on this machine; fetch it with `{command}`")


def files_behind(path: Path, revision: str) -> list[Path]:
    """Git's own files of which one changes when the index or HEAD does. Other revisions have none."""
    is_index = _STAGE.fullmatch(revision)
    if not (is_index or revision.startswith("HEAD")):
        return []
    # From the top, since a checkout may remove the model's folder.
    folder = _top_folder(path)
    own = folder / _line(folder, "rev-parse", "--git-dir")
    if is_index:
        return [own / "index"]
    # A linked working tree has its own HEAD, and shares the branches.
    common = folder / _line(folder, "rev-parse", "--git-common-dir")
    branch = os.fsdecode(_git(folder, ["symbolic-ref", "--quiet", "HEAD"]).stdout).split()
    tables = [each / "reftable" / "tables.list" for each in (own, common)]
    return [own / "HEAD", common / "packed-refs", *tables, *(common / name for name in branch)]


def _top_folder(path: Path) -> Path:
    folder = next(parent for parent in path.parents if parent.is_dir())
    return Path(_line(folder, "rev-parse", "--show-toplevel"))


def _line(folder: Path, *words: str) -> str:
    return os.fsdecode(_output(folder, *words).removesuffix(b"\n"))


def _fields(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def _output(folder: Path, *words: str) -> bytes:
    done = _git(folder, list(words))
    if done.returncode:
        raise UnreadableFile(f"Git says: {_complaint(done)}")
    return done.stdout


def _git(folder: Path, words: list[str], output: int = subprocess.PIPE) -> subprocess.CompletedProcess[bytes]:
    git = shutil.which("git")
    # On Windows, `which` also looks in the current folder, which is the workspace.
    if git is None or not os.path.isabs(git):
        raise UnreadableFile("reading an earlier version needs Git, which is not on the PATH")
    return subprocess.run(
        [git, "-C", str(folder), "-c", "core.fsmonitor=false", *words],
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=subprocess.PIPE,
        env=os.environ | _ENVIRONMENT,
        check=False,
    )


def _complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    return done.stderr.decode(errors="replace").partition("\n")[0].removeprefix("fatal: ")
