"""Cuts a flow that is too long for a page into sections, at its narrow points.

A section is a run of siblings in the order of the flow, so none makes a cycle.
"""

import itertools
import math
from collections.abc import Callable, Sequence

from graphdot.view.extent import FULL_PAGE, closed_extent, joint_extent
from graphdot.view.grouping.flow import Siblings
from graphdot.view.groups import Child, Group, positions_of

# More children than this would bury the picture, even where they fit.
_MAX_CHILDREN = 64
_SECTIONS_PER_GROUP = 14
_SMALLEST_SECTION = 10
# Between modules, so many ops in a row without a layer are one box.
_MIN_PLUMBING = 3
_MIN_BLOCK = 4
_MIN_LOOSE = 6
_LOOSE_SECTION = 12

MakeSection = Callable[[Sequence[Child]], Group]


def fits(siblings: Siblings) -> bool:
    """Whether the children have room on a page while they are closed."""
    if len(siblings.children) > _MAX_CHILDREN:
        return False
    extents = [closed_extent(siblings.flow.folding, child) for child in siblings.children]
    return joint_extent(extents, siblings.sources).fits(FULL_PAGE)


def with_plumbing_gathered(siblings: Siblings, make: MakeSection) -> Siblings:
    """Such as the ops that make an attention mask. The same object if there are none."""
    flow = siblings.flow

    def is_plumbing(child: Child) -> bool:
        if isinstance(child, Group):
            return False
        info = flow.infos[child]
        return info.category in ("arithmetic", "shape", "other") and not flow.folding.has_weight(child)

    return _with_runs_gathered(siblings, make, is_plumbing, _MIN_PLUMBING)


def with_arithmetic_gathered(siblings: Siblings, make: MakeSection) -> Siblings:
    """Such as a norm that is spelt out between two layers."""
    flow = siblings.flow
    return _with_runs_gathered(
        siblings, make, lambda c: isinstance(c, int) and not flow.is_layer(c), _MIN_LOOSE
    )


def with_stacks_set_off(siblings: Siblings, make: MakeSection) -> Siblings:
    """Where a graph has no modules, what comes before, between and after its stacks is in sections."""
    groups = [child for child in siblings.children if isinstance(child, Group)]
    if {group.kind for group in groups} - {"section"} != {"stack"}:
        return siblings
    ordered = siblings.in_flow_order()
    children: list[Child] = []
    for is_loose, found in itertools.groupby(ordered.children, key=lambda child: isinstance(child, int)):
        run = list(found)
        if not is_loose or len(run) < _MIN_LOOSE:
            children += run
            continue
        bounds = _cuts(Siblings(ordered.flow, run), max(_LOOSE_SECTION, len(run) // _SECTIONS_PER_GROUP))
        children += [make(run[start:end]) for start, end in itertools.pairwise(bounds)]
    return Siblings(ordered.flow, children)


def sectioned(siblings: Siblings, make: MakeSection) -> Siblings:
    """Loose ops give way first, so that the author's modules stay in sight where they can."""
    if any(isinstance(child, Group) for child in siblings.children):
        gathered = _with_runs_gathered(siblings, make, lambda child: isinstance(child, int), 3)
        if fits(gathered):
            return gathered
    ordered = siblings.in_flow_order()
    # One block around most of the model, as a feature pyramid makes, would only hide it.
    if blocks := in_blocks(ordered, make, 0.5):
        ordered = blocks
        if fits(blocks):
            return blocks
    count = len(ordered.children)
    size = max(min(_SMALLEST_SECTION, count // 3), math.ceil(count / _SECTIONS_PER_GROUP), 2)
    while True:
        runs = [ordered.children[start:end] for start, end in itertools.pairwise(_cuts(ordered, size))]
        if len(runs) == 1:
            return ordered
        cut = Siblings(ordered.flow, [make(run) if len(run) > 1 else run[0] for run in runs])
        if len(runs) <= _SECTIONS_PER_GROUP // 2 or fits(cut):
            return cut
        size = math.ceil(size * 1.5)


def in_blocks(ordered: Siblings, make: MakeSection, most: float = 0.9) -> Siblings | None:
    """With a section for each stretch from a fork to its join, such as a residual block.

    None if one would hold more than the share `most` of the children.
    """
    count, width = len(ordered.children), ordered.crossings
    narrowest = max(min(width[1:count], default=0), 1)
    bounds = [0, *(n for n in range(1, count) if width[n] <= narrowest), count]
    pieces = [ordered.children[start:end] for start, end in itertools.pairwise(bounds)]
    runs: list[Sequence[Child]] = []
    # A norm that is spelt out has narrow points of its own.
    for has_layer, alike in itertools.groupby(pieces, lambda piece: any(map(ordered.flow.has_layer, piece))):
        found = list(alike)
        runs += found if has_layer else [[child for piece in found for child in piece]]
    if not _MIN_BLOCK <= max(map(len, runs)) < count * most or len(runs) > _MAX_CHILDREN:
        return None
    return Siblings(
        ordered.flow, [part for run in runs for part in ([make(run)] if len(run) >= _MIN_BLOCK else run)]
    )


def _with_runs_gathered(
    siblings: Siblings, make: MakeSection, is_loose: Callable[[Child], bool], least: int
) -> Siblings:
    ordered = siblings.in_flow_order()
    children: list[Child] = []
    for loose, found in itertools.groupby(ordered.children, key=is_loose):
        run = list(found)
        children += [make(run)] if loose and least <= len(run) < len(ordered.children) else run
    return siblings if len(children) == len(ordered.children) else Siblings(ordered.flow, children)


def _cuts(siblings: Siblings, size: int) -> list[int]:
    count, width = len(siblings.children), siblings.crossings

    def cost(n: int) -> tuple[int, bool, bool, int]:
        after_join = any(len(found) > 1 for found in siblings.sources[max(n - 2, 0) : n])
        before_layer = siblings.flow.is_layer(positions_of(siblings.children[n])[0])
        return width[n], not before_layer, not after_join, abs(n - bounds[-1] - size)

    bounds = [0]
    while count - bounds[-1] > size * 3 // 2:
        start = bounds[-1]
        bounds.append(min(range(start + size // 2, min(start + size * 3 // 2, count - 1)), key=cost))
    return [*bounds, count]
