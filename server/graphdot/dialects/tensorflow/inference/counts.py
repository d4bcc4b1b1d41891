"""Names the sizes that depend on data, such as the rows of a Where, and puts their pins in."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from graphdot.caching import lazy
from graphdot.inference.counts import LONGEST_SHAPE, Counts, is_from_data, open_places, size_stems, with_count
from graphdot.inference.facts import FactTuple, at
from graphdot.inference.messages import DataSizeResult
from graphdot.inference.program import Plan
from graphdot.inference.walks import Walk

_FIRST = (0, 0)
_ROWS: list[tuple[str, Counts]] = [
    (
        """Bincount NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV4
        NonMaxSuppressionWithOverlaps SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum
        SparseSegmentMean SparseSegmentSqrtN SparseSegmentSum Unique UniqueV2 Where""",
        {"_count": (_FIRST,)},
    ),
    (
        "ListDiff NonMaxSuppressionV5 SparseFillEmptyRows StringSplit StringSplitV2",
        {"_count": (_FIRST, (1, 0))},
    ),
    ("UniqueWithCounts UniqueWithCountsV2", {"_count": (_FIRST, (2, 0))}),
    ("Range", {"_len": (_FIRST,)}),
    ("DecodeBmp DecodeJpeg DecodePng", {"_height": (_FIRST,), "_width": ((0, 1),)}),
]
_COUNTS = {op: counts for ops, counts in _ROWS for op in ops.split()}
COUNTING_OPS = frozenset({*_COUNTS, "DynamicPartition"})
_SHAPE_READERS = ("Rank", "Shape", "ShapeN", "Size", "TensorListLength")


class DataSizes:
    def __init__(self, plans: list[Plan], pins: Mapping[str, int]) -> None:
        self._plans = plans
        self._pins = pins
        self.found: dict[str, DataSizeResult] = {}

    def pinned(self, walk: Walk, position: int, inputs: FactTuple, outputs: FactTuple) -> FactTuple:
        """The outputs of one of `COUNTING_OPS`. TensorFlow's shapes hold no names, so only a pin goes in."""
        plan = walk.plan
        item = plan.items[position]
        op = item.op
        # Most ranges are open only because the batch is.
        if op == "Range" and not is_from_data((ref[0] for ref in item.refs), partial(_sources, walk)):
            return outputs
        counts = _COUNTS.get(op) or {f"_count{port}": ((port, 0),) for port in range(len(outputs))}
        for suffix, places in counts.items():
            places = open_places(places, [fact.shape for fact in outputs])
            if not places:
                continue
            name = self._stems[plan.index, position] + suffix
            pin = self._pins.get(name)
            most = at(inputs, 0).size if op in ("Unique", "Where") else None
            unpinned = places if pin is None else ()
            self.found[name] = DataSizeResult(name, plan.index, position, (), pin, most, unpinned)
            outputs = tuple(
                fact._replace(shape=with_count(fact.shape, port, places, pin))
                for port, fact in enumerate(outputs)
            )
        return outputs

    @lazy
    def _stems(self) -> dict[tuple[int, int], str]:
        nodes = {
            (plan.index, position): item.name
            for plan in self._plans
            for position, item in enumerate(plan.items)
            if item.op in COUNTING_OPS
        }
        return dict(zip(nodes, size_stems(list(nodes.values()))))


def _sources(walk: Walk, name: str) -> list[str] | None:
    position = walk.plan.producers.get(name)
    if position is None:
        return []
    item = walk.plan.items[position]
    fact = at(walk.facts[position], 0)
    if item.op == "Const" or item.op in _SHAPE_READERS or fact.is_constant:
        return []
    if item.op == "Placeholder" or fact.size is None or fact.size > LONGEST_SHAPE:
        return None
    return [ref[0] for ref in item.refs]
