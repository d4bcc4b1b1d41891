"""Shapes of an OpenVINO model. The file states them, so rules only check them and follow pins."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from graphdot.cancel import CancelToken
from graphdot.dialects.openvino import layer_rules, layout_rules
from graphdot.dialects.openvino.calls import Call
from graphdot.dialects.openvino.members import Body, Layer, Link
from graphdot.dialects.openvino.value_rules import values_of
from graphdot.inference.batch import BatchSurvey
from graphdot.inference.engine import Inference, ShapeEngine
from graphdot.inference.facts import contradicts
from graphdot.inference.findings import (
    MOST_TRIED_DEPTH,
    Findings,
    Known,
    in_flow_order,
    mismatch_problems,
    stale_shape,
)
from graphdot.inference.size_rules import (
    MOST_VALUES,
    NO_RESULT,
    Mismatch,
    Sizes,
    Unknown,
    are_sizes,
    common,
    product,
    replaced,
    sizes_of,
)
from graphdot.ir.analysis import Run
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Declared, Member
from graphdot.ir.types import Shape

_RULES = layer_rules.RULES | layout_rules.RULES


class OpenvinoEngine(ShapeEngine):
    def infer(
        self, model: Model, shapes: Mapping[Member, Shape], dims: Mapping[str, int], cancel: CancelToken
    ) -> Inference:
        found = Findings(cancel)
        with np.errstate(all="ignore"):
            main = _Pass(
                found, model.main, [Known(sizes_of(shapes.get(member))) for member in model.main.inputs]
            )
        batch = BatchSurvey(model, found.types).batch(calls_vary=False)
        return Inference(found.types, found.problems, calls=main.calls, batch=batch, voided=found.voided)


class _Pass:
    def __init__(self, found: Findings, graph: Graph, given: Sequence[Known], depth: int = 0) -> None:
        self.graph = graph
        self.calls: dict[Member, Sequence[Run]] = {}
        self._depth = depth
        self._found = found
        self._known = {member.name: _constant(member) for member in graph.initializers}
        for member, argument in zip(graph.inputs, given, strict=True):
            self._known |= found.record(member, [member.type], [argument], is_void=False)
        for node in in_flow_order(graph):
            found.cancel.check()
            assert isinstance(node, Layer)
            self._infer(node)

    @property
    def results(self) -> list[Known]:
        return [self._known.get(next(iter(member.inputs), ""), Known()) for member in self.graph.outputs]

    def _infer(self, node: Layer) -> None:
        inputs = [self._known.get(name, Known()) for name in node.inputs]
        call = Call(inputs, node.attributes, len(node.defines), node.opset)
        outputs: Sequence[Known] = ()
        try:
            outputs = self._run_bodies(node, inputs) if node.inner else _computed(node, call)
        except Mismatch as mismatch:
            self._found.problems += mismatch_problems(self.graph, node, mismatch, [k.shape for k in inputs])
        except NO_RESULT:
            pass
        is_void = any(known.is_changed for known in inputs)
        outputs = [*outputs, *[Known()] * len(node.defines)][: len(node.defines)]
        for port, (known, stated) in enumerate(zip(outputs, node.output_types, strict=True)):
            if not is_void and contradicts(known.shape, stated.shape):
                self._found.problems.append(stale_shape(self.graph, node, port, stated.shape, known.shape))
        self._known |= self._found.record(node, node.output_types, outputs, is_void=is_void)

    def _run_bodies(self, node: Layer, inputs: Sequence[Known]) -> list[Known]:
        runs, answers = [], []
        for tag, graph in self.graph.subgraphs_of(node):
            body = node.inner[tag]
            done = self._settled(body, graph, _arguments(body, graph, inputs))
            results = done.results
            turns = None if node.op == "If" else _turns(node, body, inputs, results)
            runs.append(Run(graph, {}, done.calls, turns))
            answers.append(_outputs(body, results, turns))
        chosen = inputs[0].values if node.op == "If" else None
        if chosen is not None and len(answers) == 2 and None not in chosen:
            taken = list(node.inner).index("then_body" if chosen.all() else "else_body")
            runs, answers = [runs[taken]], [answers[taken]]
        self.calls[node] = runs
        return [Known(common([each.get(port) for each in answers])) for port in range(len(node.defines))]

    def _settled(self, body: Body, graph: Graph, given: Sequence[Known]) -> "_Pass":
        """If a turn of a loop changes a shape, all that it carries is left as the body states it."""
        problems = len(self._found.problems)
        if self._depth < MOST_TRIED_DEPTH:
            done = _Pass(self._found, graph, given, self._depth + 1)
            if all(done.results[source].shape == given[at].shape for at, source in body.carried.items()):
                return done
            del self._found.problems[problems:]
        is_void = any(known.is_changed for known in given)
        loose = [Known(is_changed=is_void) if at in body.carried else k for at, k in enumerate(given)]
        return _Pass(self._found, graph, loose, self._depth + 1)


def _computed(node: Layer, call: Call) -> Sequence[Known]:
    rule = _RULES.get(node.op) or (layer_rules.elementwise if node.info.is_elementwise else None)
    shapes = rule(call) if rule and node.opset else ()
    if not are_sizes(shapes):
        raise Unknown
    counts, dtype = list(map(product, shapes)), node.output_types[0].dtype
    if dtype and counts and all(count is not None and count <= MOST_VALUES for count in counts):
        with suppress(*NO_RESULT):
            whole = [[size or 0 for size in shape] for shape in shapes]
            return list(map(Known, shapes, values_of(node.op, call, whole, dtype)))
    return [Known(shape) for shape in shapes]


def _arguments(body: Body, graph: Graph, inputs: Sequence[Known]) -> list[Known]:
    """For the first turn, without the values that the next changes."""
    given = [Known()] * len(graph.inputs)
    for link in body.inputs:
        known = inputs[link.outer] if link.outer >= 0 else Known()
        if link.axis is not None:
            shape = known.shape and replaced(known.shape, link.axis % len(known.shape), link.part)
            known = known._replace(shape=shape, values=None)
        elif link.inner in body.carried:
            known = known._replace(values=None)
        given[link.inner] = known
    return given


def _turns(node: Layer, body: Body, inputs: Sequence[Known], results: Sequence[Known]) -> int | None:
    if node.op != "Loop":
        sliced = [(inputs[link.outer].shape, link) for link in body.inputs if link.axis is not None]
        sizes = [(shape[link.axis or 0], link) for shape, link in sliced if shape]
        return next((_parts(size, link) for size, link in sizes if size is not None), None)
    conditions = [inputs[1], *(results[link.inner] for link in body.outputs if link.purpose)]
    count = inputs[0].values
    if count is None or None in count or not all(k.values is not None and k.values.all() for k in conditions):
        return None
    return int(count.item()) if count.item() >= 0 else None


def _parts(size: int, link: Link) -> int:
    """How many a TensorIterator takes from an axis of this size."""
    start, end = (place + size if place < 0 else place for place in (link.start, link.end))
    return (abs(end - start) + 1) // link.part if size else 0


def _outputs(body: Body, results: Sequence[Known], turns: int | None) -> dict[int, Sizes | None]:
    shapes = {}
    for link in body.outputs:
        shape = results[link.inner].shape
        if shape and link.axis is not None:
            shape = replaced(shape, link.axis % len(shape), product((shape[link.axis], turns)))
        shapes[link.outer] = shape
    return shapes


def _constant(member: Declared) -> Known:
    shape, count = sizes_of(member.shape), member.type.size
    values = (
        member.constant.values if member.constant and count is not None and count <= MOST_VALUES else None
    )
    if shape is None or values is None or len(values) != count:
        return Known(shape)
    return Known(shape, np.array(values, object).reshape([size or 0 for size in shape]))
