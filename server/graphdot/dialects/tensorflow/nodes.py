"""A NodeDef as a node of the IR."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence

from graphdot.dialects.tensorflow.info import op_info
from graphdot.dialects.tensorflow.signatures import find_signature, op_names
from graphdot.dialects.tensorflow.values import read_attributes
from graphdot.ir.attributes import Attribute, Tensor
from graphdot.ir.members import G, GraphContext, Mark, Member, Node, Ref
from graphdot.ir.op_info import OpInfo
from graphdot.ir.signature import OpSignature, Parameter
from graphdot.ir.source import SourceFrame
from graphdot.ir.types import UNKNOWN, ValueType
from graphdot.protobuf.build import string_value
from graphdot.protobuf.containers import MessageSource, entries_by_key
from graphdot.protobuf.members import FromSource
from graphdot.protobuf.tree import Field, walk
from graphdot.text.span import Span

_REF = re.compile(r"(.*[^:]):(\w+):([0-9]{1,9})|(.*):([0-9]{1,9})|([^:]+):([A-Za-z_]\w*)", re.S)
_USUAL_REF = re.compile(r"([^:^]++)(?::[a-z_]\w*+)?:[0-9]")
_GRADIENT_SCOPE = re.compile(r"(^|/)(gradients(_\d+)?|gradient_tape)/")
COLOCATION = "loc:@"
# An attribute may claim any number of outputs; more than this are not believed.
_MAX_OUTPUTS = 65_536
_SHAPED_BY_ATTRIBUTE = frozenset(
    {"Placeholder", "PlaceholderV2", "PlaceholderWithDefault", "Variable", "VariableV2", "TemporaryVariable"}
)
# Up to this producer version, a Placeholder's empty shape meant an unknown one rather than a scalar.
_LAST_AMBIGUOUS_SCALAR = 21


def parse_ref(text: str) -> Ref:
    """`x`, `x:1`, `^x` or, inside a function, `x:output:0`."""
    if text.startswith("^"):
        return Ref(text[1:], 0, True)
    match = _REF.fullmatch(text) if ":" in text else None
    if not match:
        return Ref(text)
    return Ref(
        match[1] or match[4] or match[6] or "",
        int(match[3] or match[5] or 0),
        False,
        match[2] or match[7] or "",
    )


def _symbol(text: str) -> str:
    """Opening a file takes the symbol of every input, so the usual forms get a short cut."""
    usual = _USUAL_REF.fullmatch(text)
    return usual[1] if usual else parse_ref(text).symbol


class TensorflowNode(FromSource, Node):
    is_read_by_name = True
    # Takes its name. Set where the file has debug information.
    find_source: Callable[[str], tuple[SourceFrame, ...]] | None = None

    def __init__(self, source: MessageSource, name: str, op: str, inputs: tuple[str, ...]) -> None:
        self.record = source
        self.name = name
        self.op = op
        self.inputs = inputs
        self.defines = (name,)
        self._info: OpInfo | None = None

    @property
    def info(self) -> OpInfo:
        if self._info is None:
            self._info = op_info(self.op)
        return self._info

    @property
    def is_gradient(self) -> bool:
        if "gradient" in self.name and _GRADIENT_SCOPE.search(self.name):
            return True
        # The gradient of a convolution's input is also how a transposed convolution is written.
        return self.info.is_training and not self.op.endswith(("BackpropInput", "BackpropInputV2"))

    @property
    def refs(self) -> tuple[Ref, ...]:
        return tuple(map(parse_ref, self.inputs))

    def ref(self, slot: int) -> Ref:
        return parse_ref(self.inputs[slot])

    @property
    def uses(self) -> Sequence[str]:
        return [_symbol(text) if ":" in text or "^" in text else text for text in self.inputs]

    @property
    def attributes(self) -> Mapping[str, Attribute]:
        remainder = self.record.remainder
        if remainder.derived is None:
            remainder.derived = read_attributes(remainder.message.attr)
        attributes: Mapping[str, Attribute] = remainder.derived
        return attributes

    @property
    def mentions(self) -> Sequence[str]:
        groups = self.attributes.get("_class")
        names = groups.value if groups and groups.kind == "list(string)" else ()
        return [name.removeprefix(COLOCATION) for name in names if name.startswith(COLOCATION)]

    @property
    def source(self) -> tuple[SourceFrame, ...]:
        return self.find_source(self.name) if self.find_source else ()

    @property
    def device(self) -> str:
        return str(self.record.remainder.message.device)

    @property
    def constant(self) -> Tensor | None:
        value = self.attributes.get("value") if self.op in ("Const", "HostConst") else None
        return value.value if value and value.kind == "tensor" else None

    @property
    def marks(self) -> Sequence[Mark]:
        marks = [mark for role in ("name", "op", "input", "device") for mark in self.string_marks(role, role)]
        fields = self.record.field.children if self.record.field else ()
        for name, entry in entries_by_key(fields, "attr").items():
            marks += _attribute_marks(name, entry)
        return marks

    def signature(self, graph: GraphContext) -> OpSignature | None:
        if registered := find_signature(self.op):
            return registered
        function = graph.function(self.op)
        return function.signature if function else None

    def callees(self, graph: G) -> Sequence[tuple[str, G]]:
        if not graph.root.body.functions:
            return ()
        names = [] if find_signature(self.op) else [("", self.op)]
        for name, attribute in self.attributes.items():
            if "function" in attribute.kind:
                names += [(name, value.name) for value in attribute.items]
        return [(name, function) for name, called in names if (function := graph.function(called))]

    def similar_ops(self, graph: GraphContext) -> Collection[str]:
        return [*op_names(), *(function.name for function in graph.root.functions)]

    def is_callable(self, name: str, graph: GraphContext) -> bool:
        return super().is_callable(name, graph) or find_signature(name) is not None

    def port(self, ref: Ref, graph: GraphContext) -> int:
        if ref.output and graph.kind != "function":
            return -1
        signature = self.signature(graph) if ref.output else None
        if signature is None:
            return ref.port
        first = 0
        for parameter in signature.outputs:
            count = self._count(parameter, signature)
            if parameter.name == ref.output:
                return first + ref.port if count is None or ref.port < count else -1
            first += count or 0
        return -1

    def output_name(self, port: int) -> str:
        return f"{self.name}:{port}"

    def reference(self, port: int, graph: GraphContext) -> str:
        signature = self.signature(graph) if graph.kind == "function" else None
        if signature:
            for parameter in signature.outputs:
                count = self._count(parameter, signature)
                if count is None or port < count:
                    return f"{self.name}:{parameter.name}:{port}"
                port -= count
        return self.output_name(port) if port else self.name

    def output_count(self, graph: GraphContext) -> int | None:
        signature = self.signature(graph)
        return self._total(signature.outputs, signature) if signature else None

    def input_range(self, graph: GraphContext) -> tuple[int, int] | None:
        signature = self.signature(graph)
        total = self._total(signature.inputs, signature) if signature else None
        # In a function, one input may stand for a whole list: `x:output`, or an argument that is one.
        if graph.signature and total != len(self.inputs):
            whole = any(
                ref.output and text.count(":") == 1 for text, ref in zip(self.inputs, self.refs, strict=True)
            )
            if whole or any(parameter.variadic for parameter in graph.signature.inputs):
                return None
        return None if total is None else (total, total)

    def input_names(self, graph: GraphContext) -> tuple[str, ...]:
        signature = self.signature(graph)
        if signature is None:
            return super().input_names(graph)
        data = sum(not text.startswith("^") for text in self.inputs)
        names: list[str] = []
        for parameter in signature.inputs:
            count = self._count(parameter, signature)
            # A list of unknown length takes all the inputs that the others leave.
            count = min(data - len(signature.inputs) + 1 if count is None else count, data)
            names += (
                [f"{parameter.name}[{n}]" for n in range(count)] if parameter.variadic else [parameter.name]
            )
        formal = iter(names)
        return tuple("" if text.startswith("^") else next(formal, "") for text in self.inputs)

    def is_back_edge(self, slot: int, producer: Member) -> bool:
        return (
            self.op.endswith("Merge") and isinstance(producer, Node) and producer.op.endswith("NextIteration")
        )

    def stated_types(self, graph: GraphContext) -> tuple[ValueType, ...]:
        listed = self.attributes.get("_output_shapes")
        shapes = listed.value if listed and listed.kind == "list(shape)" else ()
        signature = self.signature(graph)
        dtypes = self._output_dtypes(signature) if signature else [None] * max(len(shapes), 1)
        types = [ValueType(dtype, shapes[n] if n < len(shapes) else None) for n, dtype in enumerate(dtypes)]
        if types:
            types[0] = self._own_type(graph).refined(types[0])
        return tuple(types)

    def _own_type(self, graph: GraphContext) -> ValueType:
        if constant := self.constant:
            return constant.type
        stated = self.attributes.get("shape")
        shape = stated.value if stated and stated.kind == "shape" else None
        if self.op == "VarHandleOp":
            dtype = self.attributes.get("dtype")
            return ValueType(
                "resource", (), ValueType(dtype.value if dtype and dtype.kind == "type" else None, shape)
            )
        ambiguous = self.op == "Variable" or (
            self.op == "Placeholder" and (graph.version("") or 0) <= _LAST_AMBIGUOUS_SCALAR
        )
        return (
            ValueType(None, shape)
            if self.op in _SHAPED_BY_ATTRIBUTE and (shape or not ambiguous)
            else UNKNOWN
        )

    def _output_dtypes(self, signature: OpSignature) -> list[str | None]:
        dtypes: list[str | None] = []
        for parameter in signature.outputs:
            given = self._attribute(parameter.type_variable, signature)
            if given and given.kind == "list(type)":
                dtypes += given.value
            else:
                count = self._count(parameter, signature)
                dtypes += [given.value if given and given.kind == "type" else parameter.dtype] * (
                    1 if count is None else count
                )
        return dtypes

    def _attribute(self, name: str, signature: OpSignature) -> Attribute | None:
        spec = signature.attributes.get(name)
        return self.attributes.get(name) or (spec.default if spec else None)

    def _count(self, parameter: Parameter, signature: OpSignature) -> int | None:
        if not parameter.count_attribute:
            return 1
        given = self._attribute(parameter.count_attribute, signature)
        if given and given.kind in ("list", "list(type)"):
            return len(given.value)
        return given.value if given and given.kind == "int" and 0 <= given.value <= _MAX_OUTPUTS else None

    def _total(self, parameters: Sequence[Parameter], signature: OpSignature) -> int | None:
        total = 0
        for parameter in parameters:
            count = self._count(parameter, signature) if parameter.count_attribute else 1
            if count is None:
                return None
            total += count
        return total


def _attribute_marks(name: str, entry: Field) -> list[Mark]:
    key = entry.last("key", "string")
    value = entry.last("value")
    marks = [Mark("attribute", key.content, name)] if key else []
    if value is None:
        return marks
    inner = value.children
    marks.append(
        Mark(
            "attribute-value",
            Span(inner[0].name_span.start, inner[-1].span.end) if inner else value.span,
            name,
        )
    )
    for field in walk(inner):
        if field.name == "func" and (called := field.last("name", "string")):
            marks.append(Mark("function", called.content, string_value(called)))
        elif name == "_class" and field.kind == "string" and field.text.startswith(COLOCATION):
            span = Span(field.content.start + len(COLOCATION), field.content.end)
            marks.append(Mark("mention", span, string_value(field).removeprefix(COLOCATION)))
    return marks
