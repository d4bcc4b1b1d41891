"""A model's modules with their costs, in the groups that its picture has."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from graphdot.analysis.costs.cost import Cost
from graphdot.analysis.costs.model import Call, CostModel, Part
from graphdot.analysis.costs.summary import Costs
from graphdot.analysis.costs.weights import Weight
from graphdot.ir.cost_rule import free
from graphdot.ir.graph import Value
from graphdot.ir.members import Member, Node
from graphdot.ir.types import ValueType
from graphdot.text.wording import counted
from graphdot.view.grouping.names import scope_label
from graphdot.view.groups import Child, Group, positions_of
from graphdot.view.model_view import ModelView
from graphdot.view.outline import Outline
from graphdot.view.request import MAX_CALL_DEPTH
from graphdot.view.summary import leaving

#   module   one of the author's, or an op with weights
#   stack    a run of repeats: its first in full, and then the `repeats`
#   repeats  all of a stack but its first
#   rest     the ops that are in none of its siblings
ModuleKind = Literal["module", "stack", "repeats", "rest"]

# A picture's sections are not the author's. They are rows only where there would be more than this without.
_MAX_ROWS = 64
# Functions that each call the last twice would have no end. Past so many nodes, a call is one row.
_MAX_CALLED_NODES = 50_000

_Held = dict[Member, list[Weight]]


class Output(NamedTuple):
    name: str
    dtype: str | None
    shape: tuple[int | str | None, ...] | None


@dataclass(frozen=True)
class Module:
    """Its children's costs add up to its own. A weight that several read counts for the first."""

    name: str
    module_class: str
    kind: ModuleKind
    repeats: int
    cost: Cost
    outputs: Sequence[Output]
    children: Sequence[Module] = field(repr=False)
    # Whether it also reads parameters that count for an earlier row.
    shares_parameters: bool = False
    # Of its group or its node in the picture.
    key: str | None = field(default=None, repr=False)


class _Frame(NamedTuple):
    """A graph, as one call runs it."""

    route: tuple[Call, ...]
    outline: Outline
    running: frozenset[int]

    def part(self, positions: Iterable[int]) -> Part:
        return Part(self.route, self.outline.graph, sorted(self.running.intersection(positions)))


@dataclass
class _Row:
    name: str
    module_class: str
    parts: list[Part]
    outputs: Sequence[Output] = ()
    key: str | None = None
    kind: ModuleKind = "module"
    repeats: int = 1
    # Gives the rows inside, and the nodes that are in none of them.
    split: Callable[[], _Split] | None = None


class _Split(NamedTuple):
    rows: list[_Row]
    rest: list[Part]


def module_tree(costs: Costs, cost_model: CostModel, model_view: ModelView) -> Module:
    """The root has the cost of one run of the model."""
    return _Builder(costs, cost_model, model_view).tree()


