"""The members of a ZIP archive as sources of their own, so that they too stay on disk."""

import io
import struct
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO

from graphdot.errors import UnreadableFile
from graphdot.limits import MAX_UNPACKED_GROWTH_BYTES, MAX_UNPACKED_MEMBER_BYTES
from graphdot.storage.sources import Source
from graphdot.storage.streams import RandomAccess, Stream

MAGIC = b"PK\x03\x04"
# A member's own header: the magic, and the lengths of the name and the extra field that precede its data.
_LOCAL_HEADER = struct.Struct("<4s22xHH")
_ENCRYPTED = 1


def member_names(file: BinaryIO) -> list[str]:
    """Raises `UnreadableFile` unless the file is a whole archive."""
    return [info.filename for info in _directory(file)]


def members(source: Source) -> Mapping[str, "ArchiveMember"]:
    """By name. Only the directory is read, and it is enough to refuse an archive that unpacks too far."""
    with source.open() as file:
        listed = _directory(file)
        growth = sum(info.file_size for info in listed) - file.seek(0, 2)
    if growth > MAX_UNPACKED_GROWTH_BYTES:
        raise UnreadableFile(
            f"unpacking it adds more than {MAX_UNPACKED_GROWTH_BYTES >> 30} GB, which is the limit;"
            " store it without compression"
        )
    return {info.filename: ArchiveMember(source, info) for info in listed if not info.is_dir()}


@dataclass(frozen=True)
class ArchiveMember:
    """A `Source`. Seeking is free in a stored member, and costs the unpacking in a compressed one."""

    archive: Source
    info: zipfile.ZipInfo

    @property
    def size(self) -> int:
        return self.info.file_size

    @property
    def is_compressed(self) -> bool:
        return self.info.compress_type != zipfile.ZIP_STORED

    @property
    def stream(self) -> Stream:
        return Stream(self, 0, self.size)

    def read(self) -> bytes:
        """All of it, for a member that describes the model."""
        if self.size > MAX_UNPACKED_MEMBER_BYTES:
            raise UnreadableFile(
                f"{self.info.filename!r} in it unpacks to more than {MAX_UNPACKED_MEMBER_BYTES >> 20} MB,"
                " which is the limit"
            )
        return self.stream.read(self.size)

    def open(self) -> BinaryIO:
        info = self.info
        if info.flag_bits & _ENCRYPTED or info.compress_type not in (
            zipfile.ZIP_STORED,
            zipfile.ZIP_DEFLATED,
        ):
            raise UnreadableFile(
                f"{info.filename!r} in it is encrypted, or compressed by another method than Deflate"
            )
        with ExitStack() as stack, _as_damage():
            file: Any = stack.enter_context(self.archive.open())
            end = file.seek(0, 2)
            file.seek(info.header_offset)
            magic, *lengths = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
            start = file.seek(sum(lengths), 1)
            is_stored = not self.is_compressed
            if magic != MAGIC or start + (self.size if is_stored else info.compress_size) > end:
                raise zipfile.BadZipFile
            if not is_stored:
                file, start = zipfile.ZipExtFile(file, "r", info), 0
            return io.BufferedReader(_Window(file, start, self.size, stack.pop_all()))


class _Window(RandomAccess):
    """A stretch of a file, as a file."""

    def __init__(self, file: BinaryIO, start: int, size: int, resources: ExitStack) -> None:
        super().__init__(size)
        self._file = file
        self._start = start
        self._resources = resources

    def readinto(self, buffer: Any) -> int:
        wanted = max(min(len(buffer), self._size - self._position), 0)
        with _as_damage():
            self._file.seek(self._start + self._position)
            data = self._file.read(wanted)
            if len(data) < wanted:
                raise EOFError
        buffer[:wanted] = data
        self._position += wanted
        return wanted

    def close(self) -> None:
        super().close()
        self._resources.close()


def _directory(file: BinaryIO) -> list[zipfile.ZipInfo]:
    with _as_damage():
        listed = zipfile.ZipFile(file).infolist()
        # Where an archive is cut short, the last directory may be that of one within it.
        if all(info.header_offset for info in listed):
            raise zipfile.BadZipFile
        return listed


@contextmanager
def _as_damage() -> Iterator[None]:
    wrong_values = (ValueError, OverflowError, NotImplementedError, OSError, struct.error)
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, *wrong_values):
        raise UnreadableFile(
            "it is a ZIP archive that is cut short or damaged; download or save it again"
        ) from None
