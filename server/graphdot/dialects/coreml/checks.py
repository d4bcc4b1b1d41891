"""Checks that a model's weights are there, and fit their shapes."""

from collections.abc import Iterator

from graphdot.cancel import CancelToken
from graphdot.dialects.coreml import tensors
from graphdot.dialects.coreml.members import Operation
from graphdot.dialects.reporting import report
from graphdot.errors import UnreadableFile
from graphdot.ir.attributes import Payload, Tensor
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Member
from graphdot.ir.problems import Finding, Problem, problem_at


def held_tensors(model: Model) -> Iterator[tuple[Graph, Member, Tensor]]:
    """As the file has them: of a compressed weight, its parts."""
    for graph in model.graphs:
        yield from ((graph, member, member.constant) for member in graph.initializers if member.constant)
        for node in graph.nodes:
            assert isinstance(node, Operation)
            yield from ((graph, node, a.value) for a in node.options.values() if a.kind == "tensor")


def blobs_by_file(model: Model) -> dict[str, list[tuple[Graph, Member, Payload]]]:
    found: dict[str, list[tuple[Graph, Member, Payload]]] = {}
    for graph, member, tensor in held_tensors(model):
        if tensor.payload and tensor.payload.location:
            found.setdefault(tensor.payload.location, []).append((graph, member, tensor.payload))
    return found


def check_weight_files(model: Model, cancel: CancelToken) -> Iterator[Problem]:
    """One warning for each file, on the first weight that it cannot give."""
    for location, blobs in blobs_by_file(model).items() if model.path else ():
        graph, member, _ = blobs[0]
        try:
            file = tensors.weights_file(model, location)
            for graph, member, payload in blobs:  # noqa: B007 - the handler names them
                cancel.check()
                tensors.blob(file, payload)
        except UnreadableFile as error:
            yield problem_at(graph, member, "missing-external-data", str(error))


def check_tensors(model: Model, cancel: CancelToken) -> Iterator[Problem]:
    return report(
        (graph, Finding(member, "bad-tensor", tensor.stored.fault))
        for graph, member, tensor in held_tensors(model)
        if tensor.stored and tensor.stored.fault
    )
