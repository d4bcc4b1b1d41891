"""A comparison as a reviewer reads it. The shell, Markdown and the editor each show this."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple, TypedDict

from graphdot.analysis.diff.compare import Comparison
from graphdot.analysis.diff.listing import DiffJson, diff_json, summary
from graphdot.analysis.diff.totals import Analyser, Row, Totals, TotalsJson, is_costed, op_rows, total_rows
from graphdot.analysis.diff.weights import WeightChange
from graphdot.caching import lazy
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph
from graphdot.ir.members import Member
from graphdot.text.wording import counted, cut_start
from graphdot.view.diff.events import Event, Place, events_of, list_ops
from graphdot.view.diff.floats import stayed_in_floats
from graphdot.view.diff.grouped import lineage
from graphdot.view.diff.merged import REMOVED_PREFIX
from graphdot.view.diff.places import describe_places

# A list leads to this many of the ops of one entry.
_MAX_LINKS = 50
# Finding where each is would take long, and nobody reads so many.
MAX_EVENTS = 200
_NAME_CHARACTERS = 56


class Link(NamedTuple):
    label: str
    # That of its box in the picture of both models.
    key: str


class Entry(NamedTuple):
    # A change's status, `breaking` for what must not be missed, or `note`.
    status: str
    text: str
    lines: Sequence[str] = ()
    links: Sequence[Link] = ()


class SummaryJson(TypedDict):
    old: TotalsJson
    new: TotalsJson


class EventJson(TypedDict):
    status: str
    text: str
    lines: list[str]


class ReviewJson(DiffJson):
    summary: SummaryJson
    events: list[EventJson]
    stayedInFloats: list[str]


class Review:
    """Each part is worked out when it is first asked for, since the totals need both models' shapes."""

    def __init__(self, comparison: Comparison, analyse: Analyser) -> None:
        self.comparison = comparison
        self.headline = summary(comparison)
        self._analyse = analyse

    @property
    def has_summary(self) -> bool:
        """Not where no more than names or metadata differ."""
        comparison = self.comparison
        return bool(comparison.signature) or any(change.status != "renamed" for change in comparison.changes)

    @lazy
    def signature(self) -> list[Entry]:
        entries = []
        for change in self.comparison.signature:
            end = change.new or change.old
            links = self._links([(end.graph, end.member)] if end else [])
            status, verdict = ("breaking", "breaks callers") if change.breaks else ("changed", "compatible")
            entries.append(Entry(status, f"{change.text} ({verdict})", (), links))
        return entries

    @lazy
    def totals(self) -> list[Row]:
        return total_rows(*self._totals)

    @lazy
    def ops(self) -> list[Row]:
        return op_rows(*self._totals)

    @lazy
    def changes(self) -> list[Entry]:
        events = events_of(self.comparison)
        entries = [self._entry(event) for event in events[:MAX_EVENTS]]
        if len(events) > MAX_EVENTS:
            entries.append(Entry("note", f"and {len(events) - MAX_EVENTS:,} more kinds of change"))
        return entries

    @lazy
    def unconverted(self) -> Entry | None:
        dtype, places = self._in_floats
        text = f"{counted(len(places), 'op')} stayed in {dtype}: {list_ops(m.what for _, m in places)}"
        return Entry("note", text, [self._where(places)], self._links(places)) if places else None

    @lazy
    def weights(self) -> list[Entry]:
        """The worst first."""
        return list(map(self._weight, self.comparison.weights))

    @lazy
    def header(self) -> list[Entry]:
        return [Entry("changed", change.describe()) for change in self.comparison.header]

    def json(self) -> ReviewJson:
        return {
            **diff_json(self.comparison),
            "summary": {"old": self._totals[0].json(), "new": self._totals[1].json()},
            "events": [{"status": e.status, "text": e.text, "lines": list(e.lines)} for e in self.changes],
            "stayedInFloats": [member.label for _, member in self._in_floats[1]],
        }

    @lazy
    def _analyses(self) -> Sequence[Analysis | None]:
        comparison = self.comparison
        if not (self.has_summary and is_costed(comparison)):
            return None, None
        return self._analyse(comparison.old), self._analyse(comparison.new)

    @lazy
    def _totals(self) -> tuple[Totals, Totals]:
        return Totals(self.comparison.old, self._analyses[0]), Totals(self.comparison.new, self._analyses[1])

    @lazy
    def _in_floats(self) -> tuple[str, list[Place]]:
        analysis = self._analyses[1]
        return stayed_in_floats(self.comparison, analysis) if analysis else ("", [])

    def _entry(self, event: Event) -> Entry:
        times = f" ×{event.times:,}" if event.times > 1 else ""
        where = f", {self._where(event.places)}" if event.needs_place else ""
        return Entry(event.status, event.title + times + where, event.lines, self._links(event.places))

    def _where(self, places: Sequence[Place]) -> str:
        return describe_places(places, partial(lineage, self.comparison))

    def _weight(self, change: WeightChange) -> Entry:
        status = "breaking" if change.deviation.is_alarming else "changed"
        places = [_first_reader(*change.stored[:2])] if change.stored else []
        text = f"{cut_start(change.name, _NAME_CHARACTERS)}: {change.describe()}"
        return Entry(status, text, (), self._links(places))

    def _links(self, places: Iterable[Place]) -> list[Link]:
        comparison = self.comparison
        return [
            Link(member.label, REMOVED_PREFIX * (graph.model is not comparison.new) + graph.keys[member])
            for graph, member in list(places)[:_MAX_LINKS]
            if graph.model in (comparison.old, comparison.new)
        ]


def _first_reader(graph: Graph, weight: Member) -> Place:
    wiring = graph.wiring
    return graph, next(
        (wiring.members[edge.target] for edge in wiring.outgoing[wiring.position[weight]]), weight
    )
