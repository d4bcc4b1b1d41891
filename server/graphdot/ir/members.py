"""What a graph is made of: its nodes and declared values, in the form that versions of a text share.

A body lists nodes, and a node may hold bodies, so the two are defined together.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, Self, TypeVar

from graphdot.caching import lazy
from graphdot.ir.attributes import Attribute, Tensor
from graphdot.ir.op_info import UNKNOWN_OP, OpInfo
from graphdot.ir.signature import OpSignature
from graphdot.ir.source import SourceFrame
from graphdot.ir.types import UNKNOWN, ValueType
from graphdot.text.span import Span

GraphKind = Literal["main", "function", "subgraph"]

# `input` and `output` are keyed by position. `attribute` (its key) and `attribute-value`
# are keyed by the attribute's name; `function` and `mention` by the name that they refer to.
MarkRole = Literal[
    "name", "op", "input", "output", "attribute", "attribute-value", "function", "mention", "device"
]

# An `annotation` states the type of a value that something else defines. A `result` is a function's
# formal result, which an `output` of the same name binds. A `mention` only refers to values or nodes.
DeclaredRole = Literal["input", "output", "initializer", "annotation", "result", "mention"]

# A member with more inputs or outputs than this keeps indexes of them. For the rest, memory matters more.
_WIDE = 16


class Ref(NamedTuple):
    """An input, taken apart. The empty symbol is an omitted input, and refers to nothing."""

    symbol: str
    port: int = 0
    control: bool = False
    # Inside TensorFlow functions, `port` counts within the producer's output of this name.
    output: str = ""


class Mark(NamedTuple):
    """A part of a member's text, counted from the member's origin. A string's quotes are left out."""

    role: MarkRole
    span: Span
    key: int | str = 0


class GraphContext(Protocol):
    """What a member may ask of the graph that lists it. `Graph` is the one implementation."""

    @property
    def body(self) -> GraphBody: ...
    @property
    def name(self) -> str: ...
    @property
    def kind(self) -> GraphKind: ...
    @property
    def declared(self) -> Sequence[Declared]: ...
    @property
    def signature(self) -> OpSignature | None: ...
    @property
    def root(self) -> Self: ...
    @property
    def functions(self) -> Sequence[Self]: ...
    def function(self, call_name: str) -> Self | None: ...
    def subgraphs_of(self, node: Node) -> Sequence[tuple[str, Self]]: ...
    def annotated_type(self, name: str) -> ValueType: ...
    def version(self, domain: str) -> int | None: ...


G = TypeVar("G", bound=GraphContext)
V = TypeVar("V", covariant=True)


class Resolver(Protocol[V]):
    """Finds the value that an input refers to."""

    def resolve(self, ref: Ref) -> V | None: ...


