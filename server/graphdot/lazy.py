"""Values that are computed once for an immutable object, which several threads read."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")
Owner = TypeVar("Owner")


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


def kept_on(owner: Owner, compute: Callable[[Owner], T]) -> T:
    """`lazy` for a package above the owner's. A weak dictionary would keep an owner that its value holds."""
    kept: dict[object, T] = vars(owner).setdefault("_kept", {})
    return kept[compute] if compute in kept else kept.setdefault(compute, compute(owner))
