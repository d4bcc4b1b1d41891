"""The cost that hover and the details pane show of one member: as much as can be told at once."""

from graphdot.analysis.costs.cost import Cost
from graphdot.analysis.costs.model import cost_model_of
from graphdot.analysis.costs.weights import Weights
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Member, Node

# Counting the FLOPs of more nodes than this at once would delay a picture or a hover.
MAX_NODES_AT_ONCE = 20_000

_NOT_KNOWN = Cost(None, None, None, None)


def own_cost(analysis: Analysis, graph: Graph, member: Member) -> Cost:
    """What it reads, computes and runs. A constant's parameters count for the nodes that read it."""
    if not isinstance(member, Node) or not member.catalogued:
        return _NOT_KNOWN
    if member.runs(graph) and (analysis.pending or sum(map(len, analysis.model.graphs)) > MAX_NODES_AT_ONCE):
        return _NOT_KNOWN
    if not analysis.pending:
        return cost_model_of(analysis).cost_of(graph, [member])
    # The shapes that a file states may be out of date, and finding a function's callers reads every node.
    weights = Weights(analysis)
    return _of_parameters(weights.measure(weights.read_by(graph, member)))


def constant_cost(analysis: Analysis, graph: Graph, member: Member) -> Cost:
    """The parameters that a constant is made from."""
    counter = Weights(analysis) if analysis.pending else cost_model_of(analysis)
    return _of_parameters(counter.carried(Value(graph, member, 0)))


def _of_parameters(measured: tuple[int, int] | None) -> Cost:
    return Cost(*measured, None, None) if measured else _NOT_KNOWN
