"""Gives structure to groups with too many children: by how names start, else by cutting at narrow points."""

import itertools
import math
import re
from collections.abc import Sequence

from graphdot.ir.members import Node
from graphdot.toposort import flow_order
from graphdot.view.folding import Folding
from graphdot.view.groups import Group

# More siblings than this are worth sorting into families, if their names allow it.
_FAMILY_THRESHOLD = 16
# More children than this are cut into sections, since opening them at once would bury the picture.
_SECTION_THRESHOLD = 64
_SECTIONS_PER_GROUP = 24
_SMALLEST_SECTION = 14
# A child linked to more siblings than this, such as the gradients, belongs to no one stretch of the flow.
_HUB_LINKS = 24
_WORD = re.compile(r"[_.]*[^_.]+")


def subdivide(root: Group, folding: Folding, pinned: set[int], *, cut: bool) -> None:
    """Regroups the tree in place. `pinned` members stay where they are."""
    numbers = {at: n for n, at in enumerate(sorted(set(root.leaves()) - pinned), 1)}
    pending = [root]
    while pending:
        group = pending.pop()
        if len(group.children) > _FAMILY_THRESHOLD:
            siblings = _Siblings(group, folding, pinned)
            found = siblings.families()
            if found:
                group.children = found
                if len(found) > _SECTION_THRESHOLD:
                    siblings = _Siblings(group, folding, pinned)
            if cut and len(group.children) > _SECTION_THRESHOLD:
                group.children = siblings.sections(numbers)
        pending += [child for child in group.children if isinstance(child, Group)]


