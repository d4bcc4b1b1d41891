"""Document symbols, nested by scope, and the search among them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from graphdot.ide.completion import best_matches
from graphdot.ide.snapshot import Snapshot
from graphdot.ir.graph import Graph
from graphdot.ir.members import Declared, Member, Node
from graphdot.text.span import Span
from graphdot.text.wording import printable

# Editors ask again after every edit. Past this many members, the outline lists only scopes and functions.
_MOST_LEAVES = 5000

EntryKind = Literal["scope", "function", "node", "constant", "value"]


@dataclass
class OutlineEntry:
    name: str
    kind: EntryKind
    extent: Span
    name_span: Span
    detail: str = ""
    children: list["OutlineEntry"] = field(default_factory=list)


def outline(snapshot: Snapshot) -> list[OutlineEntry]:
    model = snapshot.model
    leaves = (
        sum(len(segment.members) for graph in model.graphs for segment, _ in graph.body.segments)
        <= _MOST_LEAVES
    )
    listed = [
        [*_entries(root, leaves), *(_graph_entry(f, f.name, leaves) for f in root.functions)]
        for root in model.roots
    ]
    if len(listed) == 1:
        return listed[0]
    roots = zip(model.roots, listed, strict=True)
    return [
        OutlineEntry(_shown(root.name or root.id), "scope", at, at, "meta graph", inside)
        for root, inside in roots
        if (at := root.body.extent)
    ]


def find_symbols(snapshot: Snapshot, query: str, limit: int) -> Iterator[OutlineEntry]:
    """Flat entries with full names; `detail` is the function that holds each."""
    named: dict[str, list[tuple[Graph, Member | None]]] = {}
    for graph in snapshot.model.graphs:
        if graph.kind == "function":
            named.setdefault(graph.name, []).append((graph, None))
        for member in (*graph.nodes, *(m for m in graph.declared if m.defines)):
            for name in dict.fromkeys(filter(None, (member.label, *member.defines))):
                named.setdefault(name, []).append((graph, member))
    for name in best_matches(query, named, limit):
        for graph, found in named[name][:limit]:
            mark = (
                found.defining_mark(found.defines.index(name))
                if found and name in found.defines
                else ("name", 0)
            )
            if span := graph.span(found, *mark) if found else graph.body.name_span:
                yield OutlineEntry(
                    _shown(name), _kind(found) if found else "function", span, span, graph.id if found else ""
                )


def _graph_entry(graph: Graph, name: str, leaves: bool) -> OutlineEntry:
    extent = (graph.body.extent or Span(0, 0)).shifted(graph.base)
    name_span = graph.body.name_span or Span(extent.start, extent.start)
    return OutlineEntry(_shown(name), "function", extent, name_span, graph.kind, _entries(graph, leaves))


def _entries(graph: Graph, leaves: bool) -> list[OutlineEntry]:
    top: list[OutlineEntry] = []
    scopes: dict[tuple[str, ...], OutlineEntry] = {}
    base = graph.base
    for segment, start in graph.body.segments:
        for member, origin in zip(segment.members, segment.origins, strict=True):
            if member.extent is None or (
                isinstance(member, Declared) and member.role not in ("input", "output", "initializer")
            ):
                continue
            extent = member.extent.shifted(base + start + origin)
            path = member.scope if isinstance(member, Node) else ()
            siblings = top
            for depth in range(1, len(path) + 1):
                scope = scopes.get(path[:depth])
                if scope is None:
                    scope = scopes[path[:depth]] = OutlineEntry(
                        _shown(path[depth - 1]), "scope", extent, Span(extent.start, extent.start)
                    )
                    siblings.append(scope)
                scope.extent = Span(min(scope.extent.start, extent.start), max(scope.extent.end, extent.end))
                siblings = scope.children
            if leaves:
                siblings.append(_leaf(graph, member, extent, bool(path)))
    return top if leaves else _pruned(top)


def _leaf(graph: Graph, member: Member, extent: Span, scoped: bool) -> OutlineEntry:
    name = member.label.rpartition("/")[2] if scoped else member.label
    inner = graph.subgraphs_of(member) if isinstance(member, Node) else ()
    children = [_graph_entry(subgraph, label, True) for label, subgraph in inner]
    return OutlineEntry(
        _shown(name),
        _kind(member),
        extent,
        graph.span(member, "name") or extent,
        printable(member.what),
        children,
    )


def _pruned(top: list[OutlineEntry]) -> list[OutlineEntry]:
    """As many whole levels of scopes as fit."""
    level, count = top[:_MOST_LEAVES], len(top)
    while deeper := [child for entry in level for child in entry.children]:
        count += len(deeper)
        if count > _MOST_LEAVES:
            for entry in level:
                entry.children = []
            break
        level = deeper
    return top[:_MOST_LEAVES]


def _kind(member: Member) -> EntryKind:
    if member.constant:
        return "constant"
    return "node" if isinstance(member, Node) else "value"


def _shown(name: str) -> str:
    """Editors refuse a blank name."""
    return printable(name).strip() or "(unnamed)"
