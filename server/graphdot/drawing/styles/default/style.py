"""How the default style's boxes, clusters and arrows look."""

import re
import textwrap
from collections import Counter

from graphdot.caching import lazy
from graphdot.drawing import markup
from graphdot.drawing.markup import SMALL, TITLE
from graphdot.drawing.options import RenderOptions
from graphdot.drawing.styles.base import Attributes, Style
from graphdot.drawing.styles.default.cards import Card, Cards
from graphdot.drawing.styles.default.data_heat import DataHeat
from graphdot.drawing.styles.default.heat import MEASURES, Heat
from graphdot.drawing.themes import device_colors, mix
from graphdot.ir.analysis import Analysis
from graphdot.ir.members import Node
from graphdot.ir.op_info import CATEGORIES
from graphdot.ir.types import ValueType
from graphdot.text.wording import counted
from graphdot.view.placing import first_boxes
from graphdot.view.scene import Arrow, Box, Scene

_MESSAGE_COLUMNS, _MESSAGE_LINES = 36, 4
# Each level of nesting is a shade darker, up to this many.
_SHADES = 4
# With more loose ends than this, marking them says nothing.
_MAX_RESULTS = 8
_STRAIGHT_WEIGHT = 4
_MAX_PARTS_READ = 8
# The category whose colour marks what falls back to floats.
_FLOATS = "activation"
_FOOTNOTE_COLUMNS, _WIDE_FOOTNOTE_COLUMNS = 32, 56


