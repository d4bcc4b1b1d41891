"""Runs every check that needs no inference, and keeps one fault from being reported many times."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from graphdot.analysis.checks.edges import check_edges
from graphdot.analysis.checks.names import check_colocation, check_duplicates, check_inputs, check_results
from graphdot.analysis.checks.ops import check_ops
from graphdot.cancel import NEVER, CancelToken
from graphdot.dialects.registry import dialect_of
from graphdot.ir.graph import Model
from graphdot.ir.problems import Problem, syntax_problem
from graphdot.limits import MAX_PROBLEMS
from graphdot.text.span import Span

# Where no member could be read, a name may be defined within this many characters of the error.
_BROKEN_TEXT_REACH = 400


def check(model: Model, cancel: CancelToken = NEVER) -> list[Problem]:
    """After an edit, this looks again only at what the edit could have changed."""
    bodies = [body for root in model.bodies for body in (root, *root.functions)]
    for body in bodies:
        for segment, _ in body.segments:
            cancel.check()
            segment.index()
            bodies += [inner for node in segment.owners for _, inner in node.bodies]
    faults = model.find_syntax_problems(cancel)
    syntax = sorted(map(syntax_problem, faults), key=lambda problem: problem.severity != "error")
    syntax = [_with_member(model, problem) for problem in syntax[:MAX_PROBLEMS]]
    errors = [problem for problem in syntax if problem.severity == "error"]
    broken = {problem.member for problem in errors} - {None}
    unread = "".join(_broken_text(model, problem) for problem in errors)
    structure = (
        p
        for p in _check_structure(model, cancel, well_formed=not errors)
        if p.member not in broken and not _names(p, unread)
    )
    return in_file_order([*syntax, *structure])


def in_file_order(problems: Iterable[Problem]) -> list[Problem]:
    return sorted(problems, key=lambda problem: problem.span or Span(0, 0))


def _check_structure(model: Model, cancel: CancelToken, *, well_formed: bool) -> Iterator[Problem]:
    dialect = dialect_of(model)
    weights_elsewhere = dialect.lacks_companion(model)
    graphs, lenient = model.graphs, weights_elsewhere or model.companion is not None

    def in_each_graph(check: Callable[..., Iterator[Problem]], **settings: Any) -> Iterator[Problem]:
        return (problem for graph in graphs for problem in check(graph, **settings))

    checks: list[Iterable[Problem]] = [
        in_each_graph(check_duplicates),
        in_each_graph(check_inputs, weights_elsewhere=weights_elsewhere, cancel=cancel),
        () if lenient else in_each_graph(check_colocation),
        # A syntax error may have cost a function the rest of its text.
        in_each_graph(check_results) if well_formed else (),
        in_each_graph(check_edges, cancel=cancel),
        check_ops(graphs, lenient=lenient, cancel=cancel),
    ]
    # The consumer of a graph whose weights lie elsewhere is not the framework, and has other rules.
    if not lenient:
        own = dialect.checks
        checks += [check(model, cancel) for check in own.of_members]
        checks += [check(model, cancel) for check in own.of_whole_file if well_formed]
    for problems in checks:
        yield from islice(problems, MAX_PROBLEMS)


def _with_member(model: Model, problem: Problem) -> Problem:
    found = model.member_at(problem.span.start) if problem.span else None
    return replace(problem, graph=found[0], member=found[1]) if found else problem


def _broken_text(model: Model, problem: Problem) -> str:
    """The text around a syntax error that may have lost a definition."""
    member = problem.member
    # A misspelt field may be one more output of a node that lists its outputs.
    lists_more = member and problem.code == "unknown-field" and not member.is_read_by_name
    if model.text is None or problem.span is None or (member and any(member.defines) and not lists_more):
        return ""
    span = problem.graph.span(problem.member) if problem.graph and problem.member else None
    start, end = span or (problem.span.start, problem.span.start + _BROKEN_TEXT_REACH)
    return model.text.slice(start, min(end, start + 10 * _BROKEN_TEXT_REACH))


def _names(problem: Problem, unread: str) -> bool:
    """Whether the problem is an unknown input whose definition may lie in text that could not be read."""
    text = problem.graph.model.text if problem.graph else None
    if not unread or problem.code != "unknown-input" or not (text and problem.span):
        return False
    return any(f'{opening}{text.slice(*problem.span)}"' in unread for opening in '":')
