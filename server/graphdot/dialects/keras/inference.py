"""Shapes of a Keras model. Rules give them, and what Keras 3 states fills the gaps of custom code."""

from collections.abc import Mapping, Sequence

from graphdot.cancel import CancelToken
from graphdot.dialects.keras.calls import Known
from graphdot.dialects.keras.members import Layer
from graphdot.dialects.keras.rules import outputs_of
from graphdot.inference.batch import BatchSurvey
from graphdot.inference.engine import Inference, ShapeEngine
from graphdot.inference.facts import contradicts
from graphdot.inference.findings import (
    in_flow_order,
    mismatch_problems,
)
from graphdot.inference.size_rules import (
    Mismatch,
    opened,
    sizes_of,
)
from graphdot.ir.graph import Model
from graphdot.ir.members import Member
from graphdot.ir.problems import Problem
from graphdot.ir.types import UNKNOWN, Shape, ValueType


class KerasEngine(ShapeEngine):
    def infer(
        self, model: Model, shapes: Mapping[Member, Shape], dims: Mapping[str, int], cancel: CancelToken
    ) -> Inference:
        graph = model.main
        types: dict[Member, tuple[ValueType, ...]] = {}
        known = {member.name: _known(member.type) for member in graph.initializers}
        # The tensors that come of a size other than the file's, so that what it states of them is void.
        changed: set[str] = set()
        for member in graph.inputs:
            types[member] = (member.type._replace(shape=shapes.get(member, member.shape)),)
            known[member.name] = _known(types[member][0])
            if contradicts(shapes.get(member), member.shape):
                changed.add(member.name)
        problems: list[Problem] = []
        for node in in_flow_order(graph):
            cancel.check()
            assert isinstance(node, Layer)
            inputs = [known.get(name, Known()) for name in node.inputs]
            outputs: Sequence[Known] = ()
            try:
                outputs = outputs_of(node, inputs)
            except Mismatch as mismatch:
                given = [each.shape for each in inputs[: len(inputs) - node.weight_count]]
                problems += mismatch_problems(graph, node, mismatch, given)
            is_changed = not changed.isdisjoint(node.inputs)
            changed.update(node.defines if is_changed else ())
            row = []
            for port, (name, stated) in enumerate(zip(node.defines, node.output_types, strict=True)):
                found = outputs[port] if port < len(outputs) else Known()
                if is_changed:
                    stated = ValueType(stated.dtype, opened(stated.shape) if found.shape is None else None)
                row.append(_merged(found, stated))
                known[name] = _known(row[-1], found.values)
            types[node] = tuple(row)
        return Inference(types, problems, batch=BatchSurvey(model, types).batch(calls_vary=False))


def _merged(found: Known, stated: ValueType) -> ValueType:
    """What Keras found holds, and a rule may know more: a pinned size, or one within a nested model."""
    return stated.refined(
        UNKNOWN if contradicts(found.shape, stated.shape) else ValueType(found.dtype, found.shape)
    )


def _known(of_type: ValueType, values: object = None) -> Known:
    return Known(sizes_of(of_type.shape), of_type.dtype, values)
