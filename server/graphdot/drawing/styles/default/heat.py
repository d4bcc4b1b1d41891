"""Colours boxes by what they cost."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from graphdot.analysis.costs.cost import Cost
from graphdot.analysis.costs.dimensions import sizes_text
from graphdot.analysis.costs.examples import Estimate, bytes_at_examples, flops_at_examples
from graphdot.analysis.costs.model import cost_model_of
from graphdot.analysis.costs.resizing import at_example_shapes
from graphdot.analysis.costs.units import format_bytes, format_count
from graphdot.analysis.costs.wording import flops_text, parameters_text
from graphdot.caching import kept_on, lazy
from graphdot.drawing.themes import Theme, mix
from graphdot.ir.analysis import Analysis
from graphdot.ir.types import format_shape
from graphdot.text.wording import printable
from graphdot.view.groups import Child, Group
from graphdot.view.scene import Box, Scene
from graphdot.view.summary import box_cost, held_cost


class Measure(NamedTuple):
    estimate: Callable[[Cost], Estimate]
    text: Callable[[Cost], str]
    # How the legend writes an amount.
    unit: Callable[[int], str]
    needs_sizes: bool = True


MEASURES = {
    "flops": Measure(flops_at_examples, flops_text, lambda n: f"{format_count(n)} FLOPs"),
    "parameters": Measure(
        lambda cost: Estimate(cost.parameters),
        parameters_text,
        lambda n: f"{format_count(n)} params",
        needs_sizes=False,
    ),
    "bytes": Measure(
        bytes_at_examples, lambda cost: f"{format_bytes(cost.activation_bytes)} out", format_bytes
    ),
}

_HOT = "#f03b20"
_WARM = "#fec44f"
# The upper bound of each colour, as a share of the dearest box. Only that and its near equals are hottest.
SHARES = (1, 0.9, 0.4, 0.1, 0.02)


class Heat:
    """Relative to the dearest box on show, be it open or closed.

    An open box around blocks always costs more than they do, so it has a figure but no colour.
    A series of blocks counts as its dearest, so that many cheap ones do not outshine a dear one.
    """

    def __init__(self, analysis: Analysis, scene: Scene, theme: Theme, measure: Measure) -> None:
        self._theme, self._measure = theme, measure
        boxes = (box for box in scene.boxes if box.group or (box.kind == "op" and box.member))
        self._dimensions = cost_model_of(analysis).dimensions
        sized = kept_on(analysis, at_example_shapes, self._dimensions) if measure.needs_sizes else analysis
        self._shapes = {} if sized is analysis else cost_model_of(sized).dimensions.inputs
        self._costs = {box: self._cost(sized, box) for box in boxes}
        self._estimates = {box: measure.estimate(cost) for box, cost in self._costs.items()}
        amounts = {box: found.amount for box, found in self._estimates.items() if found.amount}
        self._rated = {box: amounts[box] for box in comparable(amounts)}
        self._dearest = max(self._rated, key=self._rated.__getitem__, default=None)
        self._most = self._rated[self._dearest] if self._dearest else 0

    def fill(self, box: Box) -> str | None:
        """None for a box that costs nothing, whose cost is not known, or that is open around blocks."""
        if box not in self._rated:
            return None
        return heat_color(self._theme, sum(self._rated[box] <= self._bound(n) for n in range(1, len(SHARES))))

    def text(self, box: Box) -> str:
        amount, sizes = self._estimates.get(box, Estimate(0))
        if not amount:
            return "cost not known" if amount is None else ""
        if sizes or self._shapes:
            # A saved picture may have no legend, so one box says which they are.
            which = f"with {self.examples}" if box is self._dearest else "at example sizes"
            text = f"{self._measure.unit(amount)} {which}"
        else:
            text = self._measure.text(self._costs[box])
        if box.group and _stands_for_block(box):
            return f"each: {text}" if box.group.kind == "stack" else f"dearest block: {text}"
        return text

    @lazy
    def examples(self) -> str:
        """The sizes that stand in for free ones, as `batch=1, seq=128`; empty if none do."""
        sizes = {name: size for found in self._estimates.values() for name, size in found.sizes.items()}
        changed = (m for m, shape in self._shapes.items() if shape != self._dimensions.inputs.get(m))
        shapes = [f"{member.label}={format_shape(self._shapes[member])}" for member in changed]
        return printable(", ".join(filter(None, [*shapes, sizes_text(sizes)])))

    def notes(self) -> list[str]:
        advice = "Pin sizes to see it for others."
        return [f"The heat map is for example sizes: {self.examples}. {advice}"] if self.examples else []

    def legend(self) -> dict[str, str]:
        levels = [level for level in range(len(SHARES)) if self._bound(level)]
        labels = [f"up to {self._measure.unit(self._bound(level))}" for level in levels]
        if labels and self.examples:
            labels[0] += f" with {self.examples}"
        return {label: heat_color(self._theme, level) for label, level in zip(labels, levels, strict=True)}

    def _cost(self, analysis: Analysis, box: Box) -> Cost:
        if not (box.group and _stands_for_block(box)):
            return box_cost(analysis, box)
        outline, series = box.frame.outline, box.group
        blocks = (outline.inside(series.gather("repeat", "", [block], "")) for block in _blocks(series))
        costs = (held_cost(analysis, outline.graph, positions) for positions in blocks)
        return max(costs, key=lambda cost: self._measure.estimate(cost).amount or 0)

    def _bound(self, level: int) -> int:
        return int(self._most * SHARES[level])


def heat_color(theme: Theme, level: int) -> str:
    """Mixed into the page's own colour, so that the text on it stays legible in every theme."""
    heat = 1 - level / len(SHARES)
    return mix(theme.box, mix(_WARM, _HOT, heat**2), 0.62 * heat)


