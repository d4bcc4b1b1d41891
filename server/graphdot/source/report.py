"""A model's lines of Python, as `graphdot source` and `graphdot.source_lines` give them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from graphdot.analysis.costs.cost import Cost
from graphdot.ir.analysis import Analysis
from graphdot.ir.members import Node
from graphdot.ir.types import Shape
from graphdot.source.figures import LineFigures, figures_of
from graphdot.source.locator import Location, Locator, location_among
from graphdot.source.records import recorded_files


@dataclass(frozen=True, kw_only=True)
class SourceLine(Location):
    """A line that made nodes, itself or through what it called."""

    # What an editor shows beside it.
    hint: str
    # For each call, the shapes of what it computes.
    shapes: Sequence[Sequence[Shape | None]] = field(repr=False)
    ops: Mapping[str, int] = field(repr=False)
    nodes: Sequence[Node] = field(repr=False)
    cost: Cost = field(repr=False)


def source_lines(analysis: Analysis, locator: Locator) -> list[SourceLine]:
    """By file and then by line."""
    found = []
    for _, file in sorted(recorded_files(analysis.model).items()):
        best = locator.best_versions(analysis.model, file, anywhere=True)
        for _, line in sorted(file.lines.items()):
            if line.uses and not line.is_export:
                place = location_among(best, line.frame)
                now = best[0].text.line(place.line) if place.line else None
                figures = figures_of(analysis, line, is_in_loop=bool(now and now.is_in_loop))
                found.append(_source_line(place, figures))
    return found


def _source_line(place: Location, figures: LineFigures) -> SourceLine:
    return SourceLine(
        **vars(place),
        hint=figures.hint,
        shapes=[[result.shape for result in results] for results in figures.results],
        ops=dict(figures.ops.most_common()),
        nodes=figures.nodes,
        cost=figures.cost,
    )
