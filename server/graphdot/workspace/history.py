"""Reads a model as Git has it at the last commit."""

import os
import shutil
import subprocess
from pathlib import Path

from graphdot.dialects.registry import dialect_of
from graphdot.errors import UnreadableFile
from graphdot.ir.graph import Model
from graphdot.reading.read import read_path
from graphdot.storage.paths import is_lfs_pointer

# A partial clone would otherwise fetch what it lacks, and so use the network and the programs it configures.
_ENVIRONMENT = {
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}


def head_commit(path: Path) -> str:
    done = _git(path.parent, ["rev-parse", "--verify", "--quiet", "HEAD^{commit}"], subprocess.PIPE)
    if done.returncode:
        raise UnreadableFile(f"Git has no HEAD for it: {_complaint(done) or 'there is no commit yet'}")
    return done.stdout.decode().strip()


def read_committed(current: Model, commit: str, folder: Path) -> Model:
    """Puts the model and its files of weights in the empty `folder`, which must outlive their use."""
    assert current.path
    home, copy = current.path.parent, folder / current.path.name
    if not _copy(home, commit, current.path.name, copy):
        raise UnreadableFile("it is not in Git's HEAD; commit it first, or compare it with another file")
    if is_lfs_pointer(copy):
        raise UnreadableFile(
            "Git's HEAD holds only a Git LFS pointer for it; save that version, and compare with the file"
        )
    try:
        model = read_path(copy)
    except UnreadableFile as error:
        raise UnreadableFile(f"in Git's HEAD, {error}") from None
    external = dialect_of(model).weight_files(model, thorough=True)
    checkpoint = [folder / file.path.relative_to(home) for file in dialect_of(current).state_files(current)]
    for path in (*external, *checkpoint):
        # Without the file, the comparison says that these weights were not compared.
        name = path.relative_to(folder).as_posix()
        if path != copy and (not _copy(home, commit, name, path) or is_lfs_pointer(path)):
            path.unlink()
    # The first reading saw none of these files.
    return read_path(copy) if external or checkpoint else model


def _copy(home: Path, commit: str, name: str, target: Path) -> bool:
    """`cat-file blob` runs no filter that a repository configures."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("wb") as file:
        return not _git(home, ["cat-file", "blob", f"{commit}:./{name}"], file.fileno()).returncode


def _git(folder: Path, words: list[str], output: int) -> subprocess.CompletedProcess[bytes]:
    git = shutil.which("git")
    # On Windows, `which` also looks in the current folder, which is the workspace.
    if git is None or not os.path.isabs(git):
        raise UnreadableFile("comparing with HEAD needs Git, which is not on the PATH")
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
