"""Where a cursor stands in protobuf text that is still being typed."""

from dataclasses import dataclass, field

from graphdot.protobuf import tokens
from graphdot.protobuf.tokens import END, PUNCTUATION, QUOTE, STRING, TOKEN, WORD
from graphdot.text.span import Span


@dataclass
class OpenMessage:
    """An open message, and the strings given in it so far."""

    name: str
    start: int
    strings: dict[str, str] = field(default_factory=dict)


@dataclass
class Cursor:
    frames: list[OpenMessage]
    # How many messages that were open at the start of the text have been closed.
    closed: int
    # The field whose value belongs here; empty where a field's name does.
    field: str
    # The word or the string's content that the cursor is in; else an empty span.
    span: Span
    in_string: bool = False


def cursor_in(text: str, offset: int, listed: str = "") -> Cursor | None:
    """Reads `text`, which may start within the list of a field, up to `offset`. None inside a comment."""
    cursor = Cursor([], 0, listed, Span(offset, offset))
    name, position = "", 0
    # For each open message, and the top level, the field whose list is open in it.
    lists = [listed]
    while match := TOKEN.match(text, position):
        kind = match.lastindex or END
        start, end = match.span(kind)
        if start >= offset and not (start == offset and kind == WORD):
            return None if "#" in text[position:offset].rpartition("\n")[2] else cursor
        terminated = True
        if kind == QUOTE:
            end, terminated = tokens.string_end(text, start)
        token, position = text[start:end], end
        if kind in (STRING, QUOTE) and (offset < end or (offset == end and not terminated)):
            cursor.span, cursor.in_string = Span(start + 1, end - 1 if terminated else offset), True
            return cursor
        if kind == WORD and offset <= end:
            cursor.span = Span(start, end)
            return cursor
        if kind != PUNCTUATION:
            if cursor.field and cursor.frames:
                cursor.frames[-1].strings.setdefault(cursor.field, token.strip("\"'"))
            name, cursor.field = name if cursor.field else token, lists[-1]
        elif token == ":" or (token == "[" and text[:start].rstrip().endswith((":", name or ":"))):
            cursor.field = name
            lists[-1] = name if token == "[" else lists[-1]
        elif token == "]":
            cursor.field = lists[-1] = ""
        elif token in "{<":
            cursor.frames.append(OpenMessage(lists[-1] or name, start))
            cursor.field = ""
            lists.append("")
        elif token in "}>" and cursor.frames:
            cursor.frames.pop()
            lists.pop()
            cursor.field = lists[-1]
        elif token in "}>":
            cursor.closed += 1
    return cursor
