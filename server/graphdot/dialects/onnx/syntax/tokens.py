"""The tokens of ONNX's textual syntax, and the syntax fields that they become."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from graphdot.ir.faults import TYPOGRAPHIC_QUOTES, SyntaxFault
from graphdot.protobuf.tokens import escape
from graphdot.protobuf.tree import Field, FieldKind
from graphdot.text.span import Span
from graphdot.text.wording import quoted

T = TypeVar("T")

# ONNX's parser knows only '#' comments, but the models in its users' test suites carry '//' ones.
_TOKEN = re.compile(
    r"""(?:[\s\ufeff]++|(?:\#|//)[^\r\n]*+)*+
    (?: (?P<number>-?\d++(?:\.\d*+)?(?:[eE][-+]?\d++)?|-(?i:infinity|inf|nan)\b)
      | (?P<name>[^\W\d]\w*+)
      | (?P<string>"(?:[^"\\\n]++|\\[^\n])*+")
      | (?P<symbol>=>|.)
      | (?P<end>\Z))""",
    re.VERBOSE | re.DOTALL,
)
_LONG_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"', re.DOTALL)


class Unexpected(Exception):
    def __init__(self, fault: SyntaxFault) -> None:
        self.fault = fault


class Tokens:
    """A cursor on one token. `end` is where the token before it ended."""

    def __init__(self, text: str, start: int = 0) -> None:
        self.source = text
        self.seek(start)
        # An error at the first token is not blamed on what stands before.
        self.end = self.span.start

    def seek(self, position: int) -> None:
        match = _TOKEN.match(self.source, position)
        assert match and match.lastgroup
        # Where the white space before the token starts.
        self.position = position
        self.kind = match.lastgroup
        self.text = match[match.lastgroup]
        self.span = Span(*match.span(match.lastgroup))

    def advance(self) -> Span:
        span = self.span
        self.end = span.end
        self.seek(span.end)
        return span

    def following(self) -> str:
        match = _TOKEN.match(self.source, self.span.end)
        return match[match.lastgroup] if match and match.lastgroup else ""

    def take(self, symbol: str) -> bool:
        found = self.kind == "symbol" and self.text == symbol
        if found:
            self.advance()
        return found

    def expect(self, symbol: str) -> None:
        if not self.take(symbol):
            raise self.unexpected(f"'{symbol}'")

    def unexpected(self, wanted: str) -> Unexpected:
        if self.text and self.text in "“”‘’":
            return Unexpected(SyntaxFault(self.span, TYPOGRAPHIC_QUOTES, replacement='"'))
        # What is missing at the end of a line belongs there, not on the next one.
        if self.kind == "end" or (self.end and "\n" in self.source[self.end : self.span.start]):
            return Unexpected(
                SyntaxFault(Span(max(self.end - 1, 0), self.end), f"expected {wanted} after this")
            )
        return Unexpected(SyntaxFault(self.span, f"expected {wanted}, not {quoted(self.text)}"))

    def separated(self, item: Callable[[], T], closer: str) -> list[T]:
        """Items with commas between them, and then `closer`."""
        items: list[T] = []
        while not self.take(closer):
            if items and not self.take(","):
                raise self.unexpected(f"',' or '{closer}'")
            items.append(item())
        return items

    def name(self, field_name: str, *, optional: bool = False) -> Field:
        """An identifier or a string, as a string field."""
        if self.kind not in ("name", "string"):
            if not optional:
                raise self.unexpected("a name")
            return leaf(field_name, "string", Span(self.end, self.end), "")
        bare = self.kind == "name"
        text = self.text if bare else re.sub(r"\\(.)", r"\1", self.text[1:-1], flags=re.DOTALL)
        field = leaf(field_name, "string", self.advance(), escape(text))
        field.bare = bare
        return field

    def prose(self, field_name: str) -> Field:
        """Like `name`, for a value, which may span lines."""
        if self.text == '"':
            string = _LONG_STRING.match(self.source, self.span.start)
            if string is None:
                # All the rest is this string's, so that a quote typed anywhere in it is seen to end it.
                fault = SyntaxFault(self.span, "this string has no closing quote")
                self.seek(len(self.source))
                raise Unexpected(fault)
            self.kind, self.text, self.span = "string", string[0], Span(*string.span())
        return self.name(field_name)

    def number(self, field_name: str) -> Field:
        if not self.at_number():
            raise self.unexpected("a number")
        text = re.sub(r"^(-?)0+(?=\d)", r"\1", self.text)
        return leaf(field_name, "word", self.advance(), text)

    def at_number(self) -> bool:
        return self.kind == "number" or self.text.lower() in ("inf", "infinity", "nan")

    def message(self, field_name: str, start: int, children: Iterable[Field]) -> Field:
        """A message that reaches from `start` to the last token taken."""
        children = list(children)
        field = leaf(field_name, "message", Span(start, max(self.end, start)), "")
        field.children = children
        return field


def leaf(name: str, kind: FieldKind, span: Span, text: str) -> Field:
    field = Field(name, Span(span.start, span.start), kind, span, text)
    field.bare = True
    return field
