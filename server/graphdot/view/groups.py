"""The tree of groups over one graph's boxes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from graphdot.ir.graph import Graph

# Scopes below this depth are one group. No model nests so deep, and Graphviz recurses on clusters.
_MAX_SCOPE_DEPTH = 24


@dataclass(eq=False, slots=True)
class Group:
    """A child is a group, or the position of a member."""

    # A `family` holds siblings whose names start alike. An `aside` is what a signature does not need.
    kind: Literal["scope", "family", "section", "aside"]
    label: str
    # What `collapse` is matched against, and tooltips show.
    path: str
    # How many parts of its members' scopes the group accounts for.
    depth: int
    children: list[Group | int] = field(default_factory=list)
    key: str = ""
    parent: Group | None = None
    # An earlier sibling with the same ops, wiring and weight shapes; and how many are like this one.
    like: Group | None = None
    copies: int = 0
    # Whether it only saves, restores or reports.
    upkeep: bool = False
    # Whether it is mostly the backward pass.
    training: bool = False
    # Whether it is a scope of a few ops around at most one layer, which its closed box tells well enough.
    compact: bool = False
    # Whether it is a section whose children would all stand side by side.
    parallel: bool = False

    def walk(self) -> Iterator[Group]:
        """Itself and every group inside, parents first."""
        pending = [self]
        while pending:
            group = pending.pop()
            yield group
            pending += [child for child in reversed(group.children) if isinstance(child, Group)]

    def leaves(self) -> list[int]:
        return [child for group in self.walk() for child in group.children if isinstance(child, int)]

    def lineage(self) -> list[Group]:
        """The groups around it and itself, outermost first, without the root."""
        chain, group = [], self
        while group.parent:
            chain.append(group)
            group = group.parent
        return chain[::-1]


def scope_tree(
    graph: Graph, positions: Iterable[int], *, depth: int = _MAX_SCOPE_DEPTH, join: bool = False
) -> Group:
    """Groups members by their scopes. With `join`, a node that is named as a scope goes into it."""
    nodes = graph.nodes
    root = Group("scope", "", "", 0)
    groups: dict[tuple[str, ...], Group] = {(): root}
    scoped = [(at, nodes[at].scope[:depth] if at < len(nodes) else ()) for at in positions]
    taken = (
        {scope[:n] for scope in {scope for _, scope in scoped} for n in range(len(scope) + 1)} if join else ()
    )
    for position, scope in scoped:
        if (
            join
            and position < len(nodes)
            and (own := (*scope, nodes[position].name.rpartition("/")[2])) in taken
        ):
            scope = own
        if scope not in groups:
            for length in range(1, len(scope) + 1):
                if (path := scope[:length]) not in groups:
                    groups[path] = Group("scope", path[-1], "/".join(path), length)
                    groups[path[:-1]].children.append(groups[path])
        groups[scope].children.append(position)
    return root


def tidy(root: Group) -> None:
    """Dissolves groups of one op, and makes one group of each chain of only children."""
    for group in reversed(list(root.walk())):
        for index, child in enumerate(group.children):
            if isinstance(child, Group) and len(child.children) == 1:
                only = group.children[index] = child.children[0]
                if isinstance(only, Group):
                    only.label = f"{child.label}/{only.label}"
