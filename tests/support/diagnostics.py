"""Texts that carry their expected diagnostics inline, as `⟦code|text⟧`."""

import re

from graphdot.analysis.checks.run import check
from graphdot.reading.read import read_text

MARK = re.compile(r"⟦([\w-]+)\|(.*?)⟧", re.S)


def unmarked(annotated):
    return MARK.sub(r"\2", annotated)


def diagnosed(annotated, says=""):
    """The problems of the text, which must be the marked ones and no others."""
    wanted = []
    for mark in MARK.finditer(annotated):
        start = len(unmarked(annotated[: mark.start()]))
        wanted.append((mark[1], (start, start + len(mark[2]))))
    problems = check(read_text(unmarked(annotated)))
    messages = [problem.message for problem in problems]
    assert [(problem.code, problem.span) for problem in problems] == wanted, messages
    assert says in " ".join(messages), messages
    return problems


def verdicts(problems):
    return [(problem.code, problem.severity) for problem in problems]
