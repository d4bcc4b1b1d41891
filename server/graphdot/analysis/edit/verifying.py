"""Whether edits have broken a model. What was wrong with it before is not held against them."""

from collections import Counter
from collections.abc import Sequence

from graphdot.analysis.analyse import with_inference
from graphdot.analysis.checks.run import check
from graphdot.analysis.edit.context import Context
from graphdot.errors import Refused
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Model
from graphdot.ir.members import Node
from graphdot.ir.problems import Problem
from graphdot.text.wording import quoted

_NAMED = 5


def new_errors(context: Context, original: Model) -> list[str]:
    errors = _errors(context, context.model)
    known = _errors(context, original) if errors else []
    # Names may have changed, so a problem is new only where there are more of its kind.
    grown = Counter(map(_kind, errors)) - Counter(map(_kind, known))
    said = set(map(described, known))
    found = [described(problem) for problem in errors if _kind(problem) in grown]
    return [text for text in found if text not in said] or found


def described(problem: Problem) -> str:
    return f"{quoted(problem.member.label)}: {problem.message}" if problem.member else problem.message


def refusal(obstacles: Sequence[str]) -> Refused:
    more = f"; and {len(obstacles) - _NAMED:,} more" * (len(obstacles) > _NAMED)
    return Refused(f"the edited model would not run: {'; '.join(obstacles[:_NAMED])}{more}")


def _errors(context: Context, model: Model) -> list[Problem]:
    inferrer = context.inferrer
    checked = Analysis(model, problems=check(model, context.cancel))
    analysis = with_inference(checked, inferrer.infer(model, cancel=context.cancel), inferrer)
    return list(filter(_is_fatal, analysis.problems))


def _is_fatal(problem: Problem) -> bool:
    """An unknown op is only a warning, since it may be the user's own. One without a domain hardly is."""
    if problem.code == "unknown-op" and isinstance(problem.member, Node):
        return not problem.member.domain
    return problem.severity == "error"


def _kind(problem: Problem) -> tuple[str, str]:
    return problem.code, problem.member.what if problem.member else ""
