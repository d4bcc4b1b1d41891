"""Replaces the arrows that would stretch across the picture with stubs beside their ends."""

from collections import Counter

from graphdot.view.order import flow_order
from graphdot.view.scene import Arrow, Box, Scene

# An arrow past more rows than this has both ends on no screen. A transformer's residual is shorter.
_LONG = 28
# A box with this many arrows that pass more rows than that is a hub, such as an attention mask.
_HUB_ARROWS, _HUB_SPAN = 3, 8
# More arrows than this at one box are a solid fan, however short they are.
_MAX_FAN = 32
# Past this many stubs for one box or in one picture, a line in the near box names the far one.
_MAX_STUBS_PER_BOX, _MAX_STUBS = 16, 64


def cut_long_arrows(scene: Scene) -> None:
    row = _rows(scene)
    span = {arrow: abs(row[arrow.target] - row[arrow.source]) for arrow in scene.arrows}
    fan_out = Counter(arrow.source for arrow in scene.arrows)
    fan_in = Counter(arrow.target for arrow in scene.arrows)
    far_out = Counter(arrow.source for arrow in scene.arrows if span[arrow] > _HUB_SPAN)
    far_in = Counter(arrow.target for arrow in scene.arrows if span[arrow] > _HUB_SPAN)
    kept, cut = [], []
    for arrow in scene.arrows:
        source, target = arrow.source, arrow.target
        hub = max(far_out[source], far_in[target]) >= _HUB_ARROWS or arrow.control
        fan = max(fan_out[source], fan_in[target]) > _MAX_FAN and (span[arrow] > 1 or arrow.control)
        if fan or span[arrow] > (_HUB_SPAN if hub else _LONG):
            # The stub stands for the busier end.
            cut.append((arrow, source if fan_out[source] >= fan_in[target] or not hub | fan else target))
        else:
            kept.append(arrow)
    stubs_for = Counter(far for _, far in cut)
    room = _MAX_STUBS
    for arrow, far in cut:
        near = arrow.target if far is arrow.source else arrow.source
        has_stub = stubs_for[far] <= _MAX_STUBS_PER_BOX and room > 0
        if has_stub:
            room -= 1
            stub = Box("stub", far.key, far.label, far.frame, near.parent, original=far)
            kept.append(
                Arrow(stub, near, arrow.parts) if far is arrow.source else Arrow(near, stub, arrow.parts)
            )
        if far is arrow.source or not has_stub:
            arrow.source.far_targets.append(arrow.target)
        if far is arrow.target or not has_stub:
            arrow.target.far_sources.append(arrow.source)
    scene.arrows = kept


def _rows(scene: Scene) -> dict[Box, int]:
    """Roughly the rank that Graphviz will give each box. A cluster is where its first box is."""
    boxes = list(scene.root.walk())
    number = {box: n for n, box in enumerate(boxes)}
    for box in reversed(boxes):
        if box.children:
            number[box] = number[box.children[0]]
    sources: list[list[int]] = [[] for _ in boxes]
    targets: list[list[int]] = [[] for _ in boxes]
    for arrow in scene.arrows:
        if not arrow.control:
            sources[number[arrow.target]].append(number[arrow.source])
            targets[number[arrow.source]].append(number[arrow.target])
    order = flow_order(sources)
    rows = [0] * len(boxes)
    for n in order:
        rows[n] = max((rows[source] + 1 for source in sources[n]), default=0)
    # Side branches sink to just above their first reader.
    for n in reversed(order):
        if targets[n] and len(sources[n]) <= len(targets[n]):
            rows[n] = max(rows[n], min(rows[target] for target in targets[n]) - 1)
    return {box: rows[number[box]] for box in boxes}
