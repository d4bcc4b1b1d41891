"""One member's own cost, found without looking at the whole graph."""

from graphdot.analysis.costs.cost import Cost
from graphdot.analysis.costs.sizes import at_batch_one, byte_count, open_axes
from graphdot.analysis.costs.weights import Weights
from graphdot.ir.cost_rule import Application, evaluate
from graphdot.ir.facts import Facts
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Member, Node


def own_cost(facts: Facts, graph: Graph, member: Member) -> Cost:
    """An open first dimension counts as 1. What a node runs in another graph is not known here."""
    if isinstance(member, Node) and not member.catalogued:
        return Cost(None, None, None, None)
    weights = Weights(facts, lambda graph, node: node.data_inputs(graph))
    held = weights.behind(Value(graph, member, 0))
    stored = held or (weights.read_by(graph, member) if isinstance(member, Node) else ())
    parameters, weight_bytes = weights.measure(stored) or (None, None)
    # The shapes that a file states may be out of date, and those of a faulty node mean nothing.
    faulty = any(problem.severity == "error" for problem in facts.problems_of(member))
    if not isinstance(member, Node) or facts.pending or faulty:
        return Cost(parameters, weight_bytes, None, None)
    inputs = [facts.type_of(value) for value in member.data_inputs(graph)]
    outputs = facts.output_types(graph, member)
    sizes = [[at_batch_one(found.shape) for found in types] for types in (inputs, outputs)]
    counts = [byte_count(found.dtype, dims) for found, dims in zip(outputs, sizes[1], strict=True)]
    activations = sum(filter(None, counts)) if counts and counts[0] is not None and held is None else None
    assumed = any(open_axes(found.shape or ()) for found in (*inputs, *outputs))
    if member.bodies or member.callees(graph):
        return Cost(None, None, None, None)
    if member.info.cost is None:
        return Cost(parameters, weight_bytes, activations, None, assumed, {member.distinct_op: 1})
    count = evaluate(member.info.cost, Application(member.attributes, *sizes))
    return Cost(parameters, weight_bytes, activations, count, assumed)
