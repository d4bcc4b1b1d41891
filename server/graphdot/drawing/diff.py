"""Draws two compared models as one picture."""

from collections.abc import Iterator
from dataclasses import dataclass

import graphviz

from graphdot.analysis.diff.compare import Comparison
from graphdot.analysis.diff.listing import SIGNS, summary
from graphdot.analysis.diff.reasons import op_of
from graphdot.caching import lazy
from graphdot.cancel import NEVER, CancelToken
from graphdot.drawing.index import PictureIndex
from graphdot.drawing.legend import with_legend
from graphdot.drawing.markup import SMALL, TITLE, line, table
from graphdot.drawing.options import RenderOptions
from graphdot.drawing.output import Drawing, LayoutTooSlow, Still
from graphdot.drawing.styles.base import FONT, Attributes
from graphdot.drawing.text import lines, tooltip
from graphdot.drawing.themes import THEMES, mix
from graphdot.text.wording import counted, cut, cut_middle, cut_start
from graphdot.view.diff.captions import Caption, item_captions, region_captions
from graphdot.view.diff.merged import MergedMember
from graphdot.view.diff.regions import arrange
from graphdot.view.diff.units import Unit
from graphdot.workers.supervisor import WorkerTimeout

_NAME_CHARACTERS = 40
_HEADER_CHARACTERS = 100
_HEADER_LINES = 4
# Past this many edges, bending them around boxes takes Graphviz too long.
_EDGES_FOR_HASTE = 500
_HASTE = {"nslimit": "1", "mclimit": "0.3", "splines": "line"}
_EDGE_STATUS = {frozenset({"new"}): "added", frozenset({"old"}): "removed"}


@dataclass(frozen=True, eq=False)
class DiffDrawing(Drawing):
    described: PictureIndex
    deadline: float
    dot_with_legend: str

    def still(self) -> Still:
        return Still(self.dot_with_legend, self.deadline)

    def index(self) -> PictureIndex:
        return self.described

    def _laid_out_in_time(self, format: str, cancel: CancelToken) -> "DiffDrawing":
        try:
            return self._laid_out(format, self.deadline, cancel)
        except WorkerTimeout:
            cause = f"Laying out {len(self.index()['boxes']):,} boxes takes more than {self.deadline:g} s"
            raise LayoutTooSlow(f"{cause}; leave unchanged regions collapsed") from None


def draw_diff(
    comparison: Comparison, options: RenderOptions, format: str = "dot", cancel: CancelToken = NEVER
) -> DiffDrawing:
    painter = _Painter(comparison, options)
    plain = painter.dot()
    keyed = painter.with_legend(plain)
    dot = keyed if options.legend else plain
    drawing = DiffDrawing(dot, dot, tuple(comparison.notes), painter.index(), options.deadline, keyed)
    return drawing.converted(format, cancel)


