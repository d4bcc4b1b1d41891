"""How results are kept: on the immutable object that they are about, or else in a `Memo` of bounded size.

A pure function of a few small arguments uses `functools`. This also runs in workers, under the rules in
workers/child.py.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class lazy(Generic[T]):
    """Like `functools.cached_property`, without Python 3.11's one lock for all instances.

    That lock would make a hover wait for background work on another snapshot. Two threads may both
    compute a value here; the first to finish wins, so both see the same object.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value: T = instance.__dict__.setdefault(self._name, self._compute(instance))
        return value


def kept_on(owner: object, compute: Callable[..., T], *context: object) -> T:
    """`lazy` for a package above the owner's. It ends with its owner, even where it refers to it.

    `compute` takes the owner and the `context`, which must make no difference to the result.
    """
    kept: dict[object, T] = vars(owner).setdefault("_kept", {})
    return kept[compute] if compute in kept else kept.setdefault(compute, compute(owner, *context))


class Memo(Generic[T]):
    """A cache of bounded weight, which forgets what was not used while it last filled up."""

    def __init__(self, limit: int, weigh: Callable[[Any, T], int] = lambda key, value: 1) -> None:
        self._limit = limit
        self._weigh = weigh
        self._weight = 0
        self._recent: dict[Hashable, T] = {}
        self._older: dict[Hashable, T] = {}

    def get(self, key: Hashable) -> T | None:
        found = self._recent.get(key)
        if found is None and (found := self._older.pop(key, None)) is not None:
            self.put(key, found)
        return found

    def put(self, key: Hashable, value: T) -> T:
        if self._weight >= self._limit:
            self._older = self._recent
            self._recent = {}
            self._weight = 0
        self._recent[key] = value
        self._weight += self._weigh(key, value)
        return value
