"""Writes a part of a model as a model of its own."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from graphdot.analysis.extract.cut import between, boundary, find_values, graph_with, inside_error
from graphdot.analysis.extract.target import check_target, write_part
from graphdot.cancel import NEVER, CancelToken
from graphdot.errors import InvalidGraph, InvalidOption
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Member


@dataclass(frozen=True)
class Extracted:
    """What was written. `inputs` and `outputs` are the names of tensors in the new model."""

    path: Path
    inputs: list[str]
    outputs: list[str]
    nodes: int
    notes: list[str]


def extract_named(
    analysis: Analysis,
    inputs: Sequence[str],
    outputs: Sequence[str],
    target: Path,
    *,
    force: bool = False,
    cancel: CancelToken = NEVER,
) -> Extracted:
    check_target(analysis.model, target, force=force)
    graph = graph_with(analysis.model, [*inputs, *outputs])
    cuts = [value for name in inputs for value in find_values(graph, name)]
    ends = [value for name in outputs for value in find_values(graph, name)]
    return _extract(analysis, graph, cuts, ends, target, force, cancel)


def extract_selected(
    analysis: Analysis,
    graph: Graph,
    members: Collection[Member],
    target: Path,
    *,
    force: bool = False,
    cancel: CancelToken = NEVER,
) -> Extracted:
    check_target(analysis.model, target, force=force)
    if graph.parent and not graph.body.signature_keys and members:
        raise inside_error(graph, next(iter(members)).label)
    return _extract(analysis, graph, *boundary(graph, members), target, force, cancel)


def _extract(
    analysis: Analysis,
    graph: Graph,
    inputs: Sequence[Value],
    outputs: Sequence[Value],
    target: Path,
    force: bool,
    cancel: CancelToken,
) -> Extracted:
    if not outputs:
        raise InvalidOption("the part has no output; choose at least one node that computes a value")
    for problem in analysis.model.find_syntax_problems(cancel):
        # What was not understood would be lost without a word.
        if problem.severity == "error":
            raise InvalidGraph(f"its text has an error ({problem.message}); see `graphdot check`")
    part = between(analysis, graph, inputs, outputs)
    draft = write_part(part, target, force=force, cancel=cancel)
    notes = list(draft.notes)
    if inputs and (others := draft.inputs[len(part.cuts) :]):
        notes.append(f"The outputs also need the model's own input {', '.join(map(repr, others))}.")
    if rankless := [
        value.name for value, found in part.cuts.items() if not found.element and found.shape is None
    ]:
        notes.append(f"No shape is known for the input {', '.join(map(repr, rankless))}.")
    if any(problem.code == "unknown-field" for problem in analysis.problems):
        notes.append("Fields that GraphDot does not know are left out.")
    return Extracted(target, draft.inputs, draft.outputs, draft.nodes, notes)
