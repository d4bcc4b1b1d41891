"""Gives every value a box, between the op that computes it and those that read it."""

from graphdot.ir.graph import Value
from graphdot.ir.members import Node
from graphdot.view.arrows import Arrows, captured_part
from graphdot.view.scene import ArrowEdge, Box, Frame, Scene


def wire_values(scene: Scene) -> None:
    wirer = _Wirer(scene)
    for frame in scene.frames:
        wirer.add_values(frame)
    for frame in scene.frames:
        wirer.add_readers(frame)
        wirer.add_owner(frame)


class _Wirer:
    def __init__(self, scene: Scene) -> None:
        self._arrows = Arrows(scene)
        self._values: dict[tuple[Frame, int, int], Box] = {}

    def add_values(self, frame: Frame) -> None:
        wiring = frame.graph.wiring
        for position, box in list(frame.boxes.items()):
            member = wiring.members[position]
            if not isinstance(member, Node):
                continue
            edges = [edge for edge in wiring.outgoing[position] if edge.kind != "control"]
            if box.group:
                ports = {edge.port for edge in edges if frame.boxes.get(edge.target) is not box}
            else:
                stated = range(len(member.stated_types(frame.graph)))
                ports = {edge.port for edge in edges} | {port for port in stated if member.output_name(port)}
            # A graph's output is that value's box, unless it goes by another name.
            results = {e.port: frame.boxes.get(e.target) for e in edges if e.target >= len(frame.graph.nodes)}
            for port in sorted(ports - {-1}):
                name = member.output_name(port)
                value = results.get(port)
                if value is None or value.label != name:
                    value = Box(
                        "tensor", frame.outline.key(position), name, frame, box.parent, position, port
                    )
                self._values[frame, position, port] = value
                self._arrows.join(box, value)

    def add_readers(self, frame: Frame) -> None:
        graph = frame.graph
        for position, target in frame.boxes.items():
            for edge in graph.wiring.incoming[position]:
                if frame.boxes.get(edge.source) is target or (edge.slot < 0 and position in frame.inner):
                    continue
                port = -1 if edge.kind == "control" else edge.port
                self._arrows.join(self._box(frame, edge.source, port), target, ArrowEdge(graph, edge))
        for loose in graph.wiring.dangling:
            value = graph.resolve(loose.ref)
            if value and loose.target in frame.boxes and not (loose.slot < 0 and loose.target in frame.inner):
                source = self._value_box(frame, value)
                self._arrows.join(source, frame.boxes[loose.target], captured_part(frame, value))

    def add_owner(self, frame: Frame) -> None:
        outer, site = frame.parent, frame.site
        if not outer or not site:
            return
        self._arrows.join(outer.boxes[site.position], frame.cluster)
        for position, slot in frame.slots.items():
            if value := site.caller.resolve(site.node.ref(slot)):
                self._arrows.join(self._value_box(outer, value), frame.boxes.get(position))
        for port, position in frame.ports.items():
            self._arrows.join(frame.boxes.get(position), self._values.get((outer, site.position, port)))

    def _value_box(self, frame: Frame, value: Value) -> Box | None:
        if home := frame.around(value.graph):
            return self._box(home, value.graph.wiring.position[value.producer], value.port)
        return self._arrows.outer_box(value)

    def _box(self, frame: Frame, position: int, port: int) -> Box | None:
        return self._values.get((frame, position, port)) or frame.boxes.get(position)
