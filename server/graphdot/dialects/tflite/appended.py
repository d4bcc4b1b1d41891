"""Labels and vocabularies, which come as a ZIP archive after the model."""

import io
import zipfile
import zlib
from contextlib import suppress
from typing import BinaryIO

from graphdot.dialects.tflite.flatbuffer import damaged
from graphdot.storage.sources import Source

# What `zipfile` raises on an archive that is damaged, encrypted, or packed in a way that it lacks.
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OSError)


def names(file: BinaryIO) -> list[str]:
    with suppress(*_UNREADABLE):
        return zipfile.ZipFile(file).namelist()
    return []


def moved(source: Source, start: int) -> bytes:
    """The archive, to follow a model of `start` bytes. Its offsets count from the start of the file."""
    archive = _Tail(start)
    with source.open() as file:
        if not zipfile.is_zipfile(file):
            return b""
        try:
            with zipfile.ZipFile(file) as old, zipfile.ZipFile(archive, "w") as new:
                for entry in old.infolist():
                    new.writestr(entry, old.read(entry))
        except _UNREADABLE:
            raise damaged("the files that are appended to it cannot be read") from None
    return archive.getvalue()


class _Tail(io.BytesIO):
    """The end of a file, whose first `start` bytes are written already."""

    def __init__(self, start: int) -> None:
        super().__init__()
        self._start = start

    def tell(self) -> int:
        return self._start + super().tell()

    def seek(self, offset: int, whence: int = 0, /) -> int:
        return self._start + super().seek(offset - self._start * (whence == 0), whence)
