"""Draws a model: the one way in for the server, the command line and Python."""

from dataclasses import dataclass, replace

from graphdot.analysis.overlays.apply import with_overlay
from graphdot.cancel import NEVER, CancelToken
from graphdot.drawing.dot import write_dot
from graphdot.drawing.index import BoxEntry, PictureIndex
from graphdot.drawing.legend import with_legend
from graphdot.drawing.options import RenderOptions
from graphdot.drawing.output import Drawing, LayoutTooSlow, Still
from graphdot.drawing.styles.base import Style
from graphdot.drawing.styles.default.style import DefaultStyle
from graphdot.drawing.styles.devices import DevicesStyle
from graphdot.drawing.styles.scopes import ScopesStyle
from graphdot.drawing.styles.tensors import TensorsStyle
from graphdot.ir.analysis import Analysis
from graphdot.view.build import build_scene
from graphdot.view.model_view import pages
from graphdot.view.request import BOX_BUDGET
from graphdot.view.scene import Box, Scene
from graphdot.workers.supervisor import WorkerError, WorkerOSError, WorkerTimeout, WorkerUnavailable

_STYLES: dict[str, type[Style]] = {
    "default": DefaultStyle,
    "scopes": ScopesStyle,
    "devices": DevicesStyle,
    "tensors": TensorsStyle,
}
# Graphviz lays out no more boxes than this for each second it is given, so trying would only waste them.
_MAX_BOXES_PER_SECOND = 1000
# The pictures to fall back on, by their number of boxes. Each is given at least so many seconds.
_COARSER_BUDGETS = (BOX_BUDGET // 2, 24)
_COARSER_SECONDS = 3.0


@dataclass(frozen=True, eq=False)
class GraphDrawing(Drawing):
    style: Style

    def still(self) -> Still:
        options = self.style.options
        dot = self.dot if options.legend else _with_legend(self.dot, self.style)
        return Still(dot, options.deadline, self._is_sized)

    @property
    def _is_sized(self) -> bool:
        return self.style.options.style == "tensors" and self.style.options.size != RenderOptions.size

    def _laid_out_in_time(self, format: str, cancel: CancelToken) -> "GraphDrawing":
        analysis = self.style.analysis
        options = self.style.options
        scene = self.style.scene
        cause = f"Laying out {len(scene.boxes):,} boxes takes more than {options.deadline:g} s"
        try:
            if len(scene.boxes) <= _MAX_BOXES_PER_SECOND * max(options.deadline, 1):
                return self._laid_out(format, options.deadline, cancel)
        except (WorkerUnavailable, WorkerOSError):
            raise
        except WorkerError as error:
            cause = cause if isinstance(error, WorkerTimeout) else str(error)
        for budget in _COARSER_BUDGETS if scene.model_view.plan.readable else ():
            coarser = _compose(analysis, replace(options, collapse="auto", open=()), cancel, budget)
            try:
                drawing = coarser._laid_out(format, max(options.deadline / 2, _COARSER_SECONDS), cancel)
            except WorkerError:
                continue
            advice = "Focus on a part, or raise the deadline, to see more."
            return replace(drawing, notes=(*drawing.notes, f"{cause}, so this picture is coarser. {advice}"))
        raise LayoutTooSlow(f"{cause}; {_advice(scene)}")

    def index(self) -> PictureIndex:
        scene = self.style.scene
        model_view = scene.model_view
        return {
            "graph": model_view.page.id,
            "graphs": [
                {"id": page.id, "label": page.label, "kind": page.kind} for page in pages(model_view.model)
            ],
            "breadcrumbs": [{"id": page.id, "label": page.label} for page in model_view.breadcrumbs()],
            "boxes": [_describe(box) for box in scene.boxes],
            "edges": [{"id": a.id, "from": a.source.id, "to": a.target.id} for a in scene.arrows],
            "start": _start(scene),
            "legend": [{"label": label, "color": color} for label, color in self.style.legend().items()],
            "notes": list(self.notes),
        }


def draw(
    analysis: Analysis,
    options: RenderOptions,
    format: str = "dot",
    cancel: CancelToken = NEVER,
    *,
    leaves_room: bool = False,
) -> GraphDrawing:
    """Any thread may call this. DOT needs no layout, and so has no limit. For `leaves_room`, see `Style`."""
    if options.node_data is not None:
        from graphdot.analysis.overlays.read import read_overlay

        analysis = with_overlay(analysis, read_overlay(options.node_data, analysis.model))
    return _compose(analysis, options, cancel, leaves_room=leaves_room).converted(format, cancel)


def _compose(
    analysis: Analysis,
    options: RenderOptions,
    cancel: CancelToken,
    budget: int = BOX_BUDGET,
    *,
    leaves_room: bool = False,
) -> GraphDrawing:
    prefix = options.prefix if options.style == "tensors" else ""
    scene = build_scene(analysis, options, budget=budget, prefix=prefix, cancel=cancel)
    style = _STYLES[options.style](analysis, options, scene, leaves_room=leaves_room)
    dot = write_dot(style, hasty=budget == _COARSER_BUDGETS[-1])
    if options.legend:
        dot = _with_legend(dot, style)
    notes = [*analysis.notes, *scene.notes, *style.notes()]
    if not scene.boxes:
        notes.append(
            "No node passes the filter." if len(scene.model_view.page.graph) else "This graph has no nodes."
        )
    return GraphDrawing(dot, dot, tuple(notes), style)


def _with_legend(dot: str, style: Style) -> str:
    return dot if style.legend_node() else with_legend(dot, style.legend(), style.theme)


def _describe(box: Box) -> BoxEntry:
    entry: BoxEntry = {
        "id": box.id,
        "key": box.key,
        "label": box.label,
        "kind": "group" if box.open else box.kind,
        "parent": box.parent.id or None if box.parent else None,
        "open": box.open,
        "graphs": [graph.id for graph in box.graphs],
    }
    if box.group and box.group.kind == "stack":
        entry["stack"] = {"members": len(box.group.parts), "drawnOnce": box.exemplar is not None}
    return entry


def _start(scene: Scene) -> str | None:
    """The focus, else an input that feeds something, else whatever the flow begins with."""
    centres = scene.model_view.centres
    if centres and (centre := scene.frames[0].boxes.get(centres[0])):
        return centre.id
    feeding = {arrow.source for arrow in scene.arrows}
    fed = {arrow.target for arrow in scene.arrows}
    boxes = [box for box in scene.boxes if not box.open and box.kind != "stub"]
    boxes.sort(key=lambda box: (box not in feeding, box in fed, box.end_kind != "input"))
    return boxes[0].id if boxes else None


def _advice(scene: Scene) -> str:
    sizes = {box.label: sum(1 for _ in box.walk()) for box in scene.root.children if box.open and box.group}
    largest = sorted(sizes, key=lambda label: -sizes[label])[:3]
    scopes = f" (the largest scopes are {', '.join(map(repr, largest))})" if largest else ""
    return f"set collapse to auto, all or a regular expression{scopes}, set a focus, or raise the deadline"
