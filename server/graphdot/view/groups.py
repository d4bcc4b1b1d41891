"""The tree of groups over one graph's boxes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from graphdot.caching import lazy
from graphdot.ir.graph import Graph

# Scopes below this depth are one group. No model nests so deep, and Graphviz recurses on clusters.
MAX_SCOPE_DEPTH = 24

#   scope    one call of a module, or a name scope
#   family   siblings whose names start alike
#   stack    a run of repeats
#   repeat   one member of a stack, where that is several siblings
#   bundle   like inputs, or like outputs
#   section  a stretch of a flow that is too long for a page
#   aside    what is no part of the forward pass
GroupKind = Literal["scope", "family", "stack", "repeat", "bundle", "section", "aside"]

# A group, or the position of a member.
Child: TypeAlias = "Group | int"


@dataclass(eq=False)
class Group:
    """Its children are made when first asked for, so a picture costs nothing for what stays closed."""

    kind: GroupKind
    label: str
    # What `collapse` is matched against. A group that is not the author's has that of its parent.
    path: str
    # How many parts of its members' scopes the group accounts for.
    depth: int
    # Every member inside that has a box.
    positions: list[int]
    arrange: Callable[[Group], list[Child]]
    key: str = ""
    # What it was gathered from, unless it is a scope.
    parts: Sequence[Child] = field(default=(), repr=False)
    parent: Group | None = field(default=None, repr=False)
    # The class of its module, where the file says.
    module_class: str = ""
    # Its scope as the file spells it.
    stated_path: str = ""
    # Tells the keys inside apart from those of the same scopes elsewhere.
    key_suffix: str = ""
    # An earlier sibling with the same ops, wiring and weight shapes.
    like: Group | None = field(default=None, repr=False)
    # The ops in it that prepare something, such as a mask, which its siblings take too.
    shared_ops: Sequence[int] = ()
    # Whether it is a stack whose members differ in the shapes of their weights, or in attributes.
    varies: bool = False
    # Whether it only saves, restores, reports or trains.
    upkeep: bool = False
    # Whether it is a few ops around at most one layer, which its closed box tells well enough.
    compact: bool = False
    # Whether it is a section or a bundle that a first picture has no need to open.
    plumbing: bool = False

    @lazy
    def children(self) -> list[Child]:
        children = self.arrange(self)
        for child in children:
            if isinstance(child, Group):
                child.parent = self
        return children

    @property
    def is_arranged(self) -> bool:
        return "children" in vars(self)

    @lazy
    def child_at(self) -> dict[int, Child]:
        """For each of `positions`, the child that it is or lies in."""
        return {at: child for child in self.children for at in positions_of(child)}

    @property
    def title(self) -> str:
        """What to call it where its place in the tree is not in sight."""
        if self.kind in ("stack", "bundle"):
            return f"{self.label} ×{len(self.parts):,}"
        return self.path if self.kind in ("scope", "family") else self.label

    @property
    def shared_by_members(self) -> list[int]:
        """The ops by which the members of a stack differ."""
        return [at for part in self.parts if isinstance(part, Group) for at in part.shared_ops]

    def walk(self, *, arranging: bool = True) -> Iterator[Group]:
        """Itself and every group inside, parents first. Without `arranging`, only those made so far."""
        pending = [self]
        while pending:
            group = pending.pop()
            yield group
            if arranging or group.is_arranged:
                pending += [child for child in reversed(group.children) if isinstance(child, Group)]

    def leaves(self) -> list[int]:
        """Its positions, group by group. This arranges all that is inside."""
        return [child for group in self.walk() for child in group.children if isinstance(child, int)]

    def lineage(self) -> list[Group]:
        """The groups around it and itself, outermost first, without the root."""
        chain, group = [], self
        while group.parent:
            chain.append(group)
            group = group.parent
        return chain[::-1]

    def gather(self, kind: GroupKind, label: str, parts: Sequence[Child], key: str) -> Group:
        """A new group for some of its children."""
        positions = [at for part in parts for at in positions_of(part)]
        group = Group(kind, label, self.path, self.depth, positions, self.arrange, key, parts)
        group.key_suffix = self.key_suffix
        return group


def positions_of(child: Child) -> Sequence[int]:
    return child.positions if isinstance(child, Group) else (child,)


def stated_scopes(graph: Graph, positions: list[int], depth: int, *, join: bool) -> Group:
    """Groups members by their scopes, just as the file has them. For `join`, see `joined`."""
    nodes = graph.nodes
    scopes = {at: nodes[at].scope[:depth] if at < len(nodes) else () for at in positions}
    if join:
        scopes = joined(graph, scopes)

    def arrange(group: Group) -> list[Child]:
        children: list[Child] = []
        inner: dict[str, Group] = {}
        for at in group.positions:
            if len(scopes[at]) == group.depth:
                children.append(at)
                continue
            name = scopes[at][group.depth]
            if name not in inner:
                path = "/".join(scopes[at][: group.depth + 1])
                key = f"{graph.id}|scope|{path}"
                inner[name] = Group("scope", name, path, group.depth + 1, [], arrange, key)
                children.append(inner[name])
            inner[name].positions.append(at)
        return children

    return Group("scope", "", "", 0, positions, arrange)


def joined(graph: Graph, scopes: dict[int, tuple[str, ...]]) -> dict[int, tuple[str, ...]]:
    """With each node that is named as a scope put into it."""
    nodes = graph.nodes
    taken = {scope[:length] for scope in set(scopes.values()) for length in range(1, len(scope) + 1)}
    last_parts = {scope[-1] for scope in taken}
    found = dict(scopes)
    for at, scope in scopes.items() if taken else ():
        name = nodes[at].name.rpartition("/")[2] if at < len(nodes) else ""
        if name in last_parts and (*scope, name) in taken:
            found[at] = (*scope, name)
    return found
