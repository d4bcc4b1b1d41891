"""Stretches of a source that are read only when they are wanted, a chunk at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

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


def _unreadable(error: OSError) -> UnreadableFile:
    return UnreadableFile(f"the weights cannot be read: {error.strerror}")