class DefaultStyle(Style):
    def __init__(
        self, analysis: Analysis, options: RenderOptions, scene: Scene, *, leaves_room: bool = False
    ) -> None:
        super().__init__(analysis, options, scene, leaves_room=leaves_room)
        self._cards = Cards(self)
        self._categories: set[str] = set()
        measure = MEASURES.get(options.color_by)
        self._heat: Heat | DataHeat | None = measure and Heat(analysis, scene, self.theme, measure)
        if options.color_by == "data":
            self._heat = DataHeat(analysis.overlay, options.measure, scene, self.theme)

    def graph_defaults(self) -> Attributes:
        spacing = {"ranksep": "0.28", "nodesep": "0.25", "pad": "0.2"}
        return {**super().graph_defaults(), **spacing, "fontsize": str(TITLE), "labeljust": "l"}

    def node_defaults(self) -> Attributes:
        return {
            **super().node_defaults(),
            "shape": "box",
            "style": "filled,rounded",
            "fontsize": str(TITLE),
            "fontcolor": self.theme.text,
            "margin": "0.13,0.05",
            "height": "0.3",
            "width": "0.9",
            "penwidth": f"{self.theme.pen:g}",
        }

    def edge_defaults(self) -> Attributes:
        colors = {"color": self.theme.line, "fontcolor": self.theme.muted}
        return {**super().edge_defaults(), **colors, "arrowsize": "0.65", "penwidth": f"{self.theme.pen:g}"}

    def box(self, box: Box) -> Attributes:
        theme, card = self.theme, self._cards.card(box)
        card.footnotes += self.extra_lines(box)
        if box.kind == "stub":
            label = markup.table(
                [markup.line(text, theme.muted, SMALL) for text in (card.title, *card.captions)]
            )
            look = {"style": "filled,rounded,dashed", "height": "0.2", "width": "0.3", "margin": "0.08,0.03"}
            return {"label": label, "fillcolor": theme.background, "color": theme.line, **look}
        ink = title = theme.text
        muted = theme.muted
        is_end = box.end_kind in ("input", "output")
        if is_end and box.frame.parent:
            fill, border = theme.box, theme.text
        elif is_end:
            fill = border = theme.text
            ink = title = theme.background
            muted = mix(theme.background, theme.text, 0.2)
        elif self._heat:
            fill, border = self._heat.fill(box) or theme.box, theme.line
            muted = mix(theme.muted, theme.text, 0.6)
            self._note_heat(box, card)
        elif color := self._device_color(box):
            fill, border = mix(theme.box, color, 0.25), color
        elif card.category and self.options.color_by == "category":
            self._categories.add(card.category)
            title = theme.categories[card.category]
            share = theme.tint * (2 if box.open is False else 1)
            fill = mix(theme.box, title, share)
            border = mix(theme.box, title, theme.outline)
        else:
            fill, border = theme.box if box.open is None else theme.group, theme.line
        if is_end and isinstance(self._heat, DataHeat):
            self._note_heat(box, card)
        if box.open is False:
            card.title = f"+ {card.title}"
        look = {"fillcolor": fill, "color": border}
        if box.group and box.group.kind in ("stack", "bundle"):
            look["peripheries"] = "2"
        if card.in_floats:
            look |= {"color": theme.categories[_FLOATS], "penwidth": "2", "style": "filled,rounded,dashed"}
        if box in self._results:
            look |= {"color": theme.text, "penwidth": "2"}
        if card.problems:
            is_error = card.problems[0].severity == "error"
            look |= {
                "color": theme.error if is_error else theme.warning,
                "penwidth": "2.5" if is_error else "1.5",
            }
            if is_end:
                look["fillcolor"], ink, title, muted = theme.box, theme.text, theme.text, theme.muted
        return {"label": markup.table(self._rows(card, title, ink, muted)), **look}

    def cluster(self, box: Box) -> Attributes:
        if _only_wraps(box):
            return {"label": "", "style": "solid", "color": "transparent", "margin": "0", "beside": ""}
        theme, card = self.theme, self._cards.title(box)
        card.title = "− " * bool(box.group or box.member) + card.title
        if box.exemplar:
            # A click opens it into its members.
            card.title = f"+{card.title[1:]}"
        self._note_heat(box, card)
        heat = self._heat and self._heat.fill(box)
        shade = min(len(box.lineage()), _SHADES) * theme.tint * 0.45
        muted = mix(theme.muted, theme.text, 0.6) if heat else theme.muted
        firsts = self._first_boxes[box]
        if not firsts[0].open:
            # Beside a box, a title has more room in height than in width.
            card.captions = [line for caption in card.captions for line in caption.split(" · ")]
        # Above its boxes it is the other way round.
        rows = self._rows(card, theme.text, theme.text, muted, narrow=not firsts[0].open)
        is_faulty = any(problem.severity == "error" for problem in card.problems)
        is_stack = box.group is not None and box.group.kind == "stack"
        return {
            "label": markup.table([markup.flush_left(row) for row in rows]),
            "style": "filled,rounded",
            "fillcolor": heat or mix(theme.background, theme.line, shade),
            "color": theme.error if is_faulty else theme.line if is_stack else theme.border,
            "penwidth": f"{theme.pen * (2 if is_stack else 1):g}",
            "margin": "10",
            "beside": " ".join(_unwrapped(first).id for first in firsts),
        }

    def arrow(self, arrow: Arrow) -> Attributes:
        look = {"style": "dashed"} if arrow.closes_loop else super().arrow(arrow)
        if self._integers(arrow):
            self._categories.add("quantization")
            look = {**look, "color": self.theme.categories["quantization"]}
        if not arrow.ranks:
            return {**look, "constraint": "false"}
        # An arrow from a frame would be all head.
        if (length := arrow.length + bool(arrow.source.exemplar)) > 1:
            return {
                **look,
                "minlen": str(length),
                "weight": str(_STRAIGHT_WEIGHT if arrow.length == 1 else 1),
            }
        return {**look, "weight": str(_STRAIGHT_WEIGHT)} if arrow.straight else look

    def arrow_notes(self, arrow: Arrow) -> list[str]:
        return [f"as {found.dtype}" for found in dict.fromkeys(self._integers(arrow))][:1]

    def notes(self) -> list[str]:
        return self._heat.notes() if self._heat else []

    def legend(self) -> dict[str, str]:
        if self._heat:
            return self._heat.legend()
        if self.options.color_by == "device":
            return self._devices
        return {name: self.theme.categories[name] for name in CATEGORIES if name in self._categories}

    def _rows(self, card: Card, title: str, ink: str, muted: str, *, narrow: bool = True) -> list[str]:
        rows = [markup.line(card.title, title, None, bold=True)]
        rows += [markup.line(caption, muted, SMALL) for caption in card.captions]
        for name, value in card.rows:
            left = markup.font(name + "  ", muted, SMALL)
            right = markup.font(value, ink, SMALL)
            rows.append(f'<tr><td align="left">{left}</td><td align="right">{right}</td></tr>')
        rows += [markup.line(shape, ink, SMALL, bold=True) for shape in card.shapes]
        columns = _FOOTNOTE_COLUMNS if narrow else _WIDE_FOOTNOTE_COLUMNS
        rows += [
            markup.line(line, muted, SMALL) for note in card.footnotes for line in _by_terms(note, columns)
        ]
        rows.append(markup.line(card.in_floats, self.theme.categories[_FLOATS], SMALL, bold=True))
        if card.problems:
            first = card.problems[0]
            color = self.theme.error if first.severity == "error" else self.theme.warning
            # Red would be lost on the heat map's reds.
            color = ink if self._heat else color
            wrapped = textwrap.wrap(
                first.message, _MESSAGE_COLUMNS, max_lines=_MESSAGE_LINES, placeholder=" …"
            )
            more = f"and {counted(len(card.problems) - 1, 'more problem')}" * (len(card.problems) > 1)
            rows += [markup.line(line, color, SMALL) for line in (*wrapped, more)]
        return rows

    def _note_heat(self, box: Box, card: Card) -> None:
        text = self._heat.text(box) if self._heat else ""
        is_said = isinstance(self._heat, Heat) and any(
            text in said for said in card.captions + card.footnotes
        )
        if text and not is_said:
            card.footnotes.append(text)

    def _integers(self, arrow: Arrow) -> list[ValueType]:
        """The quantized types that an arrow carries; none unless all that it carries is quantized."""
        found = []
        for graph, edge in arrow.parts[:_MAX_PARTS_READ]:
            carried = self._cards.precision(self.scene.model_view.outline(graph)).carried(edge)
            if edge.kind != "data" or carried is None:
                return []
            found.append(carried)
        return found

    def _device_color(self, box: Box) -> str | None:
        """A group has the colour of most of its ops."""
        if self.options.color_by != "device":
            return None
        members = [box.frame.outline.members[at] for at in box.group.positions] if box.group else [box.member]
        counts = Counter(member.device for member in members if isinstance(member, Node) and member.device)
        return self._devices[max(sorted(counts), key=counts.__getitem__)] if counts else None

    @lazy
    def _results(self) -> set[Box]:
        """Where a graph declares no outputs, the few ops whose value nothing reads."""
        frame = self.scene.frames[0]
        if frame.graph.outputs or any(box.kind == "output" for box in self.scene.boxes):
            return set()
        ops = [(at, box) for at, box in frame.boxes.items() if box.kind == "op" and not box.open]
        ends = [(frame.graph.nodes[at].info, box) for at, box in ops if not frame.graph.wiring.outgoing[at]]
        results = {box for info, box in ends if not info.is_barrier and info.category != "data"}
        return results if len(results) <= _MAX_RESULTS else set()

    @lazy
    def _first_boxes(self) -> dict[Box, list[Box]]:
        return first_boxes(self.scene)

    @lazy
    def _devices(self) -> dict[str, str]:
        return device_colors(self.analysis.model.graphs)


def _only_wraps(box: Box) -> bool:
    """A call that only makes another, as a SavedModel's signature does, needs no frame of its own."""
    inner = box.children[0] if len(box.children) == 1 else None
    return bool(
        box.open
        and box.member
        and inner
        and inner.open
        and inner.member
        and box.member.info.control == "call"
    )


def _unwrapped(box: Box) -> Box:
    while _only_wraps(box):
        box = box.children[0]
    return box


def _by_terms(note: str, columns: int) -> list[str]:
    """A long formula breaks between its terms, and before the bracket around them."""
    lines = [""]
    for piece in re.split(r"(?= \+ )|(?<=·)(?=\()", note):
        if lines[-1] and len(lines[-1] + piece) > columns:
            lines.append("")
        lines[-1] += piece
    return [line.strip() for line in lines]
