"""Writes a scene as DOT, in a style."""

import graphviz

from graphdot.drawing.styles.base import Attributes, Style
from graphdot.drawing.text import lines, tooltip
from graphdot.view.placing import total_span
from graphdot.view.scene import Arrow, Box

# Past this many rows passed by edges, Graphviz's search for the best positions takes seconds.
_SPAN_FOR_HASTE = 2500
_HASTE = {"nslimit": "1", "mclimit": "0.3"}
# Past this many, bending the edges around boxes takes minutes.
_SPAN_FOR_LINES = 8000
_LINES = {"nslimit": "0", "mclimit": "0.1", "splines": "line"}
_TOOLTIP_VALUES = 6


def write_dot(style: Style, *, hasty: bool = False) -> str:
    """`hasty` trades looks for a faster layout."""
    scene, options = style.scene, style.options
    settings = {"rankdir": options.rankdir or style.rankdir, **style.graph_defaults()}
    if any(arrow.source.open or arrow.target.open for arrow in scene.arrows):
        settings["compound"] = "true"
    if any(box.open for box in scene.boxes):
        # The older ranking treats each cluster alone, and fails on some that edges leave and re-enter.
        settings["newrank"] = "true"
    if (span := total_span(scene)) > _SPAN_FOR_HASTE or hasty:
        settings |= _LINES if span > _SPAN_FOR_LINES or hasty else _HASTE
    top = graphviz.Digraph(
        graph_attr=settings, node_attr=style.node_defaults(), edge_attr=style.edge_defaults()
    )
    arrows: dict[Box, list[Arrow]] = {}
    for arrow in scene.arrows:
        arrows.setdefault(_shared_cluster(arrow), []).append(arrow)
    written: dict[Box, graphviz.Digraph] = {}
    for cluster in reversed([scene.root, *(box for box in scene.boxes if box.open)]):
        graph = top
        if cluster is not scene.root:
            graph = graphviz.Digraph(_cluster_name(cluster), graph_attr=_identified(style, cluster))
        for child in cluster.children:
            if child.open:
                graph.subgraph(written.pop(child))
            else:
                graph.node(child.id, **_identified(style, child))
        for arrow in arrows.get(cluster, ()):
            _write_arrow(graph, style, arrow)
        written[cluster] = graph
    for source, target in scene.tethers:
        top.edge(source.anchor().id, target.anchor().id, style="invis")
    if scene.top_row:
        with top.subgraph(graph_attr={"rank": "source"}) as row:
            for box in scene.top_row:
                row.node(box.id)
    if legend := style.legend_node():
        with top.subgraph(graph_attr={"rank": "source"}) as row:
            row.node("legend", id="legend", **legend)
    return str(top.source)


def _identified(style: Style, box: Box) -> Attributes:
    attributes = style.cluster(box) if box.open else style.box(box)
    if not box.open and box.kind != "tensor":
        attributes |= style.measures.node_size(box.frame.graph, box.member)
    return {**attributes, "id": box.id, "tooltip": tooltip(*style.tooltip(box))}


def _write_arrow(graph: graphviz.Digraph, style: Style, arrow: Arrow) -> None:
    source, target = (
        (arrow.target, arrow.source) if style.is_reversed(arrow) else (arrow.source, arrow.target)
    )
    attributes = {**style.arrow(arrow), **style.measures.edge_size(arrow.parts), "id": arrow.id}
    if label := style.measures.edge_label(arrow.parts):
        attributes["label"] = lines(*label.splitlines())
    attributes["tooltip"] = tooltip(*_describe(style, arrow), *style.arrow_notes(arrow))
    if source.open and source not in target.lineage():
        attributes["ltail"] = _cluster_name(source)
    if target.open and target not in source.lineage():
        attributes["lhead"] = _cluster_name(target)
    graph.edge(source.anchor(-1).id, target.anchor().id, **attributes)


def _describe(style: Style, arrow: Arrow) -> list[str]:
    values: dict[str, None] = {}
    for graph, edge in arrow.parts[:_TOOLTIP_VALUES]:
        member = graph.wiring.members[edge.source]
        if edge.kind == "control":
            values[f"after {member.label}"] = None
        else:
            types = style.analysis.output_types(graph, member)
            found = style.visible(types[edge.port]).describe() if 0 <= edge.port < len(types) else ""
            values[f"{member.output_name(edge.port) or member.label}  {found}".strip()] = None
    more = ["…"] * (len(arrow.parts) > _TOOLTIP_VALUES)
    return [*values, *more] or [f"{arrow.source.label} → {arrow.target.label}"]


def _shared_cluster(arrow: Arrow) -> Box:
    if arrow.source.parent is arrow.target.parent and arrow.source.parent:
        return arrow.source.parent
    return [a for a, b in zip(arrow.source.lineage(), arrow.target.lineage(), strict=False) if a is b][-1]


def _cluster_name(box: Box) -> str:
    return f"cluster_{box.id}"
