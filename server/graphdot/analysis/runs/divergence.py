"""Where two runs part, and how much error each node adds."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from graphdot.analysis.runs.counterparts import Counterparts
from graphdot.analysis.runs.result import DifferenceJson
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Node
from graphdot.runtimes.messages import Distance, Measured, Summary
from graphdot.runtimes.runner import Runner

# The relative errors that pass for rounding.
_FULL_PRECISION = 1e-4
_HALF_PRECISION = 2e-2
_QUANTIZED = 1e-1
# An error that is this many times that of all that follows shows that the two tensors are no counterparts.
_HEALED = 3
# The same, for a later tensor that has the same candidates.
_OUTDONE = 1.25
# What is left where sums cancel is all rounding, however large its relative error.
_NEGLIGIBLE = 1e-5


class Pair(NamedTuple):
    other: str
    distance: Distance

    @property
    def error(self) -> float:
        return self.distance["relative_error"]


Pairs = dict[Value, Pair]


def usual_tolerance(runs: Mapping[Runner, Measured]) -> float:
    """By the coarsest numbers that either model computes with."""
    dtypes = {summary["dtype"] for measured in runs.values() for summary in measured["tensors"].values()}
    members = [m for runner in runs for m in (*runner.graph.nodes, *runner.graph.initializers)]
    stored = [member.constant.type for member in members if member.constant]
    dtypes |= {of_type.dtype or "" for of_type in stored}
    has_scales = any(of_type.quantization for of_type in stored)
    is_narrow = any(
        dtype.startswith(("float8", "float4", "int4", "uint4", "int2", "uint2", "q")) for dtype in dtypes
    )
    has_layers = any(isinstance(m, Node) and m.float_op for m in members)
    has_quantizers = any(m.info.category == "quantization" for m in members) and any(
        "int8" in d for d in dtypes
    )
    if has_scales or is_narrow or has_layers or has_quantizers:
        return _QUANTIZED
    return _HALF_PRECISION if dtypes & {"float16", "bfloat16"} else _FULL_PRECISION


def paired(graph: Graph, found: Counterparts, own: Measured, other: Measured, tolerance: float) -> Pairs:
    """Each tensor with the candidate that turned out to be its counterpart."""
    pairs = _closest(found, own, other)
    for value, pair in list(pairs.items()):
        rivals = (pairs[rival].error for rival in found.rivals.get(value, ()) if rival in pairs)
        is_outdone = pair.error > _OUTDONE * min(rivals, default=math.inf) + _FULL_PRECISION
        if is_outdone and value not in found.certain:
            del pairs[value]
    return _without_strays(graph, pairs, found, tolerance)


def differences(graph: Graph, pairs: Pairs, followed: Measured | None) -> list[DifferenceJson]:
    """In the order of the flow. `followed` is a run in which each tensor took its counterpart's values."""
    wiring = graph.wiring
    # For each tensor: its error, and what of that the tensors after it start with.
    errors = {value: (pair.error, pair.error) for value, pair in pairs.items()}
    for value in pairs:
        made, left = followed["distances"].get(value.name, (None, None)) if followed else (None, None)
        if made and left:
            errors[value] = made["relative_error"], left["relative_error"]
    by_position: dict[int, list[Value]] = {}
    for value in pairs:
        by_position.setdefault(wiring.position[value.producer], []).append(value)
    inherited = [0.0] * len(wiring.members)
    listed: list[DifferenceJson] = []
    for at in wiring.order:
        for edge in wiring.incoming[at]:
            source = errors.get(Value(graph, wiring.members[edge.source], edge.port))
            inherited[at] = max(inherited[at], source[1] if source else inherited[edge.source])
        for value in by_position.get(at, ()):
            listed.append(_json(value, pairs[value], max(errors[value][0] - inherited[at], 0.0)))
    return listed


def first_divergence(
    listed: list[DifferenceJson], outputs: list[str], tolerance: float
) -> DifferenceJson | None:
    """The first node that alone adds too much. Else, if an output is off, the first tensor that is."""
    beyond = [each for each in listed if each["relativeError"] > tolerance]
    sudden = [each for each in beyond if each["addedError"] > tolerance]
    return next(iter(sudden or (beyond if any(each["tensor"] in outputs for each in beyond) else ())), None)


def _closest(found: Counterparts, own: Measured, other: Measured) -> Pairs:
    pairs = {}
    for value, names in found.candidates.items():
        distances = zip(names, own["distances"].get(value.name, ()), strict=False)
        measured = [Pair(name, distance) for name, distance in distances if distance]
        if value not in found.certain:
            summary = own["tensors"].get(value.name)
            measured = [p for p in measured if summary and _are_alike(p, summary, other["tensors"][p.other])]
        if measured:
            pairs[value] = min(measured, key=lambda pair: pair.error)
    return pairs


def _are_alike(pair: Pair, own: Summary, other: Summary) -> bool:
    """Truth values stand for no numbers, and integers that could not be dequantized are far from any."""
    kinds = {"float" if "float" in summary["dtype"] else summary["dtype"] for summary in (own, other)}
    is_mixed = len(kinds) > 1 and ("bool" in kinds or pair.error > 0.9)
    return pair.distance["other_shape"] is None and not is_mixed


def _without_strays(graph: Graph, pairs: Pairs, found: Counterparts, tolerance: float) -> Pairs:
    """A true error goes on to the tensors after it. That of a wrong pair is gone at the next right one."""
    wiring, kept = graph.wiring, dict(pairs)
    # For each member, the largest error among its outputs or the nearest compared tensors after them.
    onward: list[float | None] = [None] * len(wiring.members)
    for at in reversed(wiring.order):
        member = wiring.members[at]
        after: dict[int, list[float]] = {}
        for edge in wiring.outgoing[at]:
            error = onward[edge.target]
            after.setdefault(edge.port, []).extend([] if error is None else [error])
        errors = []
        for port in range(max(len(member.defines), max(after, default=0) + 1)):
            value, later = Value(graph, member, port), max(after.get(port, ()), default=None)
            pair = kept.get(value)
            if (
                pair
                and value not in found.outputs
                and _is_stray(pair, value in found.certain, later, tolerance)
            ):
                del kept[value]
                pair = None
            errors += [pair.error] if pair else [] if later is None else [later]
        onward[at] = max(errors, default=None)
    return kept


def _is_stray(pair: Pair, is_certain: bool, later: float | None, tolerance: float) -> bool:
    if pair.error <= tolerance:
        return False
    if later is None:
        return not is_certain
    if is_certain:
        is_noise = pair.distance["max_error"] < _NEGLIGIBLE and not pair.distance["unlike"]
        return later <= tolerance and (is_noise or pair.distance["other_shape"] is not None)
    return pair.error > _HEALED * later


def _json(value: Value, pair: Pair, added: float) -> DifferenceJson:
    distance = pair.distance
    is_comparable = distance["other_shape"] is None
    entry: DifferenceJson = {
        "node": value.producer.label,
        "tensor": value.name,
        "other": pair.other,
        "maxError": distance["max_error"] if is_comparable else None,
        "cosine": distance["cosine"] if is_comparable else None,
        "relativeError": pair.error,
        "addedError": added,
    }
    if distance["other_shape"] is not None:
        entry["otherShape"] = distance["other_shape"]
    if distance["unlike"]:
        entry["unlikeNonFinite"] = distance["unlike"]
    return entry
