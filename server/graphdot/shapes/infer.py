"""Shape inference for a model of any dialect: the server's side of the workers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from graphdot.cancel import NEVER, CancelToken
from graphdot.ir.facts import InferredTypes, Run
from graphdot.ir.members import Member
from graphdot.ir.model import Model
from graphdot.ir.problems import Problem
from graphdot.ir.types import Shape, ValueType
from graphdot.shapes.batch import BatchSurvey
from graphdot.shapes.explain import Found, explain
from graphdot.shapes.inputs import resolve_pins
from graphdot.shapes.pins import NO_PINS, Pins
from graphdot.shapes.request import Request, describe, members_of
from graphdot.workers.supervisor import Worker, WorkerError, WorkerUnavailable

# Room for a busy machine, and for what the libraries import only when first used.
_BASE_DEADLINE_SECONDS = 30.0
# Several times the cost of a node that resembles no other.
_DEADLINE_SECONDS_PER_NODE = 0.005
# A cancelled request runs to its end: the worker keeps what it learns, and the next edit needs just that.
_PATIENCE_SECONDS = float("inf")
_TENSORFLOW_ENVIRONMENT = {
    "CUDA_VISIBLE_DEVICES": "-1",
    "TF_CPP_MIN_LOG_LEVEL": "2",
    "TF_ENABLE_ONEDNN_OPTS": "0",
}
_HOW_TO_GET_TENSORFLOW = (
    "Install it beside GraphDot with `pip install tensorflow`, or name a Python interpreter that has it."
)


@dataclass(frozen=True)
class Inference:
    # For the nodes and declared inputs of every graph.
    types: InferredTypes = field(default_factory=InferredTypes)
    problems: Sequence[Problem] = ()
    notes: Sequence[str] = ()
    tensorflow_missing: bool = False
    # The model's op types that the worker knows, such as those from an op library.
    known_ops: frozenset[str] = frozenset()
    calls: Mapping[Member, Sequence[Run]] = field(default_factory=dict)


class Inferrer:
    """Owns one worker for each dialect. Any thread may use it."""

    def __init__(self, python: str | None = None, op_libraries: Sequence[str] = ()) -> None:
        """`python` is the interpreter for TensorFlow, which loads the `op_libraries`."""
        self._libraries = [str(path) for path in op_libraries]
        self._workers = {
            "tensorflow": Worker(
                "TensorFlow's shape inference",
                "graphdot.shapes.tensorflow.worker",
                python=python,
                environment=_TENSORFLOW_ENVIRONMENT,
                patience=_PATIENCE_SECONDS,
            ),
            "onnx": Worker("ONNX shape inference", "graphdot.shapes.onnx.worker", patience=_PATIENCE_SECONDS),
        }
        self._warmed: set[str] = set()
        self._closed = False

    def applies_to(self, model: Model) -> bool:
        return model.dialect in self._workers

    def warm_up(self, model: Model) -> None:
        """Starts the model's worker, without waiting for it."""
        if self.applies_to(model) and model.dialect not in self._warmed and not self._closed:
            self._warmed.add(model.dialect)
            self._workers[model.dialect].warm_up()

    def infer(self, model: Model, pins: Pins = NO_PINS, cancel: CancelToken = NEVER) -> Inference:
        """Blocks. Raises only `InvalidOption` and `Cancelled`: a worker's failure becomes a note."""
        cancel.check()
        shapes, dims = resolve_pins(model, pins)
        if not self.applies_to(model) or not any(len(graph) or graph.declared for graph in model.graphs):
            return Inference()
        self.warm_up(model)
        inference = self._infer(model, shapes, dims, cancel)
        if inference.types and None not in inference.types.batch.dims:
            # An open batch hides sizes that costs need, as where a Reshape multiplies it.
            one_shapes, one_dims = BatchSurvey(model, inference.types).pins()
            at_one = one_shapes and self._infer(model, shapes | one_shapes, dims | one_dims, cancel)
            # A model that is made for larger batches may not take a batch of one.
            if at_one and at_one.types and len(at_one.problems) <= len(inference.problems):
                run = Run(model.main, at_one.types, at_one.calls)
                inference.types.batch = inference.types.batch._replace(at_one=run)
        return inference

    def _infer(
        self, model: Model, shapes: Mapping[Member, Shape], dims: Mapping[str, int], cancel: CancelToken
    ) -> Inference:
        request = describe(model, shapes, cancel)
        tensorflow = model.dialect == "tensorflow"
        deadline = _BASE_DEADLINE_SECONDS + _DEADLINE_SECONDS_PER_NODE * sum(map(len, request.graphs))
        if self._closed:
            return Inference()
        try:
            extra = self._libraries if tensorflow else dims
            reply = self._workers[model.dialect].call(
                "infer", request.specs, extra, deadline=deadline, cancel=cancel
            )
        except WorkerError as error:
            if tensorflow and isinstance(error, WorkerUnavailable):
                cause = str(error).partition(" failed: ")[2]
                note = f"Inferring shapes needs TensorFlow ({cause}). {_HOW_TO_GET_TENSORFLOW}"
                return Inference(notes=[note], tensorflow_missing=True)
            return Inference(notes=[f"Only the shapes that the file states are shown. {error}."])
        return _read_reply(request, reply, cancel)

    def close(self) -> None:
        self._closed = True
        for worker in self._workers.values():
            worker.stop()


def _read_reply(request: Request, reply: dict[str, Any], cancel: CancelToken) -> Inference:
    rows = [tuple(map(_value_type, row)) for row in reply["types"]]
    members = [members_of(graph) for graph in request.graphs]

    def typed(graph: int, numbers: Sequence[int]) -> dict[Member, tuple[ValueType, ...]]:
        """Row 0 is for a member of which nothing is known. A graph that was never entered has no rows."""
        cancel.check()
        return {member: rows[n] for member, n in zip(members[graph], numbers, strict=False) if n}

    types = InferredTypes()
    for graph, numbers in enumerate(reply["graphs"]):
        types.update(typed(graph, numbers))
    started: list[dict[Member, list[Run]]] = [{} for _ in reply["runs"]]
    runs = [
        Run(request.graphs[g], typed(g, own or ()), calls)
        for (g, own, _), calls in zip(reply["runs"], started, strict=True)
    ]
    for (graph, _, called), calls in zip(reply["runs"], started, strict=True):
        for at, entered in called.items():
            calls[members[graph][at]] = [
                runs[n] if repeats is None else replace(runs[n], times=repeats) for n, repeats in entered
            ]
    loops = (inner for run in runs for node, inner in run.calls.items() if node.info.control == "loop")
    calls_vary = any(run.inferred for run in runs) or any(r.times is None for inner in loops for r in inner)
    types.batch = BatchSurvey(request.graphs[0].model, types).batch(calls_vary=calls_vary)
    times = Counter(run.graph for run in runs)
    once = {node: inner for run in runs if times[run.graph] == 1 for node, inner in run.calls.items()}
    problems = explain(
        Found(
            request.graphs[graph], members[graph][at], kind, key, detail, list(map(_value_type, about)), sure
        )
        for graph, at, kind, key, detail, about, sure in reply["faults"]
    )
    notes = list(reply["notes"])
    if reply["exhausted"]:
        notes.append("Calls and loops are nested so heavily that some were not inferred.")
    return Inference(types, problems, notes, known_ops=frozenset(reply["known_ops"]), calls=once)


def _value_type(plain: Any) -> ValueType:
    dtype, shape, element = plain
    return ValueType(dtype, shape, element and _value_type(element))
