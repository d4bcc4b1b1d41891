"""Lifts the edges of graphs to arrows between the boxes that show their ends."""

import itertools

from graphdot.ir.graph import Value
from graphdot.ir.wiring import WiredEdge
from graphdot.view.folding import NOWHERE, Origin
from graphdot.view.scene import Arrow, ArrowEdge, Box, Frame, Scene


class Arrows:
    """Collects a scene's arrows: one for each pair of boxes."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._between: dict[tuple[Box, Box], Arrow] = {}
        self._outer: dict[Value, Box] = {}

    def join(self, source: Box | None, target: Box | None, part: ArrowEdge | None = None) -> None:
        if source is None or target is None or source is target:
            return
        arrow = self._between.get((source, target))
        if arrow is None:
            arrow = self._between[source, target] = Arrow(source, target)
            self._scene.arrows.append(arrow)
        if part:
            arrow.parts.append(part)

    def outer_box(self, value: Value) -> Box:
        """Stands for a value that is captured from a graph which is not on show."""
        if value not in self._outer:
            root, key = self._scene.root, value.graph.keys[value.producer]
            box = Box("stub", key, value.name, root.frame, root, outer=value, graphs=[value.graph])
            self._outer[value] = box
        return self._outer[value]


def lift_edges(scene: Scene) -> None:
    arrows, plan = Arrows(scene), scene.model_view.plan
    # What enters an open call or branch, in which it may be read only by folded nodes.
    entering: list[tuple[Box, Box, ArrowEdge]] = []
    for frame in scene.frames:
        graph, boxes = frame.graph, frame.boxes
        incoming = graph.wiring.incoming
        for position, target in boxes.items():
            for edge in incoming[position]:
                if boxes.get(edge.source) is target or (edge.kind == "control" and not plan.control_edges):
                    continue
                ends = _targets(frame, position, edge.slot, edge.kind == "control")
                for source in _sources(frame, edge.source, edge.port, edge.kind == "control"):
                    for end in ends:
                        arrows.join(source, end, ArrowEdge(graph, edge))
                    if not ends:
                        entering.append((source, target, ArrowEdge(graph, edge)))
        for loose in graph.wiring.dangling:
            value = graph.resolve(loose.ref)
            if value and loose.target in boxes and (plan.control_edges or not loose.ref.control):
                for source in _captured(scene, arrows, frame, value):
                    for end in _targets(frame, loose.target, loose.slot, loose.ref.control):
                        arrows.join(source, end, captured_part(frame, value))
    feeding = {arrow.source for arrow in scene.arrows}
    for source, target, part in entering:
        if source not in feeding:
            arrows.join(source, target, part)
    _drop_repeated(scene)


def _drop_repeated(scene: Scene) -> None:
    """A stack that is drawn once needs no arrows between its members, and none that its first already has."""
    if not any(arrow.source.exemplar or arrow.target.exemplar for arrow in scene.arrows):
        return
    implied = set()
    for arrow in scene.arrows:
        sources = [arrow.source, *(box for box in arrow.source.lineage() if box.exemplar)]
        targets = [arrow.target, *(box for box in arrow.target.lineage() if box.exemplar)]
        implied |= set(itertools.product(sources, targets)) - {(arrow.source, arrow.target)}

    def is_inner(stack: Box, other: Box) -> bool:
        return stack.exemplar is not None and stack in other.lineage()

    scene.arrows = [
        arrow
        for arrow in scene.arrows
        if (arrow.source, arrow.target) not in implied
        and not (is_inner(arrow.source, arrow.target) or is_inner(arrow.target, arrow.source))
    ]


def captured_part(frame: Frame, value: Value) -> ArrowEdge | None:
    """The edge that leads a captured value to the node that owns the subgraph, if it is in the same model."""
    graph = frame.graph
    while graph.parent and graph.parent is not value.graph:
        graph = graph.parent
    if not graph.owner:
        return None
    position = value.graph.wiring.position
    return ArrowEdge(
        value.graph, WiredEdge(position[value.producer], value.port, position[graph.owner], -1, "capture")
    )


def argument(frame: Frame, position: int) -> Value | None:
    """What the caller passes for the input at `position` of a call that is open in place."""
    if not (frame.site and frame.site.is_call and position in frame.slots):
        return None
    return frame.site.caller.resolve(frame.site.node.ref(frame.slots[position]))


def _targets(frame: Frame, position: int, slot: int, control: bool) -> list[Box]:
    box, bodies = frame.boxes[position], frame.inner.get(position)
    if not bodies or control:
        return [box]
    inputs = [body.boxes.get(at) for body in bodies for at, given in body.slots.items() if given == slot]
    # Arguments and captured values are followed from the inside, where their readers are known.
    if slot < 0 or all(body.site and body.site.is_call for body in bodies):
        return [found for found in inputs if found and found.kind == "input"]
    return [found for found in inputs if found] or [box]


def _sources(start: Frame, position: int, port: int, control: bool) -> list[Box]:
    found = []
    pending = [(start, position, port)]
    seen = set()
    while pending:
        frame, position, port = step = pending.pop()
        if step in seen:
            continue
        seen.add(step)
        box = frame.boxes.get(position)
        bodies = frame.inner.get(position)
        if box is None and position in frame.outline.folding.passed_on:
            toward = frame.outline.folding.toward[position]
            edge = next(edge for edge in frame.graph.wiring.incoming[position] if edge.source == toward)
            pending.append((frame, edge.source, edge.port))
            continue
        if box is None:
            value = argument(frame, position)
            if value and (outer := frame.parent and frame.parent.around(value.graph)):
                pending.append((outer, value.graph.wiring.position[value.producer], value.port))
            continue
        results = [(body, body.ports.get(port, NOWHERE)) for body in bodies or () if not control]
        results = [(body, at) for body, at in results if at != NOWHERE]
        if not results:
            found.append(box)
        for body, at in results:
            if at in body.boxes:
                found.append(body.boxes[at])
            else:
                pending += [(body, edge.source, edge.port) for edge in body.graph.wiring.incoming[at]]
    return found


def _captured(scene: Scene, arrows: Arrows, frame: Frame, value: Value) -> list[Box]:
    if outer := frame.around(value.graph):
        return _sources(outer, value.graph.wiring.position[value.producer], value.port, False)
    if scene.model_view.plan.readable and scene.model_view.origin(value) != Origin.DATA:
        return []
    return [arrows.outer_box(value)]
