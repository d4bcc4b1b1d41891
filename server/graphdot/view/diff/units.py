"""The boxes and frames of a picture of two models."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from graphdot.caching import lazy
from graphdot.view.diff.merged import MergedMember

# A region of more items opens into this many stretches of the flow, not into its items.
MAX_OPENED = 48
_STRETCHES = 12


@dataclass(eq=False)
class Unit:
    """One item, a region or a group of them, or a whole graph."""

    key: str
    items: Sequence[MergedMember]
    is_region: bool = True
    # For one of the model's own groups, or a whole graph other than the main one.
    title: str = ""
    subtitle: str = ""
    # What it opens into, unless that is stretches of its items.
    split: Callable[[], list[Unit]] | None = None
    # Whether a first picture may open it.
    is_telling: bool = False
    # Only an open one has any.
    children: list[Unit] = field(default_factory=list)

    @lazy
    def parts(self) -> list[Unit]:
        return self.split() if self.split else stretches(self.items)

    def walk(self) -> Iterator[tuple[Unit, Unit]]:
        """Every unit inside with its parent, parents first."""
        pending = [(child, self) for child in reversed(self.children)]
        while pending:
            unit, parent = pending.pop()
            yield unit, parent
            pending += [(child, unit) for child in reversed(unit.children)]


def stretches(items: Sequence[MergedMember]) -> list[Unit]:
    size = 1 if len(items) <= MAX_OPENED else -(-len(items) // _STRETCHES)
    return [unit_of(items[start : start + size]) for start in range(0, len(items), size)]


def unit_of(items: Sequence[MergedMember]) -> Unit:
    if len(items) == 1:
        return Unit(items[0].key, items, is_region=False)
    return Unit(f"region|{len(items)}|{items[0].key}", items)
