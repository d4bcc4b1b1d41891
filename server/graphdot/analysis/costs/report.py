"""A whole model's costs as the JSON that users script against."""

from typing import TypedDict

from graphdot.analysis.costs.cache import KeyValueCache
from graphdot.analysis.costs.cost import CostJson, cost_json
from graphdot.analysis.costs.peak import Peak
from graphdot.analysis.costs.summary import Costs, OpCost


class OpJson(TypedDict):
    nodes: int
    flops: int | None
    uncounted: int
    sizeless: int


class TensorJson(TypedDict):
    name: str
    graph: str
    bytes: int


class PeakJson(TypedDict):
    bytes: int
    isLowerBound: bool
    sizes: dict[str, int]
    node: str
    graph: str
    tensors: list[TensorJson]


class CacheJson(TypedDict):
    inputs: list[str]
    outputs: list[str]
    bytes: int | None
    bytesFormula: str | None
    bytesPerToken: int | None


class CostsJson(CostJson):
    batchAssumed: bool
    dimensions: dict[str, str | None]
    uncounted: dict[str, int]
    unsized: dict[str, int]
    sizeless: dict[str, int]
    notes: list[str]
    ops: dict[str, OpJson]
    peakActivationBytes: int | None
    peak: PeakJson | None
    keyValueCache: CacheJson | None


def costs_json(costs: Costs) -> CostsJson:
    total = costs.total
    return {
        **cost_json(total),
        "batchAssumed": total.batch_assumed,
        "dimensions": costs.dimensions,
        "uncounted": dict(total.uncounted),
        "unsized": dict(total.unsized),
        "sizeless": dict(total.sizeless),
        "notes": costs.notes,
        "ops": {op: _op(cost) for op, cost in costs.ops.items()},
        "peakActivationBytes": costs.peak_activation_bytes,
        "peak": _peak(costs.peak) if costs.peak else None,
        "keyValueCache": _cache(costs.cache) if costs.cache else None,
    }


def _op(cost: OpCost) -> OpJson:
    return {"nodes": cost.nodes, "flops": cost.flops, "uncounted": cost.uncounted, "sizeless": cost.sizeless}


def _peak(peak: Peak) -> PeakJson:
    return {
        "bytes": peak.bytes,
        "isLowerBound": bool(peak.unsized),
        "sizes": dict(peak.sizes),
        "node": peak.node.label,
        "graph": peak.graph.id,
        "tensors": [{"name": t.name, "graph": t.value.graph.id, "bytes": t.bytes} for t in peak.tensors],
    }


def _cache(cache: KeyValueCache) -> CacheJson:
    return {
        "inputs": list(cache.inputs),
        "outputs": list(cache.outputs),
        "bytes": cache.bytes,
        "bytesFormula": cache.bytes_formula,
        "bytesPerToken": cache.bytes_per_token,
    }
