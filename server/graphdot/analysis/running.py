"""The nodes that a model runs for its callers. A SavedModel also holds those that save and restore it."""

from collections.abc import Collection

from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Node


def running_nodes(model: Model, signatures: Collection[str]) -> list[tuple[Graph, Node]]:
    """Each once, with those of the graphs that they run. Without `signatures`, all nodes."""
    main = model.main
    outputs = [
        member for member in main.declared if member.role == "output" and member.signature in signatures
    ]
    if not outputs:
        return [(graph, node) for graph in model.graphs for node in graph.nodes]
    needed = main.wiring.reachable([main.wiring.position[member] for member in outputs], upstream=True)
    found = [(main, main.nodes[at]) for at in sorted(needed) if at < len(main.nodes)]
    entered = {main}
    for graph, node in found:
        for _, body in node.runs(graph):
            if body not in entered:
                entered.add(body)
                found += [(body, inner) for inner in body.nodes]
    return found
