"""Puts checks and inferred shapes together into the analysis of a model."""

import functools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from graphdot.analysis.checks.run import check, in_file_order
from graphdot.analysis.shapes import Inferrer
from graphdot.errors import InvalidOption
from graphdot.inference.engine import Inference
from graphdot.inference.pins import NO_PINS, Pins
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Model
from graphdot.ir.members import Node
from graphdot.ir.problems import SEVERITIES


def analyse(
    model: Model, *, infer: bool = True, pins: Pins = NO_PINS, inferrer: Inferrer | None = None
) -> Analysis:
    """Waits for all of it. The language server takes the same steps one at a time."""
    if not infer:
        return Analysis(model, problems=check(model))
    inferrer = inferrer or shared_inferrer()
    inferrer.warm_up(model)
    return with_inference(Analysis(model, problems=check(model)), inferrer.infer(model, pins), inferrer)


def with_inference(checked: Analysis, inference: Inference, inferrer: Inferrer) -> Analysis:
    def at_shapes(shapes: Mapping[str, Sequence[int | None]]) -> Analysis:
        return with_inference(checked, inferrer.infer(checked.model, Pins.parse(shapes, {})), inferrer)

    broken = {problem.member for problem in checked.problems if problem.severity == "error"}
    problems = [
        problem
        for problem in checked.problems
        if not (problem.code == "unknown-op" and isinstance(problem.member, Node))
        or problem.member.op not in inference.known_ops
        or problem.member.signature(problem.graph or checked.model.main)
    ]
    problems += [
        problem for problem in inference.problems if problem.member is None or problem.member not in broken
    ]
    return Analysis(
        checked.model,
        inference.types,
        in_file_order(problems),
        notes=inference.notes,
        lacks_tensorflow=inference.framework_missing,
        calls=inference.calls,
        batch=inference.batch,
        data_sizes=inference.data_sizes,
        at_shapes=at_shapes,
    )


def silenced(analysis: Analysis, codes: Collection[str]) -> Analysis:
    return (
        replace(analysis, problems=[p for p in analysis.problems if p.code not in codes])
        if codes
        else analysis
    )


def validate_codes(codes: Collection[str]) -> frozenset[str]:
    for code in codes:
        if code not in SEVERITIES:
            raise InvalidOption(f"unknown diagnostic code {code!r}; choose from {', '.join(SEVERITIES)}")
    return frozenset(codes)


@functools.cache
def shared_inferrer() -> Inferrer:
    return Inferrer()
