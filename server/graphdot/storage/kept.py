"""What saves have dropped from a model, kept for a while so that an undo can bring it back."""

import hashlib
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from graphdot.errors import GraphDotError
from graphdot.storage.writing import write_file

KEPT_DAYS = 7


class Kept:
    """For the model in one file. Names tell contents apart, so nothing here is ever rewritten."""

    def __init__(self, model_file: Path) -> None:
        self._all = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "graphdot", "kept")
        self._prefix = hashlib.sha256(os.fsencode(os.path.realpath(model_file))).hexdigest()[:16]

    def find(self, start: str) -> list[Path]:
        """The files whose names start so, the newest first."""
        return sorted(self._all.glob(f"{self._prefix}-{start}*"), key=os.path.getmtime, reverse=True)

    def keep(self, name: str, chunks: Iterable[bytes]) -> None:
        path = self._all / f"{self._prefix}-{name}"
        try:
            # The weights may be private.
            self._all.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not path.exists():
                write_file(path, chunks)
            path.touch()
        except OSError as error:
            raise GraphDotError(f"cannot keep a deleted weight in {self._all}: {error.strerror}") from None

    def forget_old(self) -> None:
        """Of all models."""
        for path in self._all.glob("*"):
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > KEPT_DAYS * 24 * 3600:
                    path.unlink()
