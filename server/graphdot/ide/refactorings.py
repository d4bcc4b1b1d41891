"""Refactorings that remove nodes. None changes the inputs and outputs that a graph declares."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from graphdot.errors import Refused
from graphdot.ide.bypass import bypass, main_input
from graphdot.ide.snapshot import Snapshot
from graphdot.ir.graph import Graph
from graphdot.ir.members import Declared, Member, Node
from graphdot.text.edits import Edit, deletions
from graphdot.text.wording import quoted


class Refactoring(NamedTuple):
    """Offering one is cheap. `edits` looks at the whole graph, and may refuse."""

    title: str
    edits: Callable[[], list[Edit]]


def refactorings(snapshot: Snapshot, offset: int) -> Iterator[Refactoring]:
    found = snapshot.model.member_at(offset) if snapshot.form.refers_by_name else None
    # With a syntax error, what the text says of its nodes and their ends cannot be trusted.
    if found is None or any(p.code == "syntax" and p.severity == "error" for p in snapshot.analysis.problems):
        return
    graph, member = found
    if isinstance(member, Node) and (source := main_input(graph, member)):
        fed_by = quoted(source.producer.reference(source.port, source.graph))
        title = f"Remove {quoted(member.label)} and connect its consumers to {fed_by}"
        yield Refactoring(title, partial(bypass, snapshot, graph, member, source))
    if graph.kind == "main" and (isinstance(member, Node) or member.what == "output"):
        has_several = (
            sum(declared.role == "output" for declared in graph.declared) > 1 or member.info.is_output
        )
        needs = "the outputs do not need" if has_several else f"{quoted(member.label)} does not need"
        yield Refactoring(f"Remove all that {needs}", partial(_prune, snapshot, graph, member))


def _prune(snapshot: Snapshot, graph: Graph, chosen: Member) -> list[Edit]:
    wiring = graph.wiring
    readers = [wiring.members[edge.target] for edge in wiring.outgoing[wiring.position[chosen]]]
    if graph.outputs and not any(member.what == "output" for member in (chosen, *readers)):
        raise Refused(
            f"{quoted(chosen.label)} is not an output of the graph; choose one, or use `graphdot extract`"
        )
    kept = {wiring.position[member] for member in (chosen, *_interface(graph))}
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
    if not removed:
        raise Refused("all of the graph is needed")
    snapshot.naming.check_rewritable(
        graph, {symbol for member in removed for symbol in member.defines if symbol}
    )
    return deletions(snapshot.text, filter(None, map(graph.span, removed)))


def _interface(graph: Graph) -> list[Member]:
    """What callers and loaders ask for: inputs, outputs, every signature, and the saver."""
    # A function that is written as a graph has its arguments and results as nodes.
    results = [node for node in graph.nodes if node.info.is_output]
    arguments = [node for node in graph.nodes if node.info.is_input] if results else []
    return [*graph.inputs, *(member for member in graph.declared if member.refs), *arguments, *results]


def _still_holds(member: Member, symbols: set[str]) -> bool:
    """Whether it only describes a value that stays."""
    return isinstance(member, Declared) and member.name in symbols
