"""Reads the first values of a weight that was left on disk."""

import io
import re
from contextlib import suppress

from graphdot.errors import UnreadableFile
from graphdot.formats.weights.streams import binary_stream, external_stream
from graphdot.ir.attributes import Payload, Scalar, Tensor
from graphdot.ir.graph import Graph
from graphdot.ir.members import Member
from graphdot.ops import elements
from graphdot.syntax import tokens, wire
from graphdot.syntax.schema import message_type

_RAW_FIELDS = ("tensor_content", "raw_data")
# No element takes more bytes on the wire than this, or more characters in text than eight times this.
_BYTES_PER_ELEMENT = 16
_NUMBER = re.compile(r"(?<![\w.])[-+]?(?:[\d.][\w.+-]*|inf\w*|nan|true|false)(?=[\s,;\]])")
_WHOLE_ESCAPES = re.compile(r'(?:[^\\"]|\\[0-7]{3}|\\x\w\w|\\[^0-7x]|\\[0-7]{1,2}(?=[^0-7]))*+')


def first_values(graph: Graph, member: Member, tensor: Tensor, count: int) -> tuple[Scalar, ...]:
    values, payload = tensor.values, tensor.payload
    if payload:
        size = count * _BYTES_PER_ELEMENT
        if payload.location:
            values = elements.from_bytes(external_stream(graph.model, payload).read(size), tensor.type.dtype)
        elif graph.model.text:
            values = _from_text(graph, member, payload, tensor.type.dtype, size)
        else:
            values = _from_binary(graph, payload, tensor.type.dtype, size)
    elif values is None and not tensor.sparse:
        raise UnreadableFile("the file does not hold this tensor's values, or not as numbers")
    if values is None:
        raise UnreadableFile(f"the values of a {tensor.describe()} cannot be shown")
    return values[: min(count, tensor.type.size or count)]


def _from_binary(graph: Graph, payload: Payload, dtype: str | None, size: int) -> tuple[Scalar, ...] | None:
    data = binary_stream(graph.model, payload).read(size)
    if payload.field in _RAW_FIELDS:
        return elements.from_bytes(data, dtype)
    tensor_type = message_type(f"{graph.model.dialect}.TensorProto")
    if payload.field == wire.TAGGED:
        whole = 0
        with suppress(wire.Malformed):
            for entry in wire.entries(io.BytesIO(data), 0, len(data)):
                whole = entry.end if entry.end <= len(data) else whole
        data = data[:whole]
    else:
        # A packed run of varints must not be cut within one.
        fixed = payload.field.startswith(("float", "double", "scomplex", "dcomplex", "string"))
        data = data if fixed else data.rstrip(bytes(range(0x80, 0x100)))
        data = wire.delimited(tensor_type.fields[payload.field].number, data)
    fields = tensor_type.new.FromString(data).ListFields()
    return next(
        (elements.from_numbers(values, dtype) for d, values in fields if d.name in tensor_type.payload), None
    )


def _from_text(
    graph: Graph, member: Member, payload: Payload, dtype: str | None, size: int
) -> tuple[Scalar, ...] | None:
    assert graph.model.text
    start = graph.origin(member) + payload.offset
    text = graph.model.text.slice(start, start + min(8 * size, payload.length))
    if payload.field in _RAW_FIELDS and (content := _WHOLE_ESCAPES.match(text, 1)):
        with suppress(ValueError):
            return elements.from_bytes(tokens.unescape(content[0]), dtype)
        return None
    parse = (
        tokens.parse_float
        if payload.field.startswith(("float", "double", "scomplex", "dcomplex"))
        else tokens.parse_integer
    )
    numbers = [word == "true" if word in ("true", "false") else parse(word) for word in _NUMBER.findall(text)]
    return (
        elements.from_numbers([number for number in numbers if number is not None], dtype)
        if dtype != "string"
        else None
    )
