"""Chooses what a picture opens of its own accord: the whole model in outline, as deep as a page allows."""

from __future__ import annotations

import heapq
import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from graphdot.view.calls import OpType, Site
from graphdot.view.candidates import Candidate, Candidates
from graphdot.view.extent import FULL_PAGE, PAGE, Extent, closed_extent, framed, joint_extent
from graphdot.view.grouping.bundles import is_interface
from graphdot.view.grouping.names import stem
from graphdot.view.groups import Group
from graphdot.view.request import MAX_CALL_DEPTH

# A model of no more boxes is opened completely, if a page holds it.
_SMALL_MODEL = 48
# Where no page is the limit, a model that fits in this share of the budget is.
_SMALL_SHARE = 2 / 3
# A picture of fewer boxes says too little, so even repeats and shared functions are opened.
_MIN_BOXES = 12
# A loop or a branch shows each input of its bodies as a box, and more than these are wider than a screen.
_MAX_LOOP_INPUTS = 12
_OPS_PER_LAYER = 16


@dataclass(eq=False)
class _Part:
    """A box of the picture so far."""

    item: Candidate
    parent: _Part | None
    level: int
    extent: Extent
    children: list[_Part] = field(default_factory=list)
    links: Sequence[Sequence[int]] = ()

    def measure(self) -> None:
        if not self.children:
            self.extent = closed_extent(self.item.outline.folding, self.item.child)
            return
        content = joint_extent([child.extent for child in self.children], self.links)
        firsts = (child for child, sources in zip(self.children, self.links, strict=True) if not sources)
        starts_open = all(child.children for child in firsts)
        self.extent = framed(content, starts_open=starts_open) if self.parent else content


def first_look(candidates: Candidates, top: Candidate, budget: int, *, paged: bool) -> set[str]:
    """The keys to open. `budget` is the most boxes; with `paged`, the default style also fits a page."""
    paged = paged and candidates.model_view.plan.readable
    small = int(budget * _SMALL_SHARE)
    everything = open_throughout(candidates, top, min(small, _SMALL_MODEL) if paged else small)
    if (
        everything is not None
        and (everything or len(candidates.inside(top)) > 1)
        and (not paged or _Chooser(candidates, top, budget, paged=True).holds(everything))
    ):
        return everything
    return _Chooser(candidates, top, budget, paged=paged).choose()


def first_levels(candidates: Candidates, top: Candidate, levels: int) -> set[str]:
    """The keys of so many levels. A stack is drawn once, and so is one level with its first member."""
    keys = set()
    items = candidates.inside(top)
    while items:
        opened = [item for item in items if candidates.can_open(item) and not _stays_closed(item)]
        # A call that is all there is, such as a SavedModel's wrapper, is no level.
        working = [item for item in items if _does_work(item)]
        if len(working) != 1 or working[0].group:
            levels -= 1
        if levels < 0:
            break
        shown = [item.exemplar or item for item in opened]
        keys |= {item.key for item in (*opened, *shown)}
        items = [inner for item in shown for inner in candidates.inside(item)]
    return keys


def open_throughout(candidates: Candidates, top: Candidate, budget: int) -> set[str] | None:
    """The keys of all inside `top` that is worth opening, or None if that is more than `budget` boxes."""
    keys = set()
    pending = candidates.inside(top)
    count = len(pending)
    while pending and count <= budget:
        item = pending.pop()
        group = item.group
        if group and group.kind == "stack":
            return None
        is_one_layer = group is not None and group.compact and bool(group.module_class)
        if candidates.can_open(item) and not _stays_closed(item) and not is_one_layer:
            keys.add(item.key)
            inside = candidates.inside(item)
            count += len(inside)
            pending += inside
    return keys if count <= budget else None


def _stays_closed(item: Candidate) -> bool:
    return item.group is not None and (item.group.upkeep or item.group.kind == "bundle")


