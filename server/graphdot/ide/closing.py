"""Where a missing closing brace belongs."""

import re
from typing import NamedTuple

from graphdot.text.buffer import Buffer
from graphdot.text.edits import Edit, after, before, line_end
from graphdot.text.span import Span

_STRING = r""""(?:[^"\\\r\n]|\\.)*+"|'(?:[^'\\\r\n]|\\.)*+'"""
_LINE = re.compile(rf"(?P<margin>[ \t]*+)(?P<code>(?:[^#\r\n\"']++|{_STRING})*+)[^\r\n]*+")


class _Line(NamedTuple):
    margin: str
    # Without its comment.
    code: str
    code_end: int
    end: int


def closing(text: Buffer, opening: int, end: int, closer: str) -> Edit:
    """For what opens at `opening` and was read up to `end`. Indentation may show that the gap is sooner."""
    opener = "<" if closer == ">" else "{"
    start = opening - len(re.split(r"[\r\n]", before(text, opening))[-1])
    rest = re.match(r"[ \t]*#[^\r\n]*|", after(text, end))
    still_open: list[_Line] = []
    last = None
    is_indented = True
    for match in _LINE.finditer(text.slice(start, end + (rest.end() if rest else 0))):
        code = match["code"].rstrip()
        if not code:
            continue
        line = _Line(match["margin"], code, start + match.start("code") + len(code), start + match.end())
        if last and last.code.endswith(opener) and line.margin == last.margin and code[0] != closer:
            is_indented = False
        if is_indented and still_open and _is_outside(line, still_open[-1], closer):
            break
        bare = re.sub(_STRING, "", code)
        depth = bare.count(opener) - bare.count(closer)
        still_open = still_open[: max(len(still_open) + depth, 0)] + [line] * depth
        last = line
    if last is None or not still_open:
        return Edit(Span(end, end), closer)
    if still_open[-1] is last and not last.code.endswith(opener):
        return Edit(Span(last.code_end, last.code_end), f" {closer}")
    return Edit(Span(last.end, last.end), f"{line_end(text)}{still_open[-1].margin}{closer}")


def _is_outside(line: _Line, opened: _Line, closer: str) -> bool:
    if len(line.margin) == len(opened.margin):
        return not line.code.startswith(closer)
    return len(line.margin) < len(opened.margin)
