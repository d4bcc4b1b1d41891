"""A TensorFlow Lite model as text, in protobuf's notation, with a comment in place of each large tensor."""

from collections.abc import Iterator

from graphdot.dialects.listing import shape_field
from graphdot.dialects.tflite.manifest import TEXT_HEADER
from graphdot.dialects.tflite.members import Operator, TensorValue
from graphdot.dialects.tflite.tensors import held_bytes
from graphdot.ir.attributes import Attribute, Tensor, item_kind
from graphdot.ir.elements import STRUCT_CODES
from graphdot.ir.graph import Graph, Model
from graphdot.ir.quantization import Quantization
from graphdot.ir.types import ValueType
from graphdot.protobuf.literals import block, listed, literal


def as_text(model: Model) -> str:
    header = [f"  {key}: {literal(value)}" for key, value in model.read_header().items() if value]
    lines = [f"{TEXT_HEADER} {{", *header, "}"]
    for graph in model.graphs:
        lines += ["subgraph {", *(f"  {line}" for line in _graph(graph)), "}"]
    return "\n".join(lines) + "\n"


def _graph(graph: Graph) -> Iterator[str]:
    yield f"name: {literal(graph.name)}"
    yield from (f"signature: {literal(key)}" for key in graph.body.signature_keys)
    for segment, _ in graph.body.segments:
        for member in segment.members:
            if isinstance(member, Operator):
                yield from block("operator", _operator(member))
            elif isinstance(member, TensorValue):
                yield from block(member.kind, _value(member))


def _value(value: TensorValue) -> Iterator[str]:
    yield f"name: {literal(value.name)}"
    yield from (f"alias: {literal(alias)}" for alias in value.aliases)
    yield from _tensor(value.constant) if value.constant else _type(value.type)


def _operator(operator: Operator) -> Iterator[str]:
    yield f"{'custom_op' if operator.is_custom else 'op'}: {literal(operator.op)}"
    yield from (f"input: {literal(name)}" for name in operator.inputs)
    for name, of_type in zip(operator.defines, operator.output_types, strict=True):
        yield from block("output", [f"name: {literal(name)}", *_type(of_type)])
    for name, attribute in operator.options.items():
        yield from _option(name, attribute)


def _option(name: str, attribute: Attribute) -> Iterator[str]:
    kind = item_kind(attribute.kind)
    key = f"name: {literal(name)}"
    if attribute.kind == "tensor":
        yield from block("option", [key, *block("tensor", _tensor(attribute.value))])
        return
    if kind == "function":
        items = [literal(function.name) for function in attribute.items]
    elif kind in ("int", "float", "bool", "string", "type"):
        items = list(map(literal, attribute.items))
    else:
        kind, items = "text", [literal(Attribute(kind, item).describe()) for item in attribute.items]
    value = f"[{', '.join(items)}]" if attribute.is_list else items[0]
    yield f"option {{ {key} {kind}: {value} }}"


def _type(of_type: ValueType) -> Iterator[str]:
    if of_type.dtype:
        yield f"type: {of_type.dtype.upper()}"
    if of_type.shape is not None:
        yield shape_field(of_type.shape)
    if of_type.quantization:
        yield f"quantization {{ {' '.join(_quantization(of_type.quantization))} }}"


def _quantization(quantization: Quantization) -> Iterator[str]:
    if quantization.block_size:
        yield f"block_size: {quantization.block_size}"
        return
    yield f"scale: {listed(quantization.scales)}"
    zero_points = quantization.zero_points
    yield f"zero_point: {listed(zero_points if any(zero_points) else zero_points[:1])}"
    if quantization.axis is not None:
        yield f"axis: {quantization.axis}"


def _tensor(tensor: Tensor) -> Iterator[str]:
    yield from _type(tensor.type)
    if tensor.sparse:
        yield "sparse: true"
    values = tensor.values
    if values is not None and len(values) == tensor.type.size and is_written_out(tensor.type):
        yield f"values: {listed(values)}"
    elif (held := held_bytes(tensor)) is not None:
        yield f"# {held:,} bytes left out"


def is_written_out(of_type: ValueType) -> bool:
    """Whether its elements are plain numbers that take whole bytes."""
    return of_type.dtype in STRUCT_CODES
