"""Reads the text that text.py writes, so that an editor can hover and navigate in it."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from graphdot.dialects.text_form import SchemalessForm
from graphdot.dialects.torch_export.manifest import TEXT_HEADER
from graphdot.dialects.torch_export.members import (
    HEADER_FIELDS,
    STORED_KINDS,
    Call,
    GraphMember,
    Placeholder,
    Program,
    Result,
    model_of,
    subgraph,
)
from graphdot.dialects.torch_export.modules import Modules
from graphdot.dialects.torch_export.sizes import SizeRange
from graphdot.dialects.torch_export.tensors import Absent, Contents, stored_tensor
from graphdot.ir.attributes import Attribute
from graphdot.ir.elements import numpy_type
from graphdot.ir.graph import Model
from graphdot.ir.members import Mark, MarkRole
from graphdot.ir.source import SourceFrame
from graphdot.ir.types import Dim, ValueType
from graphdot.protobuf.build import string_value
from graphdot.protobuf.completion import CompletionRules
from graphdot.protobuf.schemaless import FieldList, scalar_text
from graphdot.protobuf.tokens import parse_float, parse_integer
from graphdot.protobuf.tree import Field, select

_MEMBERS = "name input{ call{ result{"
FIELDS = FieldList(
    {
        "": f"{TEXT_HEADER}{{ program{{",
        TEXT_HEADER: " ".join(HEADER_FIELDS),
        "program": f"{_MEMBERS} size{{ parameter{{ buffer{{ constant{{",
        "graph": _MEMBERS,
        "size": "name min max",
        "input": "name type shape",
        **dict.fromkeys(STORED_KINDS, "name alias type shape values"),
        "result": "value updates alias type shape",
        "call": "name op operand{ argument{ output{ module{ frame{",
        "operand": "name value",
        "argument": "name int float bool string type text graph{",
        "output": "name type shape",
        "module": "path class",
        "frame": "file line function text depth",
    },
    strings=frozenset({"name", "alias", "op", "value", "updates", "type", "file"}),
)

_READERS: dict[str, Callable[[Field], object]] = {
    "int": lambda field: parse_integer(field.text) or 0,
    "float": lambda field: parse_float(field.text) or 0.0,
    "bool": lambda field: field.text == "true",
    **dict.fromkeys(("string", "type", "text"), string_value),
}
_LEFT_OUT = Absent("the text leaves its values out")


def read_text(fields: Sequence[Field]) -> Model:
    stated = [entry for header in select(fields, TEXT_HEADER) for entry in header.children]
    programs = [
        Program(_text(block, "name"), _members(block), list(map(_range, block.all("size"))))
        for block in select(fields, "program")
    ]
    return model_of(
        programs or [Program("", [])], {name: scalar_text(stated, name) for name in HEADER_FIELDS}
    )


def _range(field: Field) -> SizeRange:
    return SizeRange(_text(field, "name"), _integer(field, "min"), _integer(field, "max"))


def _members(block: Field) -> list[GraphMember]:
    members: list[GraphMember] = []
    for field in (field for field in block.children if field.kind == "message"):
        of_type, aliases = _type(field), _strings(field, "alias")
        if field.name == "call":
            members.append(_call(field))
        elif field.name == "result":
            value, updates, marks = (
                _text(field, "value"),
                _text(field, "updates"),
                _marks(field, "value", "input"),
            )
            members.append(
                Result(value, of_type, updates=updates, aliases=aliases, span=field.extent, marks=marks)
            )
        elif field.name == "input" or field.name in STORED_KINDS:
            placeholder = Placeholder(
                field.name,  # type: ignore[arg-type]
                _text(field, "name"),
                of_type,
                constant=None if field.name == "input" else stored_tensor(of_type, _contents(field, of_type)),
                aliases=aliases,
                span=field.extent,
                marks=_marks(field, "name", "name"),
            )
            members.append(placeholder)
    return members


def _call(field: Field) -> Call:
    operands, outputs = field.all("operand"), field.all("output")
    marks = [*_marks(field, "name", "name"), *_marks(field, "op", "op")]
    marks += [
        mark for slot, operand in enumerate(operands) for mark in _marks(operand, "value", "input", slot)
    ]
    marks += [mark for port, output in enumerate(outputs) for mark in _marks(output, "name", "output", port)]
    literals, graphs = {}, []
    for argument in field.all("argument"):
        name = _text(argument, "name")
        marks += _marks(argument, "name", "attribute", name)
        if graph := argument.last("graph"):
            graphs.append((name, subgraph(_text(graph, "name"), _members(graph), graph.extent)))
        literals[name] = Attribute("graph", _text(graph, "name")) if graph else _attribute(argument)
    module = field.last("module")
    return Call(
        _text(field, "name"),
        _text(field, "op"),
        tuple(_text(operand, "value") for operand in operands),
        tuple(_text(operand, "name") for operand in operands),
        literals,
        tuple(_text(output, "name") for output in outputs),
        tuple(map(_type, outputs)),
        graphs,
        Modules(_strings(module, "path"), _strings(module, "class")) if module else None,
        tuple(frame for frame in map(_frame, field.all("frame")) if frame.line > 0),
        field.extent,
        marks,
    )


def _frame(field: Field) -> SourceFrame:
    file, function, text = (_text(field, name) for name in ("file", "function", "text"))
    return SourceFrame(file, _integer(field, "line") or 0, function, text, _integer(field, "depth"))


def _attribute(argument: Field) -> Attribute:
    given = [field for field in argument.children if field.name in _READERS]
    if not given:
        return Attribute("none", None)
    kind = given[0].name
    values = tuple(_READERS[kind](field) for field in given if field.name == kind and field.kind != "missing")
    if not values:
        return Attribute("list", ())
    return Attribute(f"list({kind})", values) if given[0].listed else Attribute(kind, values[0])


def _type(field: Field) -> ValueType:
    sizes = [child for child in field.children if child.name == "shape"]
    shape = tuple(_size(size) for size in sizes if size.kind != "missing") if sizes else None
    return ValueType(_text(field, "type") or None, shape)


def _size(field: Field) -> Dim:
    if field.kind == "string":
        return string_value(field) or None
    size = parse_integer(field.text)
    return size if size is not None and 0 <= size < 2**63 else None


def _contents(field: Field, of_type: ValueType) -> Contents:
    import numpy as np

    if not any(child.name == "values" for child in field.children) or numpy_type(of_type.dtype) is None:
        return _LEFT_OUT
    read = parse_float if "float" in str(of_type.dtype) else parse_integer
    words = [word.text for word in field.all("values", "word")]
    numbers = [word == "true" if of_type.dtype == "bool" else read(word) for word in words]
    if len(numbers) != of_type.size:
        return Absent(f"it has {len(numbers):,} values, which do not fit its shape", is_fault=True)
    with suppress(TypeError, ValueError, OverflowError), np.errstate(over="ignore"):
        if None not in numbers:
            return np.array(numbers, numpy_type(of_type.dtype)).tobytes()
    return Absent(f"not all its values are of type {of_type.dtype}", is_fault=True)


def _text(field: Field, name: str) -> str:
    return scalar_text(field.children, name)


def _strings(field: Field, name: str) -> tuple[str, ...]:
    return tuple(map(string_value, field.all(name, "string")))


def _integer(field: Field, name: str) -> int | None:
    word = field.last(name, "word")
    return parse_integer(word.text) if word else None


def _marks(field: Field, name: str, role: MarkRole, key: int | str = 0) -> list[Mark]:
    string = field.last(name, "string")
    return [Mark(role, string.content, key)] if string else []


_RULES = CompletionRules(
    wanted={("call", "op"): "op", ("operand", "value"): "input", ("result", "value"): "input"},
    node_fields=["call"],
    fields=FIELDS,
)

TEXT_FORM = SchemalessForm(read_text, _RULES)
