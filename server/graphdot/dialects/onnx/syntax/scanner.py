"""Cuts ONNX's textual syntax into blocks.

Those of a model are its definitions, and those of a graph its signature, its values and its nodes.
"""

import functools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from graphdot.caching import lazy
from graphdot.dialects.onnx.syntax.parser import VALUES, BlockParser
from graphdot.dialects.onnx.syntax.tokens import Tokens
from graphdot.ir.faults import SyntaxFault
from graphdot.protobuf.blocks import Block, Matched, Parsed
from graphdot.protobuf.layout import Nest, Place
from graphdot.protobuf.pages import PagedText
from graphdot.protobuf.scanner import LOOKAHEAD_CHARACTERS
from graphdot.protobuf.schema import Proto
from graphdot.protobuf.tree import Field, walk
from graphdot.text.span import Span

# A node or a value as ONNX prints it is taken by one regular expression, and parsed on demand.
_QUOTED = r'"[^"\\\n\ud800-\udfff]++"'
_NAME = rf"(?:[A-Za-z_]\w*+|{_QUOTED})"
_NAMES = rf"{_NAME}(?:, ?{_NAME})*+"
_NODE = re.compile(
    rf"\s*+(?:\[(?P<name>{_NAME})\] )?(?P<outputs>{_NAMES}) = (?P<op>[A-Za-z_]\w*+) ?"
    rf'(?P<rest><(?:[^<>"\n#/]++|{_QUOTED})*+>)? ?\((?P<inputs>{_NAMES})?\)(?=\s++[\w"\[}}])'
)
_VALUE = re.compile(rf",\s*+(?P<rest>[a-z]\w*+\[[\w ,?]*+\]) (?P<name>{_NAME})(?=,)")
_EACH_NAME = re.compile(r'"([^"]*+)"|(\w++)')
_LINE_ENDS = re.compile(r"[ \t]*+[\r\n]")


def scan(text: str, place: Place, position: int, nest: Nest) -> Iterator[Block]:
    while position < len(text):
        block = _matched(text, place, position) or _parsed(text, place, position, nest)
        if block is None:
            return
        yield block
        position, place = position + block.length, block.after


def _parsed(text: str, place: Place, start: int, nest: Nest) -> Block | None:
    """None at the end of a graph."""
    tokens = Tokens(text, start)
    if place.is_nested and not place.state and _ends_body(tokens):
        return None
    parser = BlockParser(tokens, place.home, nest)
    after = parser.block(place.state)
    end = max(tokens.position, start + 1) if parser.fields or parser.faults else len(text)
    for field in walk(parser.fields) if start else ():
        field.name_span, field.span = field.name_span.shifted(-start), field.span.shifted(-start)
    faults = [fault.shifted(-start) for fault in parser.faults]
    return Parsed(text, Span(start, end), place.home, parser.fields, faults, after, nests=parser.nests)


def _ends_body(tokens: Tokens) -> bool:
    """At its brace or, if that is missing, at the next function or the rest of the node around it."""
    if tokens.text == ",":
        return _LINE_ENDS.match(tokens.source, tokens.span.end) is not None
    return tokens.kind == "end" or tokens.text in ("}", "<", ">")


class _Rest:
    """A node's attributes or a value's type, which thousands of blocks share."""

    derived: Any = None
    faults: tuple[SyntaxFault, ...] = ()

    def __init__(self, message: Proto) -> None:
        self.message = message


class _Kind(NamedTuple):
    field: str
    pattern: re.Pattern[str]
    identity: tuple[str, ...]
    # A whole block around the rest.
    frame: str


_KINDS = {
    "": _Kind("node", _NODE, ("input", "output", "name", "op_type"), "y = Op {} ()"),
    VALUES: _Kind("value_info", _VALUE, ("name",), ", {} x,"),
}


class _Printed(Matched):
    def __init__(self, text: str, place: Place, rest: _Rest) -> None:
        self.text = text
        self.name = _KINDS[place.state].field
        self.place = place.home
        self.after = place
        self.remainder = rest  # type: ignore[assignment]

    @property
    def identity(self) -> list[Any]:
        match = _KINDS[self.after.state].pattern.match(self.text + ("," if self.after.state else " }"))
        assert match
        name = (match["name"] or "").strip('"')
        if self.after.state:
            return [name]
        return [_names(match["inputs"] or ""), _names(match["outputs"]), name, match["op"]]

    @property
    def extent(self) -> Span:
        return Span(len(self.text) - len(self.text.removeprefix(",").lstrip()), len(self.text))

    @lazy
    def field(self) -> Field:
        block = _parsed(self.text + "," * bool(self.after.state), self.after, 0, _no_graph)
        assert block
        return block.fields[0]

    @property
    def message(self) -> Proto:
        given = zip(_KINDS[self.after.state].identity, self.identity, strict=True)
        message = type(self.remainder.message)(**{name: value for name, value in given if value})
        message.MergeFrom(self.remainder.message)
        return message

    @property
    def faults(self) -> tuple[SyntaxFault, ...]:
        return ()


def _matched(text: str, place: Place, start: int) -> Block | None:
    kind = _KINDS.get(place.state) if place.is_nested else None
    match = kind and kind.pattern.match(text, start, start + LOOKAHEAD_CHARACTERS)
    rest = match and _rest(place, match["rest"] or "")
    return _Printed(match[0], place, rest) if match and rest else None


@functools.lru_cache(maxsize=8192)
def _rest(place: Place, text: str) -> _Rest | None:
    """None if the parser has anything to say of it, or if it may hold a graph or name a file."""
    kind = _KINDS[place.state]
    block = None if "(" in text else _parsed(kind.frame.format(text), place, 0, _no_graph)
    # `PageSegment.may_set` looks for this field's name in the text.
    if block is None or block.faults or any(field.name == "data_location" for field in walk(block.fields)):
        return None
    (message,) = getattr(block.fragment, kind.field)
    for name in kind.identity:
        message.ClearField(name)
    return _Rest(message)


def _names(text: str) -> tuple[str, ...]:
    return tuple(quoted or bare for quoted, bare in _EACH_NAME.findall(text))


def _no_graph(place: Place, start: int) -> PagedText:
    raise AssertionError("a block that was matched holds no graph")
