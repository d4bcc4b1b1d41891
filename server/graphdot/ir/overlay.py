"""Numbers that were measured, laid over a model. They go by names, and so outlast an edit."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from graphdot.ir.graph import Graph
from graphdot.ir.members import Member, Node
from graphdot.text.numbers import number_text, seconds_text

# A graph's id, and the label of a member that defines a value.
Place = tuple[str, str]


def place_of(graph: Graph, member: Member) -> Place | None:
    return (graph.id, member.label) if member.defines else None


@dataclass(frozen=True, eq=False)
class Series:
    """One number for each of some nodes."""

    title: str
    values: Mapping[Place, float]
    in_seconds: bool = False
    # Whether a group has the sum of its nodes' values, or else the largest.
    adds_up: bool = True
    # What is shown for a node that has words in place of a number.
    words: Mapping[Place, str] = field(default_factory=dict)

    def text(self, value: float) -> str:
        return seconds_text(value) if self.in_seconds else number_text(value)

    def total(self, graph: Graph, members: Iterable[Member]) -> float | None:
        """None if none of them has a value. One without a value counts as the nodes that it runs."""
        values = []
        entered = {graph}
        found = [(graph, member) for member in members]
        for around, member in found:
            if (place := place_of(around, member)) and place in self.values:
                values.append(self.values[place])
                continue
            for _, body in member.runs(around) if isinstance(member, Node) else ():
                if body not in entered:
                    entered.add(body)
                    found += [(body, node) for node in body.nodes]
        return None if not values else sum(values) if self.adds_up else max(values)


class Reading(NamedTuple):
    """A row of a node's details."""

    label: str
    value: str
    detail: str = ""


class Mark(NamedTuple):
    """What becomes a problem: on a node of the main graph, or on the model as a whole."""

    code: str
    node: str | None
    message: str


@dataclass(frozen=True, eq=False)
class Overlay:
    # A file's name, or the runtime of a run.
    source: str
    # By the name that `--measure` takes. The first is shown unless another is asked for.
    series: Mapping[str, Series]
    is_run: bool = False
    readings: Mapping[Place, Sequence[Reading]] = field(default_factory=dict)
    # By the name of a tensor of the main graph: its real type and its range, in brief.
    hints: Mapping[str, str] = field(default_factory=dict)
    marks: Sequence[Mark] = ()
    summary: Sequence[str] = ()
    # The names in the data that are nothing's in the model.
    unmatched: Sequence[str] = ()
    # Whether the model has changed since.
    stale: bool = False

    @property
    def title(self) -> str:
        """Of its section in the details."""
        return ("Run" if self.is_run else "Data") + " (stale)" * self.stale
