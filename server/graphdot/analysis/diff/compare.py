"""Compares two models."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from graphdot.analysis.diff.change import Change, Status
from graphdot.analysis.diff.header import HeaderChange, header_changes
from graphdot.analysis.diff.labelled import LabelledGraph, label_graphs
from graphdot.analysis.diff.matching import NONE, Matching
from graphdot.analysis.diff.pairing import pair_graphs
from graphdot.analysis.diff.reasons import Explainer, op_of
from graphdot.analysis.diff.signature import SignatureChange, signature_changes
from graphdot.analysis.diff.traits import TraitReader
from graphdot.analysis.diff.variables import variable_changes
from graphdot.analysis.diff.weights import WeightChange, WeightComparer
from graphdot.cancel import NEVER, CancelToken
from graphdot.dialects.registry import dialect_of
from graphdot.errors import InvalidOption
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Member, Node
from graphdot.text.wording import counted


@dataclass(frozen=True, eq=False)
class Comparison:
    old: Model
    new: Model
    changes: Sequence[Change]
    signature: Sequence[SignatureChange]
    weights: Sequence[WeightChange]
    header: Sequence[HeaderChange]
    notes: Sequence[str]
    # Each pair of graphs, and the graphs that only one model has.
    matchings: Sequence[Matching]
    removed_graphs: Sequence[LabelledGraph]
    added_graphs: Sequence[LabelledGraph]

    @property
    def differs(self) -> bool:
        return bool(self.changes or self.signature or self.header)

    def names(self, status: Status) -> list[str]:
        return [change.name for change in self.changes if change.status == status]

    @property
    def renamed(self) -> list[tuple[str, str]]:
        nodes = (change for change in self.changes if isinstance(change.new, Node))
        return [(change.old_name, change.name) for change in nodes if change.old_name is not None]


def compare(old: Model, new: Model, cancel: CancelToken = NEVER) -> Comparison:
    """It needs no shape inference, and reads weights a piece at a time."""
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
    weights = WeightComparer(readers, cancel)
    explainer = Explainer(by_graph, sides, special, weights)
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
    weights.compare_the_rest()
    variables, remarks = variable_changes(old, new, weights)
    notes += remarks
    notes += [
        f"Not measured: the error of {counted(count, 'tensor')} ({cause})."
        for cause, count in weights.unmeasured.items()
    ]
    return Comparison(
        old,
        new,
        changes + variables,
        signature_changes(old, new),
        weights.changes,
        header_changes(old, new, matchings),
        notes,
        matchings,
        removed,
        added,
    )


def _changes(matching: Matching, explainer: Explainer) -> Iterator[Change]:
    old, new = matching.old, matching.new
    yield from (_lone("removed", old.graph, old.members[a]) for a in old.order if matching.forward[a] == NONE)
    for b in new.order:
        a, member = matching.backward[b], new.members[b]
        if a == NONE:
            yield _lone("added", new.graph, member)
            continue
        reasons = explainer.reasons(matching, a, b)
        is_renamed = old.members[a].label != member.label
        if reasons or (is_renamed and not _is_made_up(new.graph, member)):
            status: Status = "changed" if reasons else "renamed"
            yield Change(status, member.label, op_of(member), new.graph.id, old.members[a], member, reasons)


def _is_made_up(graph: Graph, member: Member) -> bool:
    """Whether it is a placeholder that an export names anew, and that no caller knows by that name."""
    if graph.kind == "function":
        return not (isinstance(member, Node) or graph.body.signature_keys or not graph.root.signatures)
    return bool(graph.signatures) and member.info.is_input


def _lone(status: Status, graph: Graph, member: Member) -> Change:
    old, new = (member, None) if status == "removed" else (None, member)
    return Change(status, member.label, op_of(member), graph.id, old, new)
