"""Ties later reads of a file to the version of it that was first seen."""

import io
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, NamedTuple

from graphdot.errors import FileChanged

# File times advance in ticks of up to 16 ms, so a second write within one tick could leave the same stamp.
_TICK_SECONDS = 0.02


class FileStatus(NamedTuple):
    # The time of the last write, the size and the inode.
    contents: tuple[int, int, int]
    # The mode, the owner, the group and the number of links.
    access: tuple[int, int, int, int]
    # Of the last change to either. It gives away a write after which the other time was put back.
    change_time: int


Stamp = FileStatus | None


def stamp(path: Path) -> Stamp:
    """Differs after any write. None if there is no such file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    contents = status.st_mtime_ns, status.st_size, status.st_ino
    access = status.st_mode, status.st_uid, status.st_gid, status.st_nlink
    return FileStatus(contents, access, status.st_ctime_ns)


class FileVersion:
    """A file as it is now. Reading it once it has changed raises `FileChanged`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stamp = stamp(path)
        if self._stamp and abs(time.time() - self._stamp.contents[0] / 1e9) < _TICK_SECONDS:
            time.sleep(_TICK_SECONDS)

    @property
    def tag(self) -> str:
        """Differs after any write."""
        return "-".join(map(str, self._stamp.contents)) if self._stamp else ""

    def is_current(self) -> bool:
        known, now = self._stamp, stamp(self.path)
        # A `chmod`, a `chown` or a new link explains a later change time.
        if known and now and now.contents == known.contents and now.access != known.access:
            self._stamp = known = now
        return now == known

    def check(self) -> None:
        if not self.is_current():
            raise FileChanged(
                f"{self.path.name} has changed since the model was loaded, so its earlier contents may be"
                " gone; load the model again, or load a copy that stays"
            )

    def open(self) -> BinaryIO:
        """For a `with` block, at whose end the version is checked again."""
        self.check()
        return _CheckedReader(self.path, self.check)


class LogVersion(FileVersion):
    """A file that is only ever appended to, and so is the same for as long as it starts with `head`."""

    def __init__(self, path: Path, head: bytes) -> None:
        self.path = path
        self._stamp = None
        self._head = head

    def is_current(self) -> bool:
        try:
            with self.path.open("rb") as file:
                return file.read(len(self._head)) == self._head
        except OSError:
            return False


class FileVersions:
    """The other files of one model, each as it was when first asked for."""

    def __init__(self) -> None:
        self._files: dict[Path, FileVersion] = {}
        self._folders: dict[Path, list[FileVersion]] = {}

    def of(self, path: Path) -> FileVersion:
        return self._files.get(path) or self._files.setdefault(path, FileVersion(path))

    def within(self, folder: Path) -> list[FileVersion]:
        """At any depth, sorted."""
        if folder not in self._folders:
            self._folders[folder] = [self.of(path) for path in _files_in(folder)]
        return self._folders[folder]

    def are_current(self) -> bool:
        return all(version.is_current() for version in list(self._files.values()))


class _CheckedReader(io.BufferedReader):
    def __init__(self, path: Path, check: Callable[[], None]) -> None:
        super().__init__(io.FileIO(path))
        self._check = check

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.close()
        # A change is also the likeliest cause of an error.
        if kind is None or issubclass(kind, Exception):
            self._check()


def _files_in(folder: Path) -> list[Path]:
    return sorted(
        Path(parent, name) for parent, _, names in os.walk(folder, followlinks=True) for name in names
    )
