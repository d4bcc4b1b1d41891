"""The groups and calls that a picture could open, and what each would then show."""

from collections.abc import Sequence
from typing import NamedTuple

from graphdot.ir.graph import Graph
from graphdot.ir.members import Declared
from graphdot.view.calls import Site
from graphdot.view.groups import Child, Group
from graphdot.view.model_view import ModelView
from graphdot.view.outline import Outline
from graphdot.view.request import MAX_CALL_DEPTH


class Candidate(NamedTuple):
    """A group or a member, in the last of `graphs`, which were entered in this order."""

    outline: Outline
    child: Child
    graphs: tuple[Graph, ...]

    @property
    def key(self) -> str:
        return self.child.key if isinstance(self.child, Group) else self.outline.key(self.child)

    @property
    def group(self) -> Group | None:
        return self.child if isinstance(self.child, Group) else None

    @property
    def position(self) -> int:
        assert isinstance(self.child, int)
        return self.child

    @property
    def exemplar(self) -> "Candidate | None":
        """The member that stands for a stack when that is drawn once."""
        first = self.child.parts[0] if isinstance(self.child, Group) and self.child.kind == "stack" else None
        return self._replace(child=first) if isinstance(first, Group) else None


class Candidates:
    def __init__(self, model_view: ModelView) -> None:
        self.model_view = model_view

    def top(self) -> Candidate:
        graph = self.model_view.page.graph
        outline = self.model_view.outline(graph)
        return Candidate(outline, outline.root, (graph,))

    def bodies(self, item: Candidate) -> list[Site]:
        """What opening a node in place would show; empty if it cannot be opened."""
        if not self.model_view.plan.readable or item.group or len(item.graphs) > MAX_CALL_DEPTH:
            return []
        sites = self.model_view.calls.sites(item.outline.graph).get(item.position, [])
        if any(site.body in item.graphs or (site.is_call and not len(site.body)) for site in sites):
            return []
        return sites

    def can_open(self, item: Candidate) -> bool:
        return item.group is not None or bool(self.bodies(item))

    def inside(self, item: Candidate) -> list[Candidate]:
        if group := item.group:
            return [item._replace(child=child) for child in group.children]
        return [part for site in self.bodies(item) for _, part in self._body(item, site)]

    def links(self, item: Candidate) -> Sequence[Sequence[int]]:
        """For each of `inside`, the indexes of those that it reads."""
        if group := item.group:
            return item.outline.links(group)
        found: list[list[int]] = []
        for site in self.bodies(item):
            outline = self.model_view.outline(site.body)
            index = {n: len(found) + place for place, (n, _) in enumerate(self._body(item, site))}
            links = outline.links(outline.root)
            found += [[index[source] for source in links[n] if source in index] for n in index]
        return found

    def _body(self, item: Candidate, site: Site) -> list[tuple[int, Candidate]]:
        outline = self.model_view.outline(site.body)
        return [
            (n, Candidate(outline, child, (*item.graphs, site.body)))
            for n, child in enumerate(outline.root.children)
            if not is_bypassed(outline, site, child)
        ]


def is_bypassed(outline: Outline, site: Site | None, child: Child) -> bool:
    """In a call that is open in place, edges lead past the function's inputs and outputs to its ops."""
    if site is None or isinstance(child, Group) or not site.is_call:
        return False
    member = outline.members[child]
    return isinstance(member, Declared) and member.role in ("input", "output")
