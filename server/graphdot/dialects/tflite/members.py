"""An operator and a tensor as members of the IR, whether they were read from the binary or from its text."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from graphdot.dialects.op_lists import PositionalNode
from graphdot.dialects.tflite import flex
from graphdot.dialects.tflite.info import op_info
from graphdot.dialects.tflite.scopes import op_name
from graphdot.dialects.tflite.signatures import find_signature, op_names
from graphdot.dialects.tflite.tensors import Contents, stored_tensor
from graphdot.ir.attributes import Attribute, Tensor, item_kind
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import (
    Declared,
    DeclaredRole,
    G,
    GraphBody,
    GraphContext,
    Mark,
    Member,
    Ref,
    Segment,
)
from graphdot.ir.op_info import UNKNOWN_OP, OpInfo
from graphdot.ir.signature import OpSignature, Parameter
from graphdot.ir.stated import StatedNode, StatedValue
from graphdot.ir.types import UNKNOWN, ValueType
from graphdot.text.span import Span
from graphdot.text.wording import numbered

# A custom op may have a builtin's name, and is not that op. These are the ones that LiteRT registers.
_KNOWN_CUSTOM_OPS = ("AudioSpectrogram", "Mfcc", "TFLite_Detection_PostProcess")


@dataclass(eq=False, repr=False)
class Operator(StatedNode, PositionalNode):
    op: str
    is_custom: bool
    inputs: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    output_types: tuple[ValueType, ...] = ()
    options: Mapping[str, Attribute] = field(default_factory=dict)
    # In a text.
    span: Span | None = None
    own_marks: Sequence[Mark] = ()
    # `graph_body` gives it.
    name: str = field(init=False, default="")

    @property
    def info(self) -> OpInfo:
        if self.is_custom:
            return flex.op_info(self.op) if flex.is_flex(self.op) else UNKNOWN_OP
        return op_info(self.op)

    @property
    def attributes(self) -> Mapping[str, Attribute]:
        return self.options

    def signature(self, graph: GraphContext) -> OpSignature | None:
        if self.is_custom and flex.is_flex(self.op):
            return flex.find_signature(self.op)
        return find_signature(self.op) if not self.is_custom or self.op in _KNOWN_CUSTOM_OPS else None

    def is_checkable(self, graph: GraphContext) -> bool:
        return not self.is_custom

    def similar_ops(self, graph: GraphContext) -> Collection[str]:
        return () if self.is_custom else op_names()

    def why_unknown(self, graph: GraphContext) -> str:
        return "it is a custom op, so the runtime needs its kernel or its delegate" if self.is_custom else ""

    def callees(self, graph: G) -> Sequence[tuple[str, G]]:
        named = [(key, a) for key, a in self.options.items() if item_kind(a.kind) == "function"]
        found = [(key, graph.function(value.name)) for key, attribute in named for value in attribute.items]
        return [(key, function) for key, function in found if function]


class TensorValue(StatedValue):
    """A subgraph's input or output, a constant, or a variable: state that an op keeps between invocations."""

    def __init__(
        self,
        kind: Literal["input", "output", "constant", "variable"],
        name: str,
        of_type: ValueType,
        *,
        constant: Tensor | None = None,
        aliases: tuple[str, ...] = (),
        span: Span | None = None,
        name_span: Span | None = None,
    ) -> None:
        marks = [Mark("input" if kind == "output" else "name", name_span)] if name_span else []
        if kind == "output":
            super().__init__("output", name, of_type, reads=(name, Ref(name)), extent=span, marks=marks)
        else:
            role: DeclaredRole = "input" if kind == "input" else "initializer"
            # The file gives a variable no values, since the runtime resets it.
            stored = stored_tensor(of_type, Contents(None)) if kind == "variable" else constant
            super().__init__(role, name, of_type, defines=name, extent=span, marks=marks, constant=stored)
        self.kind = kind
        self.aliases = aliases

    @property
    def what(self) -> str:
        return "variable" if self.kind == "variable" else self.role

    def stated_types(self, graph: GraphContext) -> tuple[ValueType, ...]:
        return (self.type,) * len(self.defines)


@dataclass(frozen=True)
class Subgraph:
    # Unique in the model.
    name: str
    members: Sequence[Member]
    # The keys of the signatures that start here.
    signature_keys: tuple[str, ...] = ()
    span: Span | None = None
    name_span: Span | None = None


def stated_type(graph: Graph, tensor: str) -> ValueType:
    producer = graph.definition(tensor) if tensor else None
    return producer.stated_types(graph)[producer.defines.index(tensor)] if producer else UNKNOWN


def model_of(subgraphs: Sequence[Subgraph], header: Mapping[str, str]) -> Model:
    """The first subgraph is the main graph. The others are functions, be they called or a signature's own."""
    functions = [_body(subgraph, ()) for subgraph in subgraphs[1:]]
    main = _body(subgraphs[0] if subgraphs else Subgraph("", []), functions, is_main=True)
    metadata = {key.replace("_", " ").capitalize(): value for key, value in header.items() if value}
    return Model("tflite", "tflite", [main], metadata=metadata, read_header=lambda: header)


def _body(subgraph: Subgraph, functions: Sequence[GraphBody], *, is_main: bool = False) -> GraphBody:
    operators = [member for member in subgraph.members if isinstance(member, Operator)]
    names = list(map(_name, operators))
    for operator, name in zip(operators, numbered(names), strict=True):
        operator.name = name
    declared = [member for member in subgraph.members if isinstance(member, Declared)]
    inputs = tuple(Parameter(member.name, member.dtype) for member in declared if member.role == "input")
    outputs = tuple(Parameter(member.name, member.dtype) for member in declared if member.role == "output")
    return GraphBody(
        subgraph.name,
        "main" if is_main else "function",
        [(Segment(subgraph.members), 0)],
        functions=functions,
        call_name="" if is_main else subgraph.name,
        build_signature=lambda: None if is_main else OpSignature(subgraph.name, inputs, outputs, {}),
        signature_keys=subgraph.signature_keys,
        extent=None if is_main else subgraph.span,
        name_span=None if is_main else subgraph.name_span,
    )


def _name(operator: Operator) -> str:
    first_output = next(filter(None, operator.defines), "")
    return op_name(operator.op, first_output) or operator.op.lower()
