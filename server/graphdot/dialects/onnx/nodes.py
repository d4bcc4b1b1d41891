"""A NodeProto and a ValueInfoProto as members of the IR."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from graphdot.caching import lazy
from graphdot.dialects.onnx import modules
from graphdot.dialects.onnx.bodies import body_counts
from graphdot.dialects.onnx.info import distinct_name, float_op, op_info
from graphdot.dialects.onnx.signatures import (
    canonical_domain,
    find_signature,
    first_opset,
    newest_opset,
    op_names,
)
from graphdot.dialects.onnx.values import read_attribute, read_type
from graphdot.dialects.stack_traces import user_frames
from graphdot.ir.attributes import Attribute, Tensor, item_kind
from graphdot.ir.members import Declared, DeclaredRole, G, GraphBody, GraphContext, Mark, Node
from graphdot.ir.op_info import OpInfo
from graphdot.ir.signature import OpSignature
from graphdot.ir.source import SourceFrame
from graphdot.ir.types import ValueType
from graphdot.protobuf.blocks import Matched
from graphdot.protobuf.containers import Located, MessageSource
from graphdot.protobuf.members import FromSource, mark
from graphdot.protobuf.paged import with_graphs
from graphdot.protobuf.schema import Proto, as_text

# ONNX Runtime supplies its own domains to a model that does not import them.
ALWAYS_IMPORTED = "com.microsoft"
_CONSTANT_DTYPES = {"float": "float32", "int": "int64", "string": "string"}


def call_name(domain: str, name: str, overload: str) -> str:
    return (f"{domain}.{name}" if domain else name) + (f":{overload}" if overload else "")


class OnnxNode(FromSource, Node):
    def __init__(
        self,
        source: MessageSource,
        bodies: Sequence[tuple[str, GraphBody]],
        inputs: tuple[str, ...],
        outputs: tuple[str, ...],
        name: str,
        op: str,
    ) -> None:
        self.record = source
        self.name = name
        self.op = op
        self.inputs = inputs
        self.defines = outputs
        self._bodies = bodies
        self._info: OpInfo | None = None

    @property
    def domain(self) -> str:  # type: ignore[override]
        # Searching a node's text is far cheaper than parsing it.
        if isinstance(self.record, Matched) and "domain" not in self.record.text:
            return ""
        return canonical_domain(as_text(self.record.remainder.message.domain))

    @property
    def info(self) -> OpInfo:
        if self._info is None:
            self._info = op_info(self.domain, self.op)
        return self._info

    @property
    def float_op(self) -> str:
        return float_op(self.op)

    @property
    def distinct_op(self) -> str:
        return self.op if self.info.cost else distinct_name(self.domain, self.op)

    @property
    def bodies(self) -> Sequence[tuple[str, GraphBody]]:
        return self._bodies

    @lazy
    def _proto(self) -> Proto:
        record = self.record
        has_paged_graphs = self._bodies and isinstance(record, Located) and record.field
        return with_graphs(record.message, record.fields) if has_paged_graphs else record.message

    @property
    def uses(self) -> Sequence[str]:
        if not self._bodies:
            return self.inputs
        return [*self.inputs, *(symbol for _, body in self._bodies for symbol in body.captured)]

    @property
    def attributes(self) -> Mapping[str, Attribute]:
        remainder = self.record.remainder
        if remainder.derived is None:
            remainder.derived = {as_text(a.name): read_attribute(a) for a in remainder.message.attribute}
        attributes: Mapping[str, Attribute] = remainder.derived
        return attributes

    @property
    def doc(self) -> str:
        return as_text(self.record.remainder.message.doc_string)

    @property
    def scope(self) -> tuple[str, ...]:
        recorded = self._recorded_modules()
        return recorded.scope if recorded else modules.named(self.name, self.defines) or ()

    @property
    def scope_classes(self) -> tuple[str, ...]:
        recorded = self._recorded_modules()
        return recorded.classes if recorded else ()

    @property
    def states_scope(self) -> bool:
        return modules.named(self.name, self.defines) is not None or self._recorded_modules() is not None

    @property
    def source(self) -> tuple[SourceFrame, ...]:
        if (
            isinstance(self.record, Matched)
            and "line " not in self.record.text
            and ".py(" not in self.record.text
        ):
            return ()
        message = self.record.remainder.message
        for entry in message.metadata_props:
            if entry.key == modules.TRACE_KEY:
                return user_frames(as_text(entry.value))
        # The older exporter writes it there, when it is told to be verbose.
        return user_frames(as_text(message.doc_string))

    @property
    def given_name(self) -> str:
        return modules.given_name(self.name)

    @property
    def is_gradient(self) -> bool:
        # As ONNX Runtime's training graphs name them.
        return "_Grad/" in self.name or self.info.is_training

    def _recorded_modules(self) -> modules.Modules | None:
        if isinstance(self.record, Matched) and modules.SCOPES_KEY not in self.record.text:
            return None
        entries = self.record.remainder.message.metadata_props
        if not entries:
            return None
        scopes = classes = ""
        for entry in entries:
            if entry.key == modules.SCOPES_KEY:
                scopes = as_text(entry.value)
            elif entry.key == modules.CLASSES_KEY:
                classes = as_text(entry.value)
        if not scopes:
            return None
        found = modules.recorded(scopes, classes)
        is_layer = self.info.category == "layer" and len(self.inputs) > 1
        return modules.before_folding(found, self.inputs[1]) if is_layer else found

    @property
    def constant(self) -> Tensor | None:
        if self.op != "Constant" or self.domain or len(self.attributes) != 1:
            return None
        ((kind, value),) = self.attributes.values()
        dtype = _CONSTANT_DTYPES.get(item_kind(kind))
        if dtype is None:
            return value if kind == "tensor" else None
        values, shape = (value, (len(value),)) if kind.startswith("list") else ((value,), ())
        return Tensor(ValueType(dtype, shape), decode=lambda: values)

    @property
    def marks(self) -> Sequence[Mark]:
        marks = self.string_marks("name", "name") + self.string_marks("op", "op_type")
        marks += self.string_marks("input", "input") + self.string_marks("output", "output")
        for attribute in (
            Located(self.record.message, self.record.field).each("attribute") if self.record.field else ()
        ):
            name = as_text(attribute.message.name)
            marks += filter(None, [mark("attribute", attribute.syntax("name"), name)])
            values = [f for f in attribute.fields if f.name not in ("name", "type", "doc_string")]
            if values:
                marks.append(Mark("attribute-value", values[0].span._replace(end=values[-1].span.end), name))
        return marks

    def signature(self, graph: GraphContext) -> OpSignature | None:
        for _, function in self.callees(graph):
            return function.signature
        return find_signature(self.domain, self.op, graph.version(self.domain))

    def similar_ops(self, graph: GraphContext) -> Collection[str]:
        local = [
            f.name for f in graph.root.functions if f.body.call_name == call_name(self.domain, f.name, "")
        ]
        return [*op_names(self.domain, graph.version(self.domain)), *local]

    def why_unknown(self, graph: GraphContext) -> str:
        imported = graph.version(self.domain) is not None or self.domain.startswith(ALWAYS_IMPORTED)
        if graph.root.body.versions and not imported:
            return "the model's opset_import lacks that domain"
        first = first_opset(self.domain, self.op)
        return f"it needs opset {first}, and the model imports {graph.version(self.domain)}" if first else ""

    def is_checkable(self, graph: GraphContext) -> bool:
        return bool(self.callees(graph)) or 0 < (graph.version(self.domain) or 0) <= newest_opset(self.domain)

    def callees(self, graph: G) -> Sequence[tuple[str, G]]:
        if not graph.root.body.functions:
            return ()
        function = graph.function(
            call_name(self.domain, self.op, as_text(self.record.remainder.message.overload))
        )
        return [("", function)] if function else ()

    def input_range(self, graph: GraphContext) -> tuple[int, int] | None:
        signature = self.signature(graph)
        return signature.input_range if signature else None

    def body_counts(self, graph: GraphContext) -> Mapping[str, tuple[int, int]]:
        opset = graph.version("") or 0
        return {} if self.domain else body_counts(self.op, opset, len(self.inputs), len(self.defines))

    def input_names(self, graph: GraphContext) -> tuple[str, ...]:
        signature = self.signature(graph)
        return signature.input_names(len(self.inputs)) if signature else super().input_names(graph)

    def stated_types(self, graph: GraphContext) -> tuple[ValueType, ...]:
        types = super().stated_types(graph)
        constant = self.constant
        return (constant.type.refined(types[0]), *types[1:]) if constant and types else types


class OnnxValue(FromSource, Declared):
    """A ValueInfoProto: a graph's input or output, or a note on the type of another value."""

    def __init__(self, source: MessageSource, role: DeclaredRole, name: str) -> None:
        self.record = source
        self.role = role
        self.name = name
        self.defines = (name,) if role == "input" else ()
        self.inputs = (name,) if role == "output" else ()

    @lazy
    def _type(self) -> ValueType:
        return read_type(self.record.remainder.message.type)

    @property
    def type(self) -> ValueType:
        return self._type

    @property
    def marks(self) -> Sequence[Mark]:
        return self.string_marks("input" if self.role == "output" else "name", "name")
