"""Colours boxes by what they cost."""

from collections.abc import Callable
from typing import NamedTuple

from graphdot.analysis.costs.cost import Cost
from graphdot.analysis.costs.wording import flops_text, format_bytes, format_count, parameters_text
from graphdot.drawing.themes import Theme, mix
from graphdot.ir.analysis import Analysis
from graphdot.view.scene import Box, Scene
from graphdot.view.summary import box_cost


class Measure(NamedTuple):
    amount: Callable[[Cost], int | None]
    text: Callable[[Cost], str]
    # How the legend writes an amount.
    unit: Callable[[int], str]


MEASURES = {
    "flops": Measure(lambda cost: cost.flops, flops_text, lambda n: f"{format_count(n)} FLOPs"),
    "parameters": Measure(
        lambda cost: cost.parameters, parameters_text, lambda n: f"{format_count(n)} params"
    ),
    "bytes": Measure(
        lambda cost: cost.activation_bytes,
        lambda cost: f"{format_bytes(cost.activation_bytes)} out",
        format_bytes,
    ),
}

_HOT = "#f03b20"
_WARM = "#fec44f"
# Costs span orders of magnitude, so each step is this many times the one below.
_STEP = 3
_LEVELS = 5


class Heat:
    """Relative to the dearest box on show."""

    def __init__(self, analysis: Analysis, scene: Scene, theme: Theme, measure: Measure) -> None:
        self._theme, self._measure = theme, measure
        boxes = (box for box in scene.boxes if not box.open and box.kind in ("op", "group"))
        self._costs = {box: box_cost(analysis, box) for box in boxes}
        self._most = max((measure.amount(cost) or 0 for cost in self._costs.values()), default=0)

    def fill(self, box: Box) -> str | None:
        """None for a box that costs nothing, or whose cost is not known."""
        amount = self._measure.amount(self._costs[box]) if box in self._costs else 0
        if not amount:
            return None
        return self._color(next((n for n in range(_LEVELS - 1) if amount > self._bound(n + 1)), _LEVELS - 1))

    def text(self, box: Box) -> str:
        amount = self._measure.amount(self._costs[box]) if box in self._costs else 0
        return "cost not known" if amount is None else self._measure.text(self._costs[box]) if amount else ""

    def legend(self) -> dict[str, str]:
        levels = [level for level in range(_LEVELS) if self._bound(level)]
        return {f"up to {self._measure.unit(self._bound(level))}": self._color(level) for level in levels}

    def _bound(self, level: int) -> int:
        return int(self._most // _STEP**level)

    def _color(self, level: int) -> str:
        """Mixed into the page's own colour, so that the text on it stays legible in every theme."""
        heat = 1 - level / _LEVELS
        return mix(self._theme.box, mix(_WARM, _HOT, heat**2), 0.62 * heat)
