"""Between lines of Python and the groups of a picture."""

from collections.abc import Iterable, Sequence

from graphdot.ir.analysis import Analysis
from graphdot.ir.members import Node
from graphdot.ir.source import SourceFrame
from graphdot.source.records import RecordedLine
from graphdot.view.folding import NOWHERE
from graphdot.view.groups import Group
from graphdot.view.locate import way_into
from graphdot.view.model_view import ModelView
from graphdot.view.request import ViewOptions


def group_frames(members: Iterable[Node]) -> tuple[SourceFrame, ...]:
    """Innermost first: the line where the group's own code starts, then the calls that all of it shares."""
    traces = list(dict.fromkeys(node.source for node in members if node.source))
    if not traces:
        return ()
    levels = zip(*(reversed(trace) for trace in traces), strict=False)
    shared = next((at for at, frames in enumerate(levels) if len(set(frames)) > 1), min(map(len, traces)))
    return traces[0][-shared - 1 :]


def line_paths(analysis: Analysis, options: ViewOptions, line: RecordedLine) -> list[list[str]]:
    """For each box of the line, the keys of the groups around it and its own. A module that the line calls
    is one box."""
    model_view = ModelView(analysis.model, options, focused=False)
    paths: dict[str, list[str]] = {}
    for graph in dict.fromkeys(use.graph for use in line.uses):
        outline, way = model_view.outline(graph), way_into(model_view, graph)
        own = [graph.wiring.position[use.node] for use in line.uses if use.graph is graph]
        host = outline.folding.host
        # A node that is folded into another line's box leads there only if the line has no box itself.
        boxes = [at for at in own if host[at] == at] or [host[at] for at in own if host[at] != NOWHERE]
        covered = _Covered(boxes)
        for at in boxes:
            lineage = home.lineage() if (home := outline.home(at)) else []
            whole = next((n for n, group in enumerate(lineage) if covered.holds(group)), None)
            keys = [*(group.key for group in lineage), graph.keys[graph.wiring.members[at]]]
            path = [*way, *keys[: None if whole is None else whole + 1]]
            paths.setdefault(path[-1], path)
    return list(paths.values())


class _Covered:
    def __init__(self, positions: Sequence[int]) -> None:
        self._positions = set(positions)
        self._known: dict[Group, bool] = {}

    def holds(self, group: Group) -> bool:
        if group not in self._known:
            self._known[group] = self._positions.issuperset(group.positions)
        return self._known[group]
