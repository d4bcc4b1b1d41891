"""Shapes of a Keras model. Rules give them, and what Keras 3 states fills the gaps of custom code."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from graphdot.cancel import CancelToken
from graphdot.dialects.keras.calls import Known
from graphdot.dialects.keras.members import Layer
from graphdot.dialects.keras.rules import outputs_of
from graphdot.errors import InvalidGraph
from graphdot.inference.batch import BatchSurvey
from graphdot.inference.engine import Inference, ShapeEngine
from graphdot.inference.explain import Found, explain
from graphdot.inference.facts import contradicts
from graphdot.inference.size_rules import Mismatch
from graphdot.ir.graph import Model
from graphdot.ir.members import Member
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
        nodes, faults = list(graph.nodes), []
        with suppress(InvalidGraph):
            nodes = graph.topological_order()
        for node in nodes:
            cancel.check()
            assert isinstance(node, Layer)
            inputs = [known.get(name, Known()) for name in node.inputs]
            outputs: Sequence[Known] = ()
            try:
                outputs = outputs_of(node, inputs)
            except Mismatch as mismatch:
                given = [ValueType(shape=each.shape) for each in inputs[: len(inputs) - node.weight_count]]
                faults.append(Found(graph, node, "shapes", 0, str(mismatch), given, sure=True))
            is_changed = not changed.isdisjoint(node.inputs)
            changed.update(node.defines if is_changed else ())
            row = []
            for port, (name, stated) in enumerate(zip(node.defines, node.output_types, strict=True)):
                found = outputs[port] if port < len(outputs) else Known()
                row.append(_merged(found, ValueType(stated.dtype) if is_changed else stated))
                known[name] = _known(row[-1], found.values)
            types[node] = tuple(row)
        return Inference(types, explain(faults), batch=BatchSurvey(model, types).batch(calls_vary=False))


def _merged(found: Known, stated: ValueType) -> ValueType:
    """What Keras found holds, and a rule may know more: a pinned size, or one within a nested model."""
    return stated.refined(
        UNKNOWN if contradicts(found.shape, stated.shape) else ValueType(found.dtype, found.shape)
    )


def _known(of_type: ValueType, values: object = None) -> Known:
    shape = of_type.shape
    sizes = None if shape is None else tuple(size if isinstance(size, int) else None for size in shape)
    return Known(sizes, of_type.dtype, values)
