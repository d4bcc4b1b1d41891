"""Shape inference for a model of any dialect."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace

from graphdot.cancel import NEVER, CancelToken
from graphdot.dialects.registry import dialect_of
from graphdot.inference.batch import BatchSurvey
from graphdot.inference.dimensions import check_bounds, implied_dims, pinnable_names
from graphdot.inference.engine import Frameworks, Inference, ShapeEngine
from graphdot.inference.inputs import dimension_names, no_such, resolve_pins
from graphdot.inference.pins import NO_PINS, Pins
from graphdot.ir.analysis import Run
from graphdot.ir.graph import Model
from graphdot.ir.members import Member
from graphdot.ir.types import Shape


class Inferrer:
    """Owns an engine for each dialect that it has met. Any thread may use it."""

    def __init__(self, python: str | None = None, op_libraries: Sequence[str] = ()) -> None:
        """`python` is the interpreter for TensorFlow, which loads the `op_libraries`."""
        self._frameworks = Frameworks(python, tuple(map(str, op_libraries)))
        self._engines: dict[str, ShapeEngine | None] = {}
        self._lock = threading.Lock()
        self._closed = False

    def applies_to(self, model: Model) -> bool:
        return dialect_of(model).infers_shapes

    def warm_up(self, model: Model) -> None:
        """Starts the model's worker, without waiting for it."""
        if engine := self._engine(model):
            engine.warm_up()

    def infer(self, model: Model, pins: Pins = NO_PINS, cancel: CancelToken = NEVER) -> Inference:
        """Blocks. Raises only `InvalidOption` and `Cancelled`: a worker's failure becomes a note."""
        cancel.check()
        engine = self._engine(model)
        shapes, dims = resolve_pins(model.main, engine, pins)
        if engine is None or not any(len(graph) or graph.declared for graph in model.graphs):
            if dims:
                raise no_such("dimension", next(iter(dims)), [])
            return Inference()
        engine.warm_up()
        inference = engine.infer(model, shapes, dims, cancel)
        if pins.dims:
            _check_names(engine, model, pins, inference, cancel)
            inference, dims = _with_implied_pins(engine, model, shapes, dims, inference, cancel)
        if inference.types and None not in inference.batch.dims:
            # An open batch hides sizes that costs need, as where a Reshape multiplies it.
            one_shapes, one_dims = BatchSurvey(model, inference.types).pins()
            at_one = one_shapes and engine.infer(model, shapes | one_shapes, dims | one_dims, cancel)
            # A model that is made for larger batches may not take a batch of one.
            if at_one and at_one.types and len(at_one.problems) <= len(inference.problems):
                run = Run(model.main, at_one.types, at_one.calls)
                return replace(inference, batch=inference.batch._replace(dims=at_one.batch.dims, at_one=run))
        return inference

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for engine in filter(None, self._engines.values()):
                engine.close()

    def _engine(self, model: Model) -> ShapeEngine | None:
        with self._lock:
            if model.dialect not in self._engines:
                engine = self._engines[model.dialect] = dialect_of(model).shape_engine(self._frameworks)
                if engine and self._closed:
                    engine.close()
            return self._engines[model.dialect]


def _check_names(
    engine: ShapeEngine, model: Model, pins: Pins, found: Inference, cancel: CancelToken
) -> None:
    main = model.main
    listed = dimension_names(main.inputs) + [size.name for size in found.data_sizes if size.value is None]
    listed += dimension_names(main.outputs)
    unknown = {name for name, _ in pins.dims}.difference(listed, pinnable_names(found))
    if unknown:
        unknown.difference_update(*(dimension_names(graph.declared) for graph in model.graphs))
    # Without the framework there is no telling which sizes depend on data.
    if unknown and found.types:
        # A size that seemed to depend on data may follow from the other pins.
        unknown.difference_update(pinnable_names(engine.infer(model, {}, {}, cancel)))
        if unknown:
            raise no_such("dimension", min(unknown), list(dict.fromkeys(listed)))


def _with_implied_pins(
    engine: ShapeEngine,
    model: Model,
    shapes: Mapping[Member, Shape],
    dims: dict[str, int],
    inference: Inference,
    cancel: CancelToken,
) -> tuple[Inference, dict[str, int]]:
    """Where `samples` is declared for `600*frames`, pinning it pins `frames`."""
    while True:
        check_bounds(inference, dims)
        implied, notes = implied_dims(inference.declared_sizes, dims)
        if implied.keys() <= dims.keys():
            return replace(inference, notes=[*inference.notes, *notes]), dims
        dims = implied | dims
        inference = engine.infer(model, shapes, dims, cancel)
