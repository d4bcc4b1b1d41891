"""A survey of weights as programs get it, and as JSON."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypedDict

from graphdot.analysis.tensors.arrays import read_array
from graphdot.analysis.tensors.histogram import Histogram, histogram
from graphdot.analysis.tensors.statistics import Statistics
from graphdot.analysis.tensors.survey import Surveyed
from graphdot.cancel import NEVER, CancelToken
from graphdot.ir.graph import Graph
from graphdot.ir.types import Dim, Shape

if TYPE_CHECKING:
    from graphdot.ir.elements import Array


@dataclass(frozen=True, eq=False)
class Weight:
    """What a stored tensor holds. Its counts are None if it is `unreadable`."""

    name: str
    graph: Graph = field(repr=False)
    dtype: str | None
    shape: Shape | None
    bytes: int | None
    min: float | None
    max: float | None
    sparsity: float | None
    non_finite: int | None
    nans: int | None
    float16_overflows: int | None
    is_mask: bool
    is_bad: bool
    unused: bool
    duplicate_of: str | None
    unreadable: str | None
    _surveyed: Surveyed = field(repr=False)

    def array(self) -> Array:
        """Reads all of it."""
        return read_array(self._surveyed.stored)

    def histogram(self) -> Histogram | None:
        """Of its finite values; None if it has no range."""
        return histogram(self._surveyed.stored, self._surveyed.statistics)


class WeightJson(TypedDict):
    name: str
    graph: str
    dtype: str | None
    shape: list[Dim] | None
    bytes: int | None
    min: float | None
    max: float | None
    sparsity: float | None
    nonFinite: int | None
    nans: int | None
    float16Overflows: int | None
    isMask: bool
    isBad: bool
    unused: bool
    duplicateOf: str | None
    unreadable: str | None


class HistogramJson(TypedDict):
    counts: list[int]
    edges: list[float]


def weight_of(surveyed: Surveyed) -> Weight:
    stored = surveyed.stored
    found = surveyed.statistics or Statistics()
    is_read = not surveyed.unreadable
    return Weight(
        name=stored.name,
        graph=stored.graph,
        dtype=stored.tensor.type.dtype,
        shape=stored.tensor.type.shape,
        bytes=stored.bytes,
        min=found.min,
        max=found.max,
        sparsity=found.zeros / found.count if found.count else None,
        non_finite=found.non_finite if is_read else None,
        nans=found.nans if is_read else None,
        float16_overflows=found.float16_overflows if is_read else None,
        is_mask=surveyed.is_mask,
        is_bad=bool(surveyed.fault),
        unused=surveyed.unused,
        duplicate_of=surveyed.duplicate_of.name if surveyed.duplicate_of else None,
        unreadable=surveyed.unreadable or None,
        _surveyed=surveyed,
    )


def weight_json(surveyed: Surveyed) -> WeightJson:
    weight = weight_of(surveyed)
    return {
        "name": weight.name,
        "graph": weight.graph.id,
        "dtype": weight.dtype,
        "shape": None if weight.shape is None else list(weight.shape),
        "bytes": weight.bytes,
        "min": weight.min,
        "max": weight.max,
        "sparsity": weight.sparsity,
        "nonFinite": weight.non_finite,
        "nans": weight.nans,
        "float16Overflows": weight.float16_overflows,
        "isMask": weight.is_mask,
        "isBad": weight.is_bad,
        "unused": weight.unused,
        "duplicateOf": weight.duplicate_of,
        "unreadable": weight.unreadable,
    }


def histogram_json(surveyed: Surveyed, cancel: CancelToken = NEVER) -> HistogramJson | None:
    found = histogram(surveyed.stored, surveyed.statistics, cancel)
    return {"counts": found.counts, "edges": found.edges} if found else None
