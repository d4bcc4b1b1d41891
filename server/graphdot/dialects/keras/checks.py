"""Checks that a model's weights are in its file."""

from collections.abc import Iterator

from graphdot.cancel import CancelToken
from graphdot.dialects.keras.members import Layer
from graphdot.dialects.keras.tensors import Absent
from graphdot.dialects.reporting import report
from graphdot.ir.graph import Model
from graphdot.ir.problems import Finding, Problem, problem_at
from graphdot.text.wording import counted, quoted

_ALWAYS_WEIGHTED = ("Dense", "EinsumDense", "Embedding", "Conv", "Depthwise", "Separable", "LSTM", "GRU")


def check_weights(model: Model, cancel: CancelToken) -> Iterator[Problem]:
    graph = model.main
    absent = [(member, member.constant.stored) for member in graph.initializers if member.constant]
    yield from report(
        (graph, Finding(member, "bad-tensor", f"{quoted(member.name)} cannot be read: {stored.reason}"))
        for member, stored in absent
        if isinstance(stored, Absent) and stored.is_fault
    )
    layers = [node for node in graph.nodes if isinstance(node, Layer) and node.family == "layer"]
    if bare := [node for node in layers if node.op.startswith(_ALWAYS_WEIGHTED) and not node.weight_count]:
        message = (
            f"the file has no weights for {counted(len(bare), 'layer')}, so parameters are missing from the"
            " count; build the model, and save it again"
        )
        yield problem_at(graph, bare[0], "missing-external-data", message)
