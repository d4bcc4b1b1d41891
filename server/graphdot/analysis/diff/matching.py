"""Pairs the vertices of two graphs, in about linear time.

Vertices whose surroundings occur once in each graph are paired first. Pairs then spread along edges, with
less and less asked of a likeness. Where several candidates are equally good, one is chosen, and the choice
spreads before the next is made.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import product

from graphdot.analysis.diff.labelled import LabelledGraph, Neighbour
from graphdot.cancel import CancelToken

NONE = -1

Key = Callable[[LabelledGraph, int], Hashable]
Tie = Iterator[tuple[int, int]]

# Mending a pair looks at all its neighbours, which for a hub would be most of the graph each time.
_MAX_MENDED_LINKS = 64
# How many vertices in a row a pair may look past, and along how many edges of each. A layer has about four.
_MAX_BRIDGED = 4
_MAX_BRIDGED_LINKS = 8


class Matching:
    def __init__(self, old: LabelledGraph, new: LabelledGraph, cancel: CancelToken) -> None:
        self.old = old
        self.new = new
        self._cancel = cancel
        # Each vertex's counterpart, or NONE.
        self.forward = [NONE] * len(old.members)
        self.backward = [NONE] * len(new.members)
        # How many old vertices have none.
        self.unpaired = len(old.order)
        self._fresh: deque[tuple[int, int]] = deque()
        self._ties: list[Tie] = []

    def pairs(self) -> list[tuple[int, int]]:
        return [(self.backward[b], b) for b in self.new.order if self.backward[b] != NONE]

    def faults(self) -> int:
        """How many differences it shows, apart from inputs that only lead to added or removed vertices."""
        pairs = self.pairs()
        changed = sum(self.old.exact.own[a] != self.new.exact.own[b] or self.is_rewired(a) for a, b in pairs)
        return changed + len(self.old.order) + len(self.new.order) - 2 * len(pairs)

    def is_rewired(self, a: int) -> bool:
        b = self.forward[a]
        if b == NONE:
            return False
        olds = [(slot, port, self.forward[other]) for slot, port, other in self.old.sources[a]]
        news = self.new.sources[b]
        if olds == news:
            return False
        gone = {slot for slot, _, other in olds if other == NONE}
        gone |= {slot for slot, _, other in news if self.backward[other] == NONE}
        return any(slot not in gone for slot, _, _ in set(olds).symmetric_difference(news))

    def complete(self) -> None:
        exact, form, kind = (_hash(strength, "own") for strength in ("exact", "form", "kind"))
        self.pair_unique(lambda side, at: side.exact.own[at] if at in side.weights else id(side))
        for strength, own in (("exact", exact), ("form", form)):
            self.pair_unique(_hash(strength, "everywhere"))
            self.pair_unique(_along(strength, "upstream"))
            self._spread(own, afresh=True, choose=False)
            self.pair_unique(_along(strength, "downstream"))
            self._spread(own, choose=False)
        for strength, own in (("exact", exact), ("form", form)):
            self._spread(own, afresh=True)
            self._seed(_hash(strength, "everywhere"), own)
        self._spread(form, afresh=True, bridge=True)
        for key in (_hash("form", "nearby"), _of_inputs(form)):
            self.pair_unique(key)
            self._spread(form, bridge=True)
            self._seed(key, form, bridge=True)
        self.pair_unique(lambda side, at: (side.names[at], side.kind.own[at]))
        self.pair_unique(_of_inputs(kind))
        self._spread(kind, afresh=True, bridge=True)
        self.pair_unique(lambda side, at: side.names[at])
        self.pair_unique(self._position)
        self._spread(kind)
        self._mend()

    def pair(self, a: int, b: int) -> None:
        if self.forward[a] == NONE and self.backward[b] == NONE:
            self.forward[a], self.backward[b] = b, a
            self.unpaired -= 1
            self._fresh.append((a, b))

    def pair_unique(self, key: Key) -> None:
        """Pairs the free vertices whose key occurs once on each side."""
        for olds, news in self._groups(*self._free(), key):
            if len(olds) == len(news) == 1:
                self.pair(olds[0], news[0])

    def _free(self) -> tuple[list[int], list[int]]:
        self._cancel.check()
        olds = [a for a in self.old.order if self.forward[a] == NONE] if self.unpaired else []
        news = [b for b in self.new.order if self.backward[b] == NONE] if olds else []
        return (olds, news) if news else ([], [])

    def _groups(
        self, olds: Iterable[int], news: Iterable[int], key: Key
    ) -> list[tuple[list[int], list[int]]]:
        groups: dict[Hashable, tuple[list[int], list[int]]] = {}
        for a in olds:
            groups.setdefault(key(self.old, a), ([], []))[0].append(a)
        for b in news:
            if group := groups.get(key(self.new, b)):
                group[1].append(b)
        return [group for group in groups.values() if group[1]]

    def _seed(self, key: Key, likeness: Key, *, bridge: bool = False) -> None:
        self._ties += [self._choices(*group) for group in reversed(self._groups(*self._free(), key))]
        self._spread(likeness, bridge=bridge)

    def _spread(
        self, likeness: Key, *, afresh: bool = False, choose: bool = True, bridge: bool = False
    ) -> None:
        """Pairs alike neighbours of pairs: of all with `afresh`, else of those made since the last time."""
        if afresh:
            self._fresh = deque(self.pairs() if self._free()[0] else ())
        stalled: deque[tuple[int, int]] = deque()
        while self._fresh or (self._ties and choose) or stalled:
            if self._fresh:
                a, b = self._fresh.popleft()
                self._pair_links(self.old.sources[a], self.new.sources[b], likeness)
                self._pair_links(self.old.targets[a], self.new.targets[b], likeness)
                stalled += [(a, b)] * bridge
            elif not self._ties:
                if not self._bridge(*stalled[0], likeness):
                    stalled.popleft()
            elif choice := next(self._ties[-1], None):
                self.pair(*choice)
            else:
                self._ties.pop()
        self._ties.clear()

    def _bridge(self, a: int, b: int, likeness: Key) -> bool:
        """Looks past a few inserted, removed or replaced vertices for the nearest that are alike again."""
        for way in ("targets", "sources"):
            olds = _free_layers(getattr(self.old, way), a, self.forward)
            news = _free_layers(getattr(self.new, way), b, self.backward) if olds else []
            for i, j in sorted(
                product(range(len(olds)), range(len(news))), key=lambda ij: (sum(ij), max(ij))
            ):
                if groups := self._groups(olds[i], news[j], likeness):
                    self._ties += [self._choices(*group) for group in groups]
                    return True
        return False

    def _pair_links(self, olds: Sequence[Neighbour], news: Sequence[Neighbour], likeness: Key) -> None:
        groups: dict[Hashable, tuple[list[int], list[int]]] = {}
        for slot, port, a in olds:
            if self.forward[a] == NONE:
                groups.setdefault((slot, port, likeness(self.old, a)), ([], []))[0].append(a)
        for slot, port, b in news if groups else ():
            if self.backward[b] == NONE and (group := groups.get((slot, port, likeness(self.new, b)))):
                group[1].append(b)
        for candidates, counterparts in groups.values():
            if len(candidates) == len(counterparts) == 1:
                self.pair(candidates[0], counterparts[0])
            elif counterparts:
                self._ties.append(self._choices(candidates, counterparts))

    def _choices(self, olds: list[int], news: list[int]) -> Tie:
        """Pairs from a tie, the best founded first. It skips what was paired since its last answer."""
        for key in _TIE_BREAKERS:
            olds = [a for a in olds if self.forward[a] == NONE]
            news = [b for b in news if self.backward[b] == NONE]
            for candidates, counterparts in self._groups(olds, news, key):
                free = (b for b in counterparts if self.backward[b] == NONE)
                for a in candidates:
                    if self.forward[a] == NONE and (b := next(free, NONE)) != NONE:
                        yield a, b

    def _position(self, side: LabelledGraph, at: int) -> Hashable:
        """Equal for a node that was replaced by one of another type."""
        sources = [link for link in side.sources[at] if side.sources[link.other] or link.slot == 0]
        around = [
            frozenset((slot, self._identity(side, other)) for slot, _, other in links)
            for links in (sources, side.targets[at])
        ]
        is_placed = around[0] and all(other != NONE for links in around for _, other in links)
        return (*around, at < len(side.graph.nodes)) if is_placed else id(side)

    def _identity(self, side: LabelledGraph, at: int) -> int:
        """The old vertex of the pair that this one is in, or NONE."""
        if side is self.new:
            return self.backward[at]
        return NONE if self.forward[at] == NONE else at

    def _mend(self) -> None:
        """Beside an inserted op of its own type, a vertex may have been paired with the wrong one."""
        for side, partners, others in (
            (self.old, self.forward, self.backward),
            (self.new, self.backward, self.forward),
        ):
            for free in side.order:
                links = [*side.sources[free], *side.targets[free]] if partners[free] == NONE else []
                for _, _, near in links[:_MAX_MENDED_LINKS]:
                    far = partners[near]
                    if far == NONE or side.exact.own[near] != side.exact.own[free]:
                        continue
                    before = self._faults_around(side, near, free)
                    partners[near], partners[free], others[far] = NONE, far, free
                    if self._faults_around(side, free, near) < before:
                        break
                    partners[near], partners[free], others[far] = far, NONE, near

    def _faults_around(self, side: LabelledGraph, paired: int, free: int) -> int:
        a = self._identity(side, paired)
        readers = [*side.targets[paired][:_MAX_MENDED_LINKS], *side.targets[free][:_MAX_MENDED_LINKS]]
        affected = {a, *(self._identity(side, link.other) for link in readers)}
        affected |= {link.other for link in self.old.targets[a][:_MAX_MENDED_LINKS]}
        return sum(map(self.is_rewired, affected - {NONE}))


def _free_layers(
    links: Sequence[Sequence[Neighbour]], start: int, partners: Sequence[int]
) -> list[list[int]]:
    """The free vertices one step from `start`, those two steps from it, and so on."""
    layers = list[list[int]]()
    seen = {start}
    layer = [start]
    for _ in range(_MAX_BRIDGED + 1):
        nearest = [links[at][:_MAX_BRIDGED_LINKS] if layers and len(layer) > 1 else links[at] for at in layer]
        found = (link.other for each in nearest for link in each)
        layer = [at for at in dict.fromkeys(found) if partners[at] == NONE and at not in seen]
        if not layer:
            break
        seen.update(layer)
        layers.append(layer)
    return layers


def _of_inputs(likeness: Key) -> Key:
    """A graph's inputs need no surroundings to be taken for each other."""
    return lambda side, at: likeness(side, at) if side.traits[at].is_input else id(side)


def _hash(strength: str, extent: str) -> Key:
    return lambda side, at: getattr(getattr(side, strength), extent)[at]


def _along(strength: str, way: str) -> Key:
    """With nothing that way, a hash says too little of where a vertex is, unless it holds weights."""
    hashes = _hash(strength, way)

    def key(side: LabelledGraph, at: int) -> Hashable:
        links = side.sources[at] if way == "upstream" else side.targets[at]
        is_weight = way == "upstream" and strength == "exact" and side.traits[at].tensors
        return hashes(side, at) if links or is_weight else id(side)

    return key


_TIE_BREAKERS: list[Key] = [
    lambda side, at: (side.exact.everywhere[at], side.names[at]),
    _hash("exact", "everywhere"),
    _hash("exact", "downstream"),
    _hash("exact", "upstream"),
    lambda side, at: side.names[at],
    _hash("form", "downstream"),
    _hash("form", "upstream"),
    _hash("form", "nearby"),
    lambda side, at: 0,
]
