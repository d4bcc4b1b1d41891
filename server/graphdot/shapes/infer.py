"""Shape inference for a model of any dialect."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from graphdot.cancel import NEVER, CancelToken
from graphdot.ir.members import Member
from graphdot.ir.model import Model
from graphdot.ir.problems import Problem
from graphdot.ir.types import ValueType
from graphdot.shapes.pins import NO_PINS, Pins


@dataclass(frozen=True)
class Inference:
    types: Mapping[Member, tuple[ValueType, ...]] = field(default_factory=dict)
    problems: Sequence[Problem] = ()
    notes: Sequence[str] = ()
    tensorflow_missing: bool = False
    known_ops: frozenset[str] = frozenset()


class Inferrer:
    def __init__(self, python: str | None = None, op_libraries: Sequence[str] = ()) -> None:
        self._python = python
        self._op_libraries = tuple(op_libraries)

    def applies_to(self, model: Model) -> bool:
        return model.dialect in ("tensorflow", "onnx")

    def warm_up(self, model: Model) -> None:
        """Starts the model's worker, without waiting for it."""

    def infer(self, model: Model, pins: Pins = NO_PINS, cancel: CancelToken = NEVER) -> Inference:
        cancel.check()
        return Inference()

    def close(self) -> None:
        """Ends the workers."""
