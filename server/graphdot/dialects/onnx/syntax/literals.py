"""Types and tensors in ONNX's textual syntax."""

import re

from graphdot.dialects.onnx.schema import data_field, message_type
from graphdot.dialects.onnx.syntax.tokens import Tokens, Unexpected, leaf
from graphdot.errors import UnreadableFile
from graphdot.ir.faults import SyntaxFault
from graphdot.limits import MAX_NESTING
from graphdot.protobuf.parser import MAX_PAYLOAD_CHARACTERS
from graphdot.protobuf.tree import Field
from graphdot.text.span import Span
from graphdot.text.spelling import closest

_DTYPES = {name.lower(): number for name, number in message_type("onnx.TensorProto").new.DataType.items()}
_CONTAINERS = {"seq": "sequence_type", "optional": "optional_type", "map": "map_type"}
TYPE_KEYWORDS = frozenset({*_DTYPES, *_CONTAINERS, "sparse_tensor", "opaque"})
_NUMPY_NAMES = {"float32": "float", "float64": "double"}
_NUMBERS = re.compile(r"[\w\s.,+-]*+(?=\})")


def at_type(tokens: Tokens) -> bool:
    return tokens.text in TYPE_KEYWORDS


def meant_type(word: str) -> str | None:
    """The type of which `word` is a misspelling, or NumPy's name."""
    return None if word in TYPE_KEYWORDS else _NUMPY_NAMES.get(word) or closest(word, TYPE_KEYWORDS)


def parse_type(tokens: Tokens, field_name: str, depth: int = 0) -> Field:
    if depth > MAX_NESTING // 2:
        raise UnreadableFile(f"types are nested more than {MAX_NESTING // 2} deep, which is the limit")
    start, keyword = tokens.span.start, tokens.text
    if keyword in _DTYPES:
        return tokens.message(field_name, start, [_tensor_type(tokens, "tensor_type")])
    if not at_type(tokens):
        raise tokens.unexpected("a type")
    tokens.advance()
    tokens.expect("(")
    if keyword == "sparse_tensor":
        inner = _tensor_type(tokens, "sparse_tensor_type")
    elif keyword == "opaque":
        while tokens.kind in ("name", "string") or tokens.text in (".", ","):
            tokens.advance()
        inner = tokens.message("opaque_type", start, [])
    else:
        parts = []
        if keyword == "map":
            parts.append(_dtype(tokens, "key_type"))
            tokens.expect(",")
        if tokens.text != ")":
            parts.append(parse_type(tokens, "value_type" if parts else "elem_type", depth + 1))
        inner = tokens.message(_CONTAINERS[keyword], start, parts)
    tokens.expect(")")
    return tokens.message(field_name, start, [inner])


def parse_tensor(tokens: Tokens, field_name: str, of_type: Field, name: Field) -> Field:
    """The values in braces, or the external place in brackets, that follow a tensor's type and name."""
    tensor_type = of_type.last("tensor_type")
    shape = tensor_type and tensor_type.last("shape")
    sizes = [dim.last("dim_value", "word") for dim in shape.children] if shape else [None]
    if not tensor_type or None in sizes:
        raise Unexpected(
            SyntaxFault(of_type.span, "a constant needs a tensor type whose dimensions are all numbers")
        )
    dtype = tensor_type.children[0]
    fields = [name, leaf("data_type", "word", dtype.span, dtype.text)]
    fields += [leaf("dims", "word", size.span, size.text) for size in sizes if size]
    data = data_field(int(dtype.text))
    if tokens.take("["):
        fields.append(leaf("data_location", "word", of_type.span, "EXTERNAL"))
        fields += tokens.separated(lambda: parse_entry(tokens, "external_data"), "]")
    elif tokens.take("{"):
        run = _NUMBERS.match(tokens.source, tokens.span.start)
        if run and run.end() - run.start() > MAX_PAYLOAD_CHARACTERS:
            fields.append(leaf(data, "skipped", Span(*run.span()), ""))
            tokens.seek(run.end())
        fields += tokens.separated(
            lambda: tokens.prose(data) if data == "string_data" else tokens.number(data), "}"
        )
    return tokens.message(field_name, of_type.span.start, fields)


def parse_entry(tokens: Tokens, field_name: str) -> Field:
    """`"key": "value"`, or an opset's `"domain": version`."""
    start, opset = tokens.span.start, field_name == "opset_import"
    key = tokens.name("domain" if opset else "key")
    tokens.expect(":")
    return tokens.message(
        field_name, start, [key, tokens.number("version") if opset else tokens.prose("value")]
    )


def _dtype(tokens: Tokens, field_name: str) -> Field:
    if tokens.text not in _DTYPES:
        raise tokens.unexpected("an element type")
    number = _DTYPES[tokens.text]
    return leaf(field_name, "word", tokens.advance(), str(number))


def _tensor_type(tokens: Tokens, field_name: str) -> Field:
    """`float` is a scalar, and `float[]` a tensor of unknown rank."""
    start, fields = tokens.span.start, [_dtype(tokens, "elem_type")]
    dims = tokens.separated(lambda: _dim(tokens), "]") if tokens.take("[") else None
    if dims != []:
        fields.append(tokens.message("shape", start, dims or []))
    return tokens.message(field_name, start, fields)


def _dim(tokens: Tokens) -> Field:
    start = tokens.span.start
    if tokens.take("?"):
        return tokens.message("dim", start, [])
    size = tokens.number("dim_value") if tokens.kind == "number" else tokens.name("dim_param")
    return tokens.message("dim", start, [size])
