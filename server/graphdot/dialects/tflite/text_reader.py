"""Reads the text that text.py writes, so that an editor can hover and navigate in it."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from graphdot.dialects.listing import READERS, Readers, read_attribute, read_type, strings_of, text_of
from graphdot.dialects.text_form import SchemalessForm
from graphdot.dialects.tflite.manifest import TEXT_HEADER
from graphdot.dialects.tflite.members import Operator, Subgraph, TensorValue, model_of
from graphdot.dialects.tflite.tensors import Contents, stored_tensor
from graphdot.dialects.tflite.text import is_written_out
from graphdot.inference.size_rules import sizes_of
from graphdot.ir.attributes import Attribute, FunctionRef, Tensor
from graphdot.ir.graph import Model
from graphdot.ir.members import Mark, Member
from graphdot.ir.quantization import Quantization
from graphdot.ir.types import ValueType
from graphdot.protobuf.build import string_value
from graphdot.protobuf.completion import CompletionRules
from graphdot.protobuf.literals import integers
from graphdot.protobuf.schemaless import FieldList, scalar, scalar_text
from graphdot.protobuf.tokens import parse_float, parse_integer
from graphdot.protobuf.tree import Field, select
from graphdot.text.wording import numbered

_TYPE = "type shape quantization{"
FIELDS = FieldList(
    {
        "": f"{TEXT_HEADER}{{ subgraph{{",
        TEXT_HEADER: "description min_runtime_version metadata appended_files",
        "subgraph": "name signature input{ constant{ variable{ operator{ output{",
        "input": f"name alias {_TYPE}",
        "output": f"name alias {_TYPE}",
        "variable": f"name {_TYPE}",
        "constant": f"name {_TYPE} sparse values",
        "tensor": f"{_TYPE} sparse values",
        "quantization": "scale zero_point axis block_size",
        "operator": "op custom_op input output{ option{",
        "option": "name int float bool string type text function tensor{",
    },
    strings=frozenset({"name", "alias", "signature", "op", "custom_op", "input", "function"}),
)

_READERS: Readers = {
    **READERS,
    "float": lambda field: float(np.float32(parse_float(field.text) or 0.0)),
    "function": lambda field: FunctionRef(string_value(field), {}),
}


def read_text(fields: Sequence[Field]) -> Model:
    stated = [entry for header in select(fields, TEXT_HEADER) for entry in header.children]
    header = {name: scalar_text(stated, name) for name in FIELDS.of(TEXT_HEADER)}
    blocks = select(fields, "subgraph")
    names = numbered([text_of(block, "name") or f"subgraph_{n}" for n, block in enumerate(blocks)])
    return model_of(list(map(_subgraph, blocks, names)), header)


def _subgraph(block: Field, name: str) -> Subgraph:
    members: list[Member] = []
    for field in block.children:
        if field.kind == "message" and field.name == "operator":
            members.append(_operator(field))
        elif field.kind == "message" and field.name in ("input", "output", "constant", "variable"):
            members.append(_value(field))
    keys = strings_of(block, "signature")
    written = block.last("name", "string")
    return Subgraph(name, members, keys, block.extent, written.content if written else None)


def _value(field: Field) -> TensorValue:
    name = field.last("name", "string")
    return TensorValue(
        field.name,  # type: ignore[arg-type]
        string_value(name) if name else "",
        _type(field),
        constant=_tensor(field) if field.name == "constant" else None,
        aliases=strings_of(field, "alias"),
        span=field.extent,
        name_span=name.content if name else None,
    )


def _operator(field: Field) -> Operator:
    custom = field.last("custom_op", "string")
    op = custom or field.last("op", "string")
    inputs = field.all("input", "string")
    outputs = field.all("output")
    marks = [Mark("op", op.content)] if op else []
    marks += [Mark("input", string.content, slot) for slot, string in enumerate(inputs)]
    for port, output in enumerate(outputs):
        marks += [Mark("output", string.content, port) for string in output.all("name", "string")]
    options = {}
    for option in field.all("option"):
        name = text_of(option, "name")
        options[name] = _attribute(option)
        marks += [Mark("attribute", string.content, name) for string in option.all("name", "string")]
        marks += [
            Mark("function", string.content, string_value(string))
            for string in option.all("function", "string")
        ]
    return Operator(
        string_value(op) if op else "",
        custom is not None,
        tuple(map(string_value, inputs)),
        tuple(text_of(output, "name") for output in outputs),
        tuple(map(_type, outputs)),
        options,
        field.extent,
        marks,
    )


def _attribute(option: Field) -> Attribute:
    if tensor := option.last("tensor"):
        return Attribute("tensor", _tensor(tensor))
    return read_attribute(option, _READERS)


def _type(field: Field) -> ValueType:
    dtype, shape, *_ = read_type(field)
    return ValueType(
        dtype and dtype.lower(), sizes_of(shape), quantization=_quantization(field.last("quantization"))
    )


def _quantization(field: Field | None) -> Quantization | None:
    if field is None:
        return None
    if block_sizes := integers(field, "block_size"):
        return Quantization(block_size=block_sizes[0])
    scales = [parse_float(word.text) or 0.0 for word in field.all("scale", "word")]
    axis = next(iter(integers(field, "axis")), None)
    return Quantization.of(scales, integers(field, "zero_point"), axis) if scales else None


def _tensor(field: Field) -> Tensor:
    of_type, data = _type(field), None
    if is_written_out(of_type) and any(child.name == "values" for child in field.children):
        words = [word.text for word in field.all("values", "word")]
        read = parse_float if "float" in str(of_type.dtype) else parse_integer
        numbers = [word == "true" if of_type.dtype == "bool" else read(word) for word in words]
        with suppress(TypeError, ValueError, OverflowError), np.errstate(over="ignore"):
            data = np.array(numbers, of_type.dtype).tobytes()
    return stored_tensor(of_type, Contents(data), is_sparse=scalar(field.children, "sparse") is not None)


_RULES = CompletionRules(
    wanted={("operator", "op"): "op", ("operator", "input"): "input", ("option", "function"): "function"},
    node_fields=["operator"],
    fields=FIELDS,
)

TEXT_FORM = SchemalessForm(read_text, _RULES)
