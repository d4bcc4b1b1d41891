"""An immutable text whose edits and position conversions cost little at any size."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate, islice
from typing import Literal

from graphdot.caching import lazy

Encoding = Literal["utf-8", "utf-16", "utf-32"]

# An edit copies one chunk and the list of chunks; this size keeps both small up to hundreds of MB.
CHUNK_SIZE = 32 * 1024

# The three line ends of the Language Server Protocol. `str.splitlines` knows more.
LINE_END = re.compile(r"\r\n?|\n")
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2)}


class Buffer:
    """Text held in chunks that versions share. Offsets count code points; lines and columns start at 0."""

    def __init__(self, text: str = "") -> None:
        self._chunks = list(_split(text)) or [_Chunk("")]

    def __len__(self) -> int:
        return self._starts[-1]

    def __str__(self) -> str:
        return "".join(chunk.text for chunk in self._chunks)

    def slice(self, start: int, end: int) -> str:
        first = self._chunk_at(start)
        last = self._chunk_at(end)
        pieces = [chunk.text for chunk in self._chunks[first : last + 1]] or [""]
        # Trimming the ends first spares a second copy of a long slice.
        pieces[-1] = pieces[-1][: end - self._starts[last]]
        pieces[0] = pieces[0][start - self._starts[first] :]
        return "".join(pieces)

    def replace(self, start: int, end: int, text: str) -> "Buffer":
        # The neighbouring characters come along, since the edit may join a CR to an LF.
        first = self._chunk_at(max(start - 1, 0))
        last = self._chunk_at(end)
        head = self.slice(self._starts[first], start)
        tail = self.slice(end, self._starts[last + 1])
        edited = Buffer()
        chunks = [*self._chunks[:first], *_split(head + text + tail), *self._chunks[last + 1 :]]
        edited._chunks = chunks or edited._chunks
        return edited

    def position(self, offset: int, encoding: Encoding = "utf-32") -> tuple[int, int]:
        offset = max(0, min(offset, len(self)))
        index = self._chunk_at(offset)
        line = self._lines[index] + bisect_right(
            self._chunks[index].line_starts, offset - self._starts[index]
        )
        pieces = self._pieces(self._line_start(line), offset)
        return line, sum(_units(piece, encoding) for piece in pieces)

    def offset(self, line: int, column: int, encoding: Encoding = "utf-32") -> int:
        """A column past the end of its line means that end, and a line past the last one the text's end."""
        if line > self._lines[-1]:
            return len(self)
        offset = self._line_start(line)
        for piece in self._pieces(offset, self._line_end(line)):
            units = _units(piece, encoding)
            if units >= column:
                return offset + _characters(piece, column, encoding)
            column -= units
            offset += len(piece)
        return offset

    @lazy
    def _starts(self) -> list[int]:
        return list(accumulate([len(chunk.text) for chunk in self._chunks], initial=0))

    @lazy
    def _lines(self) -> list[int]:
        """How many line ends precede each chunk."""
        return list(accumulate([chunk.line_ends for chunk in self._chunks], initial=0))

    def _chunk_at(self, offset: int) -> int:
        return min(bisect_right(self._starts, offset), len(self._chunks)) - 1

    def _line_start(self, line: int) -> int:
        if line <= 0:
            return 0
        index = bisect_left(self._lines, line) - 1
        return self._starts[index] + self._chunks[index].line_starts[line - self._lines[index] - 1]

    def _line_end(self, line: int) -> int:
        if line == self._lines[-1]:
            return len(self)
        following = self._line_start(line + 1)
        return following - (2 if self.slice(max(following - 2, 0), following) == "\r\n" else 1)

    def _pieces(self, start: int, end: int) -> Iterator[str]:
        first = self._chunk_at(start)
        for index, chunk in enumerate(islice(self._chunks, first, self._chunk_at(end) + 1), first):
            base = self._starts[index]
            yield chunk.text[max(start - base, 0) : end - base]


class _Chunk:
    def __init__(self, text: str) -> None:
        self.text = text

    @lazy
    def line_ends(self) -> int:
        text = self.text
        return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)

    @lazy
    def line_starts(self) -> list[int]:
        return [match.end() for match in LINE_END.finditer(self.text)]


def _split(text: str) -> Iterator[_Chunk]:
    start = 0
    while start < len(text):
        # A short remainder joins the last chunk, so that typing leaves no crumbs.
        end = start + CHUNK_SIZE if len(text) - start > CHUNK_SIZE * 3 // 2 else len(text)
        if text.startswith("\r\n", end - 1):
            end += 1
        yield _Chunk(text[start:end])
        start = end


def _units(text: str, encoding: Encoding) -> int:
    if encoding == "utf-32" or text.isascii():
        return len(text)
    codec, width = _CODECS[encoding]
    return len(text.encode(codec, "surrogatepass")) // width


def _characters(text: str, units: int, encoding: Encoding) -> int:
    """How many whole characters of `text` fit in `units` code units."""
    if encoding == "utf-32" or text.isascii():
        return max(units, 0)
    return bisect_right(range(1, len(text) + 1), units, key=lambda count: _units(text[:count], encoding))
