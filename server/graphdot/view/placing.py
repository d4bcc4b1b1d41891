"""Prepares a scene for layout: cuts arrows that would cross the picture, and ties down what would float."""

import itertools
import math
from collections import Counter

from graphdot.toposort import flow_order
from graphdot.view.extent import PAGE, label_width
from graphdot.view.partition import Partition
from graphdot.view.scene import Arrow, Box, Scene

# An arrow past more rows than this has both ends on no screen. A transformer's residual is shorter.
_LONG = 28
# A box with this many arrows that pass more rows than that is a hub, such as an attention mask.
_HUB_ARROWS, _HUB_SPAN = 3, 8
# More arrows than this at one box are a solid fan, however short they are.
_MAX_FAN = 32
# Past this many stubs for one box or in one picture, a line in the near box names the far one.
_MAX_STUBS_PER_BOX, _MAX_STUBS = 16, 64
_MAX_STUBS_AT_ASIDE = 2
# More boxes than this in one row would make the picture wider than the model.
_MAX_TOP_ROW = 10
_MAX_STAGGER = 6
_LOOSE_COLUMNS = 5


def place(scene: Scene) -> None:
    boxes = list(scene.root.walk())
    inputs = [box for box in scene.root.children if box.end_kind == "input"]
    fed = {arrow.target for arrow in scene.arrows}
    if sum(label_width(box.label) for box in inputs) <= PAGE.width and any(box.open for box in boxes):
        # Left alone, an input sinks to its reader, and ends up far out beside the clusters.
        scene.top_row = [box for box in inputs if box not in fed]
    _set_asides_apart(scene)
    boxes = list(scene.root.walk())
    row = _rows(scene, boxes)
    _tie_down(scene, boxes, row)
    row = _rows(scene, boxes)
    _cut_long_arrows(scene, row)
    for arrow in scene.arrows:
        arrow.straight = arrow.source in row and row.get(arrow.target) == row[arrow.source] + 1
    _tie_down(scene, list(scene.root.walk()), row)
    _stagger(scene)


def total_span(scene: Scene) -> int:
    """How many rows the arrows pass in all, which is what Graphviz's time depends on."""
    row = _rows(scene, scene.boxes)
    return sum(_span(arrow, row) for arrow in scene.arrows)


def first_boxes(scene: Scene) -> dict[Box, list[Box]]:
    """For each cluster, the children that no sibling feeds, the highest first."""
    row = _rows(scene, scene.boxes)
    fed = set()
    for source, target in [
        (arrow.source, arrow.target) for arrow in scene.arrows if arrow.ranks
    ] + scene.tethers:
        ways = zip([*source.lineage(), source], [*target.lineage(), target], strict=False)
        fed.add(next((into for out_of, into in ways if out_of is not into), None))
    top: dict[Box, int] = {}
    found = {}
    for box in reversed(scene.boxes):
        if box.open:
            highest, *others = sorted(box.children, key=lambda child: (top[child], bool(child.open)))
            found[box] = [highest, *(child for child in others if child not in fed)]
        top[box] = top[found[box][0]] if box.open else row[box]
    return found


def _span(arrow: Arrow, row: dict[Box, int]) -> int:
    source, target = arrow.ends
    return abs(row[target] - row[source])


def _stagger(scene: Scene) -> None:
    """Spreads the many loose ends at one box, such as a pipeline's inputs, over several rows."""
    arrows_at = Counter(box for arrow in scene.arrows for box in (arrow.source, arrow.target))
    fans: dict[tuple[Box, bool], list[Arrow]] = {}
    for arrow in scene.arrows:
        if arrows_at[arrow.source] == 1:
            fans.setdefault((arrow.target, True), []).append(arrow)
        elif arrows_at[arrow.target] == 1:
            fans.setdefault((arrow.source, False), []).append(arrow)
    for fan in fans.values():
        rows = min(math.ceil(len(fan) / _MAX_TOP_ROW), _MAX_STAGGER)
        for number, arrow in enumerate(fan):
            arrow.length = 1 + number % rows


def _cut_long_arrows(scene: Scene, row: dict[Box, int]) -> None:
    span = {arrow: _span(arrow, row) for arrow in scene.arrows}
    fan_out = Counter(arrow.source for arrow in scene.arrows)
    fan_in = Counter(arrow.target for arrow in scene.arrows)
    far_out = Counter(arrow.source for arrow in scene.arrows if span[arrow] > _HUB_SPAN)
    # A U-Net's block is no hub for taking the embedding that all take, besides its skips.
    far = [arrow for arrow in scene.arrows if span[arrow] > _HUB_SPAN and far_out[arrow.source] < _HUB_ARROWS]
    far_in = Counter(arrow.target for arrow in far)
    kept, cut = [], []
    for arrow in scene.arrows:
        source, target = arrow.source, arrow.target
        if "stub" in (source.kind, target.kind):
            kept.append(arrow)
            continue
        hub = max(far_out[source], far_in[target]) >= _HUB_ARROWS or arrow.control
        fan = max(fan_out[source], fan_in[target]) > _MAX_FAN and (span[arrow] > 1 or arrow.control)
        if fan or span[arrow] > (_HUB_SPAN if hub or source in scene.top_row else _LONG):
            # The stub stands for the busier end.
            cut.append((arrow, target if (hub or fan) and fan_in[target] > fan_out[source] else source))
        else:
            kept.append(arrow)
    scene.arrows = kept
    _replace_with_stubs(scene, cut)


