"""An exported program as text, in protobuf's notation, with a comment in place of each large tensor."""

from collections.abc import Iterator

from graphdot.dialects.listing import attribute_line, line, small_values, type_fields
from graphdot.dialects.torch_export.manifest import TEXT_HEADER
from graphdot.dialects.torch_export.members import HEADER_FIELDS, Call, Placeholder, Result, ranges_of
from graphdot.ir.graph import Model
from graphdot.ir.members import GraphBody
from graphdot.protobuf.literals import block, literal


def as_text(model: Model) -> str:
    stated = model.read_header()
    lines = list(
        block(TEXT_HEADER, (f"{key}: {literal(stated[key])}" for key in HEADER_FIELDS if stated[key]))
    )
    for body, ranges in zip(model.bodies, ranges_of(model), strict=True):
        sizes = [line("size", name=found.size, min=found.least, max=found.most) for found in ranges]
        lines += block("program", [f"name: {literal(body.name)}", *sizes, *_members(body)])
    return "\n".join(lines) + "\n"


def _members(body: GraphBody) -> Iterator[str]:
    for member in body.segments[0][0].members:
        if isinstance(member, Call):
            yield from block("call", _call(member))
        elif isinstance(member, Result):
            fields = {"value": member.inputs[0], "updates": member.updates or None}
            yield line("result", **fields, alias=member.aliases or None, **type_fields(member.type))
        elif isinstance(member, Placeholder):
            values = member.constant and small_values(member.constant)
            stated = line(
                member.kind,
                name=member.name,
                alias=member.aliases or None,
                **type_fields(member.type),
                values=values,
            )
            payload = member.constant and member.constant.payload
            yield f"{stated}  # {payload.length:,} bytes left out" if payload else stated


def _call(call: Call) -> Iterator[str]:
    yield f"name: {literal(call.name)}"
    yield f"op: {literal(call.op)}"
    for name, value in zip(call.argument_names, call.inputs, strict=True):
        yield line("operand", name=name, value=value)
    graphs = dict(call.graphs)
    for name, attribute in call.literals.items():
        if name in graphs:
            inner = block("graph", [f"name: {literal(graphs[name].name)}", *_members(graphs[name])])
            yield from block("argument", [f"name: {literal(name)}", *inner])
        else:
            yield attribute_line("argument", name, attribute)
    for name, of_type in zip(call.defines, call.output_types, strict=True):
        yield line("output", name=name, **type_fields(of_type))
    if call.modules:
        yield line("module", path=call.modules.scope or None, **{"class": call.modules.classes or None})
    for frame in call.source:
        place = {"file": frame.file, "line": frame.line, "function": frame.function}
        yield line("frame", **place, text=frame.text or None, depth=frame.depth)