class Member:
    """Immutable, compared by identity, and shared by every version of a text that still contains it.

    So a member knows neither its graph nor its place in the file; `Graph` supplies both.
    """

    name: str
    # As written in the file.
    inputs: tuple[str, ...] = ()
    # The symbols through which inputs can refer to this member.
    defines: tuple[str, ...] = ()
    # Whether inputs use its own name, as in TensorFlow, and not those of its outputs, as in ONNX.
    is_read_by_name = True

    @property
    def refs(self) -> tuple[Ref, ...]:
        """One for each of `inputs`."""
        return tuple(map(Ref, self.inputs))

    def ref(self, slot: int) -> Ref:
        """One of `refs`, without the cost of all the others."""
        return Ref(self.inputs[slot])

    @property
    def uses(self) -> Sequence[str]:
        """Every symbol that this member reads, those captured by its subgraphs included."""
        return [ref.symbol for ref in self.refs]

    @property
    def label(self) -> str:
        """What to call it in a message."""
        return self.name

    @property
    def what(self) -> str:
        """A node's op type, or a declared value's role."""
        return ""

    @property
    def info(self) -> OpInfo:
        """What its op is. A declared value has no op, and so no role."""
        return UNKNOWN_OP

    @property
    def constant(self) -> Tensor | None:
        """The value of a literal constant or of an initializer."""
        return None

    @property
    def extent(self) -> Span | None:
        """All of its text, counted from its origin; None in a binary file."""
        return None

    @property
    def marks(self) -> Sequence[Mark]:
        return ()

    @property
    def proto(self) -> Any:
        """The protobuf message that it was read from, without large tensors; None if there is none."""
        return None

    def port(self, ref: Ref, graph: GraphContext) -> int:
        """Which of this member's outputs `ref` means; -1 if it names one that does not exist."""
        return self._ports[ref.symbol] if len(self.defines) > _WIDE else self.defines.index(ref.symbol)

    def output_name(self, port: int) -> str:
        """The canonical name of an output; empty for an omitted one."""
        return self.defines[port] if 0 <= port < len(self.defines) else ""

    def reference(self, port: int, graph: GraphContext) -> str:
        """How an input in `graph` would name this output."""
        return self.output_name(port)

    def defining_mark(self, port: int) -> tuple[MarkRole, int]:
        """Where the symbol of this output is written."""
        return ("name", 0) if self.is_read_by_name else ("output", port)

    def output_count(self, graph: GraphContext) -> int | None:
        """None if it cannot be known, as for an unknown op."""
        return len(self.defines)

    def stated_types(self, graph: GraphContext) -> tuple[ValueType, ...]:
        """One for each output: what the file says without inference."""
        return tuple(graph.annotated_type(name) for name in self.defines)

    def mark_spans(self) -> Mapping[tuple[MarkRole, int | str], Span]:
        """The first of `marks` with each role and key."""
        return self._kept_spans if len(self.inputs) + len(self.defines) > _WIDE else self._find_spans()

    @lazy
    def _ports(self) -> Mapping[str, int]:
        return {symbol: port for port, symbol in reversed(list(enumerate(self.defines)))}

    @lazy
    def _kept_spans(self) -> Mapping[tuple[MarkRole, int | str], Span]:
        return self._find_spans()

    def _find_spans(self) -> Mapping[tuple[MarkRole, int | str], Span]:
        return {(mark.role, mark.key): mark.span for mark in reversed(self.marks)}


