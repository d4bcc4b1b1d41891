"""What is wrong with a model, and where."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from graphdot.ir.faults import SyntaxFault
from graphdot.ir.graph import Graph
from graphdot.ir.members import MarkRole, Member
from graphdot.text.span import Span
from graphdot.text.wording import quoted

Severity = Literal["error", "warning", "info", "hint"]

SEVERITIES: dict[str, Severity] = {
    "syntax": "error",
    "unknown-field": "error",
    "missing-op": "error",
    "duplicate-name": "error",
    "unknown-input": "error",
    "bad-port": "error",
    "cycle": "error",
    "unknown-op": "warning",
    "removed-op": "error",
    "missing-opset": "error",
    "input-count": "error",
    "missing-attr": "error",
    "bad-attr": "error",
    "bad-tensor": "error",
    "bad-config": "error",
    "type-mismatch": "error",
    "shape-mismatch": "error",
    "stale-shape": "warning",
    "missing-external-data": "warning",
    "missing-companion": "info",
    "unsupported-op": "error",
    "runtime-refusal": "error",
    "signature-changed": "error",
    "over-budget": "error",
    "forbidden-op": "error",
    "bad-weight": "error",
    "bad-guard": "error",
    "run-failure": "error",
    "non-finite": "error",
    "divergence": "error",
}


class Fix(NamedTuple):
    """A replacement that would mend a problem."""

    title: str
    span: Span
    text: str


@dataclass(frozen=True)
class Problem:
    code: str
    severity: Severity
    message: str
    # None in a binary file.
    span: Span | None = None
    graph: Graph | None = None
    member: Member | None = None
    # Another place that the message speaks of, such as an earlier definition.
    related: tuple[str, Span] | None = None
    fix: Fix | None = None


class Finding(NamedTuple):
    """A problem before it has a place in the file, in which form it can be kept across edits."""

    member: Member
    code: str
    message: str
    role: MarkRole = "name"
    key: int | str = 0
    suggestion: str | None = None
    # In place of the code's usual one.
    severity: Severity | None = None
    # From the member's origin, for a part that `role` and `key` cannot name.
    span: Span | None = None

    def placed(self, graph: Graph) -> Problem:
        problem = problem_at(
            graph,
            self.member,
            self.code,
            self.message,
            self.role,
            self.key,
            severity=self.severity,
            suggestion=self.suggestion,
        )
        return replace(problem, span=self.span.shifted(graph.origin(self.member))) if self.span else problem


def syntax_problem(fault: SyntaxFault) -> Problem:
    fix = None
    if fault.replacement and fault.reach is not None:
        end = fault.span.start + fault.reach
        fix = Fix(f"Add the missing '{fault.replacement}'", Span(end, end), fault.replacement)
    elif fault.replacement is not None:
        title = f"Change to {quoted(fault.replacement)}" if fault.replacement else "Remove it"
        fix = Fix(title, fault.span, fault.replacement)
    return Problem(fault.code, fault.severity, fault.message, fault.span, fix=fix)


def defined_again(problem: Problem, first: Span | None) -> Problem:
    return replace(problem, related=("the first definition", first) if first else None)


def problem_at(
    graph: Graph,
    member: Member,
    code: str,
    message: str,
    role: MarkRole = "name",
    key: int | str = 0,
    *,
    severity: Severity | None = None,
    suggestion: str | None = None,
) -> Problem:
    """A problem on one part of a member. A `suggestion` is the text that likely belongs there."""
    span = graph.span(member, role, key)
    fix = None
    if suggestion is not None:
        message = f"{message}; did you mean '{suggestion}'?"
        fix = Fix(f"Change to '{suggestion}'", span, suggestion) if span else None
    return Problem(code, severity or SEVERITIES[code], message, span, graph, member, fix=fix)
