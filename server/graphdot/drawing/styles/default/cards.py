"""What each box of the default style says."""

import functools
import re
from collections import Counter
from dataclasses import dataclass, field

from graphdot.analysis.costs.local import MAX_NODES_AT_ONCE
from graphdot.analysis.costs.wording import flops_text, parameters_text
from graphdot.caching import lazy
from graphdot.drawing.styles.base import Style
from graphdot.drawing.styles.default.names import NAME_CHARACTERS, box_names
from graphdot.drawing.styles.default.rows import Rows, small_values
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Declared, Member, Node
from graphdot.ir.op_info import OpInfo
from graphdot.ir.problems import Problem
from graphdot.ir.types import UNKNOWN, ValueType
from graphdot.text.wording import counted, cut, cut_start
from graphdot.view.folding import stored_twin
from graphdot.view.grouping.bundles import patterns
from graphdot.view.grouping.names import stem
from graphdot.view.grouping.scopes import without_echoes
from graphdot.view.groups import Group, positions_of
from graphdot.view.outline import Outline
from graphdot.view.precision import COMPUTING, Precision
from graphdot.view.scene import Box, Frame
from graphdot.view.summary import box_cost, held_cost, leaving, op_counts

_OP_CHARACTERS = 48
_MAX_SHAPES = 3
_MAX_LISTED_OPS = 3
# A stub looks this far upstream for the input that its value derives from.
_MAX_HOPS = 32
_NORMALIZATION = re.compile(r"norm|(\b|_)(bn|ln)(\b|_|\d)", re.IGNORECASE)
_ACTIVATION = re.compile(r"[gsr]e?i?lu|swish|mish|(\b|_)act(\b|_|v|iv)", re.IGNORECASE)
# The kinds of op that tell what a group does, most telling first.
_TELLING = ("layer", "normalization", "pooling", "activation", "other", "quantization", "arithmetic")
# Holds the place of a line that inference will fill.
_AWAITED = "…"


@dataclass
class Card:
    title: str
    # The lines under the title, in small type.
    captions: list[str] = field(default_factory=list)
    rows: list[tuple[str, str]] = field(default_factory=list)
    shapes: list[str] = field(default_factory=list)
    footnotes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    # What of it falls back to floats, in a quantized model.
    in_floats: str = ""
    # Empty where no one kind of op stands for the box.
    category: str = ""


