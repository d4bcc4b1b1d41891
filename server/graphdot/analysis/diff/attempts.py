"""Matches two graphs in up to three ways, and keeps the way that shows the fewest differences."""

from collections import Counter

from graphdot.analysis.diff.labelled import LabelledGraph
from graphdot.analysis.diff.matching import NONE, Matching
from graphdot.cancel import CancelToken

# Each guess at an inserted op matches the whole graph again, so a large graph gets only a few.
_GUESSED_VERTICES = 20_000
_MIN_GUESSES, _MAX_GUESSES = 2, 24


def match(old: LabelledGraph, new: LabelledGraph, cancel: CancelToken) -> Matching:
    named = Matching(old, new, cancel)
    named.pair_unique(lambda side, at: (side.names[at], side.kind.own[at]))
    named.pair_unique(lambda side, at: (side.members[at].defines[:1] or id(side), side.kind.own[at]))
    unnamed = named.unpaired == len(old.order)
    named.complete()
    # If no name changed, two swapped inputs are a change, and not two nodes that swapped their names.
    benefit_of_doubt = all(old.names[a] == new.names[b] for a, b in named.pairs())
    if (faults := named.faults() - benefit_of_doubt) <= 0:
        return named
    structural = named if unnamed else _by_structure(old, new, cancel)
    structural = _by_guessing(structural, cancel) or structural
    return structural if structural.faults() < faults else named


def _by_structure(old: LabelledGraph, new: LabelledGraph, cancel: CancelToken) -> Matching:
    matching = Matching(old, new, cancel)
    matching.complete()
    return matching


def _by_guessing(found: Matching, cancel: CancelToken) -> Matching | None:
    """If one graph may be the other with an op inserted, tries without each op that could be that one."""
    old, new = found.old, found.new
    smaller, larger = sorted((old, new), key=lambda side: len(side.order))
    counts = [Counter(side.exact.own[at] for at in side.order) for side in (smaller, larger)]
    surplus = counts[1] - counts[0]
    if not surplus or counts[0] - counts[1] or found.faults() == surplus.total():
        return None
    suspects = [
        at for at in _near_faults(found, larger) if larger.exact.own[at] in surplus and larger.sources[at]
    ]
    for at in suspects[: min(max(_GUESSED_VERTICES // len(larger.order), _MIN_GUESSES), _MAX_GUESSES)]:
        before, after = (side.without(at) if side is larger else side for side in (old, new))
        guess = _by_structure(before, after, cancel)
        matching = Matching(old, new, cancel)
        for a, b in guess.pairs():
            matching.pair(a, b)
        if matching.faults() == surplus.total():
            return matching
    return None


def _near_faults(matching: Matching, side: LabelledGraph) -> list[int]:
    """The vertices of one side at a difference, then those one and two steps away."""
    if side is matching.old:
        near = [a for a in side.order if matching.forward[a] == NONE or matching.is_rewired(a)]
    else:
        near = [b for b in side.order if (a := matching.backward[b]) == NONE or matching.is_rewired(a)]
    for _ in range(2):
        around = [link.other for at in near for link in (*side.sources[at], *side.targets[at])]
        near = list(dict.fromkeys([*near, *around]))
    return near
