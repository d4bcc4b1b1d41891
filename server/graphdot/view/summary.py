"""What a closed group or call holds."""

from collections import Counter
from collections.abc import Iterable, Sequence

from graphdot.analysis.costs.cost import Cost
from graphdot.analysis.costs.model import cost_model_of
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Node
from graphdot.ir.types import ValueType
from graphdot.view.calls import OpType, count_ops
from graphdot.view.model_view import ModelView
from graphdot.view.outline import MAX_WEIGHTS_READ, Outline
from graphdot.view.scene import Box

# An argument's type is asked of its callers, and of theirs, up to this far.
_MAX_CALLER_DEPTH = 16


def op_counts(model_view: ModelView, outline: Outline, positions: Iterable[int]) -> Counter[OpType]:
    """A call counts as the ops that it runs."""
    sites = model_view.calls.sites(outline.graph)
    counts = Counter[OpType]()
    plain = list[Node]()
    for position in positions:
        member = outline.members[position]
        if position in sites:
            # Ops are listed in the order in which they come.
            counts.update(count_ops(plain))
            plain.clear()
            for site in sites[position]:
                counts.update(model_view.calls.ops(site.body))
        if isinstance(member, Node) and not (position in sites and sites[position][0].is_call):
            plain.append(member)
    return counts + count_ops(plain)


def held_cost(analysis: Analysis, graph: Graph, positions: Sequence[int], *, work: bool = True) -> Cost:
    """Only as much as can be told at once, and from no shape that inference has yet to confirm.

    Without `work`, it has parameters but neither FLOPs nor activations.
    """
    cost_model = cost_model_of(analysis)
    if analysis.inferred and work:
        return cost_model.cost(graph, positions)
    is_quick = cost_model.applies and (analysis.inferred or cost_model.stored_count <= MAX_WEIGHTS_READ)
    stored = cost_model.parameters(graph, positions) if is_quick else None
    parameters, weight_bytes = stored or (None, None)
    return Cost(parameters, weight_bytes, None, None)


def box_cost(analysis: Analysis, box: Box, *, work: bool = True) -> Cost:
    """Of a closed group, or of an op with all that it runs."""
    outline = box.frame.outline
    if not box.group:
        return held_cost(analysis, outline.graph, [box.position or 0], work=work)
    # Folded ops do some work, but their weights count for the boxes that show them.
    return held_cost(
        analysis, outline.graph, outline.inside(box.group) if work else box.group.positions, work=work
    )


def stored_type(analysis: Analysis, model_view: ModelView, value: Value) -> ValueType:
    """The type of a constant or of what a variable holds. A function's only caller knows its arguments'."""
    for _ in range(_MAX_CALLER_DEPTH):
        found = analysis.type_of(value)
        found = (found.element or ValueType()) if found.dtype == "resource" else found
        if found.shape is not None or not (passed := model_view.calls.argument(value, only=True)):
            break
        value = passed
    return found


def leaving(outline: Outline, positions: Iterable[int]) -> list[Value]:
    """The values that these boxes give to others, last first. Those only kept for gradients are left out."""
    inside, wiring = set(positions), outline.graph.wiring
    edges = (edge for at in inside for edge in wiring.outgoing[at] if edge.target not in inside)
    reads = [(edge, at) for edge in edges if edge.kind != "control" for at in outline.folding.readers(edge)]
    reads = [(edge, at) for edge, at in reads if at not in inside]
    forward = [(edge, at) for edge, at in reads if at not in outline.beside]
    ends = {(edge.source, edge.port) for edge, _ in forward or reads}
    ordered = sorted(ends, key=lambda end: (-end[0], end[1]))
    return [Value(outline.graph, wiring.members[source], port) for source, port in ordered]
