"""Where a member or a group is in the picture that a set of options gives."""

import contextlib
from typing import NamedTuple

from graphdot.analysis.costs.cost import Cost
from graphdot.errors import NodeNotFound
from graphdot.ir.facts import Facts
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Member, Node
from graphdot.view.atlas import Atlas
from graphdot.view.folding import NOWHERE
from graphdot.view.request import MAX_CALL_DEPTH, ViewOptions
from graphdot.view.summary import held_cost, leaving


class GroupInfo(NamedTuple):
    graph: Graph
    label: str
    # The keys of the groups around it, outermost first, then its own.
    path: list[str]
    # Every node inside, folded ones included, in file order.
    members: list[Node]
    cost: Cost
    # The values that leave it.
    outputs: list[Value]


def path_to(facts: Facts, options: ViewOptions, graph: Graph, member: Member) -> list[str]:
    """The keys of the groups around a member, outermost first, then that of the box that shows it.

    If the graph on show runs `graph`, the calls that lead there count as groups. For a member that is outside
    the focus, the path is that of the picture without one.
    """
    position = graph.wiring.position[member]
    atlas = Atlas(facts.model, options, focused=False)
    with contextlib.suppress(NodeNotFound):
        if options.focus and (focused := Atlas(facts.model, options)).outline(graph).home(position):
            atlas = focused
    if graph.keys[member] not in options.reveal:
        host = atlas.folding(graph).host[position]
        position = position if host == NOWHERE else host
    return [*groups_around(atlas, graph, member), graph.keys[graph.wiring.members[position]]]


def find_group(facts: Facts, options: ViewOptions, key: str) -> GroupInfo | None:
    atlas = Atlas(facts.model, options)
    graph = atlas.graph_of(key)
    if graph is None or key not in atlas.outline(graph).groups:
        return None
    outline = atlas.outline(graph)
    group, leaves = outline.groups[key], outline.groups[key].leaves()
    return GroupInfo(
        graph,
        group.label if group.kind in ("section", "aside") else group.path,
        [*_way_into(atlas, graph), *(around.key for around in group.lineage())],
        [graph.nodes[at] for at in outline.inside(group) if at < len(graph.nodes)],
        held_cost(facts, graph, outline.inside(group)),
        leaving(outline, leaves),
    )


def focused_members(facts: Facts, options: ViewOptions) -> tuple[Graph, list[Member]]:
    """Those that the picture shows, folded ones included."""
    atlas = Atlas(facts.model, options)
    outline = atlas.outline(atlas.page.graph)
    return outline.graph, [outline.members[at] for at in outline.inside(outline.root)]


def groups_around(atlas: Atlas, graph: Graph, member: Member) -> list[str]:
    """The keys of all that must be open for a member's box to be seen."""
    return [*_way_into(atlas, graph), *_lineage(atlas, graph, graph.wiring.position[member])]


def _way_into(atlas: Atlas, graph: Graph) -> list[str]:
    route = atlas.calls.route(atlas.page.graph, graph) if atlas.plan.readable else None
    keys = []
    for site in route if route and len(route) <= MAX_CALL_DEPTH else ():
        keys += [*_lineage(atlas, site.caller, site.position), site.caller.keys[site.node]]
    return keys


def _lineage(atlas: Atlas, graph: Graph, position: int) -> list[str]:
    home = atlas.outline(graph).home(position)
    return [group.key for group in home.lineage()] if home else []
