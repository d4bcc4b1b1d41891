"""What a model adds to its Python source: a hint at the end of each line, and a hover."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from graphdot.analysis.costs.wording import cost_notes, flops_text
from graphdot.ide.markdown import code, plain
from graphdot.ir.analysis import Analysis
from graphdot.source.figures import LineFigures, figures_of
from graphdot.source.locator import Locator
from graphdot.source.python_text import Line
from graphdot.source.records import RecordedLine
from graphdot.text.wording import counted

_LISTED_OPS = 12
_LISTED_SHAPES = 8


class LinkedLine(NamedTuple):
    now: Line
    recorded: RecordedLine
    figures: LineFigures


def linked_lines(analysis: Analysis, locator: Locator, path: Path) -> dict[int, LinkedLine]:
    """By their number now, from 1. Their figures are worked out when asked for."""
    found = locator.record_of(analysis.model, path)
    if found is None:
        return {}
    file, version = found
    linked = {}
    for old, new in version.places.items():
        recorded, now = file.lines[old], version.text.lines[new - 1]
        if recorded.uses and not recorded.is_export:
            linked[new] = LinkedLine(now, recorded, figures_of(analysis, recorded, is_in_loop=now.is_in_loop))
    return linked


def line_markdown(model_name: str, figures: LineFigures) -> str:
    calls = len(figures.results)
    heading = f"**{counted(len(figures.nodes), 'node')}** of {code(model_name)}"
    blocks = [heading + (f", over {calls:,} calls" if calls > 1 else ""), *_shapes(figures)]
    ops = [code(op) + (f" ×{count:,}" if count > 1 else "") for op, count in figures.ops.most_common()]
    blocks.append("**Ops** " + " · ".join(ops[:_LISTED_OPS] + ["…"] * (len(ops) > _LISTED_OPS)))
    cost = figures.cost
    totals = [counted(cost.parameters, "parameter") if cost.parameters else "", flops_text(cost)]
    if any(totals):
        blocks.append("**Cost** " + " · ".join(map(code, filter(None, totals))))
    return "\n\n".join(
        blocks + [plain(note) for note in cost_notes(cost) if cost.is_partial and cost.uncounted]
    )


def _shapes(figures: LineFigures) -> Iterator[str]:
    calls: dict[str, int] = {}
    for results in filter(None, figures.results):
        text = ", ".join(code(result.describe() or "?") for result in results[:_LISTED_SHAPES])
        text += ", …" * (len(results) > _LISTED_SHAPES)
        calls[text] = calls.get(text, 0) + 1
    if len(calls) == 1:
        yield f"**Computes** {next(iter(calls))}"
    elif calls:
        rows = [f"- {text} in {counted(count, 'call')}" for text, count in calls.items()]
        yield "\n".join(["**Computes**", *rows[:_LISTED_SHAPES], *["- …"] * (len(rows) > _LISTED_SHAPES)])
