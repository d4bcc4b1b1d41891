"""What is visible: boxes, the open groups around them, and the arrows between them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from graphdot.caching import lazy
from graphdot.ir.attributes import Attribute
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Member
from graphdot.ir.wiring import WiredEdge
from graphdot.view.calls import Site
from graphdot.view.grouping.bundles import is_input
from graphdot.view.groups import Group
from graphdot.view.model_view import ModelView
from graphdot.view.outline import Outline

BoxKind = Literal["op", "input", "output", "constant", "tensor", "stub", "group"]


@dataclass(eq=False)
class Frame:
    """One appearance of a graph. A function that is open at two call sites has two."""

    outline: Outline
    parent: Frame | None = None
    site: Site | None = None
    # For each position that is not folded: its own box, or the closed group around it.
    boxes: dict[int, Box] = field(default_factory=dict)
    # The frames of each node that is open in place.
    inner: dict[int, list[Frame]] = field(default_factory=dict)
    # The cluster around it.
    cluster: Box | None = None

    @property
    def graph(self) -> Graph:
        return self.outline.graph

    def value(self, position: int, port: int) -> Value:
        return Value(self.graph, self.outline.members[position], port)

    def around(self, graph: Graph) -> Frame | None:
        """The nearest frame of `graph`, from this one outwards."""
        frame: Frame | None = self
        while frame and frame.graph is not graph:
            frame = frame.parent
        return frame

    @lazy
    def given(self) -> Mapping[str, Attribute] | None:
        """What references to a function's attributes stand for, where one call is open in place."""
        return self.site.node.gives(self.graph, self.parent.given) if self.site and self.parent else None

    @lazy
    def slots(self) -> dict[int, int]:
        """For the position of each input, the slot of the owner's input that it stands for."""
        positions = [self.graph.wiring.position[member] for member in self.graph.inputs]
        pairs = zip(positions, self.site.ports.inputs, strict=True) if self.site else ()
        return {position: slot for position, slot in pairs if slot >= 0}

    @lazy
    def ports(self) -> dict[int, int]:
        """For each output of the owner, the position of the output that stands for it."""
        positions = [self.graph.wiring.position[member] for member in self.graph.outputs]
        pairs = zip(self.site.ports.outputs, positions, strict=True) if self.site else ()
        return {port: position for port, position in pairs if port >= 0}


@dataclass(eq=False, slots=True)
class Box:
    kind: BoxKind
    key: str
    label: str
    frame: Frame
    parent: Box | None
    # Of the member that it shows, if any; a tensor also has its port.
    position: int | None = None
    port: int = 0
    group: Group | None = None
    # For a stack that is drawn once, the member whose children it shows.
    exemplar: Group | None = None
    # None if it cannot be opened in place. An open box is a cluster around its children.
    open: bool | None = None
    children: list[Box] = field(default_factory=list)
    # The graphs to drill into.
    graphs: list[Graph] = field(default_factory=list)
    # The far ends of arrows that were left out for the layout's sake.
    far_sources: list[Box] = field(default_factory=list)
    far_targets: list[Box] = field(default_factory=list)
    # For a stub, the box that it stands for; for a value of a graph that is not on show, that value.
    original: Box | None = None
    outer: Value | None = None
    id: str = ""

    def __post_init__(self) -> None:
        if self.parent:
            self.parent.children.append(self)

    @property
    def member(self) -> Member | None:
        return None if self.position is None else self.frame.outline.members[self.position]

    @property
    def end_kind(self) -> BoxKind:
        """Its kind, except that a closed bundle is an input or an output."""
        if self.group and self.group.kind == "bundle" and not self.open:
            return "input" if is_input(self.frame.outline.members[self.group.positions[0]]) else "output"
        return self.kind

    def lineage(self) -> list[Box]:
        """The clusters around it, outermost first. The first is the scene's root."""
        chain, box = [], self.parent
        while box:
            chain.append(box)
            box = box.parent
        return chain[::-1]

    def anchor(self, end: int = 0) -> Box:
        """Itself, or its first or last closed box: Graphviz ties an edge to a cluster by way of a node."""
        box = self
        while box.open:
            box = [child for child in box.children if not child.original][end]
        return box

    def walk(self) -> Iterator[Box]:
        """Every box inside, parents first."""
        pending = self.children[::-1]
        while pending:
            box = pending.pop()
            yield box
            pending += reversed(box.children)


class ArrowEdge(NamedTuple):
    """An edge of a graph that an arrow stands for."""

    graph: Graph
    edge: WiredEdge


@dataclass(eq=False, slots=True)
class Arrow:
    """Either end may be a cluster."""

    source: Box
    target: Box
    parts: list[ArrowEdge] = field(default_factory=list)
    # Whether it is what holds one of its ends in place, even if it is a control edge.
    ties: bool = False
    # Whether it joins neighbouring rows, and so should be kept upright before longer arrows.
    straight: bool = False
    # How many rows it spans at least.
    length: int = 1
    id: str = ""

    @property
    def control(self) -> bool:
        return bool(self.parts) and all(part.edge.kind == "control" for part in self.parts)

    @property
    def closes_loop(self) -> bool:
        return bool(self.parts) and all(part.edge.kind == "back" for part in self.parts)

    @property
    def ranks(self) -> bool:
        """Whether layout should put its target after its source."""
        return self.ties or not (self.control or self.closes_loop)

    @property
    def ends(self) -> tuple[Box, Box]:
        return self.source.anchor(-1), self.target.anchor()


@dataclass(eq=False)
class Scene:
    model_view: ModelView
    # A cluster that is not drawn.
    root: Box
    frames: list[Frame]
    arrows: list[Arrow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Hints for layout: the boxes to put first, and pairs to keep together though no arrow joins them.
    top_row: list[Box] = field(default_factory=list)
    tethers: list[tuple[Box, Box]] = field(default_factory=list)

    @lazy
    def boxes(self) -> list[Box]:
        """Only to be read once the scene is complete."""
        return list(self.root.walk())