class _Siblings:
    """The children of one group, by index, and the flow between them."""

    def __init__(self, group: Group, folding: Folding, pinned: set[int]) -> None:
        self._group, self._folding = group, folding
        self._members = folding.graph.wiring.members
        self._children = group.children
        self._leaves = [child.leaves() if isinstance(child, Group) else [child] for child in group.children]
        self._pinned = {n for n, child in enumerate(group.children) if child in pinned}
        child_of = {leaf: n for n, leaves in enumerate(self._leaves) for leaf in leaves}
        incoming = folding.graph.wiring.incoming
        self._sources = [
            sorted(
                {child_of.get(e.source, n) for at in leaves for e in incoming[at] if e.kind != "control"}
                - {n}
            )
            for n, leaves in enumerate(self._leaves)
        ]

    def families(self) -> list[Group | int] | None:
        """Such as `conv2` for `conv2_a` and `conv2_b`; None unless that halves the children."""
        group = self._group
        shared = len(_WORD.findall(group.label)) if group.kind == "family" else 0
        buckets: dict[str, list[int]] = {}
        named = set()
        for n, child in enumerate(self._children):
            words = _WORD.findall(self._name(child))
            if len(words) > shared + 1 and n not in self._pinned:
                stem = "".join(words[: shared + 1])
                buckets.setdefault(stem, []).append(n)
                if not all(word.strip("_.").isdigit() for word in words[shared + 1 :]):
                    named.add(stem)
        # `dense_1` and `dense_2` are of one kind, which does not make them one part.
        buckets = {stem: found for stem, found in buckets.items() if len(found) > 1 and stem in named}
        head = list(range(len(self._children)))
        for found in buckets.values():
            for n in found:
                head[n] = found[0]
        if not 1 < len(set(head)) <= len(head) // 2 or not self._stays_acyclic(head):
            return None
        above = group.path.rpartition("/")[0] if group.kind == "family" else group.path
        families = {
            found[0]: Group("family", stem, f"{above}/{stem}".lstrip("/"), group.depth, self._at(found))
            for stem, found in buckets.items()
        }
        return [families.get(n, child) for n, child in enumerate(self._children) if head[n] == n]

    def sections(self, numbers: dict[int, int]) -> list[Group | int]:
        links = [len(sources) for sources in self._sources]
        for source in itertools.chain.from_iterable(self._sources):
            links[source] += 1
        hubs = set(sorted((n for n, count in enumerate(links) if count > _HUB_LINKS))[:_FAMILY_THRESHOLD])
        apart = hubs | self._pinned
        sources = [
            [] if n in apart else [s for s in found if s not in apart]
            for n, found in enumerate(self._sources)
        ]
        order = [n for n in flow_order(sources) if n not in apart]
        bounds = self._cuts(order, sources)
        parts = [order[start:end] for start, end in itertools.pairwise(bounds)]
        return [*(self._section(part, numbers) for part in parts), *self._at(sorted(apart))]

    def _cuts(self, order: list[int], sources: Sequence[Sequence[int]]) -> list[int]:
        place = {n: index for index, n in enumerate(order)}
        last_read = list(range(len(order)))
        for n in order:
            for source in sources[n]:
                last_read[place[source]] = max(last_read[place[source]], place[n])
        change = [0] * (len(order) + 1)
        for index, last in enumerate(last_read):
            change[index + 1] += 1
            change[last + 1] -= 1
        # How many children's results are still wanted before each place.
        width = list(itertools.accumulate(change))
        size = max(_SMALLEST_SECTION, math.ceil(len(order) / _SECTIONS_PER_GROUP))

        def cost(index: int) -> tuple[int, bool, bool, int]:
            after_join = any(len(sources[n]) > 1 for n in order[max(index - 1, 0) : index])
            before_layer = self._starts_with_layer(order[index])
            return (
                width[index],
                not (after_join or before_layer),
                not after_join,
                abs(index - bounds[-1] - size),
            )

        bounds = [0]
        while len(order) - bounds[-1] > size * 3 // 2:
            start = bounds[-1]
            bounds.append(min(range(start + size // 2, min(start + size * 3 // 2, len(order) - 2)), key=cost))
        return [*bounds, len(order)]

    def _section(self, part: list[int], numbers: dict[int, int]) -> Group:
        layers = [n for n in part if self._starts_with_layer(n)]
        named = layers if layers and self._hint(layers[0]) else part
        first = next(filter(None, map(self._hint, named)), "")
        last = next(filter(None, map(self._hint, reversed(named))), "")
        if first and (first != last or self._is_local(first)):
            label = first if first == last else f"{first} … {last}"
        else:
            span = [numbers[at] for n in part for at in self._leaves[n]]
            label = f"ops {min(span):,}–{max(span):,}"
        inside = set(part)
        parallel = all(inside.isdisjoint(self._sources[n]) for n in part)
        return Group("section", label, self._group.path, self._group.depth, self._at(part), parallel=parallel)

    def _hint(self, n: int) -> str:
        """What to call a child: exporters that number their ops often still name the weights."""
        child = self._children[n]
        if isinstance(child, Group):
            return child.label
        member = self._members[child]
        if isinstance(member, Node) and len(member.scope) > self._group.depth:
            return member.scope[self._group.depth]
        if self._group.depth:
            return ""
        weights = [self._members[at] for at in self._folding.weights([child])]
        names = [(*weight.defines, weight.name)[0].lstrip("/") for weight in weights]
        name = next((name for name in names if "/" in name or "." in name), "")
        return name.partition("/")[0] if "/" in name else name.rpartition(".")[0]

    def _is_local(self, hint: str) -> bool:
        """A hint that the first and last children of the whole group share too tells no section apart."""
        everyone = range(len(self._children))
        return any(next(filter(None, map(self._hint, way))) != hint for way in (everyone, everyone[::-1]))

    def _starts_with_layer(self, n: int) -> bool:
        return self._members[self._leaves[n][0]].info.category == "layer"

    def _stays_acyclic(self, head: list[int]) -> bool:
        sources: list[list[int]] = [[] for _ in head]
        for n, found in enumerate(self._sources):
            sources[head[n]] += [head[source] for source in found if head[source] != head[n]]
        place = {n: index for index, n in enumerate(flow_order(sources))}
        return all(place[source] < place[n] for n, found in enumerate(sources) for source in found)

    def _name(self, child: Group | int) -> str:
        if isinstance(child, Group):
            return child.label.partition("/")[0]
        member = self._members[child]
        scope = member.scope[self._group.depth :] if isinstance(member, Node) else ()
        return scope[0] if scope else member.name.rpartition("/")[2]

    def _at(self, indexes: Sequence[int]) -> list[Group | int]:
        return [self._children[n] for n in indexes]
