"""The call hierarchy, read as data flow: what comes in are producers, and what goes out are consumers."""

from typing import NamedTuple

from graphdot.ide.references import value_occurrences
from graphdot.ide.snapshot import Snapshot
from graphdot.ide.targets import target_at
from graphdot.ir.graph import Graph
from graphdot.ir.members import Declared, Member, Node, Ref
from graphdot.text.span import Span


class HierarchyLink(NamedTuple):
    graph: Graph
    member: Member


def link_at(snapshot: Snapshot, offset: int) -> HierarchyLink | None:
    """On an input, its producer; anywhere else in a member, that member."""
    target = target_at(snapshot.model, offset)
    if target is None:
        return None
    link = (
        HierarchyLink(value.graph, value.producer)
        if (value := target.value)
        else HierarchyLink(target.graph, target.member)
    )
    return link if _is_written(snapshot, link) else None


def producers(snapshot: Snapshot, graph: Graph, member: Member) -> list[HierarchyLink]:
    captured = (
        [Ref(symbol) for _, body in member.bodies for symbol in body.captured]
        if isinstance(member, Node)
        else []
    )
    values = filter(None, map(graph.resolve, [*member.refs, *captured]))
    links = dict.fromkeys(HierarchyLink(value.graph, value.producer) for value in values)
    return [link for link in links if _is_written(snapshot, link)]


def consumers(snapshot: Snapshot, graph: Graph, member: Member) -> list[HierarchyLink]:
    reads = value_occurrences(snapshot, graph, set(member.defines) - {""})
    links = dict.fromkeys(
        HierarchyLink(at.graph, at.member) for at in reads if at.graph and at.member and at.slot is not None
    )
    return [
        link for link in links if not (isinstance(link.member, Declared) and link.member.role == "mention")
    ]


def spans_of(link: HierarchyLink) -> tuple[Span, Span]:
    """All of its text, and its name."""
    whole = link.graph.span(link.member)
    name = link.graph.span(link.member, "name")
    assert whole and name
    return whole, name


def _is_written(snapshot: Snapshot, link: HierarchyLink) -> bool:
    return link.graph.model is snapshot.model and link.member.extent is not None
