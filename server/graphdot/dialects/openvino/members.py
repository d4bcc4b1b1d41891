"""Layers and edges as members of the IR. Their offsets count from the start of their element."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from graphdot.caching import lazy
from graphdot.dialects.op_lists import PositionalNode
from graphdot.dialects.openvino import scopes, signatures, values
from graphdot.dialects.openvino.elements import Element
from graphdot.dialects.openvino.info import DECOMPRESSION, op_info
from graphdot.ir.attributes import Attribute, Tensor
from graphdot.ir.members import Declared, DeclaredRole, GraphBody, GraphContext, Mark, MarkRole, Member
from graphdot.ir.op_info import BodyPorts, OpInfo
from graphdot.ir.signature import OpSignature
from graphdot.ir.types import ValueType
from graphdot.text.span import Span


@dataclass(frozen=True)
class Link:
    """An entry of a port map: a body's input or output, and the owner's that it stands for, or -1."""

    inner: int
    outer: int
    # A loop that goes along this axis takes or gives a part of so many elements in each turn.
    axis: int | None = None
    part: int = 1
    purpose: str = ""
    # The first and the last element that it visits. Negative ones count from the end.
    start: int = 0
    end: int = -1


@dataclass(frozen=True)
class Body:
    graph: GraphBody
    inputs: Sequence[Link]
    outputs: Sequence[Link]
    # For an input, the output that it is in the next turn.
    carried: Mapping[int, int]


class Written(Member):
    """A member that is one element of the text."""

    def __init__(self, element: Element, text: str, name: str) -> None:
        self.element = element
        self.name = name
        self.inputs = self.defines = ()
        self._text = text

    @property
    def extent(self) -> Span:
        return self.element.extent(self._text).shifted(-self.element.start)

    @property
    def marks(self) -> Sequence[Mark]:
        layer = self.element
        marks = [*self._mark(layer, "name", "name"), *self._mark(layer, "type", "op")]
        for role in ("input", "output"):
            for at, port in enumerate(layer.within(role, "port")):
                tag = Span(port.start + 1, port.opening(self._text).end - 1)
                marks.append(Mark(role, tag.shifted(-layer.start), at))
        data = layer.first("data")
        for name, (key, value) in data.places(self._text).items() if data else ():
            marks.append(Mark("attribute", key.shifted(-layer.start), name))
            marks.append(Mark("attribute-value", value.shifted(-layer.start), name))
        return marks

    def defining_mark(self, port: int) -> tuple[MarkRole, int]:
        return "name", 0

    def _mark(self, element: Element, attribute: str, role: MarkRole, key: int = 0) -> list[Mark]:
        place = element.places(self._text).get(attribute)
        return [Mark(role, place[1].shifted(-self.element.start), key)] if place else []


class Layer(Written, PositionalNode):
    output_types: tuple[ValueType, ...] = ()
    decompresses = False
    # The scope of a layer whose name has none, if the next layer tells.
    adopted: tuple[str, ...] = ()
    # By the tag of each.
    inner: Mapping[str, Body] = {}

    @lazy
    def _info(self) -> OpInfo:
        if self.decompresses:
            return DECOMPRESSION
        ports = {tag: _ports(body) for tag, body in self.inner.items()}
        return replace(op_info(self.op), ports=ports) if ports else op_info(self.op)

    @property
    def info(self) -> OpInfo:
        return self._info

    @lazy
    def _attributes(self) -> Mapping[str, Attribute]:
        data = self.element.first("data")
        return {name: values.attribute(name, text) for name, text in data.attributes.items()} if data else {}

    @property
    def attributes(self) -> Mapping[str, Attribute]:
        return self._attributes

    @property
    def opset(self) -> int:
        """0 for an extension."""
        return values.number(self.element.attributes.get("version", "").removeprefix("opset")) or 0

    @property
    def scope(self) -> tuple[str, ...]:
        return self.adopted or scopes.scope_of(self.name)

    @property
    def states_scope(self) -> bool:
        return "/" in self.name or bool(self.adopted)

    @property
    def given_name(self) -> str:
        return scopes.given_name(self.name)

    @property
    def bodies(self) -> Sequence[tuple[str, GraphBody]]:
        return [(tag, body.graph) for tag, body in self.inner.items()]

    def stated_types(self, graph: GraphContext) -> tuple[ValueType, ...]:
        return self.output_types

    def declared_types(self, graph: GraphContext) -> Sequence[ValueType]:
        return self.output_types

    def signature(self, graph: GraphContext) -> OpSignature | None:
        return signatures.find_signature(self.op)

    def similar_ops(self, graph: GraphContext) -> Collection[str]:
        return signatures.op_names()

    def why_unknown(self, graph: GraphContext) -> str:
        return "" if self.opset else "it is an extension, so the runtime needs its library"

    def is_checkable(self, graph: GraphContext) -> bool:
        # The reader has told of a port without an edge.
        return bool(self.opset) and all(self.inputs)


class Terminal(Written, Declared):
    """A Parameter, a Const or a Result."""

    def __init__(
        self, element: Element, text: str, name: str, role: DeclaredRole, of_type: ValueType
    ) -> None:
        super().__init__(element, text, name)
        self.role = role
        self.tensor: Tensor | None = None
        self._type = of_type

    @property
    def type(self) -> ValueType:
        return self._type

    @property
    def constant(self) -> Tensor | None:
        return self.tensor

    def stated_types(self, graph: GraphContext) -> tuple[ValueType, ...]:
        return (self.type,) * len(self.defines)


class Edge(Written, Declared):
    """Only leads the cursor to the two layers that it names. What it connects is in their `inputs`."""

    role: DeclaredRole = "mention"
    # For each of `inputs`, the attribute that names it.
    ends: Sequence[str] = ()

    @property
    def marks(self) -> Sequence[Mark]:
        return [
            mark for at, end in enumerate(self.ends) for mark in self._mark(self.element, end, "input", at)
        ]


def _ports(body: Body) -> BodyPorts:
    declared = [member for segment, _ in body.graph.segments for member in segment.declared]
    sides = []
    for role, links in (("input", body.inputs), ("output", body.outputs)):
        outer = {link.inner: link.outer for link in links if link.outer >= 0}
        sides.append(tuple(outer.get(at, -1) for at in range(sum(m.role == role for m in declared))))
    return BodyPorts(*sides)
