"""Gives each group of the default style its children."""

import functools
import re
from collections import Counter
from collections.abc import Sequence

from graphdot.ir.op_info import OpInfo
from graphdot.view.grouping.bundles import bundles, is_interface
from graphdot.view.grouping.families import families
from graphdot.view.grouping.flow import Flow, Siblings
from graphdot.view.grouping.forms import Forms
from graphdot.view.grouping.names import Names, scope_label
from graphdot.view.grouping.reentry import visits
from graphdot.view.grouping.repeats import Stacker
from graphdot.view.grouping.scopes import Scopes
from graphdot.view.grouping.sections import (
    fits,
    in_blocks,
    sectioned,
    with_arithmetic_gathered,
    with_plumbing_gathered,
    with_stacks_set_off,
)
from graphdot.view.grouping.stages import Stage, stages
from graphdot.view.groups import Child, Group, GroupKind, positions_of

# Up to so many inputs and outputs are drawn outside every group. More would crowd out the model.
_MAX_PINNED = 32
# A graph of no more ops is easier to read without groups that its author did not make.
SMALL_GRAPH = 24
_MIN_MODULE_MATRICES = 4
_MIN_BOXES_FOR_FAMILIES = 100
# Room for a layer normalization or a GELU that is spelt out in arithmetic.
_MAX_COMPACT_OPS = 12
# A repeat of more ops has blocks of its own, such as the two halves of a transformer's layer.
_MAX_PLAIN_REPEAT = 16
_MANY_CHILDREN = 48
_COUNTER = re.compile(r"_\d+$")


