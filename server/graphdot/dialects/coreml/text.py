"""A Core ML model as text, in protobuf's notation, with a comment in place of each large tensor."""

from collections.abc import Iterable, Iterator

from graphdot.dialects.coreml import tensors
from graphdot.dialects.coreml.manifest import TEXT_HEADER
from graphdot.dialects.coreml.members import Feature, Operation
from graphdot.dialects.coreml.signatures import Family
from graphdot.dialects.listing import shape_field
from graphdot.ir.attributes import Attribute, Tensor, item_kind
from graphdot.ir.graph import Model
from graphdot.ir.members import GraphBody
from graphdot.ir.types import ValueType
from graphdot.protobuf.literals import block, listed, literal

# The field that gives the op, for each family.
OP_FIELDS: dict[Family, str] = {"program": "op", "layer": "layer", "model": "model"}


def as_text(model: Model) -> str:
    header = model.read_header().items()
    facts = [f"fact {{ name: {literal(key)} value: {literal(value)} }}" for key, value in header if value]
    lines = list(block(TEXT_HEADER, facts))
    for body in (model.main.body, *model.main.body.functions):
        lines += block("graph", _graph(body.name, body))
    return "\n".join(lines) + "\n"


def _graph(name: str, body: GraphBody) -> Iterator[str]:
    yield f"name: {literal(name)}"
    members = body.segments[0][0].members
    if any(isinstance(member, Operation) and member.is_rank5 for member in members):
        yield "rank5: true"
    for member in members:
        if isinstance(member, Operation):
            yield from block("operation", _operation(member))
        elif isinstance(member, Feature):
            yield from _feature(member)


def _feature(feature: Feature) -> Iterator[str]:
    parts = [f"name: {literal(feature.name)}"]
    if feature.kind == "output" and feature.inputs != (feature.name,):
        parts.append(f"value: {literal(feature.inputs[0])}")
    parts += ["converts: true"] * feature.converts
    parts += _tensor(feature.constant) if feature.constant else _type(feature.type)
    allowed = [
        f"allowed {{ least: {listed(each.least)} most: {listed(each.most)} }}" for each in feature.allowed
    ]
    return block(feature.kind, [*parts, *allowed])


def _operation(node: Operation) -> Iterator[str]:
    yield f"name: {literal(node.name)}"
    yield f"{OP_FIELDS[node.family]}: {literal(node.op)}"
    for formal, name in zip(node.formals, node.inputs, strict=True):
        yield f"argument {{ {f'parameter: {literal(formal)} ' * bool(formal)}value: {literal(name)} }}"
    for name, of_type in zip(node.defines, node.output_types, strict=True):
        yield _line("result", [f"name: {literal(name)}", *_type(of_type)])
    for name, attribute in node.options.items():
        yield from _attribute(name, attribute)
    for name, body in node.inner:
        yield from block("block", _graph(name, body))


def _attribute(name: str, attribute: Attribute) -> Iterable[str]:
    key = f"name: {literal(name)}"
    if attribute.kind == "tensor":
        return block("attribute", [key, *block("tensor", _tensor(attribute.value))])
    kind = item_kind(attribute.kind) if attribute.items else "int"
    value = listed(attribute.value) if attribute.is_list else literal(attribute.value)
    return [_line("attribute", [key, f"{kind}: {value}"])]


def _line(name: str, parts: Iterable[str]) -> str:
    return f"{name} {{ {' '.join(parts)} }}"


def _type(of_type: ValueType) -> Iterator[str]:
    if of_type.dtype:
        yield f"type: {literal(of_type.dtype)}"
    if of_type.shape is not None:
        yield shape_field(of_type.shape)
    if of_type.element:
        yield _line("element", _type(of_type.element))


def _tensor(tensor: Tensor) -> Iterator[str]:
    yield from _type(tensor.type)
    size = tensors.bytes_of(tensor.type)
    if tensor.compression:
        way, size = tensor.compression
        yield f"compression {{ way: {literal(way)} bytes: {size} }}"
    if tensor.values is not None:
        yield f"values: {listed(tensor.values)}"
    else:
        yield f"# {size:,} bytes left out"