class _Painter:
    def __init__(self, comparison: Comparison, options: RenderOptions) -> None:
        self._comparison, self._options = comparison, options
        self._header = [cut(text, _HEADER_CHARACTERS) for text in _header(comparison)]
        self._theme = theme = THEMES[options.theme]
        self._colors = {
            "added": theme.categories["pooling"],
            "removed": theme.error,
            "changed": theme.warning,
        }
        self._root = arrange(comparison, options)
        self._parents = dict(self._root.walk())
        self._ids = {unit: f"{'g' if unit.children else 'n'}{n}" for n, unit in enumerate(self._parents)}
        unit_of = {item: unit for unit in self._parents if not unit.children for item in unit.items}
        # For each pair of boxes: whether only control edges join them, and which models have any.
        self._edges: dict[tuple[Unit, Unit], tuple[bool, set[str]]] = {}
        for item, target in unit_of.items():
            for (other, control), models in item.sources.items():
                if (source := unit_of[other]) is not target:
                    only_control, known = self._edges.get((source, target), (True, set()))
                    self._edges[source, target] = only_control and control, known | models

    def dot(self) -> str:
        theme, pen = self._theme, f"{self._theme.pen:g}"
        settings = {"rankdir": self._options.rankdir or "TB", "bgcolor": theme.background, "pad": "0.2"}
        settings |= {"fontname": FONT, "fontcolor": theme.text, "fontsize": str(TITLE), "newrank": "true"}
        settings |= {
            "label": lines(summary(self._comparison), *self._header),
            "labelloc": "t",
            "ranksep": "0.32",
        }
        boxes = {"shape": "box", "style": "filled,rounded", "fontname": FONT, "fontsize": str(TITLE)}
        top = graphviz.Digraph(
            graph_attr=settings | (_HASTE if len(self._edges) > _EDGES_FOR_HASTE else {}),
            node_attr=boxes | {"margin": "0.13,0.05", "height": "0.3", "width": "0.9", "penwidth": pen},
            edge_attr={"color": theme.line, "arrowsize": "0.65", "penwidth": pen},
        )
        written: dict[Unit, graphviz.Digraph] = {}
        for cluster in reversed([self._root, *(unit for unit in self._parents if unit.children)]):
            graph = written[cluster] = top if cluster is self._root else self._cluster(cluster)
            for child in cluster.children:
                if child.children:
                    graph.subgraph(written.pop(child))
                else:
                    look = self._region(child) if child.is_region else self._item(child.items[0])
                    graph.node(self._ids[child], id=self._ids[child], **look)
        for number, ((source, target), (control, models)) in enumerate(self._edges.items()):
            status = _EDGE_STATUS.get(frozenset(models))
            look = {"color": self._colors[status], "penwidth": "1.8"} if status else {}
            look["style"] = "dotted" if control else "dashed" if status == "removed" else "solid"
            hint = tooltip(f"{_label(source)} → {_label(target)}", status or "")
            top.edge(self._ids[source], self._ids[target], id=f"e{number}", tooltip=hint, **look)
        return str(top.source)

    def with_legend(self, dot: str) -> str:
        return with_legend(dot, self._colors, self._theme, [summary(self._comparison), *self._header])

    def index(self) -> PictureIndex:
        ids, closed = self._ids, [unit for unit in self._parents if not unit.children]
        changed = (unit for unit in closed if any(item.status for item in unit.items))
        start = next(changed, next(iter(closed), None))
        return {
            "graph": "",
            "graphs": [{"id": "", "label": summary(self._comparison), "kind": "main"}],
            "breadcrumbs": [{"id": "", "label": summary(self._comparison)}],
            "boxes": [
                {
                    "id": ids[unit],
                    "key": unit.key,
                    "label": _label(unit),
                    "kind": "group" if unit.is_region else "op",
                    "parent": ids.get(parent),
                    "open": bool(unit.children) if unit.is_region else None,
                    "graphs": [],
                    "status": None if unit.is_region else unit.items[0].status or None,
                }
                for unit, parent in self._parents.items()
            ],
            "edges": [{"id": f"e{n}", "from": ids[a], "to": ids[b]} for n, (a, b) in enumerate(self._edges)],
            "start": ids[start] if start else None,
            "legend": [{"label": status, "color": color} for status, color in self._colors.items()],
            "notes": list(self._comparison.notes),
        }

    def _item(self, item: MergedMember) -> Attributes:
        theme = self._theme
        status = item.status
        member = item.member
        color = self._colors.get(status)
        title = f"{SIGNS[status]} {op_of(member)}".replace("- ", "− ") if status else op_of(member)
        names = [member.label, *([f"was {item.own.old_name}"] if item.own and item.own.old_name else [])]
        rows = [line(cut(title, _NAME_CHARACTERS), color or theme.muted, None, bold=True)]
        rows += [line(cut_start(name, _NAME_CHARACTERS), theme.muted, SMALL) for name in names]
        rows += map(self._row, item_captions(item))
        reasons = [*item.remarks, *(reason.text for change in item.changes for reason in change.reasons)]
        look = {"label": table(rows), "tooltip": tooltip(*names, status or "unchanged", *reasons)}
        return look | self._frame(status, theme.box)

    def _region(self, unit: Unit) -> Attributes:
        theme, statuses = self._theme, {item.status for item in unit.items if item.status}
        rows = [line(cut_middle(_label(unit), _NAME_CHARACTERS), theme.text, None, bold=True)]
        rows += [line(cut(unit.subtitle, _NAME_CHARACTERS), theme.muted, SMALL)]
        rows += map(self._row, region_captions(unit))
        ends = f"from {unit.items[0].member.label}", f"to {unit.items[-1].member.label}"
        is_uniform = len(statuses) == 1 and all(item.status for item in unit.items)
        status = statuses.pop() if is_uniform else "changed" if statuses else ""
        return {"label": table(rows), "tooltip": tooltip(*ends), **self._frame(status, theme.group)}

    def _row(self, caption: Caption) -> str:
        theme = self._theme
        color = (self._colors | {"alarm": theme.error, "muted": theme.muted}).get(caption.tone, theme.text)
        return line(caption.text, color, SMALL, bold=caption.tone == "alarm")

    def _frame(self, status: str, fill: str) -> Attributes:
        """The sign in the title and the dashes say the same as the colour."""
        if not status:
            return {"fillcolor": fill, "color": self._theme.border}
        color = self._colors[status]
        look = {
            "fillcolor": mix(self._theme.box, color, 2 * self._theme.tint),
            "color": color,
            "penwidth": "2",
        }
        return look | ({"style": "filled,rounded,dashed"} if status == "removed" else {})

    @lazy
    def _fed_by_sibling(self) -> set[Unit]:
        fed = set()
        for source, target in self._edges:
            around = {source}
            while source in self._parents:
                around.add(source := self._parents[source])
            while target in self._parents and self._parents[target] not in around:
                target = self._parents[target]
            fed.add(target)
        return fed

    def _cluster(self, unit: Unit) -> graphviz.Digraph:
        theme, id = self._theme, self._ids[unit]
        label = table([line(f"− {_label(unit)}", theme.text, None, bold=True)])
        firsts = [child for child in unit.children if child not in self._fed_by_sibling] or unit.children[:1]
        look = {"label": label, "labeljust": "l", "id": id, "tooltip": " "}
        look["beside"] = " ".join(self._ids[first] for first in firsts)
        fill = mix(theme.background, theme.line, theme.tint)
        return graphviz.Digraph(
            f"cluster_{id}",
            graph_attr=look | {"style": "filled,rounded", "fillcolor": fill, "color": theme.border},
        )


def _label(unit: Unit) -> str:
    if not unit.is_region:
        return unit.items[0].member.label
    noun = "op" if any(item.status for item in unit.items) else "unchanged op"
    return unit.title or counted(len(unit.items), noun)


def _header(comparison: Comparison) -> Iterator[str]:
    """What no box shows, and what must not be missed."""
    variables = (change for change in comparison.changes if not (change.old or change.new))
    for texts in (
        [
            f"{'Breaks callers' if change.breaks else 'Signature'}: {change.text}"
            for change in comparison.signature
        ],
        [f"{c.name}: {c.reasons[0].text if c.reasons else c.status}" for c in variables],
        [change.describe() for change in comparison.header],
    ):
        yield from texts[:_HEADER_LINES]
        if len(texts) > _HEADER_LINES:
            yield f"and {len(texts) - _HEADER_LINES:,} more"
