"""Reads the text that text.py writes, so that an editor can hover and navigate in it."""

from collections.abc import Iterator, Sequence

from graphdot.dialects.keras.catalogue import FAMILIES
from graphdot.dialects.keras.manifest import TEXT_HEADER
from graphdot.dialects.keras.members import GraphMember, Input, Layer, Output, Weight, model_of
from graphdot.dialects.keras.tensors import Absent, stored_tensor
from graphdot.dialects.listing import marks_of, read_attribute, read_type, read_values, strings_of, text_of
from graphdot.dialects.text_form import SchemalessForm
from graphdot.ir.attributes import Tensor
from graphdot.ir.graph import Model
from graphdot.protobuf.completion import CompletionRules
from graphdot.protobuf.schemaless import FieldList, scalar_text
from graphdot.protobuf.tree import Field, select

_FIELDS = FieldList(
    {
        "": f"{TEXT_HEADER}{{ input{{ weight{{ layer{{ result{{",
        TEXT_HEADER: "name version",
        "input": "name key type shape",
        "weight": "name type shape values",
        "result": "value key",
        "layer": "name op family group{ operand{ variable{ option{ output{",
        "group": "path class",
        **dict.fromkeys(("operand", "variable"), "name value"),
        "option": "name int float bool string text",
        "output": "name type shape",
    },
    strings=frozenset({"name", "version", "key", "op", "family", "value", "type"}),
)


def read_text(fields: Sequence[Field]) -> Model:
    stated = [entry for header in select(fields, TEXT_HEADER) for entry in header.children]
    return model_of(scalar_text(stated, "name"), list(_members(fields)), scalar_text(stated, "version"))


def _members(fields: Sequence[Field]) -> Iterator[GraphMember]:
    for field in (field for field in fields if field.kind == "message"):
        name, key, named = text_of(field, "name"), text_of(field, "key"), marks_of(field, "name", "name")
        if field.name == "layer":
            yield _layer(field)
        elif field.name == "input":
            yield Input(name, read_type(field), key, field.extent, named)
        elif field.name == "weight":
            yield Weight(name, _tensor(field), field.extent, named)
        elif field.name == "result":
            yield Output(text_of(field, "value"), key, field.extent, marks_of(field, "value", "input"))


def _tensor(field: Field) -> Tensor:
    of_type = read_type(field)
    try:
        values = read_values(field, of_type)
    except ValueError as error:
        return stored_tensor(of_type, Absent(str(error), is_fault=True))
    return stored_tensor(of_type, Absent("the text leaves its values out") if values is None else values)


def _layer(field: Field) -> Layer:
    variables, outputs, options = field.all("variable"), field.all("output"), field.all("option")
    inputs = [*field.all("operand"), *variables]
    marks = [*marks_of(field, "name", "name"), *marks_of(field, "op", "op")]
    marks += [mark for slot, given in enumerate(inputs) for mark in marks_of(given, "value", "input", slot)]
    marks += [
        mark for port, output in enumerate(outputs) for mark in marks_of(output, "name", "output", port)
    ]
    marks += [mark for each in options for mark in marks_of(each, "name", "attribute", text_of(each, "name"))]
    group = field.last("group")
    return Layer(
        text_of(field, "name"),
        text_of(field, "op"),
        next((family for family in FAMILIES if family == text_of(field, "family")), "layer"),
        tuple(text_of(given, "value") for given in inputs),
        tuple(text_of(given, "name") for given in inputs),
        len(variables),
        {text_of(each, "name"): read_attribute(each) for each in options},
        tuple(text_of(output, "name") for output in outputs),
        tuple(map(read_type, outputs)),
        strings_of(group, "path") if group else (),
        strings_of(group, "class") if group else (),
        field.extent,
        marks,
    )


_RULES = CompletionRules(
    wanted={
        ("layer", "op"): "op",
        ("operand", "value"): "input",
        ("variable", "value"): "input",
        ("result", "value"): "input",
    },
    node_fields=["layer"],
    fields=_FIELDS,
)

TEXT_FORM = SchemalessForm(read_text, _RULES)
