"""Where a member or a group is in the picture that a set of options gives."""

import contextlib
from typing import NamedTuple

from graphdot.analysis.costs.cost import Cost
from graphdot.errors import NodeNotFound
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Member, Node
from graphdot.view.folding import NOWHERE
from graphdot.view.grouping.scopes import without_echoes
from graphdot.view.groups import Group
from graphdot.view.model_view import ModelView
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
    group: Group


def path_to(analysis: Analysis, options: ViewOptions, graph: Graph, member: Member) -> list[str]:
    """The keys of the groups around a member, outermost first, then that of the box that shows it.

    If the graph on show runs `graph`, the calls that lead there count as groups. For a member that is outside
    the focus, the path is that of the picture without one.
    """
    position = graph.wiring.position[member]
    model_view = ModelView(analysis.model, options, focused=False)
    with contextlib.suppress(NodeNotFound):
        if options.focus and (focused := ModelView(analysis.model, options)).outline(graph).home(position):
            model_view = focused
    if graph.keys[member] not in options.reveal:
        host = model_view.folding(graph).host[position]
        position = position if host == NOWHERE else host
    return [*groups_around(model_view, graph, member), graph.keys[graph.wiring.members[position]]]


def find_group(analysis: Analysis, options: ViewOptions, key: str) -> GroupInfo | None:
    model_view = ModelView(analysis.model, options)
    graph = model_view.graph_of(key)
    if graph is None or (group := model_view.outline(graph).group(key)) is None:
        return None
    outline = model_view.outline(graph)
    return GroupInfo(
        graph,
        group.title,
        [*way_into(model_view, graph), *(around.key for around in group.lineage())],
        [graph.nodes[at] for at in outline.inside(group) if at < len(graph.nodes)],
        held_cost(analysis, graph, outline.inside(group)),
        leaving(outline, group.positions),
        group,
    )


def focused_members(analysis: Analysis, options: ViewOptions) -> tuple[Graph, list[Member]]:
    """Those that the picture shows, folded ones included."""
    model_view = ModelView(analysis.model, options)
    outline = model_view.outline(model_view.page.graph)
    return outline.graph, [outline.members[at] for at in outline.inside(outline.root)]


def scope_paths(model_view: ModelView, graph: Graph) -> dict[Node, str]:
    """For each node, the path of the module that the default style puts it in; empty for none."""
    outline = model_view.outline(graph)
    scope_of, host = outline.scopes.before_lifting, outline.folding.host
    paths = {}
    for at, node in enumerate(graph.nodes):
        # A folded node is shown in another's box, but belongs to its own module if it has one.
        own = without_echoes(node.scope) if host[at] != at else ()
        paths[node] = "/".join(own or scope_of.get(host[at], ()))
    return paths


def groups_around(model_view: ModelView, graph: Graph, member: Member) -> list[str]:
    """The keys of all that must be open for a member's box to be seen."""
    return [*way_into(model_view, graph), *_lineage(model_view, graph, graph.wiring.position[member])]


def way_into(model_view: ModelView, graph: Graph) -> list[str]:
    route = model_view.route(graph) if model_view.plan.readable else None
    keys = []
    for site in route if route and len(route) <= MAX_CALL_DEPTH else ():
        keys += [*_lineage(model_view, site.caller, site.position), site.caller.keys[site.node]]
    return keys


def _lineage(model_view: ModelView, graph: Graph, position: int) -> list[str]:
    home = model_view.outline(graph).home(position)
    return [group.key for group in home.lineage()] if home else []
