"""Lays text out afresh. Only white space changes, so comments and spellings stay as they are."""

import re
from dataclasses import dataclass

from graphdot.protobuf import tokens
from graphdot.protobuf.tokens import END, PUNCTUATION, QUOTE, STRING, TOKEN, WORD
from graphdot.text.buffer import LINE_END

# A message that was written on one line stays on one, unless it is longer than this.
_LONGEST_INLINE = 100
_COMMENT = re.compile(r"#[^\r\n]*")


@dataclass
class _Token:
    text: str
    kind: int
    # The white space and comments before it.
    gap: str
    start: int
    # For an opening bracket: whether all up to its partner stays on one line.
    inline: bool = False


def format_protobuf(text: str, indent: str, newline: str) -> str:
    """One field to a line in every message that spans lines. The text must have no syntax error."""
    parts: list[str] = []
    stack: list[_Token] = []
    previous, awaiting = None, False
    for token in _tokenize(text):
        around = stack[-1] if stack else None
        closing = token.kind == PUNCTUATION and token.text in "}>]"
        if closing and stack:
            stack.pop()
        breaks = _breaks_line(previous, token, around, awaiting)
        parts.append(
            _gap(previous, token, breaks, indent * len(stack), indent * closing, newline) + token.text
        )
        if token.kind == PUNCTUATION and token.text in "{<[":
            stack.append(token)
        # After a name or a colon, what comes next is the value.
        is_name = token.kind == WORD and not awaiting and not (around and around.text == "[")
        previous, awaiting = (
            token,
            is_name or token.text == ":" or (token.text[:1] == "[" and token.kind == WORD),
        )
    return "".join(parts)


def _tokenize(text: str) -> list[_Token]:
    found: list[_Token] = []
    openers: list[_Token] = []
    position = 0
    while not found or found[-1].kind != END:
        match = TOKEN.match(text, position)
        assert match and match.lastindex
        kind, (start, end) = match.lastindex, match.span(match.lastindex)
        if kind == QUOTE:
            kind, end = STRING, tokens.string_end(text, start)[0]
        elif match[kind] == "[" and not _opens_list(found):
            kind, end = WORD, text.find("]", start) + 1 or end
        token = _Token(text[start:end], kind, text[position:start], start)
        found.append(token)
        if kind == PUNCTUATION and token.text in "{<[":
            openers.append(token)
        elif kind == PUNCTUATION and token.text in "}>]" and openers:
            first = openers.pop()
            first.inline = end - first.start <= _LONGEST_INLINE and not LINE_END.search(
                text, first.start, end
            )
        position = end
    return found


def _opens_list(before: list[_Token]) -> bool:
    """A bracket after a name or a colon opens a list; anywhere else, an extension's name."""
    last = [token.text for token in before[-2:]]
    return bool(before) and (last[-1] == ":" or (before[-1].kind == WORD and last[:-1] != [":"]))


def _breaks_line(previous: _Token | None, token: _Token, around: _Token | None, awaiting: bool) -> bool:
    if previous is None or (around and around.inline) or token.text in (":", ",", ";") or awaiting:
        return False
    if previous is around or token.kind in (PUNCTUATION, END):
        return True
    # The items of a list, and the pieces of a string, keep their lines.
    continues = token.kind == STRING or (around is not None and around.text == "[")
    return not continues or bool(LINE_END.search(token.gap))


def _gap(previous: _Token | None, token: _Token, breaks: bool, margin: str, deeper: str, newline: str) -> str:
    """What goes before `token`: its comments, at most one blank line in a row, and its indentation."""
    first, *lines = LINE_END.split(token.gap)
    gap = "\ufeff" * first.startswith("\ufeff")
    comments = [found[0].rstrip() if (found := _COMMENT.search(line)) else "" for line in (first, *lines)]
    if previous is None:
        kept = re.sub(r"\n{3,}", "\n\n", "\n".join(comments).lstrip("\n"))
        return gap + kept.replace("\n", newline)
    if not breaks and not any(comments):
        tight = (
            token.text in (":", ",", ";", "]")
            or previous.text == "["
            or previous.text + token.text in ("{}", "<>")
        )
        return "" if tight else " "
    gap += f"  {comments[0]}" if comments[0] else ""
    blank = False
    for comment in comments[1 : None if token.kind == END else -1]:
        if comment:
            gap += newline * (1 + blank) + margin + deeper + comment
        blank = not comment
    edge = token.kind == END or bool(deeper) or (previous.text in ("{", "<", "[") and not any(comments))
    return gap + newline * (1 + (blank and not edge)) + margin
