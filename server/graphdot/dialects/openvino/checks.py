"""Checks that a model's constants are in its .bin file."""

from collections.abc import Iterator

from graphdot.cancel import CancelToken
from graphdot.dialects.openvino.weights import weights_of
from graphdot.dialects.reporting import report
from graphdot.errors import UnreadableFile
from graphdot.ir.graph import Graph, Model
from graphdot.ir.problems import Finding, Problem, problem_at


def check_weights_file(model: Model, cancel: CancelToken) -> Iterator[Problem]:
    held = [
        (member.constant.payload, graph, member)
        for graph in model.graphs
        for member in graph.initializers
        if member.constant and member.constant.payload
    ]
    if not (held and model.path):
        return
    try:
        size = weights_of(model).whole().length
    except UnreadableFile as error:
        yield problem_at(*held[0][1:], "missing-external-data", str(error))
        return
    if beyond := [entry for entry in held if entry[0].offset + entry[0].length > size]:
        needed = max(payload.offset + payload.length for payload, _, _ in beyond)
        message = f"the .bin file has {size:,} bytes where {needed:,} are needed; download it again"
        yield problem_at(*beyond[0][1:], "missing-external-data", message)


def check_constants(model: Model, cancel: CancelToken) -> Iterator[Problem]:
    return report((graph, finding) for graph in model.graphs for finding in _too_small(graph))


def _too_small(graph: Graph) -> Iterator[Finding]:
    for member in graph.initializers:
        payload = member.constant and member.constant.payload
        needed = member.type.packed_bytes
        if payload and needed is not None and payload.length < needed:
            message = f"{member.type.describe()} takes {needed:,} bytes, and its size is {payload.length:,}"
            yield Finding(member, "bad-tensor", message, "attribute-value", "size")
