"""Stretches of a source that are read only when they are wanted, a chunk at a time."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO, Self

from graphdot.errors import UnreadableFile
from graphdot.storage.sources import MemorySource, Source

# A multiple of every element's width, so that no chunk ends within one.
CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Stream:
    source: Source
    offset: int
    length: int

    @classmethod
    def of(cls, data: bytes) -> Self:
        return cls(MemorySource(data), 0, len(data))

    @classmethod
    def whole(cls, source: Source) -> Self:
        try:
            with source.open() as file:
                return cls(source, 0, file.seek(0, 2))
        except OSError as error:
            raise _unreadable(error) from None

    def part(self, start: int, length: int) -> "Stream":
        """`start` counts from this stream's own. The part ends no later than this one."""
        return Stream(self.source, self.offset + start, max(min(length, self.length - start), 0))

    def read(self, most: int) -> bytes:
        return b"".join(self.part(0, most).chunks())

    def chunks(self) -> Iterator[bytes]:
        try:
            with self.source.open() as file:
                file.seek(self.offset)
                for done in range(0, self.length, CHUNK_BYTES):
                    wanted = min(CHUNK_BYTES, self.length - done)
                    chunk = file.read(wanted)
                    if len(chunk) < wanted:
                        raise UnreadableFile("a file ends within a weight; it is cut short")
                    yield chunk
        except OSError as error:
            raise _unreadable(error) from None


class Joined:
    """A source that is several streams, one after the other."""

    def __init__(self, parts: Sequence[Stream]) -> None:
        self._parts = parts

    def open(self) -> BinaryIO:
        return io.BufferedReader(_JoinedFile(self._parts))


class RandomAccess(io.RawIOBase):
    """A file of a known size that keeps its own position. A subclass gives `readinto`, which advances it."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        position = (0, self._position, self._size)[whence] + offset
        if position < 0:
            raise OSError("a position before the start of the file")
        self._position = position
        return position


class _JoinedFile(RandomAccess):
    def __init__(self, parts: Sequence[Stream]) -> None:
        super().__init__(sum(part.length for part in parts))
        self._parts = parts

    def readinto(self, buffer: Any) -> int:
        start = self._position
        for part in self._parts:
            if start < part.length:
                data = part.part(start, len(buffer)).read(len(buffer))
                buffer[: len(data)] = data
                self._position += len(data)
                return len(data)
            start -= part.length
        return 0


def _unreadable(error: OSError) -> UnreadableFile:
    return UnreadableFile(f"the weights cannot be read: {error.strerror}")