def comparable(amounts: Mapping[Box, float]) -> list[Box]:
    """The closed boxes, and the open ones that nest no deeper than a closed one or than a plain block."""
    heights = {box: _height(box) for box in amounts if _stands_for_block(box) or not _is_series(box.group)}
    tallest = max([1, *(height for box, height in heights.items() if not box.open)])
    blocks = [box for box, height in heights.items() if 0 < height <= tallest]
    # A lone block has nothing but its own ops to be compared with.
    limit = tallest if len(blocks) > 1 else 0
    rated = [box for box, height in heights.items() if not box.open or height <= limit]
    beside = defaultdict[Box | None, float](float)
    for box in rated:
        beside[box.parent] += amounts[box]
    # One that nests deeper is still a peer of its siblings, unless it outweighs them all together.
    deeper = [box for box, height in heights.items() if box.open and height > limit]
    return rated + [box for box in deeper if amounts[box] <= beside[box.parent] or _is_sublayer(box, beside)]


def _is_sublayer(box: Box, beside: Mapping[Box | None, float]) -> bool:
    """Whether it is a part of a repeated layer, as experts are beside attention. Those are always peers."""
    return bool(box.parent and box.parent.exemplar and beside[box.parent])


def _height(box: Box) -> int:
    """How many levels of blocks it is. An op or a single layer is none, and a series adds none."""
    group = box.exemplar or box.group
    if box.open and not (group and group.compact):
        return (not _is_series(group)) + max(map(_height, box.children), default=0)
    return _group_height(group) if group else int(box.open is not None)


def _group_height(group: Group) -> int:
    if group.compact:
        return 0
    # A stack's members are alike, so its first tells for all.
    children = group.parts[:1] if group.kind == "stack" else group.children
    inner = max((_group_height(child) for child in children if isinstance(child, Group)), default=0)
    return (not _is_series(group)) + inner


def _is_series(group: Group | None) -> bool:
    """A stack, or a stage that is nothing but a stack and other blocks."""
    if group is None or group.compact:
        return False
    if group.kind == "stack":
        return True
    blocks = [child for child in group.children if isinstance(child, Group) and not child.compact]
    return len(blocks) == len(group.children) and any(block.kind == "stack" for block in blocks)


def _stands_for_block(box: Box) -> bool:
    """Whether it is a series whose blocks have no boxes of their own."""
    return _is_series(box.group) and bool(box.exemplar or not box.open)


def _blocks(series: Group) -> Sequence[Child]:
    if series.kind == "stack":
        return series.parts
    groups = (child for child in series.children if isinstance(child, Group))
    return [block for group in groups for block in (_blocks(group) if _is_series(group) else [group])]
