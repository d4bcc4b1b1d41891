"""An exported program as text, in protobuf's notation, with a comment in place of each large tensor."""

from collections.abc import Iterable, Iterator

from graphdot.dialects.torch_export.manifest import TEXT_HEADER
from graphdot.dialects.torch_export.members import HEADER_FIELDS, Call, Placeholder, Result, ranges_of
from graphdot.ir.attributes import Attribute, Scalar, Tensor, item_kind
from graphdot.ir.elements import as_float32
from graphdot.ir.graph import Model
from graphdot.ir.members import GraphBody
from graphdot.ir.types import ValueType
from graphdot.protobuf.tokens import escape


def as_text(model: Model) -> str:
    stated = model.read_header()
    lines = list(
        _block(TEXT_HEADER, (f"{key}: {_literal(stated[key])}" for key in HEADER_FIELDS if stated[key]))
    )
    for body, ranges in zip(model.bodies, ranges_of(model), strict=True):
        sizes = [_line("size", name=found.size, min=found.least, max=found.most) for found in ranges]
        lines += _block("program", [f"name: {_literal(body.name)}", *sizes, *_members(body)])
    return "\n".join(lines) + "\n"


def _members(body: GraphBody) -> Iterator[str]:
    for member in body.segments[0][0].members:
        if isinstance(member, Call):
            yield from _block("call", _call(member))
        elif isinstance(member, Result):
            fields = {"value": member.inputs[0], "updates": member.updates or None}
            yield _line("result", **fields, alias=member.aliases or None, **_type(member.type))
        elif isinstance(member, Placeholder):
            values = member.constant and _values(member.constant)
            line = _line(
                member.kind,
                name=member.name,
                alias=member.aliases or None,
                **_type(member.type),
                values=values,
            )
            payload = member.constant and member.constant.payload
            yield f"{line}  # {payload.length:,} bytes left out" if payload else line


def _call(call: Call) -> Iterator[str]:
    yield f"name: {_literal(call.name)}"
    yield f"op: {_literal(call.op)}"
    for name, value in zip(call.argument_names, call.inputs, strict=True):
        yield _line("operand", name=name, value=value)
    graphs = dict(call.graphs)
    for name, attribute in call.literals.items():
        if name in graphs:
            inner = _block("graph", [f"name: {_literal(graphs[name].name)}", *_members(graphs[name])])
            yield from _block("argument", [f"name: {_literal(name)}", *inner])
        else:
            yield _argument(name, attribute)
    for name, of_type in zip(call.defines, call.output_types, strict=True):
        yield _line("output", name=name, **_type(of_type))
    if call.modules:
        yield _line("module", path=call.modules.scope or None, **{"class": call.modules.classes or None})
    for frame in call.source:
        place = {"file": frame.file, "line": frame.line, "function": frame.function}
        yield _line("frame", **place, text=frame.text or None, depth=frame.depth)


def _argument(name: str, attribute: Attribute) -> str:
    kind = "int" if attribute.kind == "list" else item_kind(attribute.kind)
    return _line("argument", name=name, **{kind: attribute.value})


def _type(of_type: ValueType) -> dict[str, object]:
    shape = of_type.shape and tuple(-1 if size is None else size for size in of_type.shape)
    return {"type": of_type.dtype, "shape": shape}


def _values(tensor: Tensor) -> tuple[Scalar, ...] | None:
    values = tensor.values
    if values is None or "complex" in str(tensor.type.dtype):
        return None
    if tensor.type.dtype == "float64":
        return values
    # Nine digits tell any two 32-bit floats apart.
    return tuple(float(f"{as_float32(n):.9g}") if isinstance(n, float) else n for n in values)


def _block(name: str, lines: Iterable[str]) -> Iterator[str]:
    yield f"{name} {{"
    yield from (f"  {line}" for line in lines)
    yield "}"


def _line(message: str, /, **fields: object) -> str:
    """Without the fields that are None."""
    given = [f"{name}: {_literal(value)}" for name, value in fields.items() if value is not None]
    return " ".join([message, "{", *given, "}"])


def _literal(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_literal, value))}]"
    return f'"{escape(value)}"' if isinstance(value, str) else str(value).lower()
