"""What MediaPipe and Triton have in common: steps joined by named streams, read without a schema."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from graphdot.ir.attributes import Attribute
from graphdot.ir.members import GraphContext, Mark, Member, Node, Ref
from graphdot.protobuf.build import string_value
from graphdot.protobuf.tree import Field, select
from graphdot.text.span import Span

# An options message can list thousands of values; an attribute's text shows only its start.
_ATTRIBUTE_CHARACTERS = 400


@dataclass(frozen=True)
class StreamEnd:
    """One end of a stream, as a step names it."""

    written: str
    symbol: str
    name: str
    formal: str
    # Of the stream's name alone.
    span: Span
    back_edge: bool = False


@dataclass(eq=False, repr=False)
class Step(Node):
    name: str
    op: str
    syntax: Span
    reads: Sequence[StreamEnd]
    writes: Sequence[StreamEnd]
    options: Mapping[str, Attribute]
    own_marks: list[Mark] = field(default_factory=list)
    catalogued: bool = False
    maybe_subgraph: bool = False
    forbids_unread: bool = False
    op_field: str = ""

    def __post_init__(self) -> None:
        self.inputs = tuple(stream.written for stream in self.reads)
        self.defines = tuple(stream.symbol for stream in self.writes)

    @property
    def label(self) -> str:
        return self.name or self.op

    @property
    def refs(self) -> tuple[Ref, ...]:
        return tuple(Ref(stream.symbol) for stream in self.reads)

    def ref(self, slot: int) -> Ref:
        return Ref(self.reads[slot].symbol)

    @property
    def attributes(self) -> Mapping[str, Attribute]:
        return self.options

    @property
    def extent(self) -> Span:
        return self.syntax

    @property
    def marks(self) -> Sequence[Mark]:
        marks = [Mark("input", stream.span, slot) for slot, stream in enumerate(self.reads)]
        return [
            *self.own_marks,
            *marks,
            *(Mark("output", s.span, port) for port, s in enumerate(self.writes)),
        ]

    def output_name(self, port: int) -> str:
        return self.writes[port].name if 0 <= port < len(self.writes) else ""

    def input_names(self, graph: GraphContext) -> tuple[str, ...]:
        return tuple(stream.formal for stream in self.reads)

    def hides_loops(self) -> bool:
        return self.maybe_subgraph

    def is_back_edge(self, slot: int, producer: Member) -> bool:
        return self.reads[slot].back_edge


def name_marks(fields: Sequence[Field], name_field: str, op_field: str) -> list[Mark]:
    marks = [Mark("name", string.content) for string in select(fields, name_field, "string")]
    return marks + [Mark("op", string.content) for string in select(fields, op_field, "string")]


def read_options(fields: Sequence[Field]) -> dict[str, Attribute]:
    """Each field as an attribute. Wrappers such as `options { [ext] { … } }` are looked through."""
    values: dict[str, list[str]] = {}
    pending = list(reversed(fields))
    while pending:
        item = pending.pop()
        if item.name in ("options", "node_options") or item.name.startswith("["):
            pending += reversed(item.children)
        elif item.kind != "missing":
            values.setdefault(item.name, []).append(_text(item))
    return {
        name: Attribute("text", items[0]) if len(items) == 1 else Attribute("list(text)", tuple(items))
        for name, items in values.items()
    }


def _text(item: Field) -> str:
    if item.kind == "message":
        inner = " ".join(f"{child.name}: {_text(child)}" for child in item.children[:_ATTRIBUTE_CHARACTERS])
        return f"{{{inner[:_ATTRIBUTE_CHARACTERS]}}}"
    return f'"{string_value(item)}"' if item.kind == "string" else item.text
