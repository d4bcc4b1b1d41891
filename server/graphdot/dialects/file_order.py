"""For a format whose ops run in the order in which its file lists them."""

from collections.abc import Iterator

from graphdot.ir.graph import Graph
from graphdot.ir.problems import Finding
from graphdot.text.wording import quoted


def early_reads(graph: Graph) -> Iterator[Finding]:
    """The inputs that only a later op computes. A cycle has a check of its own."""
    wiring = graph.wiring
    for position, node in enumerate(graph.nodes if not wiring.cycles else ()):
        for edge in wiring.incoming[position]:
            if position < edge.source < len(graph.nodes):
                name = quoted(node.inputs[edge.slot])
                message = f"{name} is computed only later, and ops run in file order"
                yield Finding(node, "unknown-input", message, "input", edge.slot)
