"""What a worker knows of one tensor, and of one fault. Only the standard library is used here."""

from __future__ import annotations

from typing import Any, NamedTuple

FactShape = tuple[Any, ...]


class Fact(NamedTuple):
    """Equal facts give equal results, so they are the keys under which results are remembered."""

    dtype: str | None = None
    shape: FactShape | None = None
    # The elements of a small tensor, flattened. Some may be None or symbolic, as in a shape vector.
    value: tuple[Any, ...] | None = None
    # What a resource, a list or another container holds.
    inner: tuple[Fact, ...] = ()
    # Set downstream of a contradicted annotation: the annotations there are out of date for the same reason.
    stale: bool = False

    @property
    def size(self) -> int | None:
        if self.shape is None:
            return None
        size = 1
        for dim in self.shape:
            if not isinstance(dim, int):
                return None
            size *= dim
        return size

    @property
    def is_constant(self) -> bool:
        return self.value is not None and not any(x is None or isinstance(x, str) for x in self.value)


NOTHING = Fact()
FactTuple = tuple[Fact, ...]


class ShapeFault(NamedTuple):
    """`kind` selects the wording in explain.py, and says what `key` and `detail` hold."""

    kind: str
    # An input's position among the data inputs, an output's position, or an attribute's name.
    key: int | str = 0
    detail: Any = ""


class Outcome(NamedTuple):
    outputs: FactTuple
    fault: ShapeFault | None = None


def join(a: Fact, b: Fact) -> Fact:
    """What holds of a tensor that may be either."""
    if a == b:
        return a
    shape = None
    if a.shape is not None and b.shape is not None and len(a.shape) == len(b.shape):
        shape = tuple(x if x == y else None for x, y in zip(a.shape, b.shape))
    return Fact(
        a.dtype or b.dtype,
        shape,
        a.value if a.value == b.value and a.shape == b.shape else None,
        join_all(a.inner, b.inner) if len(a.inner) == len(b.inner) else (),
        a.stale or b.stale,
    )


def join_all(a: FactTuple, b: FactTuple) -> FactTuple:
    return tuple(join(at(a, index), at(b, index)) for index in range(max(len(a), len(b))))


def at(facts: FactTuple, index: int) -> Fact:
    return facts[index] if 0 <= index < len(facts) else NOTHING


def contradicts(a: FactShape | None, b: FactShape | None) -> bool:
    if a is None or b is None:
        return False
    return len(a) != len(b) or any(isinstance(x, int) and isinstance(y, int) and x != y for x, y in zip(a, b))


def inherit_staleness(outputs: FactTuple, inputs: FactTuple) -> FactTuple:
    if any(fact.stale for fact in inputs):
        return tuple(fact._replace(stale=True) for fact in outputs)
    return outputs
