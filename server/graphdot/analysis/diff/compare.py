"""Compares two models."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from graphdot.analysis.diff.header import HeaderChange, header_changes
from graphdot.analysis.diff.labelled import LabelledGraph, label_graphs
from graphdot.analysis.diff.matching import NONE, Matching
from graphdot.analysis.diff.pairing import pair_graphs
from graphdot.analysis.diff.reasons import Explainer, Reason, op_of
from graphdot.analysis.diff.traits import TraitReader
from graphdot.cancel import NEVER, CancelToken
from graphdot.dialects.registry import dialect_of
from graphdot.errors import InvalidOption
from graphdot.ir.graph import Graph
from graphdot.ir.members import Member, Node
from graphdot.ir.model import Model
from graphdot.ir.tensor_data import digest
from graphdot.storage.streams import Stream
from graphdot.text.wording import counted

Status = Literal["added", "removed", "changed", "renamed"]
STATUSES: tuple[Status, ...] = ("added", "removed", "changed", "renamed")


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


@dataclass(frozen=True, eq=False)
class Comparison:
    old: Model
    new: Model
    changes: Sequence[Change]
    header: Sequence[HeaderChange]
    notes: Sequence[str]
    # Each pair of graphs, and the graphs that only one model has.
    matchings: Sequence[Matching]
    removed_graphs: Sequence[LabelledGraph]
    added_graphs: Sequence[LabelledGraph]

    @property
    def differs(self) -> bool:
        return bool(self.changes or self.header)

    def names(self, status: Status) -> list[str]:
        return [change.name for change in self.changes if change.status == status]

    @property
    def renamed(self) -> list[tuple[str, str]]:
        nodes = (change for change in self.changes if isinstance(change.new, Node))
        return [(change.old_name, change.name) for change in nodes if change.old_name is not None]


def compare(old: Model, new: Model, cancel: CancelToken = NEVER) -> Comparison:
    """It needs no shape inference, and holds no more than one weight at a time."""
    if old.dialect != new.dialect:
        raise InvalidOption(f"{old.format} cannot be compared with {new.format}: their ops differ")
    special = dialect_of(old).special_attributes
    readers = TraitReader(special), TraitReader(special)
    sides = label_graphs(old, readers[0], cancel), label_graphs(new, readers[1], cancel)
    matchings = pair_graphs(old, new, sides, cancel)
    by_graph = {matching.old.graph: matching for matching in matchings}
    paired = {matching.new.graph for matching in matchings}
    removed = [sides[0][graph] for graph in old.graphs if graph not in by_graph]
    added = [sides[1][graph] for graph in new.graphs if graph not in paired]
    explainer = Explainer(by_graph, sides, special)
    changes = list[Change]()
    for matching in matchings:
        cancel.check()
        changes += _changes(matching, explainer)
    changes += [_lone("removed", side.graph, side.members[at]) for side in removed for at in side.order]
    changes += [_lone("added", side.graph, side.members[at]) for side in added for at in side.order]
    notes = [
        f"Not compared: the values of {counted(count, 'tensor')} of the {which} model ({cause})."
        for which, reader in zip(("old", "new"), readers, strict=True)
        for cause, count in reader.unread.items()
    ]
    checkpoints = _state_digests(old), _state_digests(new)
    if checkpoints[0] != checkpoints[1] and all(checkpoints):
        reason = Reason("weights", "the checkpoint's contents differ")
        changes.append(Change("changed", "variables", "checkpoint", "", None, None, [reason]))
    elif checkpoints[0] != checkpoints[1]:
        notes.append("Not compared: the values of variables, since only one model has its checkpoint.")
    return Comparison(
        old, new, changes, header_changes(old, new, matchings), notes, matchings, removed, added
    )


def _state_digests(model: Model) -> list[bytes]:
    return [digest(Stream.whole(file).chunks()) for file in dialect_of(model).state_files(model)]


def _changes(matching: Matching, explainer: Explainer) -> Iterator[Change]:
    old, new = matching.old, matching.new
    yield from (_lone("removed", old.graph, old.members[a]) for a in old.order if matching.forward[a] == NONE)
    for b in new.order:
        a, member = matching.backward[b], new.members[b]
        if a == NONE:
            yield _lone("added", new.graph, member)
            continue
        reasons = explainer.reasons(matching, a, b)
        if reasons or old.members[a].label != member.label:
            status: Status = "changed" if reasons else "renamed"
            yield Change(status, member.label, op_of(member), new.graph.id, old.members[a], member, reasons)


def _lone(status: Status, graph: Graph, member: Member) -> Change:
    old, new = (member, None) if status == "removed" else (None, member)
    return Change(status, member.label, op_of(member), graph.id, old, new)
