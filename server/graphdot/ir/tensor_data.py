"""The contents of a stored tensor, however its file keeps them."""

from __future__ import annotations

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from graphdot.errors import UnreadableFile
from graphdot.ir import elements
from graphdot.ir.attributes import Scalar
from graphdot.ir.types import ValueType, dtype_bits
from graphdot.storage.streams import Stream

if TYPE_CHECKING:
    from graphdot.ir.elements import Array


@dataclass(frozen=True)
class TensorData(ABC):
    """Its methods raise `UnreadableFile`, saying why, if the elements are not to be had."""

    type: ValueType

    @abstractmethod
    def chunks(self) -> Iterator[bytes]:
        """The little-endian elements. One that fills the whole tensor may come just once."""

    @abstractmethod
    def first(self, count: int) -> tuple[Scalar, ...] | None:
        """At least so many elements, if it has them. None if they cannot be shown."""

    @property
    def element_bytes(self) -> int:
        return max((dtype_bits(self.type.dtype) or 8) // 8, 1)

    def digest(self) -> bytes:
        """Equal where the elements are."""
        return digest(self.chunks(), self.element_bytes)

    def arrays(self) -> Iterator[Array]:
        """The numbers that the file holds, flat and a chunk at a time.

        They may be fewer than the shape says: a sparse tensor leaves its zeros out, and any other the
        repeats of its last element.
        """
        if isinstance(self, Scattered):
            return self.values.arrays()
        return self._decoded(self.chunks())

    def _decoded(self, chunks: Iterable[bytes]) -> Iterator[Array]:
        dtype, left = self.type.dtype, self.type.size
        if left is None:
            raise UnreadableFile("the tensor's shape is not known")
        if not elements.is_number(dtype):
            raise UnreadableFile(f"elements of {dtype or 'an unknown type'} cannot be read as numbers")
        for chunk in chunks:
            # The last byte of narrow elements may be padded.
            array = elements.as_array(chunk, dtype)[:left]
            left -= len(array)
            if len(array):
                yield array


@runtime_checkable
class Scattered(Protocol):
    """The data of a sparse tensor that lists where each value lies: by its offset, or by its coordinates."""

    values: TensorData
    indices: TensorData


@dataclass(frozen=True)
class RawData(TensorData):
    """Elements that lie one after the other."""

    stream: Stream

    def chunks(self) -> Iterator[bytes]:
        return self.stream.chunks()

    def arrays(self) -> Iterator[Array]:
        return self._decoded(self.stream.chunks())

    def first(self, count: int) -> tuple[Scalar, ...] | None:
        return elements.from_bytes(self.stream.read(count * self.element_bytes), self.type.dtype)


def digest(chunks: Iterable[bytes], width: int = 1) -> bytes:
    """That of one repeated element is the element, so that it need not be repeated to compare it."""
    hashed = hashlib.sha256()
    first = b""
    uniform = True
    for chunk in chunks:
        first = first or chunk[:width]
        uniform = uniform and chunk == first * (len(chunk) // width)
        hashed.update(chunk)
    return first if uniform else hashed.digest()
