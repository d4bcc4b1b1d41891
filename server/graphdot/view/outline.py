"""One graph's boxes and groups, whichever of them are open."""

from collections.abc import Collection, Sequence

from graphdot.caching import lazy
from graphdot.view.calls import Calls
from graphdot.view.folding import NOWHERE, Folding
from graphdot.view.grouping.arranger import Arranger
from graphdot.view.grouping.flow import Flow, Siblings
from graphdot.view.grouping.forms import Forms
from graphdot.view.grouping.scopes import Scopes
from graphdot.view.groups import MAX_SCOPE_DEPTH, Group, stated_scopes
from graphdot.view.request import StylePlan

# Reading a weight's shape parses its node. Past this many, that would delay the first picture.
MAX_WEIGHTS_READ = 3000


class Outline:
    def __init__(
        self,
        folding: Folding,
        calls: Calls,
        plan: StylePlan,
        kept: Collection[int] | None,
        signature: str,
        *,
        summarize: bool,
    ) -> None:
        """`kept`, if given, are the only positions to show. For `summarize`, see `Arranger`."""
        self.folding = folding
        self.graph = graph = folding.graph
        self.members = graph.wiring.members
        boxes = (at for at, host in enumerate(folding.host) if host == at)
        self._shown = [at for at in boxes if kept is None or at in kept]
        self._links: dict[Group, Sequence[Sequence[int]]] = {}
        self._arranger = None
        if plan.readable:
            forms = Forms(self.flow, calls, detailed=self.few_weights)
            self._arranger = Arranger(self.flow, forms, signature, summarize=summarize)
            self.root = self._arranger.root
        elif plan.grouping == "top":
            self.root = stated_scopes(graph, self._shown, 1, join=True)
        else:
            self.root = stated_scopes(graph, self._shown, MAX_SCOPE_DEPTH, join=False)

    @lazy
    def flow(self) -> Flow:
        return Flow(self.folding, self._shown)

    @property
    def scopes(self) -> Scopes:
        """Only the default style has them."""
        assert self._arranger
        return self._arranger.scopes

    def key(self, position: int) -> str:
        return self.graph.keys[self.members[position]]

    def group(self, key: str) -> Group | None:
        """A key most often comes from a picture, whose groups are made already."""
        for arranging in (False, True):
            for group in self.root.walk(arranging=arranging):
                if group.key == key:
                    return group
        return None

    def home(self, position: int) -> Group | None:
        """The innermost group around a member or the box that shows it; None if it is not shown."""
        host = self.folding.host[position]
        group = self.root
        while isinstance(child := group.child_at.get(host), Group):
            group = child
        return None if child is None else group

    def inside(self, group: Group) -> list[int]:
        """Every position that the group shows, folded ones included, in file order."""
        return sorted(at for leaf in group.positions for at in self.with_guests(leaf))

    def with_guests(self, position: int) -> tuple[int, ...]:
        """It, and what is folded into its box."""
        return position, *self._guests.get(position, ())

    def links(self, group: Group) -> Sequence[Sequence[int]]:
        """For each of a group's children, the indexes of those that it reads."""
        if group not in self._links:
            self._links[group] = Siblings(self.flow, group.children).sources
        return self._links[group]

    @lazy
    def beside(self) -> frozenset[int]:
        """The positions that are no part of the forward pass."""
        asides = (child for child in self.root.children if isinstance(child, Group) and child.kind == "aside")
        return frozenset(at for aside in asides for at in aside.positions)

    @lazy
    def few_weights(self) -> bool:
        stored = (info.is_stored for info in self.folding.infos)
        return sum(stored) + len(self.graph.initializers) <= MAX_WEIGHTS_READ

    @lazy
    def _guests(self) -> dict[int, list[int]]:
        guests: dict[int, list[int]] = {}
        for position, host in enumerate(self.folding.host):
            if host not in (position, NOWHERE):
                guests.setdefault(host, []).append(position)
        return guests
