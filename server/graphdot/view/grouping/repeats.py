"""Finds runs of siblings with the same structure, with or without names, and makes each a stack."""

import itertools
import operator
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from graphdot.view.grouping.flow import Siblings
from graphdot.view.grouping.forms import Forms
from graphdot.view.grouping.names import Names, stem
from graphdot.view.groups import Child, Group, GroupKind, positions_of

# A stack that would hide fewer ops than this is harder to read than they are.
_MIN_HIDDEN_OPS = 6
# So many like branches side by side are a stack even without like names. Query, key and value are not.
_MIN_BRANCHES = 4
# How many lengths of a repeat, and how many sets of scattered namesakes, are tried in one group.
_MAX_PERIODS = 32
_MAX_SCATTERED = 8

Gather = Callable[[GroupKind, str, Sequence[Child]], Group]


class _Run(NamedTuple):
    start: int
    period: int
    repeats: int

    @property
    def starts(self) -> range:
        return range(self.start, self.end, self.period)

    @property
    def end(self) -> int:
        return self.start + self.period * self.repeats


class Stacker:
    def __init__(self, forms: Forms, names: Names, depth: int, gather: Gather) -> None:
        self._forms = forms
        self._names = names
        self._depth = depth
        self._gather = gather

    def stacked(self, siblings: Siblings) -> Siblings:
        """The same object if nothing repeats. Stacks and what lies between them may repeat in turn."""
        once = self._stacked_once(siblings)
        stacks = sum(isinstance(child, Group) and child.kind == "stack" for child in once.children)
        return self._stacked_once(once) if once is not siblings and stacks > 1 else once

    def _stacked_once(self, siblings: Siblings) -> Siblings:
        ordered = siblings.in_flow_order()
        forms = self._forms.of_children(ordered)
        namesakes = self._namesakes(ordered, forms)
        if children := self._side_by_side(ordered, namesakes):
            form_of = dict(zip(ordered.children, forms, strict=True))
            siblings = ordered = Siblings(ordered.flow, children).in_flow_order()
            forms = [form_of.get(child, id(child)) for child in ordered.children]
        runs = self._runs(ordered, forms)
        if not runs:
            return siblings
        children = list(ordered.children)
        for run in sorted(runs, reverse=True):
            members = [children[start : start + run.period] for start in run.starts]
            children[run.start : run.end] = [self._stack(members)]
        return Siblings(ordered.flow, children)

    def _namesakes(self, siblings: Siblings, forms: list[int]) -> list[list[int]]:
        """The sets of groups that differ only in their numbers. It notes which each is `like`."""
        found: dict[tuple[int, str], list[int]] = {}
        firsts: dict[tuple[int, str], Group] = {}
        for n, child in enumerate(siblings.children):
            if isinstance(child, Group) and child.kind in ("scope", "family"):
                kind = forms[n], stem(child.label)
                found.setdefault(kind, []).append(n)
                child.like = firsts.get(kind) if self._forms.exact else child.like
                firsts.setdefault(kind, child)
        return list(found.values())

    def _side_by_side(self, siblings: Siblings, namesakes: list[list[int]]) -> list[Child] | None:
        """Stacks the namesakes that have other ops between them and yet no path, as experts do."""
        scattered = [found for found in namesakes if len(found) > 2 and found[-1] - found[0] >= len(found)]
        head = list(range(len(siblings.children)))
        stacks: dict[int, Group] = {}
        for found in sorted(scattered, key=len, reverse=True)[:_MAX_SCATTERED]:
            members = [siblings.children[n] for n in found]
            merged = list(head)
            for n in found:
                merged[n] = found[0]
            if _hides_enough(members[:1], len(members)) and not siblings.has_cycle(merged):
                head = merged
                stacks[found[0]] = self._stack([[member] for member in _by_number(members)])
        if not stacks:
            return None
        return [stacks.get(n, child) for n, child in enumerate(siblings.children) if head[n] == n]

    def _runs(self, siblings: Siblings, forms: list[int]) -> list[_Run]:
        """They do not overlap. The stretch that hides the most ops has the first choice."""
        ops_before = [0, *itertools.accumulate(len(positions_of(child)) for child in siblings.children)]

        def merit(stretch: tuple[int, int, int]) -> tuple[float, int]:
            """Many repeats are less likely to be chance than two."""
            start, end, period = stretch
            hidden = ops_before[end] - ops_before[start + period]
            return hidden * (1 - period / (end - start)), -period

        stretches = sorted(_periodic_stretches(forms), key=merit, reverse=True)
        taken = bytearray(len(forms))
        runs = []
        for start, end, period in stretches:
            for free in re.finditer(rb"\0{%d,}" % (2 * period), bytes(taken[start:end])):
                repeats, slack = divmod(len(free[0]), period)
                first = start + free.start()
                # A repeat begins where the fewest tensors cross, and where it can, with a layer.
                begin = min(
                    range(first, first + slack + 1),
                    key=lambda n: (siblings.crossings[n], not _begins_block(siblings, n)),
                )
                for run in self._wired_alike(siblings, _Run(begin, period, repeats)):
                    taken[run.start : run.end] = b"\1" * (run.end - run.start)
                    runs.append(run)
        return runs

    def _wired_alike(self, siblings: Siblings, run: _Run) -> Iterator[_Run]:
        def wiring(start: int) -> list[list[int]]:
            """A source inside is told by its place, and an op's other sources by when each is first read."""
            outside: dict[int, int] = {}
            found = []
            for n in range(start, start + run.period):
                child = siblings.children[n]
                if isinstance(child, Group):
                    found.append([source - start for source in siblings.sources[n] if source >= start])
                    continue
                places = [(siblings.index_at.get(at, -1) - start, at) for at in siblings.flow.sources[child]]
                found.append(
                    [place if place >= 0 else outside.setdefault(at, ~len(outside)) for place, at in places]
                )
            return found

        for _, alike in itertools.groupby(run.starts, key=wiring):
            starts = list(alike)
            found = _Run(starts[0], run.period, len(starts))
            first = siblings.children[found.start : found.start + run.period]
            # Two blocks of different sizes are alike by chance.
            is_run = self._forms.exact or found.repeats > 2
            if is_run and _hides_enough(first, found.repeats) and self._belong_together(siblings, found):
                yield found

    def _belong_together(self, siblings: Siblings, run: _Run) -> bool:
        """Each feeds the next, or none does and they are many or named alike."""
        fed = [
            any(start - run.period <= source < start for found in sources for source in found)
            for start in run.starts[1:]
            for sources in [siblings.sources[start : start + run.period]]
        ]
        if any(fed):
            return all(fed)
        stems = {stem(self._names.of(siblings.children[start], self._depth)) for start in run.starts}
        return run.repeats >= _MIN_BRANCHES or (len(stems) == 1 and "" not in stems)

    def _stack(self, members: list[list[Child]]) -> Group:
        parts = [member[0] if len(member) == 1 else self._gather("repeat", "", member) for member in members]
        repeats = [part for part in parts if isinstance(part, Group) and part.kind == "repeat"]
        ends = [self._names.of_weights(repeat.positions) for repeat in repeats[:1] + repeats[-1:]]
        by_weights = len(set(ends) - {""}) == 2
        for number, repeat in enumerate(repeats, 1):
            repeat.label = self._names.of_weights(repeat.positions) if by_weights else ""
            repeat.label = repeat.label or f"repeat {number:,}"
        whole = [child for member in members for child in member]
        label = " … ".join(ends) if by_weights else self._names.of_run(whole, self._depth)
        stack = self._gather("stack", label, parts)
        groups = [part for part in parts if isinstance(part, Group)]
        for number, group in enumerate(groups):
            group.like = groups[0] if number and self._forms.exact else None
        stack.varies = not self._forms.exact
        if len({group.module_class for group in groups}) == 1:
            stack.module_class = groups[0].module_class
        return stack


