"""Where a model's bytes come from."""

import io
from typing import BinaryIO, Protocol


class Source(Protocol):
    """The same bytes each time, or an `UnreadableFile` that says they are gone. `FileVersion` is one."""

    def open(self) -> BinaryIO:
        """For a `with` block."""


class MemorySource:
    def __init__(self, data: bytes) -> None:
        self._data = data

    def open(self) -> BinaryIO:
        return io.BytesIO(self._data)
