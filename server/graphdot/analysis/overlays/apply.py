"""Puts an overlay on an analysis, and chooses the series of it to show."""

from contextlib import suppress
from dataclasses import replace

from graphdot.errors import InvalidOption, NodeNotFound
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph
from graphdot.ir.overlay import Mark, Overlay, Series
from graphdot.ir.problems import Problem, problem_at
from graphdot.text.wording import counted, first_few, quoted

_CODES = ("run-failure", "non-finite", "divergence")
_LISTED_NAMES = 5


def with_overlay(analysis: Analysis, overlay: Overlay | None) -> Analysis:
    """In place of any that it had. The overlay's marks become problems."""
    if overlay is None and analysis.overlay is None:
        return analysis
    problems = [problem for problem in analysis.problems if problem.code not in _CODES]
    if overlay:
        problems += [_problem(analysis.model.main, mark, overlay.stale) for mark in overlay.marks]
    return replace(analysis, problems=problems, overlay=overlay)


def chosen_series(overlay: Overlay, measure: str | None) -> Series:
    if measure and measure not in overlay.series:
        choices = f"choose from {first_few(list(overlay.series))}" if overlay.series else "it has none"
        raise InvalidOption(f"the data has no measure {measure!r}; {choices}")
    return overlay.series[measure] if measure else next(iter(overlay.series.values()), Series("value", {}))


def unmatched_note(overlay: Overlay) -> str:
    """Empty if every name was found."""
    names = [quoted(name) for name in overlay.unmatched[: _LISTED_NAMES + 1]]
    count = len(overlay.unmatched)
    verb = "matches" if count == 1 else "match"
    listed = first_few(names, _LISTED_NAMES)
    return f"{counted(count, 'name')} of {overlay.source} {verb} no node: {listed}" if count else ""


def _problem(graph: Graph, mark: Mark, is_stale: bool) -> Problem:
    problem = Problem(mark.code, "error", mark.message)
    with suppress(NodeNotFound):
        if mark.node:
            problem = problem_at(graph, graph.member(mark.node), mark.code, mark.message)
    return replace(problem, severity="warning", message=f"Stale: {mark.message}") if is_stale else problem
