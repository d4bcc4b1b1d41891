"""Reads the text that text.py writes, so that an editor can hover and navigate in it."""

from collections.abc import Sequence
from dataclasses import replace

from graphdot.dialects.coreml import tensors
from graphdot.dialects.coreml.graphs import graph_body, model_of
from graphdot.dialects.coreml.manifest import TEXT_HEADER
from graphdot.dialects.coreml.members import Feature, Operation, ShapeRange
from graphdot.dialects.coreml.signatures import Family
from graphdot.dialects.coreml.text import OP_FIELDS
from graphdot.dialects.listing import READERS, Readers, read_attribute
from graphdot.dialects.text_form import SchemalessForm
from graphdot.ir.attributes import Attribute, Compression, Tensor
from graphdot.ir.graph import Model
from graphdot.ir.members import GraphBody, GraphKind, Mark, Member
from graphdot.ir.types import ValueType
from graphdot.protobuf.build import string_value
from graphdot.protobuf.completion import CompletionRules
from graphdot.protobuf.literals import integers, real
from graphdot.protobuf.schemaless import FieldList, scalar_text
from graphdot.protobuf.tree import Field, select

_TYPE = "type shape element{"
_GRAPH = "name rank5 input{ constant{ operation{ output{"
FIELDS = FieldList(
    {
        "": f"{TEXT_HEADER}{{ graph{{",
        TEXT_HEADER: "fact{",
        "fact": "name value",
        "graph": _GRAPH,
        "block": _GRAPH,
        "input": f"name {_TYPE} allowed{{",
        "allowed": "least most",
        "output": f"name value converts {_TYPE}",
        "constant": f"name {_TYPE} compression{{ values",
        "tensor": f"{_TYPE} compression{{ values",
        "compression": "way bytes",
        "element": _TYPE,
        "operation": "name op layer model argument{ result{ attribute{ block{",
        "argument": "parameter value",
        "result": f"name {_TYPE}",
        "attribute": "name int float bool string text tensor{",
    },
    strings=frozenset({"name", "value", "parameter", "type", *OP_FIELDS.values()}),
)

_READERS: Readers = {**{kind: READERS[kind] for kind in ("int", "bool", "string", "text")}, "float": real}


def read_text(fields: Sequence[Field]) -> Model:
    facts = [fact.children for header in select(fields, TEXT_HEADER) for fact in header.all("fact")]
    bodies = [_graph(field, "function" if n else "main") for n, field in enumerate(select(fields, "graph"))]
    header = {scalar_text(fact, "name"): scalar_text(fact, "value") for fact in facts}
    return model_of(bodies or [graph_body("main", "main", [])], header)


def _graph(block: Field, kind: GraphKind) -> GraphBody:
    is_rank5 = scalar_text(block.children, "rank5") == "true"
    members: list[Member] = [
        _operation(field, is_rank5) if field.name == "operation" else _feature(field)
        for field in block.children
        if field.kind == "message" and field.name in ("operation", "input", "output", "constant")
    ]
    body, name = graph_body(scalar_text(block.children, "name"), kind, members), block.last("name", "string")
    return (
        body
        if kind == "main"
        else replace(body, extent=block.extent, name_span=name.content if name else None)
    )


def _feature(field: Field) -> Feature:
    name, value = field.last("name", "string"), field.last("value", "string")
    marked = value or name
    return Feature(
        field.name,  # type: ignore[arg-type]
        string_value(name) if name else "",
        _type(field),
        reads=string_value(value) if value else None,
        converts=scalar_text(field.children, "converts") == "true",
        constant=_tensor(field) if field.name == "constant" else None,
        allowed=[
            ShapeRange(*(tuple(integers(f, end)) for end in ("least", "most"))) for f in field.all("allowed")
        ],
        span=field.extent,
        name_span=marked.content if marked else None,
    )


def _operation(field: Field, is_rank5: bool) -> Operation:
    family: Family = next(
        (family for family, name in OP_FIELDS.items() if field.last(name, "string")), "program"
    )
    arguments, results, attributes = map(field.all, ("argument", "result", "attribute"))
    marks = [Mark("op", string.content) for string in field.all(OP_FIELDS[family], "string")]
    marks += [Mark("name", string.content) for string in field.all("name", "string")]
    marks += [Mark("input", s.content, n) for n, f in enumerate(arguments) for s in f.all("value", "string")]
    marks += [Mark("output", s.content, n) for n, f in enumerate(results) for s in f.all("name", "string")]
    marks += [
        Mark("attribute", s.content, string_value(s)) for f in attributes for s in f.all("name", "string")
    ]
    return Operation(
        family,
        scalar_text(field.children, OP_FIELDS[family]),
        scalar_text(field.children, "name"),
        inputs=_texts(arguments, "value"),
        formals=_texts(arguments, "parameter"),
        defines=_texts(results, "name"),
        output_types=tuple(map(_type, results)),
        options=dict(zip(_texts(attributes, "name"), map(_attribute, attributes), strict=True)),
        inner=[(body.name, body) for body in (_graph(block, "subgraph") for block in field.all("block"))],
        is_rank5=is_rank5,
        span=field.extent,
        own_marks=marks,
    )


def _texts(fields: Sequence[Field], name: str) -> tuple[str, ...]:
    return tuple(scalar_text(field.children, name) for field in fields)


def _attribute(field: Field) -> Attribute:
    if tensor := field.last("tensor"):
        return Attribute("tensor", _tensor(tensor))
    found = read_attribute(field, _READERS)
    return Attribute("list", ()) if found.kind == "none" else found


def _type(field: Field) -> ValueType:
    has_shape = any(child.name == "shape" for child in field.children)
    sizes = tuple(size if size >= 0 else None for size in integers(field, "shape"))
    element = field.last("element")
    dtype = scalar_text(field.children, "type") or None
    return ValueType(dtype, sizes if has_shape else None, _type(element) if element else None)


def _tensor(field: Field) -> Tensor:
    of_type = _type(field)
    given = [child for child in field.children if child.name == "values"]
    if not given:
        ways = [
            Compression(scalar_text(each.children, "way"), sum(integers(each, "bytes")))
            for each in field.all("compression")
        ]
        return tensors.left_out(of_type, *ways[-1:])
    dtype = of_type.dtype or ""
    read = _READERS["float" if "float" in dtype else dtype if dtype in _READERS else "int"]
    values = tuple(read(child) for child in given if child.kind != "missing")
    if dtype == "string":
        return Tensor(of_type, decode=lambda: tuple(map(str, values)))
    return tensors.in_memory(of_type, tensors.packed(dtype, values))


_RULES = CompletionRules(
    wanted={("argument", "value"): "input", **{("operation", name): "op" for name in OP_FIELDS.values()}},
    node_fields=["operation"],
    fields=FIELDS,
)

TEXT_FORM = SchemalessForm(read_text, _RULES)
