"""Which groups and calls are open."""

import re
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from graphdot.ir.graph import Graph
from graphdot.ir.members import Declared
from graphdot.view.calls import Site
from graphdot.view.groups import Group
from graphdot.view.model_view import ModelView
from graphdot.view.outline import Outline
from graphdot.view.request import MAX_CALL_DEPTH

# A model that fits in this share of the budget is opened completely, repeats and all.
_SMALL_SHARE = 2 / 3
# A picture of fewer boxes says too little, so even repeats and shared functions are opened.
_MIN_BOXES = 12
# A group that the user opens is opened all the way down if that takes no more boxes than this.
_FOLLOW_BUDGET = 48
# A loop or a branch shows each input of its bodies as a box, and more than these are wider than a screen.
_MAX_LOOP_INPUTS = 12


class OpenCandidate(NamedTuple):
    """A group or a member, in the last of `graphs`, which were entered in this order."""

    outline: Outline
    child: Group | int
    graphs: tuple[Graph, ...]

    @property
    def key(self) -> str:
        return self.child.key if isinstance(self.child, Group) else self.outline.key(self.child)


class Opening:
    def __init__(self, model_view: ModelView, needed: set[str], budget: int) -> None:
        """`needed` are the keys on the way to revealed nodes."""
        self._model_view = model_view
        self._opened = {*model_view.options.open, *needed}
        self._asked = set(model_view.options.open)
        self._closed = set(model_view.options.closed)
        self._pattern = (
            None if model_view.collapse in ("auto", "all", "none") else re.compile(model_view.collapse)
        )
        graph = model_view.page.graph
        top = model_view.outline(graph)
        self._chosen: set[str] = set()
        if model_view.collapse == "auto" or (model_view.plan.readable and model_view.calls.sites(graph)):
            self._choose(OpenCandidate(top, top.root, (graph,)), budget)

    def bodies(self, item: OpenCandidate) -> list[Site]:
        """What opening a node in place would show; empty if it cannot be opened."""
        if (
            not self._model_view.plan.readable
            or isinstance(item.child, Group)
            or len(item.graphs) > MAX_CALL_DEPTH
        ):
            return []
        sites = self._model_view.calls.sites(item.outline.graph).get(item.child, [])
        if any(site.body in item.graphs or (site.is_call and not len(site.body)) for site in sites):
            return []
        return sites

    def is_open(self, item: OpenCandidate) -> bool:
        """To be asked of a group before its children."""
        key, collapse = item.key, self._model_view.collapse
        if key in self._closed:
            return False
        if key in self._opened:
            if key in self._asked and key not in self._chosen and collapse == "auto":
                self._chosen |= self._everything(item, _FOLLOW_BUDGET) or set()
            return True
        if collapse == "all":
            return False
        if collapse == "auto":
            return key in self._chosen
        name = item.child.path if isinstance(item.child, Group) else item.outline.members[item.child].label
        if self._pattern and self._pattern.search(name):
            return False
        return isinstance(item.child, Group) or key in self._chosen

    def _choose(self, top: OpenCandidate, budget: int) -> None:
        everything = self._everything(top, int(budget * _SMALL_SHARE))
        if everything is not None and (everything or len(self._inside(top)) > 1):
            self._chosen = everything
            return
        # Level by level, so that the whole model is seen in outline before any part in detail.
        inside = self._inside(top)
        count = len(inside)
        pending = deque(inside)
        passed_over = deque[OpenCandidate]()
        while pending or (passed_over and count < _MIN_BOXES):
            insist = not pending
            item = (passed_over if insist else pending).popleft()
            if not self._can_open(item):
                continue
            if not insist and not self._is_telling(item):
                if not (isinstance(item.child, Group) and item.child.upkeep and count > 1):
                    passed_over.append(item)
                continue
            inside = self._inside(item)
            if count + len(inside) <= budget or count == 1:
                self._chosen.add(item.key)
                count += len(inside)
                pending += inside

    def _everything(self, top: OpenCandidate, budget: int) -> set[str] | None:
        """The keys of all inside `top` but upkeep, or None if that is more than `budget` boxes."""
        keys = set()
        pending = self._inside(top)
        count = len(pending)
        while pending and count <= budget:
            item = pending.pop()
            if self._can_open(item) and not (isinstance(item.child, Group) and item.child.upkeep):
                keys.add(item.key)
                inside = self._inside(item)
                count += len(inside)
                pending += inside
        return keys if count <= budget else None

    def _can_open(self, item: OpenCandidate) -> bool:
        return isinstance(item.child, Group) or bool(self.bodies(item))

    def _is_telling(self, item: OpenCandidate) -> bool:
        """Whether it holds more of the model: no repeat, lone layer, library function or wide loop."""
        for _ in range(MAX_CALL_DEPTH):
            if isinstance(item.child, Group):
                group = item.child
                return not (group.like or group.upkeep or group.training or group.compact or group.parallel)
            sites = self.bodies(item)
            if not sites or any(map(self._is_shared, sites)) or self._model_view.calls.is_compact(sites):
                return False
            if sum(len(site.body.inputs) for site in sites if not site.is_call) > _MAX_LOOP_INPUTS:
                return False
            inside = self._inside(item)
            if len(inside) != 1:
                break
            item = inside[0]
        return True

    def _is_shared(self, site: Site) -> bool:
        """Callers that the picture cannot lead to, such as a SavedModel's other traces, do not count."""
        calls, start = self._model_view.calls, self._model_view.page.graph
        others = (other for other in calls.callers(site.body) if other != site)
        return any(calls.route(start, other.caller) is not None for other in others)

    def _inside(self, item: OpenCandidate) -> list[OpenCandidate]:
        if isinstance(item.child, Group):
            return [OpenCandidate(item.outline, child, item.graphs) for child in item.child.children]
        items = []
        for site in self.bodies(item):
            outline = self._model_view.outline(site.body)
            items += [
                OpenCandidate(outline, child, (*item.graphs, site.body))
                for child in top_children(outline, site)
            ]
        return items


def top_children(outline: Outline, site: Site | None) -> Iterable[Group | int]:
    return [child for child in outline.root.children if not is_bypassed(outline, site, child)]


def is_bypassed(outline: Outline, site: Site | None, child: Group | int) -> bool:
    """In a call that is open in place, edges lead past the function's inputs and outputs to its ops."""
    if site is None or isinstance(child, Group) or not site.is_call:
        return False
    member = outline.members[child]
    return isinstance(member, Declared) and member.role in ("input", "output")
