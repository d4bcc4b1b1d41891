"""Estimates, in points, of the room that boxes will take. They decide what a first picture opens."""

from collections.abc import Sequence
from typing import NamedTuple

from graphdot.ir.members import Node
from graphdot.toposort import flow_order
from graphdot.view.folding import Folding, Origin
from graphdot.view.grouping.bundles import is_interface
from graphdot.view.groups import Child, Group


class Extent(NamedTuple):
    width: int
    height: int

    def fits(self, room: "Extent") -> bool:
        return self.width <= room.width and self.height <= room.height


# Two screens. Graphviz may need a fifth more, since it lines the rows of all groups up.
PAGE = Extent(1400, 2300)
# What a picture may take sooner than hide most of the model, or cut the author's modules into sections.
FULL_PAGE = Extent(1500, 2650)

# These include the gaps to the next box.
_WIDTH = 170
_CHARACTER = 7
_MAX_CHARACTERS = 32
_LINE = 15
_ONE_LINE_BOX = 46
_GROUP_LINES = 4
_TITLE_WIDTH = 150
_TITLE_HEIGHT = 70
_FRAME = 22
_MAX_ROWS = 6


def label_width(label: str) -> int:
    return max(_WIDTH, _CHARACTER * min(len(label), _MAX_CHARACTERS) + _FRAME * 2)


def closed_extent(folding: Folding, child: Child) -> Extent:
    if isinstance(child, Group):
        return Extent(label_width(child.label), _ONE_LINE_BOX + _LINE * (_GROUP_LINES + child.compact))
    member = folding.graph.wiring.members[child]
    if is_interface(member):
        return Extent(label_width(member.name), _ONE_LINE_BOX + _LINE)
    info, edges = folding.infos[child], folding.graph.wiring.incoming[child]
    rows = sum(
        folding.origin[edge.source] != Origin.DATA and edge.slot not in info.settings for edge in edges
    )
    rows += len(info.telling_attributes(member.attributes)) if isinstance(member, Node) else 0
    # Its name and its shape take a line each.
    return Extent(_WIDTH, _ONE_LINE_BOX + _LINE * (2 + min(rows, _MAX_ROWS)))


def framed(content: Extent, *, starts_open: bool) -> Extent:
    """As an open group. Its title stands beside its first box, or above that if it is open too."""
    if starts_open:
        return Extent(content.width + _FRAME, content.height + _FRAME + _TITLE_HEIGHT)
    return Extent(content.width + _TITLE_WIDTH + _FRAME, content.height + _FRAME)


def joint_extent(extents: Sequence[Extent], sources: Sequence[Sequence[int]]) -> Extent:
    """Of boxes that each stand just above their first reader or, without one, just below their sources."""
    order = flow_order(sources)
    top = [0] * len(extents)
    readers: list[list[int]] = [[] for _ in extents]
    for n in order:
        top[n] = max([top[source] + extents[source].height for source in sources[n]], default=0)
        for source in sources[n]:
            readers[source].append(n)
    for n in reversed(order):
        if readers[n] and len(sources[n]) <= len(readers[n]):
            top[n] = max(top[n], min(top[reader] for reader in readers[n]) - extents[n].height)
    starts = [(y, extent.width) for y, extent in zip(top, extents, strict=True)]
    # Boxes that overlap by less than this are taken to be in different rows.
    ends = [(y + extent.height - _FRAME, -extent.width) for y, extent in zip(top, extents, strict=True)]
    width = widest = 0
    for _, change in sorted(starts + ends):
        width += change
        widest = max(widest, width)
    return Extent(widest, max((y + _FRAME for y, _ in ends), default=0))
