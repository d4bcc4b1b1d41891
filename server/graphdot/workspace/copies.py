"""Temporary folders for copies from Git. Each names its process, so that leftovers can be told."""

import os
import platform
import re
import shutil
import tempfile
from pathlib import Path

_in_use: set[Path] = set()


def new_folder() -> Path:
    """Also removes those of servers that were killed."""
    # Containers may share the temporary folder, and do not see each other's processes.
    prefix = f"graphdot-git-{platform.node()}-"
    _remove_orphans(prefix)
    folder = Path(tempfile.mkdtemp(prefix=f"{prefix}{os.getpid()}-"))
    _in_use.add(folder)
    return folder


def discard(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    _in_use.discard(folder)


def discard_copies() -> None:
    """For a process that ends without running its finalizers."""
    for folder in list(_in_use):
        discard(folder)


def _remove_orphans(prefix: str) -> None:
    import psutil

    for folder in Path(tempfile.gettempdir()).glob("graphdot-git-*"):
        owner = re.fullmatch(rf"{re.escape(prefix)}(\d{{1,9}})-\w+", folder.name)
        if owner and not psutil.pid_exists(int(owner[1])):
            discard(folder)
