"""What each box of the default style says."""

import functools
import re
from collections import Counter
from dataclasses import dataclass, field

from graphdot.analysis.costs.local import MAX_NODES_AT_ONCE
from graphdot.analysis.costs.wording import flops_text, parameters_text
from graphdot.caching import lazy
from graphdot.drawing.styles.base import Style
from graphdot.drawing.styles.default.rows import SHAPE_CHARACTERS, Rows, small_values
from graphdot.drawing.text import shorten
from graphdot.ir.graph import Graph
from graphdot.ir.members import Declared, Member, Node
from graphdot.ir.op_info import OpInfo
from graphdot.ir.problems import Problem
from graphdot.ir.types import ValueType
from graphdot.text.wording import counted, cut, cut_start
from graphdot.view.folding import stored_twin
from graphdot.view.model_view import page_of
from graphdot.view.scene import Box, Frame
from graphdot.view.summary import box_cost, leaving, op_counts

_NAME_CHARACTERS = 32
_OP_CHARACTERS = 48
_MAX_SHAPES = 3
_MAX_LISTED_OPS = 3
# A stub looks this far upstream for the input that its value derives from.
_MAX_HOPS = 32
_NUMBERED = re.compile(r"((n|node_?)?\d+)?", re.IGNORECASE)
# The kinds of op that tell what a group does, most telling first.
_TELLING = ("layer", "normalization", "pooling", "activation", "other", "quantization", "arithmetic")


@dataclass
class Card:
    title: str
    # The lines under the title, in small type.
    captions: list[str] = field(default_factory=list)
    rows: list[tuple[str, str]] = field(default_factory=list)
    shapes: list[str] = field(default_factory=list)
    footnotes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    # Empty where no one kind of op stands for the box.
    category: str = ""


class Cards:
    def __init__(self, style: Style) -> None:
        self._style = style
        self._analysis = style.analysis
        self._model_view = style.scene.model_view
        self._rows = Rows(style)

    def card(self, box: Box) -> Card:
        if box.kind == "stub":
            return self._stub(box)
        member = box.member
        if box.group:
            card = self._group(box)
        elif isinstance(member, Node) and box.kind not in ("input", "output"):
            card = self._op(box, member)
        else:
            card = self._end(box)
        for sign, others in (("from", box.far_sources), ("to", box.far_targets)):
            if others:
                far_name = self._far_name(others[0]) if len(others) == 1 else f"{len(others):,} others"
                card.footnotes.append(f"{sign} {far_name}")
        card.problems = sorted(self._problems.get(box, ()), key=lambda problem: problem.severity != "error")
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
            if len(sources := self._sources.get(root, [])) == 1:
                root = sources[0]
        is_derived = root is not far and root.kind == "input"
        return Card(self._far_name(far), [f"from {self._far_name(root)}"] * is_derived)

    def _group(self, box: Box) -> Card:
        assert box.group
        group = box.group
        outline = box.frame.outline
        leaves = box.group.leaves()
        card = self._summary(box, leaves, weights=not (group.training or group.upkeep))
        if group.compact:
            nodes = [node for at in leaves if isinstance(node := outline.members[at], Node)]
            for layer in (node for node in nodes if node.info.category == "layer"):
                card.rows = self._rows.of(box.frame, layer)
        elif group.like:
            card.captions[1:] = [f"like {cut(group.like.label, _NAME_CHARACTERS)}"]
        if not group.upkeep:
            card.shapes = self._describe(
                [self._analysis.type_of(value) for value in leaving(outline, leaves)], 2
            )
        return card

    def _op(self, box: Box, node: Node) -> Card:
        assert box.position is not None
        if box.graphs and self._model_view.calls.sites(box.frame.graph)[box.position][0].is_call:
            card = self._summary(box, [box.position])
            if card.category == "layer":
                card.rows = self._rows.constants(box.frame, node)[:1]
        else:
            title = cut(node.op, _OP_CHARACTERS) or "(no op)"
            card = Card(title, [self.name(box)], self._rows.of(box.frame, node), category=node.info.category)
            if box.graphs:
                card.captions += self._summary(box, [box.position]).captions
        card.shapes = self._shapes(box)
        return card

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
        card.shapes = [cut(found.describe(short=True), SHAPE_CHARACTERS) for found in types[:1]]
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
            if not listed or len(", ".join([*listed, item])) <= _NAME_CHARACTERS:
                listed.append(cut(item, _NAME_CHARACTERS))
        ops = ", ".join(listed) + ", …" * (len(listed) < len(counts))
        category = infos[ranked[0]].category if is_small and ranked else ""
        work = [flops_text(cost)] if cost.flops else []
        return Card(self.name(box), [size, ops], footnotes=work, category=category)

    def _shapes(self, box: Box) -> list[str]:
        types = self._style.types(box)
        if len(types) > 1 and box.position is not None:
            edges = box.frame.graph.wiring.outgoing[box.position]
            read = {edge.port for edge in edges if edge.kind != "control"}
            types = tuple(found for port, found in enumerate(types) if port in read) or types[:1]
        return self._describe(list(types), _MAX_SHAPES)

    def _describe(self, types: list[ValueType], limit: int) -> list[str]:
        texts = dict.fromkeys(self._rows.shape_text(self._style.visible(found)) for found in types)
        shown = [
            cut(text, SHAPE_CHARACTERS) for text in texts if text and self._style.options.shapes != "off"
        ]
        return shown if len(shown) <= limit else [*shown[: limit - 1], f"and {len(shown) - limit + 1:,} more"]

    def _callers(self, graph: Graph) -> list[tuple[Graph, Member]]:
        """The calls that lead to a graph from the one on show, innermost first."""
        route = self._model_view.calls.route(self._model_view.page.graph, graph) or []
        return [(site.caller, site.node) for site in reversed(route)]

    def _far_name(self, box: Box) -> str:
        return cut_start(box.label.strip("/"), _NAME_CHARACTERS)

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
        names: dict[Box, str] = {}
        scene = self._style.scene
        for cluster in (scene.root, *scene.boxes):
            own = [_own_name(child) for child in cluster.children]
            names.update(zip(cluster.children, shorten(own, _NAME_CHARACTERS), strict=True))
        return names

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


def _own_name(box: Box) -> str:
    member = box.member
    if box.group:
        return box.group.label
    if not isinstance(member, Node) or box.kind in ("input", "output"):
        return box.label
    if len(box.graphs) == 1 and (member.info.control == "call" or box.graphs[0].name == member.op):
        return page_of(box.graphs[0]).label
    home = box.frame.outline.home(box.position or 0)
    last = member.name.rpartition("/")[2]
    # `Relu_3` and `n12` say no more than the type does.
    is_generic = last.rstrip("0123456789_").casefold() in _spellings(member.op) or _NUMBERED.fullmatch(last)
    scope = member.scope[home.depth if home else 0 :]
    return "/".join(scope if is_generic else (*scope, last))


def _spellings(op: str) -> tuple[str, ...]:
    op = op.casefold()
    return op.rstrip("0123456789_"), op.removesuffix("v2").removesuffix("v3"), f"node_{op}"
