"""One graph's boxes and groups, whichever of them are open."""

import re
from collections import Counter
from collections.abc import Collection, Hashable

from graphdot.caching import lazy
from graphdot.ir.members import Declared, Member, Node
from graphdot.ir.op_info import OpInfo
from graphdot.ir.types import ValueType
from graphdot.view.folding import NOWHERE, Folding
from graphdot.view.groups import Group, scope_tree, tidy
from graphdot.view.request import BOX_BUDGET, StylePlan
from graphdot.view.sections import subdivide

# Reading a weight's shape parses its node. Past this many, that would delay the first picture.
MAX_WEIGHTS_READ = 3000
# Up to so many inputs and outputs are drawn outside every group. More would crowd out the model.
_MAX_PINNED = 32
# A graph of fewer boxes is easier to read without groups that its author did not make.
_MIN_BOXES_TO_REGROUP = 100
# Room for a layer normalization or a GELU that is spelt out in arithmetic.
_MAX_COMPACT_OPS = 12


class Outline:
    def __init__(
        self,
        folding: Folding,
        plan: StylePlan,
        kept: Collection[int] | None,
        signature: str,
        *,
        sections: bool,
    ) -> None:
        """`kept`, if given, are the only positions to show."""
        self.folding = folding
        self.graph = graph = folding.graph
        self.members = graph.wiring.members
        shown = [at for at, host in enumerate(folding.host) if host == at and (kept is None or at in kept)]
        if plan.readable:
            self.root = self._readable_tree(shown, signature, sections)
        elif plan.grouping == "top":
            self.root = scope_tree(graph, shown, depth=1, join=True)
        else:
            self.root = scope_tree(graph, shown)
        self.groups: dict[str, Group] = {}
        self.group_of: dict[int, Group] = {}
        self._link()
        if plan.readable:
            self._characterize()
            self._find_repeats()

    def key(self, position: int) -> str:
        return self.graph.keys[self.members[position]]

    def home(self, position: int) -> Group | None:
        """The innermost group around a member or the box that shows it; None if it is not shown."""
        return self.group_of.get(self.folding.host[position])

    def inside(self, group: Group) -> list[int]:
        """Every position that the group shows, folded ones included, in file order."""
        return sorted(at for leaf in group.leaves() for at in (leaf, *self._guests.get(leaf, ())))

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

    def _readable_tree(self, shown: list[int], signature: str, sections: bool) -> Group:
        wiring = self.graph.wiring
        results = [
            wiring.position[m] for m in self.graph.declared if m.role == "output" and m.signature == signature
        ]
        needed = wiring.reachable(results, upstream=True) if signature else set()
        aside = [at for at in shown if at not in needed] if len(needed) > len(results) else []
        if len(aside) < len(shown):
            shown = [at for at in shown if at in needed] if aside else shown
        else:
            aside = []
        ends = [at for at in shown if is_interface(self.members[at])]
        pinned = set(ends) if len(ends) <= _MAX_PINNED else set()
        root = scope_tree(self.graph, [at for at in shown if at not in pinned], join=True)
        tidy(root)
        root.children += sorted(pinned)
        if len(shown) > _MIN_BOXES_TO_REGROUP:
            subdivide(root, self.folding, pinned, cut=sections and len(shown) > BOX_BUDGET // 2)
        if aside:
            rest = scope_tree(self.graph, aside, join=True)
            tidy(rest)
            subdivide(rest, self.folding, set(), cut=sections)
            root.children.append(
                Group("aside", f"not used by {signature}", "", 0, rest.children, upkeep=True)
            )
        return root

    def _link(self) -> None:
        taken: Counter[str] = Counter()
        for group in self.root.walk():
            for child in group.children:
                if isinstance(child, int):
                    self.group_of[child] = group
                    continue
                child.parent = group
                name = child.path
                if child.kind == "section":
                    first: Group | int = child
                    while isinstance(first, Group):
                        first = first.children[0]
                    name = self.key(first).removeprefix(f"{self.graph.id}|")
                key = f"{self.graph.id}|{child.kind}|{name}"
                taken[key] += 1
                child.key = key if taken[key] == 1 else f"{key}|{taken[key]}"
                self.groups[child.key] = child

    def _characterize(self) -> None:
        tallies: dict[Group, Counter[str]] = {}
        for group in reversed(list(self.root.walk())):
            nodes = [self.members[child] for child in group.children if isinstance(child, int)]
            tally = tallies[group] = Counter(_role(node.info) for node in nodes if isinstance(node, Node))
            own_layers = tally["layer"]
            for child in group.children:
                if isinstance(child, Group):
                    tally.update(tallies.pop(child))
            computes = any(
                tally[role] for role in ("layer", "activation", "pooling", "arithmetic", "training")
            )
            group.upkeep = group.upkeep or (tally["upkeep"] > 0 and not computes)
            group.training = tally["training"] > tally["layer"] + tally["activation"]
            group.compact = (
                group.kind == "scope"
                and tally.total() <= _MAX_COMPACT_OPS
                and tally["layer"] == own_layers <= 1
            )

    def _find_repeats(self) -> None:
        incoming, host = self.graph.wiring.incoming, self.folding.host
        forms: dict[Hashable, int] = {}
        form_of: dict[Group, int] = {}
        for group in reversed(list(self.root.walk())):
            parts: list[Hashable] = []
            firsts: dict[Hashable, Group] = {}
            local = {child: n for n, child in enumerate(group.children)}
            for child in group.children:
                if isinstance(child, Group):
                    parts.append(form_of[child])
                    first = firsts.setdefault((form_of[child], _stem(child)), child)
                    if first is not child:
                        child.like = first
                        first.copies += 1
                    continue
                member = self.members[child]
                op = member.distinct_op if isinstance(member, Node) else ""
                feeds = [
                    local.get(e.source, -1 if host[e.source] == e.source else -2) for e in incoming[child]
                ]
                parts.append((op, *feeds, self._weight_types(child) if self.few_weights else ()))
            form_of[group] = forms.setdefault(tuple(parts), len(forms))

    def _weight_types(self, position: int) -> tuple[tuple[ValueType, ...], ...]:
        return tuple(self.members[at].stated_types(self.graph) for at in self.folding.weights([position]))


def is_interface(member: Member) -> bool:
    if isinstance(member, Node):
        info = member.info
        return info.is_input or info.is_output
    return isinstance(member, Declared) and member.role in ("input", "output")


def _role(info: OpInfo) -> str:
    if info.is_bookkeeping:
        return "upkeep"
    return "training" if info.is_training else info.category


def _stem(group: Group) -> str:
    """`layer.3` may repeat `layer.0`, but `key` does not repeat `query`."""
    return "" if group.kind == "section" else _NUMBERING.sub("", group.label)


# As in `dense_3`, `layer.3` and `block5c`.
_NUMBERING = re.compile(r"[_.]?\d+([a-z](?![a-z]))?")
