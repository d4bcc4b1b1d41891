"""Refactorings that remove nodes."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from graphdot.errors import Refused
from graphdot.formats.editing import naming
from graphdot.ide.edits import Edit, deletions
from graphdot.ide.references import value_occurrences
from graphdot.ide.snapshot import Snapshot
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Declared, Member, Node
from graphdot.text.wording import quoted


class Refactoring(NamedTuple):
    """Offering one is cheap. `edits` looks at the whole graph, and may refuse."""

    title: str
    edits: Callable[[], list[Edit]]


def refactorings(snapshot: Snapshot, offset: int) -> Iterator[Refactoring]:
    found = snapshot.model.member_at(offset)
    if found is None:
        return
    graph, member = found
    if isinstance(member, Node) and (source := _main_input(graph, member)):
        node, fed = member, source
        fed_by = quoted(fed.producer.reference(fed.port, fed.graph))
        title = f"Remove {quoted(node.label)} and connect its consumers to {fed_by}"
        yield Refactoring(title, lambda: _bypass(snapshot, graph, node, fed))
    if graph.kind == "main" and (
        isinstance(member, Node) or (isinstance(member, Declared) and member.role == "output")
    ):
        yield Refactoring(
            f"Remove all that {quoted(member.label)} does not need", lambda: _prune(snapshot, graph, member)
        )


def _main_input(graph: Graph, node: Node) -> Value | None:
    """The first input that is computed rather than constant."""
    values = [
        value
        for ref in node.refs
        if not ref.control and (value := graph.resolve(ref)) and value.producer is not node
    ]
    computed = (v for v in values if not v.producer.constant)
    return next(computed, values[0] if values else None)


def _bypass(snapshot: Snapshot, graph: Graph, node: Node, source: Value) -> list[Edit]:
    if any(ref.control for ref in node.refs):
        raise Refused(f"{quoted(node.label)} has control inputs, whose order would be lost")
    naming.check_rewritable(graph, node.defines)
    edits, removed = [], [graph.span(node)]
    for at in value_occurrences(snapshot, graph, set(node.defines) - {""}):
        scope, user = at.graph, at.member
        if at.defines or user is node:
            continue
        if scope and isinstance(user, Declared) and user.role == "annotation":
            removed.append(scope.span(user))
            continue
        if scope and isinstance(user, Declared) and user.role == "output":
            naming.check_returnable(scope, source)
        span, name = at.span, naming.display_name(source.symbol)
        if scope and user and at.slot is not None and not (ref := user.ref(at.slot)).control:
            if node.port(ref, graph):
                reading = f"{quoted(user.label)} reads {quoted(user.inputs[at.slot])}"
                raise Refused(f"{reading}, for which nothing can stand in")
            span, name = (
                scope.span(user, "input", at.slot) or span,
                source.producer.reference(source.port, source.graph),
            )
        if (
            scope
            and (seen := scope.resolve(snapshot.model.parse_ref(name)))
            and seen.producer is not source.producer
        ):
            raise Refused(f"{quoted(name)} means something else where {quoted(node.label)} is read")
        edits.append(Edit(span, naming.written(snapshot.document, span, name)))
    return sorted([*edits, *deletions(snapshot.text, filter(None, removed))])


def _prune(snapshot: Snapshot, graph: Graph, chosen: Member) -> list[Edit]:
    wiring = graph.wiring
    kept = {wiring.position[chosen]}
    if isinstance(chosen, Node):
        kept |= {
            edge.target
            for edge in wiring.outgoing[wiring.position[chosen]]
            if edge.target >= len(graph.nodes)
        }
    if graph.outputs and not any(wiring.members[index].what == "output" for index in kept):
        raise Refused(
            f"{quoted(chosen.label)} is not an output of the graph; choose one, or use `graphdot extract`"
        )
    # A node that another is placed with must stay, and so must all that it needs in turn.
    while True:
        kept = wiring.reachable(kept, upstream=True)
        nodes = (member for index in kept if isinstance(member := wiring.members[index], Node))
        mentioned = {
            wiring.position[m] for node in nodes for name in node.mentions if (m := graph.definition(name))
        }
        if mentioned <= kept:
            break
        kept |= mentioned
    symbols = {symbol for index in kept for symbol in wiring.members[index].defines}
    removed = [
        m for index, m in enumerate(wiring.members) if index not in kept and not _still_holds(m, symbols)
    ]
    naming.check_rewritable(graph, {symbol for member in removed for symbol in member.defines if symbol})
    return deletions(snapshot.text, filter(None, map(graph.span, removed)))


def _still_holds(member: Member, symbols: set[str]) -> bool:
    """Whether it only describes, or points to, a value that stays."""
    if not isinstance(member, Declared) or member.role == "output":
        return False
    return (member.refs[0].symbol if member.refs else member.name) in symbols
