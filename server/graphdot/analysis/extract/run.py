"""Writes a part of a model as a model of its own."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from graphdot.analysis.extract.cut import between, boundary, find_values
from graphdot.analysis.extract.inside import graph_with, lifted
from graphdot.analysis.extract.target import check_target, write_part
from graphdot.cancel import NEVER, CancelToken
from graphdot.errors import InvalidGraph, InvalidOption
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Member
from graphdot.ir.types import ValueType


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
    within: str = "",
    force: bool = False,
    cancel: CancelToken = NEVER,
) -> Extracted:
    """`within` is the id or the name of the graph, where the names alone do not tell it."""
    model = analysis.model
    check_target(model, target, force=force)
    graph = model.graph(within) if within else graph_with(model, inputs, outputs)
    # What a subgraph captures is an input in any case.
    named = [name for name in inputs if name not in graph.body.captured or not graph.parent]
    cuts = [value for name in named for value in find_values(graph, name)]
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
    if outside := lifted(analysis, graph):
        analysis, graph = outside, outside.model.roots[analysis.model.roots.index(graph.root)]
        inputs, outputs = (
            [find_values(graph, value.name)[0] for value in side] for side in (inputs, outputs)
        )
    part = between(analysis, graph, inputs, outputs)
    for member in part.members if outside else ():
        if member.what == "input" or member.info.is_input:
            _check_feedable(member.name, analysis.output_types(graph, member)[0])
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


def _check_feedable(name: str, found: ValueType) -> None:
    if found.dtype in (None, "resource", "variant"):
        kind = f"a {found.dtype} handle" if found.dtype else "of no known type"
        raise InvalidOption(f"the part needs {name!r}, which is {kind} and cannot become an input")
