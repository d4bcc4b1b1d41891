"""Infers a model again at other sizes, where its free dimensions have no names to compute with."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from graphdot.analysis.costs.dimensions import Dimensions
from graphdot.analysis.costs.model import RunOfAnyBatch
from graphdot.errors import InvalidOption
from graphdot.ir.analysis import Analysis, Batch, Run
from graphdot.ir.members import Member
from graphdot.ir.types import Dim, Shape, ValueType

# A prime that is larger than what a model adds to its batch, so that the two can be told apart.
_OTHER_BATCH = 1009

Types = Mapping[Member, tuple[ValueType, ...]]


def at_example_shapes(analysis: Analysis, dimensions: Dimensions) -> Analysis:
    """With a size for each nameless axis of an input. A batch needs none, as it counts as 1."""
    if not analysis.inferred or not any(None in shape[1:] for shape in dimensions.inputs.values()):
        return analysis
    shapes = {member: dimensions.example_shape(shape) for member, shape in dimensions.inputs.items()}
    return _pinned(analysis, shapes) or analysis


def with_named_batch(analysis: Analysis, dimensions: Dimensions) -> Analysis | None:
    """Each size that follows from the batch becomes a formula, from its values at two batches."""
    at_one = analysis.batch.at_one
    batches = {dim for shape in dimensions.inputs.values() for dim in shape[:1] if isinstance(dim, str)}
    if at_one is None or len(batches) > 1:
        return None
    shapes = {
        member: shape if isinstance(shape[0], int) else (_OTHER_BATCH, *shape[1:])
        for member, shape in dimensions.inputs.items()
    }
    other = _pinned(analysis, shapes)
    if other is None:
        return None
    variable = next(iter(dimensions.batches), None) or dimensions.unnamed_batch
    fitted = _Fit(variable, dimensions).run(at_one, Run(at_one.graph, other.inferred, other.calls))
    batch = Batch(frozenset({variable}), may_derive=False)
    return replace(analysis, inferred=fitted.inferred, calls=fitted.calls, batch=batch)


def _pinned(analysis: Analysis, shapes: Mapping[Member, Shape]) -> Analysis | None:
    """None if the model does not take these sizes."""
    sizes = {m.name: [dim if isinstance(dim, int) else None for dim in shape] for m, shape in shapes.items()}
    if analysis.at_shapes is None:
        return None
    try:
        pinned = analysis.at_shapes(sizes)
    except InvalidOption:
        return None
    return pinned if pinned.inferred and _errors(pinned) <= _errors(analysis) else None


def _errors(analysis: Analysis) -> int:
    return sum(problem.severity == "error" for problem in analysis.problems)


class _Fit:
    """Joins what was inferred at a batch of one with what was at `_OTHER_BATCH`."""

    def __init__(self, variable: str, dimensions: Dimensions) -> None:
        self._dimensions = dimensions
        self._variable = variable
        self._runs: dict[tuple[Run, Run], Run] = {}

    def run(self, one: Run, other: Run) -> Run:
        if (one, other) not in self._runs:
            calls = {node: self._started(runs, other.calls.get(node, ())) for node, runs in one.calls.items()}
            types = self._types(one.inferred, other.inferred)
            turns = self._dimensions.size(self._dim(one.times, other.times))
            times = None if turns is None else one.times
            self._runs[one, other] = RunOfAnyBatch(one.graph, types, calls, times, turns)
        return self._runs[one, other]

    def _started(self, ones: Sequence[Run], others: Sequence[Run]) -> list[Run]:
        is_alike = [run.graph for run in ones] == [run.graph for run in others]
        return list(map(self.run, ones, others)) if is_alike else []

    def _types(self, one: Types, other: Types) -> Types:
        return {member: tuple(map(self._type, row, other.get(member, ()))) for member, row in one.items()}

    def _type(self, one: ValueType, other: ValueType) -> ValueType:
        if one.shape is None or other.shape is None or len(one.shape) != len(other.shape):
            return one._replace(shape=None)
        return one._replace(shape=tuple(map(self._dim, one.shape, other.shape)))

    def _dim(self, one: Dim, other: Dim) -> Dim:
        if one == other:
            return one
        if not (isinstance(one, int) and isinstance(other, int)):
            return None
        slope = round(other / _OTHER_BATCH)
        offset = other - slope * _OTHER_BATCH
        return f"{slope}*{self._variable} + {offset}" if slope + offset == one else None
