"""A model and its problems as the JSON that users script against."""

import math
from typing import Any, TypedDict

from graphdot.analysis.costs.cost import cost_json
from graphdot.analysis.costs.summary import Costs, costs_json
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph
from graphdot.ir.members import Declared, Node
from graphdot.ir.problems import Problem
from graphdot.ir.quantization import Quantization
from graphdot.ir.types import ValueType
from graphdot.text.buffer import Buffer


class ProblemJson(TypedDict):
    severity: str
    code: str
    message: str
    node: str | None
    line: int | None
    column: int | None


class QuantizationJson(TypedDict):
    scale: list[float | None]
    zeroPoint: list[int]
    axis: int | None
    blockSize: int | None


def problem_json(text: Buffer | None, problem: Problem) -> ProblemJson:
    """Line and column count characters from 1."""
    line, column = (
        (n + 1 for n in text.position(problem.span.start)) if text and problem.span else (None, None)
    )
    return {
        "severity": problem.severity,
        "code": problem.code,
        "message": problem.message,
        "node": problem.member.label if problem.member else None,
        "line": line,
        "column": column,
    }


def model_json(analysis: Analysis, costs: Costs) -> dict[str, Any]:
    model = analysis.model
    graphs = [_graph(analysis, costs, graph) for graph in model.graphs]
    return {
        "format": model.format,
        "parameters": costs.total.parameters,
        "flops": costs.total.flops,
        "costs": costs_json(costs),
        "metadata": dict(model.metadata),
        "graphs": graphs,
    }


def _graph(analysis: Analysis, costs: Costs, graph: Graph) -> dict[str, Any]:
    def declared(members: tuple[Declared, ...]) -> list[dict[str, Any]]:
        return [_declared(analysis, graph, member) for member in members]

    return {
        "name": graph.name,
        "kind": graph.kind,
        "id": graph.id,
        "inputs": declared(graph.inputs),
        "outputs": declared(graph.outputs),
        "initializers": declared(graph.initializers),
        "signatures": [*graph.signatures, *graph.body.signature_keys],
        "nodes": [_node(analysis, graph, node) | cost_json(costs.node(node, graph)) for node in graph.nodes],
        "scopes": {path: cost_json(cost) for path, cost in costs.scopes(graph).items()},
    }


def _declared(analysis: Analysis, graph: Graph, member: Declared) -> dict[str, Any]:
    aliases = {"aliases": list(member.aliases)} if member.aliases else {}
    return _value(member.name, analysis.declared_type(graph, member)) | aliases


def _node(analysis: Analysis, graph: Graph, node: Node) -> dict[str, Any]:
    outputs = [_value(node.output_name(port), t) for port, t in enumerate(analysis.output_types(graph, node))]
    extras = {name: value for name, value in (("domain", node.domain), ("device", node.device)) if value}
    return {"name": node.name, "op": node.op, "inputs": list(node.inputs), "outputs": outputs, **extras}


def _value(name: str, of_type: ValueType) -> dict[str, Any]:
    return {"name": name, **_type(of_type)}


def _type(of_type: ValueType) -> dict[str, Any]:
    element = {"element": _type(of_type.element)} if of_type.element else {}
    return {
        "dtype": of_type.dtype,
        "shape": None if of_type.shape is None else list(of_type.shape),
        **element,
        **({"quantization": _quantization(of_type.quantization)} if of_type.quantization else {}),
    }


def _quantization(quantization: Quantization) -> QuantizationJson:
    # Nine digits tell any two 32-bit floats apart. JSON has no way to write one that is not finite.
    scales = [float(f"{scale:.9g}") if math.isfinite(scale) else None for scale in quantization.scales]
    return {
        "scale": scales,
        "zeroPoint": list(quantization.zero_points),
        "axis": quantization.axis,
        "blockSize": quantization.block_size or None,
    }
