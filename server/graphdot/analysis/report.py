"""A model and its problems as the JSON that users script against."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from itertools import accumulate
from typing import TYPE_CHECKING, NotRequired, TypedDict

from graphdot.analysis.costs.cost import Cost, CostJson, cost_json
from graphdot.ir.analysis import Analysis
from graphdot.ir.attributes import Plain
from graphdot.ir.graph import Graph
from graphdot.ir.members import Declared, Node
from graphdot.ir.problems import Problem
from graphdot.ir.quantization import Quantization
from graphdot.ir.source import SourceFrame
from graphdot.ir.types import Dim, ValueType
from graphdot.text.buffer import Buffer

if TYPE_CHECKING:
    from graphdot.analysis.costs.report import CostsJson
    from graphdot.analysis.costs.summary import Costs

# For each node of a graph, the path of the module that the picture puts it in.
ScopePaths = Callable[[Graph], Mapping[Node, str]]


class FrameJson(TypedDict):
    file: str
    line: int
    function: str


class _Source(TypedDict, total=False):
    source: list[FrameJson]


class ProblemJson(_Source):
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


class TypeJson(TypedDict):
    dtype: str | None
    shape: list[Dim] | None
    element: NotRequired[TypeJson]
    quantization: NotRequired[QuantizationJson]


class _Aliases(TypedDict, total=False):
    aliases: list[str]


class ValueJson(TypeJson, _Aliases):
    name: str


class _NodePlace(TypedDict, total=False):
    domain: str
    device: str


class NodeJson(CostJson, _NodePlace):
    name: str
    op: str
    scope: str
    source: list[FrameJson]
    inputs: list[str]
    outputs: list[ValueJson]
    attributes: dict[str, Plain]


class GraphJson(TypedDict):
    name: str
    kind: str
    id: str
    inputs: list[ValueJson]
    outputs: list[ValueJson]
    initializers: list[ValueJson]
    signatures: list[str]
    nodes: list[NodeJson]
    scopes: dict[str, CostJson]


class ModelJson(TypedDict):
    format: str
    parameters: int | None
    flops: int | None
    costs: CostsJson
    metadata: dict[str, str]
    graphs: list[GraphJson]


def problem_json(text: Buffer | None, problem: Problem) -> ProblemJson:
    """Line and column count characters from 1."""
    line, column = (
        (n + 1 for n in text.position(problem.span.start)) if text and problem.span else (None, None)
    )
    frames = problem.member.source if isinstance(problem.member, Node) else ()
    source = _Source(source=list(map(frame_json, frames))) if frames else _Source()
    return {
        "severity": problem.severity,
        "code": problem.code,
        "message": problem.message,
        "node": problem.member.label if problem.member else None,
        "line": line,
        "column": column,
        **source,
    }


def frame_json(frame: SourceFrame) -> FrameJson:
    return {"file": frame.file, "line": frame.line, "function": frame.function}


def model_json(analysis: Analysis, costs: Costs, scope_paths: ScopePaths) -> ModelJson:
    # The server starts with this module for its problems, and no first picture needs a whole model's costs.
    from graphdot.analysis.costs.report import costs_json

    model = analysis.model
    graphs = [_graph(analysis, costs, graph, scope_paths(graph)) for graph in model.graphs]
    return {
        "format": model.format,
        "parameters": costs.total.parameters,
        "flops": costs.total.flops,
        "costs": costs_json(costs),
        "metadata": dict(model.metadata),
        "graphs": graphs,
    }


def _graph(analysis: Analysis, costs: Costs, graph: Graph, scopes: Mapping[Node, str]) -> GraphJson:
    def declared(members: tuple[Declared, ...]) -> list[ValueJson]:
        return [_declared(analysis, graph, member) for member in members]

    return {
        "name": graph.name,
        "kind": graph.kind,
        "id": graph.id,
        "inputs": declared(graph.inputs),
        "outputs": declared(graph.outputs),
        "initializers": declared(graph.initializers),
        "signatures": [*graph.signatures, *graph.body.signature_keys],
        "nodes": [_node(analysis, costs, graph, node, scopes[node]) for node in graph.nodes],
        "scopes": {path: cost_json(cost) for path, cost in _scopes(costs, graph, scopes).items()},
    }


def _scopes(costs: Costs, graph: Graph, scopes: Mapping[Node, str]) -> dict[str, Cost]:
    """Those that the file states, and each other one that a node is said to be in."""
    stated = costs.scopes(graph)
    inside: dict[str, list[int]] = {path: [] for path in scopes.values() if path and path not in stated}
    for position, node in enumerate(graph.nodes if inside else ()):
        for path in accumulate(scopes[node].split("/"), "{}/{}".format):
            if path in inside:
                inside[path].append(position)
    return stated | {path: costs.cost_at(graph, positions) for path, positions in inside.items()}


def _declared(analysis: Analysis, graph: Graph, member: Declared) -> ValueJson:
    return _value(member.name, analysis.declared_type(graph, member), member.aliases)


def _node(analysis: Analysis, costs: Costs, graph: Graph, node: Node, scope: str) -> NodeJson:
    types = analysis.output_types(graph, node)
    outputs = [_value(node.output_name(port), of_type) for port, of_type in enumerate(types)]
    cost = cost_json(costs.node(node, graph))
    place = _NodePlace()
    if node.domain:
        place["domain"] = node.domain
    if node.device:
        place["device"] = node.device
    return {
        "name": node.name,
        "op": node.op,
        "scope": scope,
        "source": list(map(frame_json, node.source)),
        "inputs": list(node.inputs),
        "outputs": outputs,
        "attributes": {name: _strict(attribute.plain) for name, attribute in node.attributes.items()},
        **place,
        **cost,
    }


def _strict(value: Plain) -> Plain:
    """JSON has no complex numbers, and none that are not finite. Those become what `float` can read."""
    if isinstance(value, float) and not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if isinstance(value, complex):
        return [_strict(value.real), _strict(value.imag)]
    if isinstance(value, list):
        return [_strict(item) for item in value]
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    return value


def _value(name: str, of_type: ValueType, aliases: tuple[str, ...] = ()) -> ValueJson:
    others = _Aliases(aliases=list(aliases)) if aliases else _Aliases()
    return {"name": name, **_type(of_type), **others}


def _type(of_type: ValueType) -> TypeJson:
    found: TypeJson = {
        "dtype": of_type.dtype,
        "shape": None if of_type.shape is None else list(of_type.shape),
    }
    if of_type.element:
        found["element"] = _type(of_type.element)
    if of_type.quantization:
        found["quantization"] = _quantization(of_type.quantization)
    return found


def _quantization(quantization: Quantization) -> QuantizationJson:
    # Nine digits tell any two 32-bit floats apart. JSON has no way to write one that is not finite.
    scales = [float(f"{scale:.9g}") if math.isfinite(scale) else None for scale in quantization.scales]
    return {
        "scale": scales,
        "zeroPoint": list(quantization.zero_points),
        "axis": quantization.axis,
        "blockSize": quantization.block_size or None,
    }
