"""A worker's cache. It may run where only the standard library is at hand."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Generic, TypeVar

V = TypeVar("V")


class Memo(Generic[V]):
    """A cache of bounded weight, which forgets what was not used while it last filled up."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._weight = 0
        self._recent: dict[Hashable, V] = {}
        self._older: dict[Hashable, V] = {}

    def get(self, key: Hashable, weight: int = 1) -> V | None:
        found = self._recent.get(key)
        if found is None and (found := self._older.pop(key, None)) is not None:
            self.put(key, found, weight)
        return found

    def put(self, key: Hashable, value: V, weight: int = 1) -> V:
        if self._weight >= self._limit:
            self._older, self._recent, self._weight = self._recent, {}, 0
        self._recent[key] = value
        self._weight += weight
        return value
