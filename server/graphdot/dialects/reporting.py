"""How the dialects' checks turn what they find into problems."""

from collections.abc import Iterable, Iterator

from graphdot.caching import kept_on
from graphdot.ir.graph import Graph
from graphdot.ir.members import Node, Segment
from graphdot.ir.problems import Finding, Problem
from graphdot.limits import MAX_REPORTED_EACH


def report(found: Iterable[tuple[Graph, Finding]]) -> Iterator[Problem]:
    """A fault that many nodes share is reported on the first of them.

    No runtime minds one in a function that nothing calls, so there it is a warning.
    """
    alike: dict[tuple[str, bool], list[tuple[Graph, Finding]]] = {}
    for graph, finding in found:
        alike.setdefault((finding.message, _is_run(graph)), []).append((graph, finding))
    for (message, is_run), places in alike.items():
        if len(places) > MAX_REPORTED_EACH:
            graph, first = places[0]
            places = [(graph, first._replace(message=f"{message} ({len(places):,} nodes)"))]
        for graph, finding in places:
            yield (finding if is_run else finding._replace(severity="warning")).placed(graph)


def definition_around(graph: Graph) -> Graph:
    """The function or the main graph that a subgraph lies in."""
    while graph.kind == "subgraph" and graph.parent:
        graph = graph.parent
    return graph


def _is_run(graph: Graph) -> bool:
    graph = definition_around(graph)
    return graph.kind == "main" or graph in kept_on(graph.root, _reached)


def _reached(root: Graph) -> set[Graph]:
    reached, pending = {root}, [root]
    while pending:
        graph = pending.pop()
        for segment, _ in graph.body.segments:
            nodes = (*segment.owners, *kept_on(segment, _distinct_nodes))
            inner = {body for node in nodes for _, body in node.runs(graph)} - reached
            reached |= inner
            pending += inner
    return reached


def _distinct_nodes(segment: Segment) -> list[Node]:
    """Nodes with the same text share one attribute map."""
    return list({(node.op, id(node.attributes)): node for node in segment.nodes}.values())
