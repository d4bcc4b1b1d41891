"""A Keras model as text, in protobuf's notation, with a comment in place of each large weight."""

from collections.abc import Iterator

from graphdot.dialects.keras.manifest import TEXT_HEADER
from graphdot.dialects.keras.members import Input, Layer, Output, Weight
from graphdot.dialects.listing import attribute_line, line, small_values, type_fields
from graphdot.ir.graph import Model
from graphdot.ir.members import Member
from graphdot.protobuf.literals import block, literal


def as_text(model: Model) -> str:
    (body,) = model.bodies
    lines = [line(TEXT_HEADER, name=body.name, version=model.read_header()["keras_version"] or None)]
    lines += [text for member in body.segments[0][0].members for text in _member(member)]
    return "\n".join(lines) + "\n"


def _member(member: Member) -> Iterator[str]:
    if isinstance(member, Layer):
        yield from block("layer", _layer(member))
    elif isinstance(member, Input):
        yield line(
            "input", name=member.name, key=next(iter(member.aliases), None), **type_fields(member.type)
        )
    elif isinstance(member, Output):
        yield line("result", value=member.name, key=next(iter(member.aliases), None))
    elif isinstance(member, Weight) and (tensor := member.constant):
        stated = line("weight", name=member.name, **type_fields(member.type), values=small_values(tensor))
        yield f"{stated}  # {tensor.payload.length:,} bytes left out" if tensor.payload else stated


def _layer(layer: Layer) -> Iterator[str]:
    yield f"name: {literal(layer.name)}"
    yield f"op: {literal(layer.op)}"
    if layer.family != "layer":
        yield f"family: {literal(layer.family)}"
    if layer.modules:
        yield line("group", path=layer.modules, **{"class": layer.classes or None})
    first_weight = len(layer.inputs) - layer.weight_count
    for slot, (role, value) in enumerate(zip(layer.roles, layer.inputs, strict=True)):
        yield line("operand" if slot < first_weight else "variable", name=role, value=value)
    for name, attribute in layer.options.items():
        yield attribute_line("option", name, attribute)
    for name, of_type in zip(layer.defines, layer.output_types, strict=True):
        yield line("output", name=name, **type_fields(of_type))
