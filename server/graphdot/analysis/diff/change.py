"""One difference between two models, and the reasons for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from graphdot.analysis.diff.deviation import Deviation
from graphdot.ir.members import Member

Aspect = Literal["op", "attribute", "input", "shape", "weights"]
Status = Literal["added", "removed", "changed", "renamed"]
STATUSES: tuple[Status, ...] = ("added", "removed", "changed", "renamed")


class Reason(NamedTuple):
    aspect: Aspect
    text: str
    # The same without names, sizes and errors, where it has any. It is equal for a change that repeats.
    short: str = ""
    deviation: Deviation | None = None
    # Whether it only follows from an op that was added or removed before this one.
    follows: bool = False

    @property
    def brief(self) -> str:
        return self.short or self.text


@dataclass(frozen=True)
class Change:
    """Of a node, or of a graph's input, output or unread initializer. One that changed may be renamed too."""

    status: Status
    # In the new model, or else in the old one. `graph` is an id.
    name: str
    op: str
    graph: str
    old: Member | None
    new: Member | None
    reasons: Sequence[Reason] = ()

    @property
    def old_name(self) -> str | None:
        """Only if it was another."""
        return self.old.label if self.old and self.old.label != self.name else None
