"""Finds what the `focus` option names."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from graphdot.errors import InvalidOption, NodeNotFound
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Member
from graphdot.view.calls import Calls
from graphdot.view.folding import Folding, Origin
from graphdot.view.grouping.scopes import without_echoes


class Viewed(Protocol):
    """What is asked of a `ModelView` before it has a focus."""

    model: Model
    calls: Calls

    def folding(self, graph: Graph) -> Folding: ...
    def group_leaves(self, key: str) -> tuple[Graph, list[int]] | None: ...


def find_focus(view: Viewed, shown: Graph, names: Sequence[str]) -> tuple[Graph, list[list[int]]]:
    """The one graph that has them all, and for each name the positions that it stands for."""
    homes = [_find(view, shown, name)[0] for name in names] if len(names) > 1 else [shown]
    for home in dict.fromkeys(homes):
        found = [_find(view, home, name) for name in names]
        if len({graph for graph, _ in found}) == 1:
            return found[0][0], [positions for _, positions in found]
    other = next(name for name, home in zip(names, homes, strict=True) if home is not homes[0])
    raise InvalidOption(f"focus: {names[0]!r} and {other!r} are in different graphs, and a picture is of one")


def _find(view: Viewed, shown: Graph, focus: str) -> tuple[Graph, list[int]]:
    """A key, else a name or a scope: in the graph on show if it is there."""
    model = view.model
    if found := model.find(focus):
        return found[0], [found[0].wiring.position[found[1]]]
    if leaves := view.group_leaves(focus):
        return leaves
    scope = tuple(filter(None, focus.split("/")))
    stored: tuple[Graph, list[int]] | None = None
    for graph in (shown, *model.graphs):
        if member := _named(graph, focus):
            return graph, [graph.wiring.position[member]]
        inside = [at for at, n in enumerate(graph.nodes) if scope and n.scope[: len(scope)] == scope]
        if _computes(view, graph, inside):
            return graph, _with_fused(graph, inside)
        stored = stored or ((graph, inside) if inside else None)
    # A layer's variables may have its bare name, while its ops are deep in a function.
    graphs = sorted(model.graphs, key=lambda graph: view.calls.route(shown, graph) is None)
    for graph in graphs if scope else ():
        if _computes(view, graph, inside := _inside_scope(graph, scope)):
            return graph, _with_fused(graph, inside)
    if stored:
        return stored
    raise NodeNotFound(f"focus: no node, value or scope is named {focus!r}")


def _computes(view: Viewed, graph: Graph, positions: list[int]) -> bool:
    return any(view.folding(graph).origin[at] == Origin.DATA for at in positions)


def _with_fused(graph: Graph, inside: list[int]) -> list[int]:
    """A scope's nodes, and those between them whose own scope an optimizer lost."""
    nodes, wiring = graph.nodes, graph.wiring

    def reached(*, upstream: bool) -> set[int]:
        found, pending = set[int](), list(inside)
        for at in pending:
            edges = wiring.incoming[at] if upstream else wiring.outgoing[at]
            for other in (edge.source if upstream else edge.target for edge in edges):
                if other < len(nodes) and other not in found and not nodes[other].states_scope:
                    found.add(other)
                    pending.append(other)
        return found

    return sorted({*inside, *(reached(upstream=True) & reached(upstream=False))})


def _named(graph: Graph, name: str) -> Member | None:
    try:
        return graph.node(name)
    except NodeNotFound:
        return graph.definitions.get(name) or graph.interface_value(name)


def _inside_scope(graph: Graph, wanted: tuple[str, ...]) -> list[int]:
    """The nodes of the first scope whose path ends as `wanted` does, be it but for Keras's counter."""
    scopes = [without_echoes(node.scope) for node in graph.nodes]
    for ending in (wanted, (*wanted[:-1], f"{wanted[-1]}_1")):
        for scope in dict.fromkeys(scopes):
            for end in range(len(ending), len(scope) + 1):
                if scope[end - len(ending) : end] == ending:
                    return [at for at, own in enumerate(scopes) if own[:end] == scope[:end]]
    return []