def _periodic_stretches(forms: list[int]) -> Iterator[tuple[int, int, int]]:
    """The start, end and period of each stretch that repeats itself at least once.

    Some op occurs just once in a repeat, so its length is among the gaps between equal ops.
    """
    last: dict[int, int] = {}
    gaps = Counter[int]()
    for n, form in enumerate(forms):
        if form in last:
            gaps[n - last[form]] += 1
        last[form] = n
    likely = sorted((gap for gap in gaps if 2 * gap <= len(forms)), key=lambda gap: -gap * gaps[gap])
    for period in likely[:_MAX_PERIODS]:
        equal = bytes(map(operator.eq, forms, forms[period:]))
        for found in re.finditer(rb"\x01+", equal):
            if len(found[0]) >= period:
                yield found.start(), found.end() + period, period


def _begins_block(siblings: Siblings, n: int) -> bool:
    flow = siblings.flow
    return flow.infos[positions_of(siblings.children[n])[0]].category in ("layer", "normalization")


def _hides_enough(member: Sequence[Child], repeats: int) -> bool:
    if len(member) == 1 and isinstance(member[0], Group) and not member[0].compact:
        return True
    return (repeats - 1) * sum(len(positions_of(child)) for child in member) >= _MIN_HIDDEN_OPS


def _by_number(members: list[Child]) -> list[Child]:
    def numbers(child: Child) -> list[int]:
        label = child.label if isinstance(child, Group) else ""
        return [int(found) for found in re.findall(r"\d{1,9}", label)]

    return sorted(members, key=numbers)
