"""Things that are joined, pair by pair, into sets."""

from collections.abc import Hashable
from typing import Generic, TypeVar

T = TypeVar("T", bound=Hashable)


class Partition(Generic[T]):
    """Each thing starts out alone."""

    def __init__(self) -> None:
        self._leader: dict[T, T] = {}
        self._size: dict[T, int] = {}

    def join(self, a: T, b: T) -> bool:
        """Whether they were apart."""
        small, large = sorted((self.leader(a), self.leader(b)), key=self.size)
        if small is not large:
            self._size[large] = self.size(small) + self.size(large)
            self._leader[small] = large
        return small is not large

    def size(self, thing: T) -> int:
        return self._size.get(self.leader(thing), 1)

    def leader(self, thing: T) -> T:
        """The one that stands for its whole set."""
        while thing in self._leader:
            thing = self._leader[thing]
        return thing
