"""The things that a graph lists: nodes, and declared values."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from graphdot.caching import lazy
from graphdot.ir.attributes import Attribute, Tensor
from graphdot.ir.op_info import UNKNOWN_OP, OpInfo
from graphdot.ir.signature import OpSignature
from graphdot.ir.types import UNKNOWN, ValueType
from graphdot.text.span import Span

if TYPE_CHECKING:
    from graphdot.ir.body import GraphBody
    from graphdot.ir.graph import Graph, Value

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

    def port(self, ref: Ref, graph: Graph) -> int:
        """Which of this member's outputs `ref` means; -1 if it names one that does not exist."""
        return self._ports[ref.symbol] if len(self.defines) > _WIDE else self.defines.index(ref.symbol)

    def output_name(self, port: int) -> str:
        """The canonical name of an output; empty for an omitted one."""
        return self.defines[port] if 0 <= port < len(self.defines) else ""

    def reference(self, port: int, graph: Graph) -> str:
        """How an input in `graph` would name this output."""
        return self.output_name(port)

    def defining_mark(self, port: int) -> tuple[MarkRole, int]:
        """Where the symbol of this output is written."""
        return ("name", 0) if self.is_read_by_name else ("output", port)

    def output_count(self, graph: Graph) -> int | None:
        """None if it cannot be known, as for an unknown op."""
        return len(self.defines)

    def stated_types(self, graph: Graph) -> tuple[ValueType, ...]:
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
    def bodies(self) -> Sequence[tuple[str, GraphBody]]:
        """Its subgraphs, each with its attribute's name."""
        return ()

    def declared_types(self, graph: Graph) -> Sequence[ValueType]:
        """What the file says of its outputs apart from the op and its attributes."""
        return [graph.annotated_type(name) for name in self.defines] if graph.declared else ()

    def signature(self, graph: Graph) -> OpSignature | None:
        """None for an op that is not known."""
        return None

    def similar_ops(self, graph: Graph) -> Collection[str]:
        """The op types that could stand in this node's place: those of its domain and version."""
        return ()

    def is_callable(self, name: str, graph: Graph) -> bool:
        """Whether one of its attributes may give this as the name of a function."""
        return graph.function(name) is not None

    def why_unknown(self, graph: Graph) -> str:
        """More to say of an op that has no signature here."""
        return ""

    def is_checkable(self, graph: Graph) -> bool:
        """False where its signature is only a guess, as for an opset that is newer than any known."""
        return True

    def hides_loops(self) -> bool:
        """Whether it may stand for a graph, defined elsewhere, that makes a cycle through it legal."""
        return False

    def callees(self, graph: Graph) -> Sequence[tuple[str, Graph]]:
        """The functions that it calls, each with its attribute's name, or "" for the op itself."""
        return ()

    def function(self, graph: Graph) -> Graph | None:
        """The function that its op type names."""
        return dict(self.callees(graph)).get("")

    def runs(self, graph: Graph) -> list[tuple[str, Graph]]:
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

    def gives(self, body: Graph, given: Mapping[str, Attribute] | None) -> Mapping[str, Attribute] | None:
        """What references stand for in a graph that it `runs`, where its own stand for `given`."""
        if body.signature is None:
            return given
        defaults = {name: spec.default for name, spec in body.signature.attributes.items() if spec.default}
        return {**defaults, **self.bound_attributes(given)} if body.signature.attributes else None

    def data_inputs(self, graph: Graph) -> list[Value | None]:
        """What each input but a control input refers to."""
        return [graph.resolve(ref) for ref in self.refs if not ref.control]

    def input_names(self, graph: Graph) -> tuple[str, ...]:
        """The formal name of each of `inputs`; empty where there is none."""
        return ("",) * len(self.inputs)

    def input_range(self, graph: Graph) -> tuple[int, int] | None:
        """The fewest and the most data inputs that it may have; None if that is not known."""
        return None

    def body_counts(self, graph: Graph) -> Mapping[str, tuple[int, int]]:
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

    def stated_types(self, graph: Graph) -> tuple[ValueType, ...]:
        return tuple(self.type.refined(graph.annotated_type(name)) for name in self.defines)
