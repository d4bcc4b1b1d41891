"""Colours boxes by the numbers of an overlay."""

from graphdot.analysis.overlays.apply import chosen_series, unmatched_note
from graphdot.drawing.styles.default.heat import SHARES, comparable, heat_color
from graphdot.drawing.themes import Theme
from graphdot.ir.members import Member
from graphdot.ir.overlay import Overlay, Series, place_of
from graphdot.view.scene import Box, Scene

_NO_DATA = "There is no data to colour by. Run the model, or give node data."


class DataHeat:
    """Relative to the largest figure on show. A group has the total of all its nodes, drawn or not."""

    def __init__(self, overlay: Overlay | None, measure: str | None, scene: Scene, theme: Theme) -> None:
        self._overlay, self._theme = overlay, theme
        self._series = chosen_series(overlay, measure) if overlay else Series("", {})
        totals = {
            box: self._series.total(box.frame.graph, _members(box))
            for box in scene.boxes
            if box.kind != "stub"
        }
        self._totals = {box: total for box, total in totals.items() if total is not None}
        sizes = {box: abs(total) for box, total in self._totals.items() if total and not box.exemplar}
        # A frame that has only the figure of its largest box would hide which that is.
        rated = comparable(sizes) if self._series.adds_up else []
        self._rated = {box: sizes[box] for box in sizes if not box.open} | {box: sizes[box] for box in rated}
        self._most = max(self._rated.values(), default=0)

    def fill(self, box: Box) -> str | None:
        if box not in self._rated:
            return None
        return heat_color(self._theme, sum(self._rated[box] <= self._most * share for share in SHARES[1:]))

    def text(self, box: Box) -> str:
        series = self._series
        if box not in self._totals:
            place = box.member and not box.group and place_of(box.frame.graph, box.member)
            return series.words.get(place, "") if place else ""
        figure = series.text(self._totals[box])
        if box.group and not series.adds_up:
            figure = f"up to {figure}"
        figure = figure if series.in_seconds else f"{self._label}: {figure}"
        return figure + " in all" * bool(box.exemplar and series.adds_up) + " (stale)" * self._is_stale

    def notes(self) -> list[str]:
        if self._overlay is None:
            return [_NO_DATA]
        return list(filter(None, [unmatched_note(self._overlay)]))

    def legend(self) -> dict[str, str]:
        bounds = [self._most, *(float(f"{self._most * share:.3g}") for share in SHARES[1:])]
        labels = [f"up to {self._series.text(bound)}" for bound in bounds]
        labels[0] = f"{self._label} {labels[0]}" + " (stale)" * self._is_stale
        return {label: heat_color(self._theme, level) for level, label in enumerate(labels) if self._most}

    @property
    def _label(self) -> str:
        title = self._series.title
        return title.lower() if self._overlay and self._overlay.is_run else title

    @property
    def _is_stale(self) -> bool:
        return bool(self._overlay and self._overlay.stale)


def _members(box: Box) -> list[Member]:
    outline = box.frame.outline
    leaves = box.group.positions if box.group else [] if box.position is None else [box.position]
    return [outline.members[at] for leaf in leaves for at in outline.with_guests(leaf)]
