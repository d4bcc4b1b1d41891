"""Keeps edges out of the titles of groups. This runs in the layout worker.

Graphviz routes edges around nodes, but straight through a cluster's label. So for the layout each label
becomes a node beside the cluster's first box, and in SVG its text goes back into the cluster.
"""

from __future__ import annotations

import re

import pygraphviz

# A cluster's attribute: the ids of the children that nothing inside it feeds, the highest first.
BESIDE = "beside"

# Users' text has no line breaks in DOT, so only the writer's own lines can match these.
_DEFAULTS = re.compile(r"^\tedge \[.*\n", re.MULTILINE)
_TITLED = re.compile(rf'^\t+subgraph cluster_(\w+) \{{\n\t+graph \[{BESIDE}=(?!"")', re.MULTILINE)
_TITLE_NODE = re.compile(r'<g id="([^"]+)_title" class="node">\n(.*?)</g>\n', re.DOTALL)
_CLUSTER = re.compile(r'(<g id="([^"]+)" class="cluster">\n.*?)(</g>\n)', re.DOTALL)


def with_title_nodes(dot: str) -> pygraphviz.AGraph:
    # Graphviz starts each row with the nodes that were declared first, and so puts these at the left.
    names = "".join(f"{_title(id)};" for id in _TITLED.findall(dot))
    graph = pygraphviz.AGraph(string=_DEFAULTS.sub(lambda line: line[0] + names, dot, count=1))
    if names:
        _place_titles(graph)
    return graph


def _place_titles(graph: pygraphviz.AGraph) -> None:
    clusters = list(graph.subgraphs())
    for cluster in clusters:
        clusters += cluster.subgraphs()
    titled = {cluster.graph_attr["id"]: cluster for cluster in clusters if cluster.graph_attr.get(BESIDE)}
    firsts = {id: cluster.graph_attr[BESIDE].split() for id, cluster in titled.items()}
    for id, cluster in titled.items():
        label = f"<{cluster.graph_attr['label']}>"
        cluster.add_node(_title(id), id=_title(id), label=label, shape="plain", style="solid")
        cluster.graph_attr["label"] = ""
    for id, cluster in titled.items():
        # Above another title, it takes a row of its own.
        is_above = firsts[id][0] in titled
        for number, first in enumerate(firsts[id]):
            head = _title(first) if first in titled else first
            cluster.add_edge(_title(id), head, style="invis", minlen=int(is_above), weight=int(not number))
        for tail in _feeding(graph, cluster, _first_node(id, firsts)) if is_above else ():
            graph.add_edge(tail, _title(id), style="invis", weight=0)
    # The second pass of ordering would move titles to the right of their boxes.
    graph.graph_attr["remincross"] = "false"


def _first_node(id: str, firsts: dict[str, list[str]]) -> str:
    while id in firsts:
        id = firsts[id][0]
    return id


def _feeding(graph: pygraphviz.AGraph, cluster: pygraphviz.AGraph, first: str) -> list[str]:
    """What can stay above a cluster for certain: the sources of its first node, and inputs that it reads."""
    inside = set(cluster.nodes())
    entering = [edge for edge in graph.in_edges(list(inside)) if edge[0] not in inside]
    tails = [
        edge[0]
        for edge in entering
        if edge.attr.get("constraint") != "false" and (edge[1] == first or not graph.in_degree(edge[0]))
    ]
    return sorted({tail for tail in tails if not tail.endswith(_title(""))})


def _title(id: str) -> str:
    return f"{id}_title"


def with_titles_in_clusters(svg: str) -> str:
    texts = dict(_TITLE_NODE.findall(svg))
    if not texts:
        return svg
    svg = _TITLE_NODE.sub("", svg)
    return _CLUSTER.sub(lambda cluster: cluster[1] + texts.get(cluster[2], "") + cluster[3], svg)
