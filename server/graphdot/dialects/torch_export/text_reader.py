"""Reads the text that text.py writes, so that an editor can hover and navigate in it."""

from collections.abc import Sequence

from graphdot.dialects.listing import (
    integer_of,
    marks_of,
    read_attribute,
    read_type,
    read_values,
    strings_of,
    text_of,
)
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
from graphdot.ir.graph import Model
from graphdot.ir.source import SourceFrame
from graphdot.ir.types import ValueType
from graphdot.protobuf.completion import CompletionRules
from graphdot.protobuf.schemaless import FieldList, scalar_text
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

_LEFT_OUT = Absent("the text leaves its values out")


def read_text(fields: Sequence[Field]) -> Model:
    stated = [entry for header in select(fields, TEXT_HEADER) for entry in header.children]
    programs = [
        Program(text_of(block, "name"), _members(block), list(map(_range, block.all("size"))))
        for block in select(fields, "program")
    ]
    return model_of(
        programs or [Program("", [])], {name: scalar_text(stated, name) for name in HEADER_FIELDS}
    )


def _range(field: Field) -> SizeRange:
    return SizeRange(text_of(field, "name"), integer_of(field, "min"), integer_of(field, "max"))


def _members(block: Field) -> list[GraphMember]:
    members: list[GraphMember] = []
    for field in (field for field in block.children if field.kind == "message"):
        of_type, aliases = read_type(field), strings_of(field, "alias")
        if field.name == "call":
            members.append(_call(field))
        elif field.name == "result":
            value, updates, marks = (
                text_of(field, "value"),
                text_of(field, "updates"),
                marks_of(field, "value", "input"),
            )
            members.append(
                Result(value, of_type, updates=updates, aliases=aliases, span=field.extent, marks=marks)
            )
        elif field.name == "input" or field.name in STORED_KINDS:
            placeholder = Placeholder(
                field.name,  # type: ignore[arg-type]
                text_of(field, "name"),
                of_type,
                constant=None if field.name == "input" else stored_tensor(of_type, _contents(field, of_type)),
                aliases=aliases,
                span=field.extent,
                marks=marks_of(field, "name", "name"),
            )
            members.append(placeholder)
    return members


def _call(field: Field) -> Call:
    operands, outputs = field.all("operand"), field.all("output")
    marks = [*marks_of(field, "name", "name"), *marks_of(field, "op", "op")]
    marks += [
        mark for slot, operand in enumerate(operands) for mark in marks_of(operand, "value", "input", slot)
    ]
    marks += [
        mark for port, output in enumerate(outputs) for mark in marks_of(output, "name", "output", port)
    ]
    literals, graphs = {}, []
    for argument in field.all("argument"):
        name = text_of(argument, "name")
        marks += marks_of(argument, "name", "attribute", name)
        if graph := argument.last("graph"):
            graphs.append((name, subgraph(text_of(graph, "name"), _members(graph), graph.extent)))
        literals[name] = Attribute("graph", text_of(graph, "name")) if graph else read_attribute(argument)
    module = field.last("module")
    return Call(
        text_of(field, "name"),
        text_of(field, "op"),
        tuple(text_of(operand, "value") for operand in operands),
        tuple(text_of(operand, "name") for operand in operands),
        literals,
        tuple(text_of(output, "name") for output in outputs),
        tuple(map(read_type, outputs)),
        graphs,
        Modules(strings_of(module, "path"), strings_of(module, "class")) if module else None,
        tuple(frame for frame in map(_frame, field.all("frame")) if frame.line > 0),
        field.extent,
        marks,
    )


def _frame(field: Field) -> SourceFrame:
    file, function, text = (text_of(field, name) for name in ("file", "function", "text"))
    return SourceFrame(file, integer_of(field, "line") or 0, function, text, integer_of(field, "depth"))


def _contents(field: Field, of_type: ValueType) -> Contents:
    try:
        values = read_values(field, of_type)
    except ValueError as error:
        return Absent(str(error), is_fault=True)
    return _LEFT_OUT if values is None else values


_RULES = CompletionRules(
    wanted={("call", "op"): "op", ("operand", "value"): "input", ("result", "value"): "input"},
    node_fields=["call"],
    fields=FIELDS,
)

TEXT_FORM = SchemalessForm(read_text, _RULES)
