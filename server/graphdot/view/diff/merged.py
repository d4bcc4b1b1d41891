"""Two compared graphs as one: every node of either, with constants folded into their readers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from graphdot.analysis.diff.change import Change
from graphdot.analysis.diff.compare import Comparison
from graphdot.analysis.diff.labelled import CONTROL, LabelledGraph
from graphdot.analysis.diff.matching import NONE, Matching
from graphdot.caching import kept_on, lazy
from graphdot.ir.graph import Graph
from graphdot.ir.members import Member
from graphdot.view.folding import NOWHERE, Folding, Origin

# Before the key of a member that only the old model has.
REMOVED_PREFIX = "removed|"


@dataclass(eq=False, slots=True)
class MergedMember:
    """`member` is the new model's, unless it was removed."""

    graph: Graph
    member: Member
    own: Change | None
    # Where it comes in the flow.
    rank: float = 0
    # The changes of the constants that are folded into it.
    folded: list[Change] = field(default_factory=list)
    # Every change that is counted here, renames included. Each is on one item.
    changes: list[Change] = field(default_factory=list)
    # What the signature's lines say of it.
    remarks: list[str] = field(default_factory=list)
    # For each edge that leads here: its source, whether it is a control edge, and which models have it.
    sources: dict[tuple[MergedMember, bool], set[str]] = field(default_factory=dict)

    @property
    def status(self) -> str:
        """Empty if no more than its name differs."""
        if self.own and self.own.status != "renamed":
            return self.own.status
        return "changed" if self.folded or self.remarks else ""

    @property
    def key(self) -> str:
        return REMOVED_PREFIX * (self.status == "removed") + self.graph.keys[self.member]


class Merged:
    """One pair of graphs, or a graph that only one model has."""

    def __init__(
        self,
        old: LabelledGraph | None,
        new: LabelledGraph | None,
        matching: Matching | None,
        changes: dict[Member, Change],
        remarks: Mapping[Member, list[str]],
    ) -> None:
        side = new or old
        assert side
        self.graph = side.graph
        self.graphs = [each.graph for each in (old, new) if each]
        self._old = old
        self._new = new
        self._matching = matching
        self._changes = changes
        self._remarks = remarks
        members = (member for each in (old, new) if each for member in each.members)
        self.differs = any(member in changes and changes[member].status != "renamed" for member in members)

    @lazy
    def item_of(self) -> dict[Member, MergedMember]:
        """For each member of either graph, the item that shows it."""
        item_of: dict[Member, MergedMember] = {}
        if self._new:
            self._add(self._new, "new", item_of)
        if self._old:
            self._add(self._old, "old", item_of)
        for member, item in item_of.items():
            change = self._changes.get(member)
            if change and member is (change.new or change.old):
                item.changes.append(change)
            item.remarks += self._remarks.get(member, ())
        return item_of

    def find(self, key: str) -> MergedMember | None:
        """The item that shows the member with this key."""
        graph = self.graphs[0] if key.startswith(REMOVED_PREFIX) else self.graph
        member = graph.by_key.get(key.removeprefix(REMOVED_PREFIX))
        return self.item_of.get(member) if member else None

    @lazy
    def items(self) -> list[MergedMember]:
        """Producers first."""
        return sorted(dict.fromkeys(self.item_of.values()), key=lambda item: item.rank)

    def _add(self, side: LabelledGraph, which: str, item_of: dict[Member, MergedMember]) -> None:
        folding, members = Folding(side.graph, next(iter(side.graph.signatures), "")), side.members
        given = {side.graph.wiring.position[m] for m in side.graph.inputs if m.dtype == "resource"}
        folding.fold_constants(given, lambda value: Origin.DATA, shapes=False)
        hosts = {at: folding.host[at] if folding.host[at] in side.traits else NOWHERE for at in side.order}
        boxes = [at for at in side.order if hosts[at] in (at, NOWHERE)]
        for rank, at in enumerate(boxes):
            counterpart = self._counterpart(side, at)
            if counterpart in item_of:
                item_of[members[at]] = item_of[counterpart]
            else:
                item_of[members[at]] = MergedMember(
                    side.graph, members[at], self._changes.get(members[at]), rank
                )
                if which == "old" and self._new:
                    before = (item_of.get(members[link.other]) for link in side.sources[at])
                    item_of[members[at]].rank = max((item.rank for item in before if item), default=-1)
        for at in side.order:
            if members[at] not in item_of:
                item = item_of[members[at]] = item_of[members[hosts[at]]]
                change = self._changes.get(members[at])
                if change and change.status != "renamed" and (which == "new" or change.status == "removed"):
                    item.folded.append(change)
        shown = set(boxes)
        for at in side.order:
            target = item_of[members[at]]
            for slot, _, other in side.sources[at]:
                if other in shown and (source := item_of[members[other]]) is not target:
                    target.sources.setdefault((source, slot == CONTROL), set()).add(which)

    def _counterpart(self, side: LabelledGraph, at: int) -> Member | None:
        if side is self._new or not self._matching or self._matching.forward[at] == NONE:
            return None
        return self._matching.new.members[self._matching.forward[at]]


def merged_graphs(comparison: Comparison) -> list[Merged]:
    """The main graph first. They are kept, so that opening a region is quick."""
    return kept_on(comparison, _merge)


def _merge(comparison: Comparison) -> list[Merged]:
    changes = {m: change for change in comparison.changes for m in (change.old, change.new) if m}
    remarks: dict[Member, list[str]] = {}
    for change in comparison.signature:
        if end := change.new or change.old:
            remarks.setdefault(end.member, []).append(change.text)
    graphs = [Merged(each.old, each.new, each, changes, remarks) for each in comparison.matchings]
    graphs += [Merged(None, side, None, changes, remarks) for side in comparison.added_graphs]
    return graphs + [Merged(side, None, None, changes, remarks) for side in comparison.removed_graphs]
