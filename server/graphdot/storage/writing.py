"""The one way in which files are written: whole or not at all, and with nothing else lost."""

import os
import shutil
import signal
import stat
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from graphdot.cancel import NEVER, CancelToken

_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
# `/dev/stdout` may lead to a regular file, which whoever redirected it still has open.
_STREAM_FOLDERS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))
_WRITE_BACK_BYTES = 1 << 24

_unfinished: set["Transaction"] = set()


class Transaction:
    """Files that are prepared in hidden folders beside their targets, and then renamed into place."""

    def __init__(self, guard: Callable[[Path], None]) -> None:
        self._guard = guard
        self._guarded: list[Path] = []
        # Each prepared file or folder, with its target.
        self._staged: list[tuple[Path, Path]] = []
        self._obsolete: list[Path] = []
        self._folders: list[Path] = []
        self._undo: list[tuple[Path, Path]] = []
        self._lock = threading.RLock()

    def stage(self, target: Path) -> Path:
        """Where to `save` what goes to `target`, or to the file that it links to.

        A folder made there is merged into a folder that exists. Targets appear in the order of these calls.
        """
        self._guard(target)
        self._guarded.append(target)
        target = Path(os.path.realpath(target))
        with self._lock:
            # A rename cannot cross file systems, and a folder may be the root of one.
            folder = Path(
                tempfile.mkdtemp(prefix=".graphdot-", dir=target if target.is_dir() else target.parent)
            )
            self._folders.append(folder)
        self._staged.append((folder / "new", target))
        return folder / "new"

    def remove(self, path: Path) -> None:
        """A file within a staged folder's target, which goes unless the new folder has it too."""
        self._obsolete.append(path)

    def _commit(self) -> None:
        # A file may have appeared while this one was written. A folder now holds the hidden one too.
        for target in self._guarded:
            if not target.is_dir():
                self._guard(target)
        moves = [move for new, target in self._staged for move in _moves(new, target)]
        targets = {target for _, target in moves}
        with self._lock:
            for path in self._obsolete:
                if path not in targets:
                    self._set_aside(path)
            for new, target in moves:
                _inherit_permissions(new, target)
                # The last rename replaces a file in one step, and nothing can fail after it.
                if os.path.lexists(target) and (new.is_dir() or (new, target) != moves[-1]):
                    self._set_aside(target)
                self._rename(new, target)
            self._undo.clear()

    def _set_aside(self, path: Path) -> None:
        near = next(folder for folder in self._folders if path.is_relative_to(folder.parent))
        self._rename(path, near / f"old-{len(self._undo)}")

    def _rename(self, source: Path, target: Path) -> None:
        # Noted first, since a signal may come between any two lines.
        self._undo.append((target, source))
        source.replace(target)

    def _close(self) -> None:
        """Takes back the renames of a commit that did not end, and removes the hidden folders."""
        with self._lock:
            # With the last new file in place, the commit has taken effect.
            if any(_holds_files(new) for new, _ in self._staged):
                for moved, origin in reversed(self._undo):
                    if os.path.lexists(moved) and not os.path.lexists(origin):
                        moved.replace(origin)
            self._undo.clear()
            for folder in self._folders:
                shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def transaction(guard: Callable[[Path], None] = lambda target: None) -> Iterator[Transaction]:
    """Commits at the end of the block. An error, Ctrl-C or SIGTERM leaves every target as it was.

    `guard` raises for a target that must not be written.
    """
    writing = Transaction(guard)
    with discarding_on_signals():
        _unfinished.add(writing)
        try:
            yield writing
            writing._commit()
        finally:
            writing._close()
            _unfinished.discard(writing)


def write_file(target: Path, chunks: Iterable[bytes]) -> None:
    """One file. A pipe or a device is written to as it is."""
    if is_stream(target):
        with target.open("wb") as stream:
            stream.writelines(chunks)
        return
    with transaction() as writing:
        save(writing.stage(target), chunks)


def save(staged: Path, chunks: Iterable[bytes], cancel: CancelToken = NEVER) -> None:
    """Writes a file at or under a path that `Transaction.stage` gave."""
    with staged.open("xb") as file:
        handed_over = written = 0
        for chunk in chunks:
            cancel.check()
            written += file.write(chunk)
            if written - handed_over >= _WRITE_BACK_BYTES and hasattr(os, "posix_fadvise"):
                # Linux then starts to write these to the disk, which leaves the `fsync` little to wait for.
                os.posix_fadvise(file.fileno(), handed_over, written - handed_over, os.POSIX_FADV_DONTNEED)
                handed_over = written
        file.flush()
        os.fsync(file.fileno())


def is_stream(path: Path) -> bool:
    return path.absolute().parent in _STREAM_FOLDERS or (path.exists() and not path.is_file())


def discard_unfinished() -> None:
    """For a process that is about to end while its threads may be writing."""
    for writing in list(_unfinished):
        writing._close()


@contextmanager
def discarding_on_signals() -> Iterator[None]:
    """A signal that would end the process calls `discard_unfinished` first. Only the main thread can ask."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    taken = [n for n in _ENDING_SIGNALS if on_main_thread and signal.getsignal(n) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, _discard_and_end)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def _discard_and_end(number: int, frame: object) -> None:
    discard_unfinished()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def _moves(new: Path, target: Path) -> Iterator[tuple[Path, Path]]:
    """Subfolders go first, so that a model never appears without its weights. No link within is followed."""
    if not (target.is_dir() and not target.is_symlink()):
        yield new, target
    elif new.is_dir():
        for child in sorted(new.iterdir(), key=lambda path: (path.is_file(), path.name)):
            yield from _moves(child, target / child.name)
    else:
        raise IsADirectoryError(f"{target} is a folder")


def _holds_files(path: Path) -> bool:
    return path.is_file() or any(names for _, _, names in os.walk(path))


def _inherit_permissions(new: Path, target: Path) -> None:
    if not (new.is_file() and target.is_file()):
        return
    status = target.stat()
    # Only root may give a file away, and some file systems have neither owners nor modes.
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(new, status.st_uid, status.st_gid)
    with suppress(OSError):
        new.chmod(stat.S_IMODE(status.st_mode))
