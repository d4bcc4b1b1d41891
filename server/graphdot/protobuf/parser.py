"""An error-tolerant parser of protobuf text. It keeps positions, and never raises on bad text."""

import functools
import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from graphdot.ir.faults import CLOSES_NOTHING, TYPOGRAPHIC_QUOTES, SyntaxFault, unclosed
from graphdot.limits import MAX_NESTING, too_deep
from graphdot.protobuf import tokens
from graphdot.protobuf.schema import MessageType
from graphdot.protobuf.tokens import (
    CLOSERS,
    CURLY,
    END,
    NO_CONFLICT,
    PUNCTUATION,
    QUOTE,
    STRING,
    TEMPLATE,
    TOKEN,
    TRIVIA,
    WORD,
)
from graphdot.protobuf.tree import Field, walk
from graphdot.text.span import Span
from graphdot.text.wording import quoted

if TYPE_CHECKING:
    from graphdot.protobuf.pages import PagedText

# A tensor's payload that takes more characters than this is a weight: it is passed over, not parsed.
MAX_PAYLOAD_CHARACTERS = 4096

# Where one of these opens in a message that has no such field, a brace is missing before it.
LANDMARKS = frozenset(
    {"node", "node_def", "attr", "function", "library", "versions", "signature", "ret", "control_ret"}
    | {"meta_graphs", "graph_def", "signature_def", "collection_def"}
    | {"attribute", "initializer", "value_info", "input", "output", "opset_import", "functions"}
)

OPENS_MESSAGE = re.compile(rf"{TRIVIA}:?{TRIVIA}{NO_CONFLICT}[{{<]")
NEXT_ITEM = re.compile(rf"{TRIVIA},{TRIVIA}{NO_CONFLICT}[{{<]")
_OPENS_VALUE = re.compile(rf"{TRIVIA}{NO_CONFLICT}[:{{<]")
_EXTENSION = re.compile(r"[^\[\]{}\"'\n]*+\]")
_NUMBER_LIST = re.compile(r"\s*+:\s*+\[[\w\s.,+-]*+\]")
_UNTERMINATED = "this string has no closing quote on its line"


