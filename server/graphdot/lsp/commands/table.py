"""Every command, by its name."""

from graphdot.lsp.commands import comparing, drawing, exploring, extracting

COMMANDS = {
    "graphdot.renderGraph": drawing.render_graph,
    "graphdot.releaseGraph": drawing.release_graph,
    "graphdot.listOptions": drawing.describe_options,
    "graphdot.pinShapes": drawing.pin_shapes,
    "graphdot.graphText": drawing.graph_text,
    "graphdot.describeNode": exploring.describe_node,
    "graphdot.searchGraph": exploring.search_graph,
    "graphdot.readValues": exploring.read_values,
    "graphdot.diffGraphs": comparing.diff_graphs,
    "graphdot.renderDiff": comparing.render_diff,
    "graphdot.describeChange": comparing.describe_change,
    "graphdot.extractGraph": extracting.extract_graph,
}