class _Builder:
    def __init__(self, costs: Costs, cost_model: CostModel, model_view: ModelView) -> None:
        self._costs = costs
        self._cost_model = cost_model
        self._model_view = model_view
        self._called_nodes = 0

    def tree(self) -> Module:
        main = self._model_view.model.main
        frame = _Frame((), self._model_view.outline(main), frozenset(self._cost_model.running(main)))
        analysis = self._cost_model.analysis
        outputs = [_output(member.name, analysis.declared_type(main, member)) for member in main.outputs]
        root = _Row("", frame.outline.root.module_class, [frame.part(frame.running)], outputs)
        if not self._cost_model.applies:
            return Module("", "", "module", 1, self._costs.total, outputs, [])
        root.split = lambda: self._split(frame, frame.outline.root, frame.running)
        return self._module(root, self._held(root.parts))

    def _module(self, row: _Row, unclaimed: _Held) -> Module:
        """Takes the row's weights out of `unclaimed`."""
        read = self._held(row.parts)
        own = {member: unclaimed.pop(member) for member in read if member in unclaimed}
        if row.kind == "rest":
            own |= unclaimed
        shared = self._measure({member: read[member] for member in read.keys() - own.keys()})
        parameters, weight_bytes = self._measure(own) or (None, None)
        cost = replace(self._costs.work_of(row.parts), parameters=parameters, weight_bytes=weight_bytes)
        rows, rest = row.split() if row.split else ([], [])
        children = [self._module(inner, own) for inner in rows]
        others = sum(_is_op(part.graph.nodes[at]) for part in rest for at in part.positions)
        if children and (others or self._measure(own) != (0, 0)):
            children.append(self._module(_Row(counted(others, "other op"), "", rest, kind="rest"), own))
        shares = bool(shared and shared[0])
        return Module(
            row.name, row.module_class, row.kind, row.repeats, cost, row.outputs, children, shares, row.key
        )

    def _split(self, frame: _Frame, group: Group, positions: Iterable[int]) -> _Split:
        split, left = _Split([], []), set(positions)
        for child in _without_sections(group):
            if frame.running.isdisjoint(positions_of(child)):
                continue
            inside = frame.part(_inside(frame.outline, group, [child]))
            if isinstance(child, Group):
                split.rows.append(self._group_row(frame, child, inside))
            elif self._is_row(frame, group, child, inside):
                split.rows.append(self._lone_row(frame, group, child, inside))
            elif inner := self._split_call(frame, child):
                split.rows.extend(inner.rows)
                split.rest.extend(inner.rest)
                inside = frame.part([child])
            else:
                continue
            left.difference_update(inside.positions)
        return _Split(split.rows, [*split.rest, frame.part(left)])

    def _group_row(self, frame: _Frame, group: Group, inside: Part) -> _Row:
        row = _Row(
            group.label, group.module_class, [inside], self._outputs(frame, group.positions), group.key
        )
        if group.kind == "stack":
            row.kind, row.repeats = "stack", len(group.parts)
            row.split = lambda: self._split_stack(frame, group)
        elif not (group.compact or self._model_view.calls.is_recurrent(inside.graph, group.stated_path)):
            row.split = lambda: self._split(frame, group, inside.positions)
        return row

    def _split_stack(self, frame: _Frame, stack: Group) -> _Split:
        first, *others = stack.parts
        head, tail = (frame.part(_inside(frame.outline, stack, run)) for run in ([first], others))
        if isinstance(first, Group):
            row = self._group_row(frame, first, head)
        else:
            row = self._lone_row(frame, stack, first, head)
        names = dict.fromkeys(self._name(frame, stack, child) for child in (others[0], others[-1]))
        outputs = self._outputs(frame, positions_of(others[-1]))
        folded = _Row(" … ".join(names), row.module_class, [tail], outputs, stack.key, "repeats", len(others))
        return _Split([row, folded], [])

    def _is_row(self, frame: _Frame, group: Group, position: int, inside: Part) -> bool:
        """Whether a node is a module of one op, a function that has a name, or a layer of its own."""
        outline = frame.outline
        node, scope = outline.members[position], outline.scopes.of[position]
        if not isinstance(node, Node) or not _is_op(node):
            return False
        if node.function(outline.graph):
            return True
        has_weights = self._measure(self._held([inside])) != (0, 0)
        if len(scope) > group.depth:
            # A framework puts scopes around its own plumbing too.
            is_plumbing = node.info.cost is free and not has_weights
            return not is_plumbing or bool(outline.scopes.module(position, len(scope)).module_class)
        if node.info.control == "call":
            return False
        is_layer = node.info.category in ("layer", "normalization")
        # Inside a module, a product without weights or a sum with a bias is only one of its steps.
        return is_layer and has_weights if scope else is_layer or has_weights

    def _lone_row(self, frame: _Frame, group: Group, position: int, inside: Part) -> _Row:
        outline = frame.outline
        depth = len(outline.scopes.of[position])
        stated = outline.scopes.module(position, depth).module_class if depth > group.depth else ""
        name, op = self._name(frame, group, position), outline.members[position].what
        row = _Row(name, stated or op, [inside], self._outputs(frame, [position]), outline.key(position))

        def split() -> _Split:
            sites = self._model_view.calls.sites(outline.graph).get(position)
            is_model = sites and not self._model_view.calls.is_compact(sites)
            rows, rest = (is_model and self._split_call(frame, position)) or _Split([], [])
            return _Split(rows, [*rest, frame.part(set(inside.positions) - {position})])

        row.split = split
        return row

    def _split_call(self, frame: _Frame, position: int) -> _Split | None:
        """The rows of the function that a node calls; None if it calls none."""
        site = next(iter(self._model_view.calls.sites(frame.outline.graph).get(position, ())), None)
        if site is None or not site.is_call or self._called_nodes > _MAX_CALLED_NODES:
            return None
        callers = {site.caller, *(call.caller for call in frame.route)}
        if len(frame.route) >= MAX_CALL_DEPTH or site.body in callers:
            return None
        self._called_nodes += len(site.body.nodes)
        route = (*frame.route, Call(site.caller, site.node, site.attribute, site.body))
        inner = _Frame(route, self._model_view.outline(site.body), frozenset(range(len(site.body.nodes))))
        return self._split(inner, inner.outline.root, inner.running)

    def _name(self, frame: _Frame, group: Group, child: Child) -> str:
        if isinstance(child, Group):
            return child.label
        scope = frame.outline.scopes.of[child]
        return scope_label(scope, group.depth) or frame.outline.members[child].label.rpartition("/")[2]

    def _outputs(self, frame: _Frame, positions: Sequence[int]) -> list[Output]:
        graph = frame.outline.graph
        analysis = self._cost_model.workload_on(frame.route, graph).analysis
        values = leaving(frame.outline, positions) or [Value(graph, frame.outline.members[positions[-1]], 0)]
        return [_output(value.name, analysis.type_of(value)) for value in values]

    def _held(self, parts: Iterable[Part]) -> _Held:
        held: _Held = {}
        for part in parts:
            for weight in self._cost_model.weights_of(part):
                held.setdefault(weight.value.producer, []).append(weight)
        return held

    def _measure(self, held: _Held) -> tuple[int, int] | None:
        return self._cost_model.weights.measure(weight for weights in held.values() for weight in weights)


def _without_sections(group: Group) -> list[Child]:
    children = list(_flattened(group))
    return children if len(children) <= _MAX_ROWS else group.children


def _flattened(group: Group) -> Iterator[Child]:
    for child in group.children:
        if isinstance(child, Group) and child.kind in ("section", "bundle"):
            yield from _flattened(child)
        else:
            yield child


def _inside(outline: Outline, group: Group, children: Sequence[Child]) -> list[int]:
    """Their positions, with those of what is folded into them."""
    return outline.inside(group.gather("section", "", children, ""))


def _is_op(node: Node) -> bool:
    info = node.info
    return not (info.is_stored or info.is_input or info.is_output)


def _output(name: str, found: ValueType) -> Output:
    return Output(name, found.dtype, found.shape)