class Cards:
    def __init__(self, style: Style) -> None:
        self._style = style
        self._analysis = style.analysis
        self._model_view = style.scene.model_view
        self._rows = Rows(style)
        self._precisions: dict[Outline, Precision] = {}

    def card(self, box: Box) -> Card:
        if box.kind == "stub":
            return self._stub(box)
        member = box.member
        if box.group:
            card = self._group(box, box.group)
        elif isinstance(member, Node) and box.kind not in ("input", "output"):
            card = self._op(box, member)
        else:
            card = self._end(box)
        for sign, others in (("from", box.far_sources), ("to", box.far_targets)):
            if others:
                far_name = self._far_name(others[0]) if len(others) == 1 else f"{len(others):,} others"
                card.footnotes.append(f"{sign} {far_name}")
        card.problems = self._sorted_problems(box)
        return card

    def name(self, box: Box) -> str:
        """Relative to its cluster, and cut so that it differs from its siblings'."""
        return self._names[box]

    def _stub(self, box: Box) -> Card:
        far = box.original
        if far is None:
            return Card(self.name(box), self._shapes(box))
        # `Mul` says little, and `from attention_mask` much.
        root = far
        for _ in range(_MAX_HOPS):
            has_layer = root.frame.outline.flow.has_layer(root.group or root.position or 0)
            if has_layer or len(sources := self._sources.get(root, [])) != 1:
                break
            root = sources[0]
        is_derived = root is not far and (root.end_kind == "input" or root.group is not None)
        return Card(self._far_name(far), [f"from {self._far_name(root)}"] * is_derived)

    def title(self, box: Box) -> Card:
        """What an open box says of itself."""
        member = box.member
        card = Card(self.name(box))
        if box.group and box.group.kind != "bundle":
            card = self._group(box, box.group)
            card.rows, card.shapes = [], []
        elif isinstance(member, Node) and box.position is not None:
            totals = self._summary(box, [box.position])
            card = Card(card.title, totals.captions[:1], footnotes=totals.footnotes)
            if not self._model_view.calls.sites(box.frame.graph)[box.position][0].is_call:
                card.title, card.captions = member.short_op or member.op, [card.title, *card.captions]
        if len(box.children) == 1 and box.children[0].open and not box.exemplar:
            # Its only child has the same totals.
            card = Card(card.title, [box.group.module_class] if box.group else [])
        if member or box.exemplar:
            card.problems = self._sorted_problems(box)
        return card

    def precision(self, outline: Outline) -> Precision:
        if outline not in self._precisions:
            self._precisions[outline] = Precision(self._analysis, outline)
        return self._precisions[outline]

    def _group(self, box: Box, group: Group) -> Card:
        outline = box.frame.outline
        if group.kind == "bundle":
            return self._bundle(box, group)
        card = self._summary(box, group.positions, weights=not group.upkeep)
        size, ops = card.captions
        card.captions = [cut(group.module_class, NAME_CHARACTERS), size]
        if group.kind == "stack":
            card.title += f" ×{len(group.parts):,}"
            card.captions += self._each(box, group)
        if group.like and not group.compact:
            card.captions.append(f"like {cut(group.like.label, NAME_CHARACTERS)}")
        elif not (group.module_class or box.open):
            card.captions.append(ops)
        if group.compact:
            self._describe_layer(box, group, card)
        if not (group.upkeep or box.open):
            values = leaving(outline, group.positions)
            card.shapes = self._describe([self._carried(outline, value) for value in values], 2)
        if floats := len(self.precision(outline).in_floats.intersection(group.positions)):
            card.in_floats = f"{counted(floats, 'op')} in floats"
        return card

    def _each(self, box: Box, stack: Group) -> list[str]:
        """What one member of a stack holds."""
        graph = box.frame.graph
        # Where the shapes of weights were compared, the first member speaks for all.
        parts = stack.parts[:1] if box.frame.outline.few_weights else stack.parts
        costs = [held_cost(self._analysis, graph, positions_of(part), work=False) for part in parts]
        texts = set(map(parameters_text, costs))
        each = [f"{parameters_text(costs[0])} each"] if len(texts) == 1 and costs[0].parameters else []
        each = ["sizes vary"] if stack.varies else each
        drawn = [f"{cut(box.exemplar.label, NAME_CHARACTERS)} is drawn"] if box.exemplar else []
        lines = [" · ".join(each + drawn)]
        first = stack.parts[0]
        modules = [p for p in first.parts if isinstance(p, Group)] if isinstance(first, Group) else []
        if len(modules) > 1 and len({stem(module.label) for module in modules}) == 1:
            lines.append(f"{len(modules):,} modules in each")
        if shared := stack.shared_by_members:
            lines.append(f"{counted(len(shared), 'op')} shared by all")
        return lines

    def _describe_layer(self, box: Box, group: Group, card: Card) -> None:
        """A compact group shows the weights and settings of its one layer."""
        outline = box.frame.outline
        layers = [outline.members[at] for at in group.positions if outline.flow.is_layer(at)]
        for layer in (node for node in layers if isinstance(node, Node)):
            card.rows = self._rows.of(box.frame, layer)
        # Spelt out in arithmetic, a norm or an activation has no op of its own kind.
        name = f"{group.module_class} {group.label.rpartition('/')[2]}"
        if not layers and _NORMALIZATION.search(name):
            card.category = "normalization"
        elif not layers and _ACTIVATION.search(name):
            card.category = "activation"

    def _bundle(self, box: Box, bundle: Group) -> Card:
        outline = box.frame.outline
        members = [outline.members[at] for at in bundle.positions]
        names = patterns([member.name for member in members])
        captions = [cut_start(name, NAME_CHARACTERS) for name in names[:_MAX_SHAPES]]
        types = [
            self._analysis.declared_type(outline.graph, member)
            if isinstance(member, Declared)
            else next(iter(self._analysis.output_types(outline.graph, member)), UNKNOWN)
            for member in members
        ]
        shapes = list(dict.fromkeys(self._end_text(self._style.visible(found)) for found in types))
        if len(shapes) > _MAX_SHAPES:
            shapes[1:] = [f"and {len(shapes) - 1:,} more shapes"]
        title = f"{self.name(box)} ×{len(members):,}"
        return Card(title, captions + ["…"] * (len(names) > _MAX_SHAPES), shapes=shapes, category="data")

    def _end_text(self, found: ValueType) -> str:
        return self._rows.shape_text(found, with_dtype=True)

    def _carried(self, outline: Outline, value: Value) -> ValueType:
        """Its type, as it travels: a value that is quantized at once has the dtype of its integers."""
        found = self._analysis.type_of(value)
        position = outline.graph.wiring.position[value.producer]
        if rescaled := outline.folding.rescaled(position):
            return self._analysis.type_of(Value(outline.graph, outline.members[rescaled], 0))
        stored = self.precision(outline).stored_as(position, value.port)
        return found._replace(dtype=stored.dtype) if stored else found

    def _sorted_problems(self, box: Box) -> list[Problem]:
        return sorted(self._problems.get(box, ()), key=lambda problem: problem.severity != "error")

    def _op(self, box: Box, node: Node) -> Card:
        assert box.position is not None
        if box.graphs and self._model_view.calls.sites(box.frame.graph)[box.position][0].is_call:
            card = self._summary(box, [box.position])
            if card.category == "layer":
                card.rows = self._rows.constants(box.frame, node)[:1]
        else:
            title = cut(node.short_op or node.op, _OP_CHARACTERS) or "(no op)"
            card = Card(
                title,
                [self._module_line(box, node)],
                self._rows.of(box.frame, node),
                category=node.info.category,
            )
            if box.graphs:
                card.captions += self._summary(box, [box.position]).captions
        card.shapes = self._shapes(box)
        if box.position in self.precision(box.frame.outline).in_floats:
            card.in_floats = "in floats"
        return card

    def _module_line(self, box: Box, node: Node) -> str:
        """An op that is a whole module has that module's class beside its name."""
        name, classes = self.name(box), node.scope_classes
        home = box.frame.outline.home(box.position or 0)
        is_module = home is not None and len(without_echoes(node.scope)) > home.depth
        if not (name and is_module and len(classes) == len(node.scope) and classes[-1]):
            return name
        op = node.short_op.replace("_", "") or node.op
        is_plain = op.casefold().startswith(classes[-1].casefold().rstrip("123d"))
        return name if is_plain else f"{name} · {cut(classes[-1], NAME_CHARACTERS)}"

    def _end(self, box: Box) -> Card:
        """An input, an output or an initializer."""
        member, types = box.member, self._style.types(box)
        card = Card(self.name(box), category="data")
        if isinstance(member, Node):
            assert box.position is not None
            sources = [
                box.frame.value(e.source, e.port) for e in box.frame.graph.wiring.incoming[box.position]
            ]
            types = types or tuple(
                self._style.visible(self._analysis.type_of(value)) for value in sources[:1]
            )
        elif isinstance(member, Declared) and box.kind == "constant":
            tensor = stored_twin(box.frame.graph, member).constant
            card.rows = [("value", values)] if tensor and (values := small_values(tensor)) else []
        card.shapes = [self._end_text(found) for found in types[:1]]
        return card

    def _summary(self, box: Box, positions: list[int], *, weights: bool = True) -> Card:
        outline = box.frame.outline
        counts = Counter[str]()
        infos = dict[str, OpInfo]()
        # The same op may come from two domains.
        for (op, info), count in op_counts(self._model_view, outline, positions).items():
            counts[op] += count
            infos[op] = info
        size = counted(counts.total(), "op")
        cost = box_cost(self._analysis, box, work=self._shows_flops)
        if weights and cost.parameters:
            size += f" · {parameters_text(cost)}"
        ranked = sorted(counts, key=lambda op: (infos[op].passes_through, _rank(infos[op]), -counts[op], op))
        calls = self._model_view.calls
        is_small = (
            box.group.compact if box.group else calls.is_compact(calls.sites(outline.graph)[positions[0]])
        )
        listed: list[str] = []
        for op in counts if is_small and len(counts) <= _MAX_LISTED_OPS else ranked[:_MAX_LISTED_OPS]:
            item = f"{counts[op]:,} {op}" if counts[op] > 1 else op
            if not listed or len(", ".join([*listed, item])) <= NAME_CHARACTERS:
                listed.append(cut(item, NAME_CHARACTERS))
        ops = ", ".join(listed) + ", …" * (len(listed) < len(counts))
        category = infos[ranked[0]].category if is_small and ranked else ""
        work = [] if box.group and box.group.plumbing else list(filter(None, [flops_text(cost)]))
        if self._style.leaves_room and self._shows_flops and not (work or (box.group and box.group.plumbing)):
            work = [_AWAITED] * any(info.category in COMPUTING for info in infos.values())
        return Card(self.name(box), [size, ops], footnotes=work, category=category)

    def _shapes(self, box: Box) -> list[str]:
        types = self._style.types(box)
        if box.position is not None and box.frame.outline.folding.passed_on:
            values = [box.frame.value(box.position, port) for port in range(len(types))]
            types = tuple(self._carried(box.frame.outline, value) for value in values)
        if len(types) > 1 and box.position is not None:
            edges = box.frame.graph.wiring.outgoing[box.position]
            read = {edge.port for edge in edges if edge.kind != "control"}
            types = tuple(found for port, found in enumerate(types) if port in read) or types[:1]
        return self._describe(list(types), _MAX_SHAPES)

    def _describe(self, types: list[ValueType], limit: int) -> list[str]:
        texts = dict.fromkeys(self._rows.shape_text(self._style.visible(found)) for found in types)
        shown = [text for text in texts if text and self._style.options.shapes != "off"]
        if types and self._style.leaves_room and not shown:
            return [_AWAITED]
        return shown if len(shown) <= limit else [*shown[: limit - 1], f"and {len(shown) - limit + 1:,} more"]

    def _callers(self, graph: Graph) -> list[tuple[Graph, Member]]:
        """The calls that lead to a graph from the one on show, innermost first."""
        route = self._model_view.route(graph) or []
        return [(site.caller, site.node) for site in reversed(route)]

    def _far_name(self, box: Box) -> str:
        member = box.member
        if isinstance(member, Node) and box.kind == "op" and not member.given_name:
            return " ".join(
                filter(None, (member.short_op or member.op, cut_start(self.name(box), NAME_CHARACTERS)))
            )
        return cut_start(box.label.strip("/"), NAME_CHARACTERS)

    @lazy
    def _shows_flops(self) -> bool:
        nodes = sum(map(len, self._analysis.model.graphs))
        return self._style.options.shapes != "off" and nodes <= MAX_NODES_AT_ONCE

    @lazy
    def _sources(self) -> dict[Box, list[Box]]:
        found = {box: list(box.far_sources) for box in self._style.scene.boxes}
        for arrow in self._style.scene.arrows:
            found[arrow.target].append(arrow.source.original or arrow.source)
        return found

    @lazy
    def _names(self) -> dict[Box, str]:
        return box_names(self._style.scene)

    @lazy
    def _problems(self) -> dict[Box, list[Problem]]:
        """Each error and warning, on every box that shows its member or holds it."""
        found: dict[Box, list[Problem]] = {}
        frames: dict[Graph, list[Frame]] = {}
        for frame in self._style.scene.frames:
            frames.setdefault(frame.graph, []).append(frame)
        callers = functools.cache(self._callers)
        for problem in self._analysis.problems:
            if not problem.graph or not problem.member or problem.severity not in ("error", "warning"):
                continue
            for graph, member in [(problem.graph, problem.member), *callers(problem.graph)]:
                boxes = [_box_of(frame, member) for frame in frames.get(graph, ())]
                for box in filter(None, boxes):
                    found.setdefault(box, []).append(problem)
                if boxes:
                    break
        return found


def _rank(info: OpInfo) -> int:
    return (*_TELLING, info.category).index(info.category)


def _box_of(frame: Frame, member: Member) -> Box | None:
    position = frame.graph.wiring.position.get(member)
    if position is None:
        return None
    return frame.boxes.get(position) or frame.boxes.get(frame.outline.folding.host[position])