class Arranger:
    def __init__(self, flow: Flow, forms: Forms, signature: str, *, summarize: bool) -> None:
        """Only with `summarize` are there stacks, bundles, sections, and groups beside the forward pass."""
        self._flow = flow
        self._graph = flow.folding.graph
        self._signature = signature
        self._forms = forms
        ops = sum(not is_interface(flow.members[at]) for at in flow.order)
        self._summarize = summarize
        self._regroups = summarize and (ops > SMALL_GRAPH or ops + _inner_layers(flow) > SMALL_GRAPH)
        self.scopes = Scopes(flow, lift=self._regroups)
        self._names = Names(flow, self.scopes)
        self._has_families = self._regroups or len(flow.order) > _MIN_BOXES_FOR_FAMILIES
        self.root = Group("scope", "", "", 0, flow.order, self._arrange)

    def _arrange(self, group: Group) -> list[Child]:
        if group is self.root:
            return self._top()
        return self._regrouped(group, list(group.parts) or self._by_scope(group, group.positions))

    def _top(self) -> list[Child]:
        flow, root = self._flow, self.root
        unused = self._unused()
        shown = [at for at in flow.order if at not in unused] if unused else flow.order
        stage = stages(flow, shown) if self._regroups else {}
        # The name of a checkpoint's file is no input of the model.
        ends = self._ends([at for at in shown if stage.get(at) != Stage.SAVERS] if stage else shown)
        pinned = {at for end in ends for at in positions_of(end)}
        forward = [at for at in shown if at not in pinned and at not in stage]
        holder, children = root, self._by_scope(root, forward)
        # A module around the whole model, or around all but its outputs' aliases, is no group.
        while wrapper := self._wrapper(children):
            rest = [child for child in children if child is not wrapper]
            holder, children = wrapper, self._by_scope(wrapper, wrapper.positions) + rest
        root.depth, root.module_class = holder.depth, holder.module_class
        children = self._regrouped(holder, children)
        for each in sorted(set(stage.values())):
            inside = [at for at in shown if stage.get(at) == each and at not in pinned]
            children += [self._aside(each.name.capitalize(), inside, each)] if inside else []
        if unused:
            inside = [at for at in flow.order if at in unused]
            children.append(self._aside(f"not used by {self._signature}", inside))
        return children + ends

    def _unused(self) -> set[int]:
        """What the signature on show does not need."""
        wiring = self._graph.wiring
        outputs = [m for m in self._graph.declared if m.role == "output" and m.signature == self._signature]
        if not self._signature or not outputs:
            return set()
        needed = wiring.reachable([wiring.position[member] for member in outputs], upstream=True)
        unused = set(self._flow.order) - needed
        return unused if len(needed) > len(outputs) and len(unused) < len(self._flow.order) else set()

    def _ends(self, shown: list[int]) -> list[Child]:
        """The inputs and outputs that are drawn outside every group."""
        flow = self._flow
        ends = sorted(at for at in shown if is_interface(flow.members[at]))
        if self._summarize:
            ends = [at for at in ends if not (flow.sources[at] and flow.readers[at])]
        child_at: dict[int, Child] = {at: at for at in ends}
        # A function's inputs and outputs give way to its caller's edges.
        if self._summarize and self._graph.kind != "function":
            for name, positions in bundles(self._graph, ends):
                bundle = self._gather(self.root, "bundle", name, positions)
                bundle.plumbing = True
                child_at |= dict.fromkeys(positions, bundle)
        children = list(dict.fromkeys(child_at.values()))
        return children if len(children) <= _MAX_PINNED else []

    def _wrapper(self, children: list[Child]) -> Group | None:
        groups = [child for child in children if isinstance(child, Group)]
        if len(groups) != 1:
            return None
        only, infos = groups[0], self._flow.infos
        others = [child for child in children if isinstance(child, int) and not _only_hands_on(infos[child])]
        # A converter names the last ops after their outputs, which takes them out of the scope.
        if any(self.scopes.of[at] for at in others) or len(others) * 10 > len(only.positions):
            return None
        is_large = self._regroups or (self._summarize and len(only.positions) > _MAX_COMPACT_OPS)
        return only if is_large or only.module_class else None

    def _aside(self, label: str, positions: list[int], stage: Stage | None = None) -> Group:
        if any(label in self.scopes.of[at] for at in positions):
            label += " and others"
        aside = Group("aside", label, "", 0, positions, self._arrange, f"{self._graph.id}|aside|")
        aside.upkeep = True
        if stage:
            aside.key += stage.name.lower()
        aside.key_suffix = f"|{stage.name.lower()}" if stage else "|unused"
        return aside

    def _by_scope(self, group: Group, positions: list[int]) -> list[Child]:
        scope_of, depth = self.scopes.of, group.depth
        found: dict[str | int, list[int]] = {}
        for at in positions:
            scope = scope_of[at]
            found.setdefault(scope[depth] if len(scope) > depth else at, []).append(at)
        children = [self._scope(group, inside, group.key_suffix) for inside in found.values()]
        modules = [child for child in children if isinstance(child, Group)]
        # Keras 3 counts every scope of a traced model up by one.
        if group.label.endswith("_1") and all(_COUNTER.search(module.label) for module in modules):
            labels = [_COUNTER.sub("", module.label) for module in modules]
            for module, label in zip(modules, labels, strict=True) if len(set(labels)) == len(labels) else ():
                module.label = label
        return children

    def _scope(self, parent: Group, positions: list[int], key_suffix: str) -> Child:
        """A scope of one op is no group, and a chain of only children is one."""
        if len(positions) == 1:
            return positions[0]
        scopes = {self.scopes.of[at] for at in positions}
        # All share as many parts as the first and the last in sorted order do.
        first, last = min(scopes), max(scopes)
        depth = next((n for n, (a, b) in enumerate(zip(first, last, strict=False)) if a != b), len(first))
        module = self.scopes.module(positions[0], depth)
        label = scope_label(first[:depth], parent.depth)
        key = f"{self._graph.id}|scope|{module.stated_path}{key_suffix}"
        group = Group("scope", label, "/".join(first[:depth]), depth, positions, self._arrange, key)
        group.stated_path, group.module_class = module
        group.key_suffix = key_suffix
        infos = Counter(self._flow.infos[at] for at in positions)
        group.upkeep = any(info.is_bookkeeping for info in infos) and not any(map(_computes, infos))
        if len(positions) <= _MAX_COMPACT_OPS:
            group.compact = self._is_one_layer(group)
        if not group.compact and depth > parent.depth + 1:
            # The outermost of a chain is the author's own, and the innermost often a plain list.
            group.module_class = (
                self.scopes.module(positions[0], parent.depth + 1).module_class or module.module_class
            )
        return group

    def _is_one_layer(self, group: Group) -> bool:
        """Whether it has at most one layer, which is no module of its own beside others."""
        layers = [at for at in group.positions if self._flow.is_layer(at)]
        scopes = [self.scopes.of[at] for at in layers]
        if len(layers) != 1 or len(scopes[0]) == group.depth:
            return len(layers) <= 1
        # TensorFlow's functions, such as `Tensordot` in a Dense, have scopes and are no modules.
        return self._flow.members[layers[0]].is_read_by_name

    def _regrouped(self, group: Group, children: list[Child]) -> list[Child]:
        siblings = Siblings(self._flow, children)
        if not group.parts and siblings.has_cycle():
            siblings = Siblings(self._flow, self._parted(group, siblings))
        gather = functools.partial(self._gather, group)
        # These hold what is left when their parent's families and repeats have been found.
        is_final = group.kind in ("stack", "bundle", "section")
        if self._has_families and not is_final and (found := families(group, siblings, self._names)):
            siblings = Siblings(self._flow, found)
        if self._regroups and not is_final and len(children) > 1:
            siblings = Stacker(self._forms, self._names, group.depth, gather).stacked(siblings)
            # Better than sections is a stack of blocks that differ only in their sizes, as DenseNet's do.
            if (loose := self._forms.loosened()) and _is_long(siblings):
                siblings = Stacker(loose, self._names, group.depth, gather).stacked(siblings)
        section = functools.partial(self._section, group)
        if self._regroups:
            if not is_final and any(
                isinstance(child, Group) and not child.compact for child in siblings.children
            ):
                siblings = with_plumbing_gathered(siblings, section)
            if group.kind == "repeat" and len(siblings.children) > _MAX_PLAIN_REPEAT:
                siblings = in_blocks(siblings.in_flow_order(), section) or siblings
            elif group.kind == "section" and not group.plumbing and len(children) > _MAX_PLAIN_REPEAT:
                siblings = with_arithmetic_gathered(siblings, section)
            elif not is_final and not any(self._is_module(child, group) for child in siblings.children):
                siblings = with_stacks_set_off(siblings, section)
        if self._summarize and not fits(siblings):
            siblings = sectioned(siblings, section)
        return list(siblings.children)

    def _is_module(self, child: Child, parent: Group) -> bool:
        """Whether it is one op that has a module to itself."""
        return isinstance(child, int) and len(self.scopes.of[child]) > parent.depth

    def _parted(self, group: Group, siblings: Siblings) -> list[Child]:
        children: list[Child] = []
        counts = Counter[int]()
        for n, positions in visits(siblings):
            counts[n] += 1
            if len(positions) == len(positions_of(siblings.children[n])):
                children.append(siblings.children[n])
            else:
                suffix = f"|visit {counts[n]} at {group.depth}" if counts[n] > 1 else ""
                children.append(self._scope(group, positions, group.key_suffix + suffix))
        return children

    def _section(self, parent: Group, run: Sequence[Child]) -> Group:
        section = self._gather(parent, "section", self._names.of_run(run, parent.depth), run)
        section.plumbing = not self._flow.has_layer(section)
        if section.plumbing:
            section.label = self._names.of_source(section.positions) or section.label
        return section

    def _gather(self, parent: Group, kind: GroupKind, label: str, parts: Sequence[Child]) -> Group:
        """Its key is that of its first op, and so survives edits elsewhere."""
        graph = self._graph
        first = graph.keys[self._flow.members[positions_of(parts[0])[0]]]
        key = f"{graph.id}|{kind}|{first.removeprefix(f'{graph.id}|')}"
        # Groups of one kind that start with the same op lie inside each other.
        around = sum(group.key.partition("|in|")[0] == key for group in parent.lineage())
        within, part = 0, parts[0]
        while isinstance(part, Group) and part.parts:
            within += part.kind == kind
            part = part.parts[0]
        return parent.gather(kind, label, parts, f"{key}|in|{around}|{within}" if around or within else key)


def _inner_layers(flow: Flow) -> int:
    """An op may be a whole module, as Keras's attention is with its four projections."""
    count = 0
    for at in filter(flow.is_layer, flow.order):
        tensors = [flow.members[weight].constant for weight in flow.folding.weights([at])]
        matrices = sum(len(tensor.type.shape or ()) > 1 for tensor in tensors if tensor)
        count += matrices if matrices >= _MIN_MODULE_MATRICES else 0
    return count


def _is_long(siblings: Siblings) -> bool:
    has_stacks = any(isinstance(child, Group) and child.kind == "stack" for child in siblings.children)
    return len(siblings.children) > _MANY_CHILDREN * (2 if has_stacks else 1) and not fits(siblings)


def _only_hands_on(info: OpInfo) -> bool:
    return info.passes_through or info.is_barrier


def _computes(info: OpInfo) -> bool:
    return info.is_training or info.category in ("layer", "activation", "pooling", "arithmetic")
