"""What every style decides, and what they have in common."""

from abc import ABC, abstractmethod

from graphdot.drawing.measures import Measures
from graphdot.drawing.options import RenderOptions
from graphdot.drawing.text import lines
from graphdot.drawing.themes import THEMES
from graphdot.ir.analysis import Analysis
from graphdot.ir.members import Declared, Node
from graphdot.ir.types import UNKNOWN, ValueType
from graphdot.text.wording import counted
from graphdot.view.scene import Arrow, Box, Scene

Attributes = dict[str, str]

# Every platform has it or a font of the same widths, so text fits its box wherever the SVG is shown.
FONT = "Arial"


class Style(ABC):
    """Each method gives DOT attributes. Text in them has been through `graphdot.drawing.text`."""

    rankdir = "TB"

    def __init__(
        self, analysis: Analysis, options: RenderOptions, scene: Scene, *, leaves_room: bool = False
    ) -> None:
        """With `leaves_room`, boxes are as high as they will be once shapes have been inferred."""
        self.leaves_room = leaves_room
        self.analysis = analysis
        self.options = options
        self.scene = scene
        self.theme = THEMES[options.theme]
        self.measures = Measures(
            analysis,
            scene.model_view.page.graph,
            node_label=options.node_label,
            edge_label=options.edge_label,
            node_cost=options.node_cost,
            edge_cost=options.edge_cost,
        )

    def graph_defaults(self) -> Attributes:
        return {"bgcolor": self.theme.background, "fontname": FONT, "fontcolor": self.theme.text}

    def node_defaults(self) -> Attributes:
        return {"fontname": FONT, **self._ink("color", "fontcolor")}

    def edge_defaults(self) -> Attributes:
        return {"fontname": FONT, "fontsize": "10", **self._ink("color", "fontcolor")}

    @abstractmethod
    def box(self, box: Box) -> Attributes: ...

    def cluster(self, box: Box) -> Attributes:
        return {"label": lines(box.label), **self._ink("color")}

    def arrow(self, arrow: Arrow) -> Attributes:
        return {"style": "dotted"} if arrow.control else {}

    def arrow_notes(self, arrow: Arrow) -> list[str]:
        """Further lines for its tooltip."""
        return []

    def is_reversed(self, arrow: Arrow) -> bool:
        return False

    def legend(self) -> dict[str, str]:
        """Colours by what they mean. It is asked for after the boxes."""
        return {}

    def notes(self) -> list[str]:
        """What the picture assumes."""
        return []

    def legend_node(self) -> Attributes | None:
        """A legend that is part of the picture."""
        return None

    def tooltip(self, box: Box) -> list[str]:
        box = box.original or box
        if box.group:
            return [box.label, counted(len(box.group.positions), "op")]
        member, types = box.member, [found.describe() for found in self.types(box)]
        if not isinstance(member, Node) or box.kind == "tensor":
            return [box.label, *types]
        problems = [f"{problem.severity}: {problem.message}" for problem in self.analysis.problems_of(member)]
        return [box.label, member.op, *types, member.device, *problems]

    def types(self, box: Box) -> tuple[ValueType, ...]:
        """Of the values that a box gives or stands for. With shapes off, only their dtypes."""
        member, graph = box.member, box.frame.graph
        if box.outer or box.kind == "tensor":
            types = (self.analysis.type_of(box.outer or box.frame.value(box.position or 0, box.port)),)
            return tuple(map(self.visible, types))
        if isinstance(member, Declared):
            return (self.visible(self.analysis.declared_type(graph, member)),)
        return tuple(map(self.visible, self.analysis.output_types(graph, member))) if member else ()

    def visible(self, found: ValueType) -> ValueType:
        if self.options.shapes != "off":
            return found
        return (
            ValueType(found.dtype, None, found.element and self.visible(found.element)) if found else UNKNOWN
        )

    def extra_lines(self, box: Box) -> list[str]:
        """What `node_label` adds."""
        return self.measures.node_label(box.frame.graph, box.member).splitlines()

    def _ink(self, *names: str) -> Attributes:
        """Graphviz's own black does for a light page."""
        return {} if self.options.theme == "light" else dict.fromkeys(names, self.theme.text)