def _set_asides_apart(scene: Scene) -> None:
    """Gradients read most of the forward pass, and those arrows would hide it."""
    asides = [box for box in scene.root.children if box.group and box.group.kind == "aside"]
    beside = {inner for aside in asides for inner in (aside, *aside.walk())}
    kept, cut = [], []
    for arrow in scene.arrows:
        if (arrow.source in beside) == (arrow.target in beside):
            kept.append(arrow)
        else:
            cut.append((arrow, arrow.target if arrow.source in beside else arrow.source))
    scene.arrows = kept
    stubs_at = Counter[Box]()
    for arrow, far in cut:
        near = arrow.target if far is arrow.source else arrow.source
        stubs_at[near] += 1
        if stubs_at[near] <= _MAX_STUBS_AT_ASIDE:
            _add_stub(scene, arrow, far)
        else:
            (near.far_sources if far is arrow.source else near.far_targets).append(far)
    joined = {(arrow.source, arrow.target) for arrow in kept}
    scene.tethers += [pair for pair in itertools.pairwise(asides) if pair not in joined]


def _add_stub(scene: Scene, arrow: Arrow, far: Box) -> None:
    near = arrow.target if far is arrow.source else arrow.source
    stub = Box("stub", far.key, far.label, far.frame, near.parent, original=far)
    ends = (stub, near) if far is arrow.source else (near, stub)
    scene.arrows.append(Arrow(*ends, arrow.parts, ties=True))


def _replace_with_stubs(scene: Scene, cut: list[tuple[Arrow, Box]]) -> None:
    """Each arrow comes with its far end, which the stub stands for."""
    stubs_for = Counter(far for _, far in cut)
    room = _MAX_STUBS
    for arrow, far in cut:
        has_stub = stubs_for[far] <= _MAX_STUBS_PER_BOX and room > 0
        if has_stub:
            room -= 1
            _add_stub(scene, arrow, far)
        if far is arrow.source or not has_stub:
            arrow.source.far_targets.append(arrow.target)
        if far is arrow.target or not has_stub:
            arrow.target.far_sources.append(arrow.source)


def _tie_down(scene: Scene, boxes: list[Box], row: dict[Box, int]) -> None:
    """A piece that no data joins to the rest is put in the top row, and drags its cluster all the way there.

    One of its control edges holds it in place, or else a tether to the rest of its cluster.
    """
    pieces = _Pieces()
    for arrow in scene.arrows:
        if arrow.ranks:
            pieces.join(*arrow.ends)
    for source, target in scene.tethers:
        pieces.join(source, target)
    controls = [arrow for arrow in scene.arrows if not arrow.ranks]
    for arrow in sorted(controls, key=lambda arrow: -row.get(arrow.source, 0)):
        in_sight = (
            arrow.source.parent is arrow.target.parent is scene.root and row.get(arrow.source, 0) <= _HUB_SPAN
        )
        if not in_sight and pieces.join(*arrow.ends):
            arrow.ties = True
    for cluster in [*reversed(boxes), scene.root]:
        children = [
            child for child in cluster.children if child.kind != "stub" and child not in scene.top_row
        ]
        if cluster is scene.root:
            # Here nothing is dragged along, so only a row of lone boxes that is too wide needs folding up.
            children = [child for child in children if pieces.size(child) == 1]
            children = children if len(children) > _MAX_TOP_ROW else []
        if children:
            main = max(children, key=lambda child: (pieces.size(child), -row[child]))
            loose = [child for child in children if pieces.join(main, child)]
            scene.tethers += zip([main] * _LOOSE_COLUMNS + loose, loose, strict=False)


class _Pieces(Partition[Box]):
    def leader(self, thing: Box) -> Box:
        """A cluster goes with its first box."""
        return super().leader(thing.anchor())


def _rows(scene: Scene, boxes: list[Box]) -> dict[Box, int]:
    """Roughly the rank that Graphviz will give each box. A cluster is where its first box is."""
    number = {box: n for n, box in enumerate(boxes)}
    sources: list[list[int]] = [[] for _ in boxes]
    targets: list[list[int]] = [[] for _ in boxes]
    ranking = [arrow.ends for arrow in scene.arrows if arrow.ranks]
    for source, target in [*ranking, *scene.tethers]:
        sources[number[target.anchor()]].append(number[source.anchor()])
        targets[number[source.anchor()]].append(number[target.anchor()])
    order = flow_order(sources)
    rows = [0] * len(boxes)
    for n in order:
        rows[n] = max((rows[source] + 1 for source in sources[n]), default=0)
    # Side branches sink to just above their first reader.
    for n in reversed(order):
        if targets[n] and len(sources[n]) <= len(targets[n]) and boxes[n] not in scene.top_row:
            rows[n] = max(rows[n], min(rows[target] for target in targets[n]) - 1)
    return {box: rows[number[box.anchor()]] for box in boxes}