class Node(Member):
    """One op. Each dialect has a subclass, which reads all but the name, op and inputs on demand."""

    op: str
    domain: str = ""
    # The field that gives `op`, in a dialect whose users do not speak of op types.
    op_field: str = ""
    # False where op types are the user's own, so that none is expected to have a signature.
    catalogued: bool = True
    # Whether its consumer refuses a graph with a value that nothing reads.
    forbids_unread: bool = False
    # Whether its exporter leaves constants that nothing reads, so that one is no news.
    may_be_leftover: bool = False
    is_read_by_name = False

    def __repr__(self) -> str:
        return f"<Node {self.label!r} ({self.op})>"

    @property
    def label(self) -> str:
        return self.name or next(filter(None, self.defines), "") or self.op

    @property
    def what(self) -> str:
        return self.op

    @property
    def distinct_op(self) -> str:
        """The op type as lists of ops give it: qualified, where a different op is known by the bare name."""
        return self.op

    @property
    def short_op(self) -> str:
        """What a picture calls an op whose type has parts that only a program needs; else empty."""
        return ""

    @property
    def float_op(self) -> str:
        """Where its op is a quantized form of another, that one. A comparison pairs the two."""
        return ""

    @property
    def attributes(self) -> Mapping[str, Attribute]:
        return {}

    @property
    def mentions(self) -> Sequence[str]:
        """The symbols that it names without reading them, as for colocation."""
        return ()

    @property
    def device(self) -> str:
        return ""

    @property
    def doc(self) -> str:
        return ""

    @property
    def scope(self) -> tuple[str, ...]:
        """The name scopes or modules that enclose it, outermost first."""
        return tuple(filter(None, self.name.split("/")[:-1]))

    @property
    def scope_classes(self) -> tuple[str, ...]:
        """The class of each module of `scope`, as far as the file says."""
        return ()

    @property
    def states_scope(self) -> bool:
        """False where an empty `scope` means that the file does not say, as after a fusion."""
        return True

    @property
    def source(self) -> tuple[SourceFrame, ...]:
        """The Python that made it: the user's innermost frame first, and none of the framework's own."""
        return ()

    @property
    def given_name(self) -> str:
        """Its name within its scope; empty if an exporter made that up."""
        return self.name.rpartition("/")[2]

    @property
    def is_gradient(self) -> bool:
        """Whether it belongs to the backward pass."""
        return self.info.is_training

    @property
    def bodies(self) -> Sequence[tuple[str, GraphBody]]:
        """Its subgraphs, each with its attribute's name."""
        return ()

    def declared_types(self, graph: GraphContext) -> Sequence[ValueType]:
        """What the file says of its outputs apart from the op and its attributes."""
        return [graph.annotated_type(name) for name in self.defines] if graph.declared else ()

    def signature(self, graph: GraphContext) -> OpSignature | None:
        """None for an op that is not known."""
        return None

    def similar_ops(self, graph: GraphContext) -> Collection[str]:
        """The op types that could stand in this node's place: those of its domain and version."""
        return ()

    def is_callable(self, name: str, graph: GraphContext) -> bool:
        """Whether one of its attributes may give this as the name of a function."""
        return graph.function(name) is not None

    def why_unknown(self, graph: GraphContext) -> str:
        """More to say of an op that has no signature here."""
        return ""

    def is_checkable(self, graph: GraphContext) -> bool:
        """False where its signature is only a guess, as for an opset that is newer than any known."""
        return True

    def hides_loops(self) -> bool:
        """Whether it may stand for a graph, defined elsewhere, that makes a cycle through it legal."""
        return False

    def callees(self, graph: G) -> Sequence[tuple[str, G]]:
        """The functions that it calls, each with its attribute's name, or "" for the op itself."""
        return ()

    def function(self, graph: G) -> G | None:
        """The function that its op type names."""
        return dict(self.callees(graph)).get("")

    def runs(self, graph: G) -> list[tuple[str, G]]:
        """Its subgraphs, and then its `callees`."""
        return [*graph.subgraphs_of(self), *self.callees(graph)]

    def bound_attributes(self, given: Mapping[str, Attribute] | None) -> Mapping[str, Attribute]:
        """With the values that a call has `given` the function around it in place of references to them."""
        if given is None or all(attribute.kind != "reference" for attribute in self.attributes.values()):
            return self.attributes
        bound = {
            name: given.get(a.value) if a.kind == "reference" else a for name, a in self.attributes.items()
        }
        return {name: attribute for name, attribute in bound.items() if attribute}

    def gives(
        self, body: GraphContext, given: Mapping[str, Attribute] | None
    ) -> Mapping[str, Attribute] | None:
        """What references stand for in a graph that it `runs`, where its own stand for `given`."""
        if body.signature is None:
            return given
        defaults = {name: spec.default for name, spec in body.signature.attributes.items() if spec.default}
        return {**defaults, **self.bound_attributes(given)} if body.signature.attributes else None

    def data_inputs(self, graph: Resolver[V]) -> list[V | None]:
        """What each input but a control input refers to."""
        return [graph.resolve(ref) for ref in self.refs if not ref.control]

    def input_names(self, graph: GraphContext) -> tuple[str, ...]:
        """The formal name of each of `inputs`; empty where there is none."""
        return ("",) * len(self.inputs)

    def input_range(self, graph: GraphContext) -> tuple[int, int] | None:
        """The fewest and the most data inputs that it may have; None if that is not known."""
        return None

    def body_counts(self, graph: GraphContext) -> Mapping[str, tuple[int, int]]:
        """The number of inputs and of outputs that each of `bodies` must have, where that is known."""
        return {}

    def is_back_edge(self, slot: int, producer: Member) -> bool:
        """Whether this input closes a loop that the dialect allows."""
        return False


class Declared(Member):
    """A value that a graph declares rather than computes."""

    role: DeclaredRole
    # The SavedModel signature that lists it, if any. Such a value is an alias of its one input.
    signature: str = ""
    # Further names by which callers know it.
    aliases: tuple[str, ...] = ()
    # Set where the file lists all of a model's state, read or not, and says which of it is learned.
    is_parameter: bool | None = None
    # Whether an output has a type of its own, as a classifier's label does, and not that of what it reads.
    converts: bool = False

    def __repr__(self) -> str:
        return f"<{self.role} {self.name!r} {self.type.describe()}>"

    @property
    def what(self) -> str:
        return self.role

    @property
    def type(self) -> ValueType:
        return UNKNOWN

    @property
    def dtype(self) -> str | None:
        return self.type.dtype

    @property
    def shape(self) -> tuple[int | str | None, ...] | None:
        return self.type.shape

    def stated_types(self, graph: GraphContext) -> tuple[ValueType, ...]:
        return tuple(self.type.refined(graph.annotated_type(name)) for name in self.defines)