class Parser:
    """Reads fields from `start` on. The offsets that it gives count from `start`.

    `enclosing` holds the types of the messages around that place, outermost first and the one whose fields
    these are last. None stands for a type without a schema. `landmarks` are the names that, without a
    schema, belong only at the top level.
    """

    def __init__(
        self,
        text: str,
        enclosing: Sequence[MessageType | None],
        start: int = 0,
        landmarks: Collection[str] = (),
        *,
        skips_payloads: bool = True,
    ) -> None:
        self._most_payload = MAX_PAYLOAD_CHARACTERS if skips_payloads else len(text)
        self._text = text
        self._origin = start
        self._types = list(enclosing)
        self._landmarks = landmarks
        self._in_extension = 0
        self._faults: list[SyntaxFault] = []
        # The end of the last token that was taken.
        self.end = start
        self._kind = END
        self._token = ""
        self._start = start
        self._stop = start
        self._advance()

    @property
    def faults(self) -> list[SyntaxFault]:
        """One to a line, since the rest tend to follow from the first."""
        kept: list[SyntaxFault] = []
        previous = 0
        for fault in sorted(self._faults, key=lambda fault: fault.span.start):
            between = (self._origin + previous, self._origin + fault.span.start)
            previous = fault.span.start
            is_exact = fault.replacement and fault.reach is None
            if not kept or is_exact or self._text.find("\n", *between) >= 0:
                kept.append(fault)
            elif fault.message == _UNTERMINATED:
                kept[-1] = fault
        return kept

    def parse_all(self, *, stop_at_fault: bool = False) -> list[Field]:
        fields: list[Field] = []
        while self._kind != END and not (stop_at_fault and self._faults):
            self._field(fields)
        return fields

    def parse_one(self) -> list[Field]:
        """One field, or one stray token. A list gives a field for each of its items."""
        fields: list[Field] = []
        self._field(fields)
        return fields

    def parse_items(self, name: str) -> list[Field]:
        """The rest of a list, from the comma after one of its items."""
        fields: list[Field] = []
        self._advance()
        self._items(name, self._span(self._start, self._start), None, fields)
        self._end_field()
        return fields

    def _advance(self) -> None:
        self.end = self._stop
        match = TOKEN.match(self._text, self._stop)
        assert match and match.lastindex
        self._kind = kind = match.lastindex
        self._start, self._stop = match.span(kind)
        self._token = match[kind]

    def _span(self, start: int, end: int) -> Span:
        return Span(start - self._origin, end - self._origin)

    def _at(self, punctuation: str) -> bool:
        return self._kind == PUNCTUATION and self._token in punctuation

    def _field(self, fields: list[Field]) -> None:
        start = self._start
        extension = self._at("[") and _EXTENSION.match(self._text, self._stop)
        if extension:
            self._stop = extension.end()
            name = "".join(self._text[start : self._stop].split())
        elif self._kind == WORD:
            name = self._token
        else:
            self._stray()
            return
        name_span = self._span(start, self._stop)
        owner = self._types[-1]
        if not (owner and name in owner.payload and self._skip_payload(name, name_span, fields)):
            self._advance()
            self._values(name, name_span, fields)
        self._end_field()

    def _end_field(self) -> None:
        if self._at(",;"):
            self._advance()

    def _values(self, name: str, name_span: Span, fields: list[Field]) -> None:
        colon = self._at(":")
        if colon or self._token == "=":
            if not colon:
                self._fault("a field's value follows ':', not '='", replacement=":")
            self._advance()
            colon = True
        first = len(fields)
        if self._at("["):
            self._list(name, name_span, fields)
        elif value := self._value(name, name_span):
            fields.append(value)
        else:
            message = (
                f"{quoted(name)} has no value" if colon else f"expected ':' or '{{' after {quoted(name)}"
            )
            self._faults.append(SyntaxFault(name_span, message))
            fields.append(Field(name, name_span, "missing", self._span(self.end, self.end)))
        if not colon and fields[first].kind not in ("message", "missing"):
            self._faults.append(SyntaxFault(name_span, f"expected ':' after {quoted(name)}"))

    def _list(self, name: str, name_span: Span, fields: list[Field]) -> None:
        bracket = self._span(self._start, self._stop)
        self._advance()
        self._items(name, name_span, bracket, fields)

    def _items(self, name: str, name_span: Span, bracket: Span | None, fields: list[Field]) -> None:
        """`bracket` is the list's own, if that is in sight."""
        first = len(fields)
        while value := self._value(name, name_span):
            value.listed = True
            fields.append(value)
            if self._stops_after_item(name):
                return
            if self._at(","):
                self._advance()
                if self._at("]"):
                    self._faults.append(
                        SyntaxFault(self._span(self.end - 1, self.end), "a list cannot end with ','")
                    )
            elif not self._at("]}>") and self._kind not in (WORD, END):
                self._fault("expected ',' between the items of a list")
        bracket = bracket or self._span(self.end - 1, self.end)
        if self._at("]"):
            self._advance()
        else:
            self._faults.append(SyntaxFault(bracket, f"the '[' of {quoted(name)} is never closed"))
        if len(fields) == first:
            fields.append(Field(name, name_span, "missing", Span(bracket.start, self.end - self._origin)))
            fields[-1].listed = True

    def _stops_after_item(self, name: str) -> bool:
        return False

    def _inner(self, name: str) -> "PagedText | None":
        """Takes the content of the message that has just opened, if that is kept in pages of its own."""
        return None

    def _has_faults_since(self, count: int) -> bool:
        return len(self._faults) > count

    def _value(self, name: str, name_span: Span) -> Field | None:
        if self._at("{<"):
            return self._message(name, name_span)
        if self._kind in (STRING, QUOTE, CURLY):
            return self._string(name, name_span)
        # A word before a colon or a brace is the next field's name: this value is still to be typed.
        if self._kind == TEMPLATE or (self._kind == WORD and not _OPENS_VALUE.match(self._text, self._stop)):
            span = self._span(self._start, self._stop)
            field = Field(name, name_span, "word" if self._kind == WORD else "template", span, self._token)
            self._advance()
            return field
        return None

    def _string(self, name: str, name_span: Span) -> Field:
        start = self._start
        pieces = []
        closed = True
        while self._kind in (STRING, QUOTE, CURLY):
            if self._kind == QUOTE:
                self._stop, closed = tokens.string_end(self._text, self._start)
                if not closed:
                    self._fault(_UNTERMINATED)
            elif self._kind == CURLY:
                self._fault(TYPOGRAPHIC_QUOTES, replacement=f'"{self._token[1:-1]}"')
            pieces.append((self._start + 1, self._stop - closed))
            self._advance()
        field = Field(name, name_span, "string", self._span(start, self.end))
        field.closed = closed
        owner = self._types[-1]
        if owner and name in owner.payload and self.end - start > self._most_payload:
            field.kind = "skipped"
        else:
            field.text = tokens.SEAM.join(self._text[a:b] for a, b in pieces)
        return field

    def _message(self, name: str, name_span: Span) -> Field:
        if len(self._types) > MAX_NESTING:
            raise too_deep()
        start = self._start
        closer = CLOSERS[self._token]
        faults_before = len(self._faults)
        owner = self._types[-1]
        self._types.append(owner.child(name) if owner else None)
        self._in_extension += name.startswith("[")
        inner = self._inner(name)
        self._advance()
        children: list[Field] = []
        while not (inner or self._kind == END or self._at("}>") or self._at_outer_field()):
            self._field(children)
        self._types.pop()
        self._in_extension -= name.startswith("[")
        closed = self._at("}>")
        if closed:
            if self._token != closer:
                self._fault(f"expected '{closer}' to close {quoted(name)}", replacement=closer)
            self._advance()
        field = Field(name, name_span, "message", self._span(start, self.end))
        field.children, field.closed, field.inner = children, closed, inner
        if not closed and not self._has_faults_since(faults_before):
            culprit = self._culprit(field)
            opening = Span(culprit.extent.start, culprit.span.start + 1)
            self._faults.append(unclosed(opening, culprit.name, culprit.span.end, closer))
        return field

    def _at_outer_field(self) -> bool:
        name, current = self._token, self._types[-1]
        if (
            self._kind != WORD
            or name not in LANDMARKS
            or self._in_extension
            or (current and current.child(name))
        ):
            return False
        if not OPENS_MESSAGE.match(self._text, self._stop):
            return False
        if current is None and name not in ("node", "node_def"):
            return False
        return name in self._landmarks or any(outer and outer.child(name) for outer in self._types[:-1])

    def _culprit(self, field: Field) -> Field:
        """The innermost message whose closing brace, by its indentation, was meant for one around it."""
        suspects = [
            inner
            for inner in walk(field.children)
            if inner.kind == "message"
            and (closing := self._indentation(inner.span.end - 1)) is not None
            and closing < (self._indentation(inner.name_span.start) or 0)
        ]
        return min(suspects, key=lambda inner: inner.span.end, default=field)

    def _indentation(self, offset: int) -> int | None:
        before = self._text[max(self._origin, self._origin + offset - 200) : self._origin + offset]
        _, newline, indent = before.rpartition("\n")
        return len(indent) if newline and not indent.strip() else None

    def _skip_payload(self, name: str, name_span: Span, fields: list[Field]) -> bool:
        # A run is measured once, at its first value.
        if fields and fields[-1].name == name:
            return False
        run = _NUMBER_LIST.match(self._text, self._stop) or _number_run(name).match(self._text, self._stop)
        if not run or run.end() - run.start() <= self._most_payload:
            return False
        fields.append(Field(name, name_span, "skipped", self._span(self._start, run.end())))
        self._stop = run.end()
        self._advance()
        return True

    def _stray(self) -> None:
        if self._at("{<"):
            span = self._span(self._start, self._stop)
            self._fault(f"expected a field's name before {quoted(self._token)}")
            self._message("", span)
            return
        if self._kind == QUOTE:
            self._stop = tokens.string_end(self._text, self._start)[0]
        if self._at("}>]"):
            self._fault(f"this {quoted(self._token)} {CLOSES_NOTHING}", replacement="")
        elif self._token.startswith("//"):
            self._fault("a comment starts with '#', not '//'", replacement="#" + self._token[2:])
        elif self._token.startswith("/*"):
            self._fault("a comment starts with '#' and ends with its line; there is no '/* */'")
        elif re.match(tokens.CONFLICT_MARKER, self._token):
            self._fault("this marks a merge conflict; keep one side, and remove the markers")
        elif self._kind != TEMPLATE or self._types[-1]:
            self._fault(f"expected a field's name, not {quoted(self._token)}")
        self._advance()

    def _fault(self, message: str, replacement: str | None = None) -> None:
        self._faults.append(
            SyntaxFault(self._span(self._start, self._stop), message, replacement=replacement)
        )


@functools.cache
def _number_run(name: str) -> re.Pattern[str]:
    value = r"\s*+:\s*+[\w.+-]++"
    return re.compile(rf"{value}(?:[\s,;]++{name}{value})*+")
