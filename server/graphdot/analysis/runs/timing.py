"""Traces the kernels of an optimized run back to the nodes that they stand for."""

from collections.abc import Collection, Sequence

from graphdot.analysis.overlays.names import NameIndex
from graphdot.analysis.runs.result import NodeJson
from graphdot.ir.graph import Graph
from graphdot.ir.members import Node
from graphdot.runtimes.messages import Kernel


def node_times(graph: Graph, kernels: Sequence[Kernel]) -> tuple[dict[str, NodeJson], float]:
    """By node, and the seconds of the kernels that lead to none. A fusion's time goes to its chief node."""
    names = NameIndex([graph])
    anchors = [_anchors(graph, names, kernel) for kernel in kernels]
    taken = {node for found in anchors for node in found}
    computed = _computed(graph)
    times: dict[str, NodeJson] = {node.label: {"seconds": 0.0} for node in graph.nodes}
    untraced = 0.0
    for kernel, found in zip(kernels, anchors, strict=True):
        if not found:
            untraced += kernel["seconds"]
            continue
        covered = _covered(graph, kernel, found, taken, computed)
        taken.update(covered)
        chief = next((node for node in covered if node.info.category == "layer"), found[0])
        entry = times[chief.label]
        entry["seconds"] += kernel["seconds"]
        entry.pop("fusedInto", None)
        if kernel["op"] not in ("", chief.op):
            entry.setdefault("kernel", kernel["op"])
        for node in covered:
            if node is not chief and not times[node.label]["seconds"]:
                times[node.label]["fusedInto"] = chief.label
    return times, untraced


def _anchors(graph: Graph, names: NameIndex, kernel: Kernel) -> list[Node]:
    """The node that it is named after, and those whose outputs it makes."""
    members = [graph.definition(graph.model.parse_ref(name).symbol) for name in kernel["outputs"] if name]
    found = [names.of_kernel(kernel["name"]), *members]
    return list(dict.fromkeys(member for member in found if isinstance(member, Node)))


def _covered(
    graph: Graph, kernel: Kernel, anchors: list[Node], taken: Collection[Node], computed: Collection[int]
) -> list[Node]:
    """The anchors, and what lies between them and the kernel's inputs. The last in the flow is first."""
    wiring, inputs = graph.wiring, set(kernel["inputs"])
    covered = list(anchors)
    for node in covered if inputs else ():
        # What comes before a convolution's kernel may have been fused into an earlier one, without a trace.
        is_whole = node.info.category == "layer" and kernel["op"].endswith(node.op)
        for edge in wiring.incoming[wiring.position[node]]:
            source = wiring.members[edge.source]
            if not isinstance(source, Node) or source in taken or source in covered:
                continue
            if edge.source not in computed or source.output_name(edge.port) in inputs:
                continue
            if not is_whole or source.info.category == "quantization":
                covered.append(source)
    return covered


def _computed(graph: Graph) -> set[int]:
    """What depends on an input. A runtime works the rest out beforehand."""
    wiring = graph.wiring
    inputs = [*graph.inputs, *(node for node in graph.nodes if node.info.is_input)]
    starts = {wiring.position[member] for member in inputs}
    return wiring.reachable(starts) - starts