class Segment:
    """A run of members with indexes of its own.

    A graph's index is the list of its segments' indexes. An edit replaces one segment of a few hundred
    members, and a look-up probes each segment, so neither does work for every node.
    """

    # Whether `may_name` can ever be false.
    is_searchable = False

    def __init__(self, members: Sequence[Member], origins: Sequence[int] | None = None) -> None:
        self.members = members
        # Where each member's own offsets start, in ascending order, counted from the segment's start.
        self.origins = [0] * len(members) if origins is None else origins

    def may_name(self, name: str) -> bool:
        """False only if no member has, defines or uses it. Asking first can spare making the members."""
        return True

    def may_set(self, field_name: str) -> bool:
        """False only if no member's message has such a field at any depth. Like `may_name`, it is cheap."""
        return True

    def index(self) -> None:
        """Makes its members and indexes now, so that no look-up has to."""
        _ = self.owners, self.definitions, self.used, self.typed

    @lazy
    def nodes(self) -> list[Node]:
        return [member for member in self.members if isinstance(member, Node)]

    @lazy
    def declared(self) -> list[Declared]:
        return [member for member in self.members if isinstance(member, Declared)]

    @lazy
    def owners(self) -> list[Node]:
        """The nodes that have subgraphs."""
        return [node for node in self.nodes if node.bodies]

    @lazy
    def definitions(self) -> dict[str, Member]:
        """The first member to define each symbol."""
        index = {symbol: member for member in reversed(self.members) for symbol in member.defines}
        index.pop("", None)
        return index

    @lazy
    def definition_count(self) -> int:
        """With repeats, unlike `definitions`."""
        return sum(len(member.defines) - member.defines.count("") for member in self.members)

    @lazy
    def used(self) -> frozenset[str]:
        return frozenset([symbol for member in self.members for symbol in member.uses]) - {""}

    @lazy
    def imported(self) -> frozenset[str]:
        """What it uses and does not define."""
        return self.used.difference(self.definitions)

    @lazy
    def typed(self) -> dict[str, list[Declared]]:
        """The declarations that state the type of a value of their own name."""
        index: dict[str, list[Declared]] = {}
        for member in self.declared:
            if member.role in ("annotation", "initializer") or member.inputs == (member.name,):
                index.setdefault(member.name, []).append(member)
        return index

    @lazy
    def origin_of(self) -> dict[Member, int]:
        return dict(zip(self.members, self.origins, strict=True))


@dataclass(frozen=True, eq=False)
class GraphBody:
    name: str
    kind: GraphKind
    # Each segment with its start: in the text or, for a subgraph, from its owner's origin.
    segments: Sequence[tuple[Segment, int]]
    # Builds the graph's protobuf message, without large tensors.
    build_proto: Callable[[], Any] = lambda: None
    # The functions that a main graph brings with it.
    functions: Sequence[GraphBody] = ()
    # What a node must name to call this function: the dialect decides how a domain is part of it.
    call_name: str = ""
    # A function's own signature, built on demand.
    build_signature: Callable[[], OpSignature | None] = lambda: None
    # The version of each op domain. A subgraph has none, and uses its parent's.
    versions: Mapping[str, int] = field(default_factory=dict)
    # The names under which a caller runs it, where a model has several ways in.
    signature_keys: tuple[str, ...] = ()
    # Counted like the segments' starts.
    extent: Span | None = None
    name_span: Span | None = None

    def naming(self, name: str) -> Iterator[Segment]:
        return (
            segment for segment, _ in self.segments if not segment.is_searchable or segment.may_name(name)
        )

    @lazy
    def captured(self) -> tuple[str, ...]:
        """The symbols that it reads and does not define, sorted."""
        missing = {symbol for segment, _ in self.segments for symbol in segment.imported}
        for segment, _ in self.segments:
            missing -= segment.definitions.keys() & missing
        return tuple(sorted(missing))
