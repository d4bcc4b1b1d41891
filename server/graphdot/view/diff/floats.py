"""The ops that a quantization, or a conversion to half precision, left as they were."""

from graphdot.analysis.diff.compare import Comparison
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph
from graphdot.ir.types import dtype_bits
from graphdot.view.diff.events import Place
from graphdot.view.diff.places import outline_of
from graphdot.view.precision import COMPUTING, Precision

_HALVES = ("float16", "bfloat16")


def stayed_in_floats(comparison: Comparison, analysis: Analysis) -> tuple[str, list[Place]]:
    """What they stayed in, and the ops. `analysis` is the new model's. It is asked only if weights shrank."""
    narrowed = {
        change.type.dtype
        for change in comparison.weights
        if change.old_type and (dtype_bits(change.type.dtype) or 0) < (dtype_bits(change.old_type.dtype) or 0)
    }
    graphs = [matching.new.graph for matching in comparison.matchings] if narrowed else []
    if narrowed.issubset(_HALVES):
        return "float32", [place for graph in graphs for place in _in_single_precision(analysis, graph)]
    positions = ((graph, sorted(Precision(analysis, outline_of(graph)).in_floats)) for graph in graphs)
    places = ((graph, graph.wiring.members[at]) for graph, found in positions for at in found)
    added = {change.new for change in comparison.changes if change.status == "added"}
    return "floats", [(graph, member) for graph, member in places if member not in added]


def _in_single_precision(analysis: Analysis, graph: Graph) -> list[Place]:
    members = (graph.wiring.members[at] for at in outline_of(graph).flow.order)
    computing = (member for member in members if member.info.category in COMPUTING)
    return [
        (graph, m) for m in computing if any(t.dtype == "float32" for t in analysis.output_types(graph, m))
    ]