class _Chooser:
    def __init__(self, candidates: Candidates, top: Candidate, budget: int, *, paged: bool) -> None:
        self._candidates = candidates
        self._calls = candidates.model_view.calls
        self._budget = budget
        self._paged = paged
        self._chosen: set[str] = set()
        self._root = _Part(top, None, 0, Extent(0, 0))
        self._fill(self._root, top)
        self._boxes = len(self._root.children)
        # Boxes other than frames, inputs and outputs.
        self._working = sum(map(_is_working, self._root.children))

    def holds(self, keys: set[str]) -> bool:
        """Whether the page holds the picture with all these open."""
        pending = list(self._root.children)
        for part in pending:
            if part.item.key in keys:
                if not self._open([part], PAGE):
                    return False
                pending += part.children
        return True

    def choose(self) -> set[str]:
        """The largest first, so that the whole model is seen in outline before any part in detail."""
        queue: list[tuple[bool, bool, float, int, _Part]] = []
        numbers = itertools.count()

        def offer(parts: list[_Part]) -> None:
            for part in parts:
                if self._candidates.can_open(part.item):
                    rank = -self._bulk(part.item) if self._paged else part.level
                    # A section that hides the author's modules opens before any of those.
                    hides = self._paged and _hides_modules(part.item.group)
                    heapq.heappush(
                        queue, (not self._is_telling(part.item), not hides, rank, next(numbers), part)
                    )

        offer(self._root.children)
        whole = sum(
            self._bulk(part.item) for part in self._root.children if self._candidates.can_open(part.item)
        )
        # The bulk of the most of the model, if that had no room. Detail elsewhere would mislead.
        hidden = 0.0
        tried: set[_Part] = set()
        while queue:
            is_dull, _, _, _, part = heapq.heappop(queue)
            if part in tried or (is_dull and not self._is_needed(part.item)):
                continue
            bulk = self._bulk(part.item)
            if bulk < hidden / 4:
                continue
            parts = [part] if is_dull or not self._paged else self._peers(part)
            tried.update(parts)
            is_major = 2 * sum(self._bulk(each.item) for each in parts) > whole
            is_open = self._open(parts, FULL_PAGE if is_major else PAGE)
            if not is_open and len(parts) > 1 and 2 * self._root.extent.height < PAGE.height:
                # One example tells more than half an empty page.
                is_open = self._open([part], PAGE)
            if is_open:
                offer([child for each in parts for child in each.children])
            elif self._paged and is_major:
                hidden = max(hidden, bulk)
        return self._chosen

    def _peers(self, part: _Part) -> list[_Part]:
        """Modules such as `stage1` and `stage2` open together, or they would look unlike."""
        group = part.item.group
        if not (part.parent and group and group.kind in ("scope", "family")):
            return [part]
        return [
            other
            for other in part.parent.children
            if (peer := other.item.group)
            and peer.kind == group.kind
            and stem(peer.label) == stem(group.label)
            if other is part or self._is_telling(other.item)
        ]

    def _bulk(self, item: Candidate) -> float:
        """How much of the model it holds. A layer counts for many of the ops around it."""
        if group := item.group:
            ops = len(group.positions)
            layers = sum(map(item.outline.flow.is_layer, group.positions))
        else:
            counts = sum(
                (self._calls.ops(site.body) for site in self._candidates.bodies(item)), Counter[OpType]()
            )
            ops = counts.total()
            layers = sum(count for op, count in counts.items() if op.info.category == "layer")
        return layers + ops / _OPS_PER_LAYER

    def _open(self, parts: list[_Part], page: Extent) -> bool:
        """Whether there was room for all. The only box that does any work opens without."""
        shown = [part.item.exemplar or part.item for part in parts]
        is_only = self._working <= 1 and _is_working(parts[0])
        added = sum(len(self._candidates.inside(item)) for item in shown)
        if self._boxes + added > self._budget and not (is_only and (self._paged or self._boxes == 1)):
            return False
        before = self._root.extent
        for part, item in zip(parts, shown, strict=True):
            self._fill(part, item)
        room = Extent(max(page.width, before.width), max(page.height, before.height))
        if self._paged and not is_only and not self._root.extent.fits(room):
            for part in parts:
                part.children = []
                self._measure(part)
            return False
        self._chosen |= {item.key for item in (*shown, *(part.item for part in parts))}
        self._boxes += added
        self._working += sum(sum(map(_is_working, part.children)) - _is_working(part) for part in parts)
        return True

    def _fill(self, part: _Part, shown: Candidate) -> None:
        for item in self._candidates.inside(shown):
            part.children.append(_Part(item, part, part.level + 1, Extent(0, 0)))
        if self._paged:
            part.links = self._candidates.links(shown)
            for child in part.children:
                child.measure()
            self._measure(part)

    def _measure(self, changed: _Part) -> None:
        part: _Part | None = changed
        while part:
            part.measure()
            part = part.parent

    def _is_needed(self, item: Candidate) -> bool:
        """Whether the picture says too little unless this is opened."""
        if self._boxes == 1:
            return True
        if _stays_closed(item):
            return False
        group = (item.exemplar or item).group
        if item.group and item.group.kind == "stack" and not item.exemplar:
            return False
        if group and self._paged and (group.compact or group.plumbing or self._is_recurrent(item)):
            return self._working <= 1
        if self._paged and _is_wide_loop(self._candidates.bodies(item)):
            return self._working <= 1
        return self._boxes < _MIN_BOXES

    def _is_telling(self, item: Candidate) -> bool:
        """Whether it holds more of the model: no repeat, lone layer, library function or wide loop."""
        for _ in range(MAX_CALL_DEPTH):
            if item.group:
                if item.group.kind == "stack":
                    return item.exemplar is not None and self._is_telling(item.exemplar)
                return self._is_telling_group(item, item.group)
            sites = self._candidates.bodies(item)
            if not sites or any(map(self._is_shared, sites)) or self._calls.is_compact(sites):
                return False
            if _is_wide_loop(sites):
                return False
            inside = self._candidates.inside(item)
            if len(inside) != 1:
                break
            item = inside[0]
        return True

    def _is_telling_group(self, item: Candidate, group: Group) -> bool:
        if group.like or group.upkeep or group.compact or group.plumbing:
            return False
        return not (self._paged and self._is_recurrent(item))

    def _is_recurrent(self, item: Candidate) -> bool:
        return item.group is not None and self._calls.is_recurrent(item.outline.graph, item.group.stated_path)

    def _is_shared(self, site: Site) -> bool:
        """Callers that the picture cannot lead to, such as a SavedModel's other traces, do not count."""
        start = self._candidates.model_view.page.graph
        others = (other for other in self._calls.callers(site.body) if other != site)
        return any(self._calls.route(start, other.caller) is not None for other in others)


def _is_wide_loop(sites: list[Site]) -> bool:
    return sum(len(site.body.inputs) for site in sites if not site.is_call) > _MAX_LOOP_INPUTS


def _hides_modules(group: Group | None) -> bool:
    parts = group.parts if group and group.kind == "section" else ()
    return any(isinstance(part, Group) and not part.compact for part in parts)


def _is_working(part: _Part) -> bool:
    return _does_work(part.item)


def _does_work(item: Candidate) -> bool:
    if item.group:
        return not _stays_closed(item)
    member = item.outline.members[item.position]
    return not (is_interface(member) or member.info.passes_through or member.info.is_barrier)
