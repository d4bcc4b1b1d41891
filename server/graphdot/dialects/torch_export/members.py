"""A call and a value as members of the IR, whether they were read from an archive or from its text."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from graphdot.dialects.stack_traces import user_frames
from graphdot.dialects.torch_export import signatures
from graphdot.dialects.torch_export.info import op_info
from graphdot.dialects.torch_export.modules import Modules
from graphdot.dialects.torch_export.sizes import SizeRange
from graphdot.ir.attributes import Attribute, Tensor
from graphdot.ir.graph import Model
from graphdot.ir.members import DeclaredRole, GraphBody, GraphContext, Mark, Ref, Segment
from graphdot.ir.op_info import OpInfo
from graphdot.ir.signature import OpSignature
from graphdot.ir.source import SourceFrame
from graphdot.ir.stated import StatedNode, StatedValue
from graphdot.ir.types import ValueType
from graphdot.text.span import Span

StoredKind = Literal["parameter", "buffer", "constant"]
STORED_KINDS: tuple[StoredKind, ...] = get_args(StoredKind)
HEADER_FIELDS = ("torch_version", "schema_version", "ir", "arguments", "guards")


@dataclass(eq=False, repr=False)
class Call(StatedNode):
    """The arguments that the graph computes are its inputs, and the literal ones its attributes."""

    name: str
    op: str
    inputs: tuple[str, ...] = ()
    # The argument that each input is, or is an item of: `weight`, `tensors[1]`.
    argument_names: tuple[str, ...] = ()
    literals: Mapping[str, Attribute] = field(default_factory=dict)
    defines: tuple[str, ...] = ()
    output_types: tuple[ValueType, ...] = ()
    graphs: Sequence[tuple[str, GraphBody]] = ()
    modules: Modules | None = None
    # As Python prints it, or taken apart.
    trace: str | tuple[SourceFrame, ...] = ()
    # In a text.
    span: Span | None = None
    own_marks: Sequence[Mark] = ()

    may_be_leftover = True

    def __post_init__(self) -> None:
        self.catalogued = not signatures.is_unlisted(self.op)

    @property
    def info(self) -> OpInfo:
        return op_info(self.op)

    @property
    def short_op(self) -> str:
        return signatures.short_name(self.op)

    @property
    def attributes(self) -> Mapping[str, Attribute]:
        return self.literals

    @property
    def bodies(self) -> Sequence[tuple[str, GraphBody]]:
        return self.graphs

    @property
    def uses(self) -> Sequence[str]:
        return [*self.inputs, *(symbol for _, body in self.graphs for symbol in body.captured)]

    @property
    def scope(self) -> tuple[str, ...]:
        return self.modules.scope if self.modules else ()

    @property
    def scope_classes(self) -> tuple[str, ...]:
        return self.modules.classes if self.modules else ()

    @property
    def states_scope(self) -> bool:
        return self.modules is not None

    @property
    def source(self) -> tuple[SourceFrame, ...]:
        return user_frames(self.trace) if isinstance(self.trace, str) else self.trace

    @property
    def given_name(self) -> str:
        return ""

    def signature(self, graph: GraphContext) -> OpSignature | None:
        return signatures.find_signature(self.op)

    def is_checkable(self, graph: GraphContext) -> bool:
        """Any argument may be an input or a literal, so `check_calls` goes by their names instead."""
        return False

    def similar_ops(self, graph: GraphContext) -> Collection[str]:
        return signatures.op_names()

    def why_unknown(self, graph: GraphContext) -> str:
        is_own = self.op.partition(".")[0] in signatures.NAMESPACES
        return (
            ""
            if is_own
            else "it is a custom op, so its library must be imported before the program is loaded"
        )

    def input_names(self, graph: GraphContext) -> tuple[str, ...]:
        return self.argument_names


class Placeholder(StatedValue):
    """What a graph is given: by its caller, or from the module's state."""

    def __init__(
        self,
        kind: Literal["input"] | StoredKind,
        name: str,
        of_type: ValueType,
        *,
        constant: Tensor | None = None,
        aliases: tuple[str, ...] = (),
        span: Span | None = None,
        marks: Sequence[Mark] = (),
    ) -> None:
        role: DeclaredRole = "input" if kind == "input" else "initializer"
        super().__init__(role, name, of_type, defines=name, extent=span, marks=marks, constant=constant)
        self.kind = kind
        self.aliases = aliases
        self.is_parameter = None if kind == "input" else kind == "parameter"

    @property
    def what(self) -> str:
        return self.kind

    def stated_types(self, graph: GraphContext) -> tuple[ValueType, ...]:
        return (self.type,)


class Result(StatedValue):
    """What a graph returns. One that `updates` a buffer or an input is written back to it."""

    def __init__(
        self,
        value: str,
        of_type: ValueType,
        *,
        updates: str = "",
        aliases: tuple[str, ...] = (),
        span: Span | None = None,
        marks: Sequence[Mark] = (),
    ) -> None:
        name = f"{updates} (updated)" if updates else value
        super().__init__("output", name, of_type, reads=(value, Ref(value)), extent=span, marks=marks)
        self.updates = updates
        self.aliases = aliases

    @property
    def label(self) -> str:
        """Its key says more than the name of the op that gives it."""
        return self.aliases[0] if self.aliases else self.name


GraphMember = Call | Placeholder | Result


class Program(NamedTuple):
    name: str
    members: Sequence[GraphMember]
    ranges: Sequence[SizeRange] = ()


def subgraph(name: str, members: Sequence[GraphMember], span: Span | None = None) -> GraphBody:
    return GraphBody(name, "subgraph", [(Segment(members), 0)], extent=span)


def model_of(programs: Sequence[Program], header: Mapping[str, str]) -> Model:
    """Its `stored` has the ranges of each program."""
    bodies = [GraphBody(program.name, "main", [(Segment(program.members), 0)]) for program in programs]
    stated = {**header, "size_ranges": ", ".join(bounds.describe() for bounds in programs[0].ranges)}
    titles = {key: "IR" if key == "ir" else key.replace("_", " ").capitalize() for key in stated}
    return Model(
        "torch-export",
        "torch_export",
        bodies,
        stored=[program.ranges for program in programs],
        metadata={titles[key]: value for key, value in stated.items() if value},
        read_header=lambda: stated,
    )


def ranges_of(model: Model) -> Sequence[Sequence[SizeRange]]:
    """For each of its `roots`."""
    assert isinstance(model.stored, list)
    return model.stored
