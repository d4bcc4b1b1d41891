"""The lines of a Python file, each with the function that it is in.

It goes by indentation and not by `ast`, which fails while the user types and on a newer Python's syntax.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from graphdot.text.buffer import LINE_END

_STRING_OR_COMMENT = re.compile(
    r"""\#[^\n]*
    | (?P<long>'''|\"\"\") (?:\\.|[^\\])*? (?P=long)
    | (?P<short>['"]) (?:\\.|[^\\\n])*? (?P=short)""",
    re.VERBOSE | re.DOTALL,
)
_HEADER = re.compile(r"\s*(?:async\s+)?(?:(?P<kind>def|class)\s+(?P<name>\w+)|(?:for|while)\b)")
_COMPREHENSION = re.compile(r"\bfor\b")


@dataclass(eq=False)
class Function:
    name: str
    # The class that it is a method of; empty for none.
    owner: str = ""
    # From 1, without those of nested functions.
    lines: list[int] = field(default_factory=list)


class Line(NamedTuple):
    # As `comparable` gives it; empty for a blank line or a comment.
    code: str
    # The columns between which it has code.
    start: int
    end: int
    function: Function
    is_in_loop: bool


class _Block(NamedTuple):
    indent: int
    function: Function
    # The class whose body this is.
    owner: str = ""
    is_loop: bool = False


class PythonText:
    def __init__(self, text: str) -> None:
        text = LINE_END.sub("\n", text)
        self.written = text.split("\n")
        self.functions = [Function("<module>")]
        self.lines: list[Line] = []
        blocks = [_Block(-1, self.functions[0])]
        brackets, is_continued = 0, False
        for written, bare in zip(self.written, _STRING_OR_COMMENT.sub(_blank, text).split("\n"), strict=True):
            start, end = len(bare) - len(bare.lstrip()), len(bare.rstrip())
            header = _HEADER.match(bare)
            # A bracket that the user has yet to close ends at the next definition.
            if header and header["kind"]:
                brackets, is_continued = 0, False
            if end and not (brackets or is_continued):
                while blocks[-1].indent >= start:
                    blocks.pop()
                if header:
                    blocks.append(self._entered(blocks[-1], start, header["kind"], header["name"]))
            brackets = max(brackets + sum(map(bare.count, "([{")) - sum(map(bare.count, ")]}")), 0)
            is_continued = bare.endswith("\\")
            is_in_loop = blocks[-1].is_loop or bool(_COMPREHENSION.search(bare))
            self.lines.append(Line(_squeezed(written[:end]), start, end, blocks[-1].function, is_in_loop))
            blocks[-1].function.lines.append(len(self.lines))

    def line(self, number: int) -> Line | None:
        """From 1."""
        return self.lines[number - 1] if 0 < number <= len(self.lines) else None

    def _entered(self, outer: _Block, indent: int, kind: str | None, name: str) -> _Block:
        if kind == "def":
            self.functions.append(Function(name, outer.owner))
            return _Block(indent, self.functions[-1])
        return _Block(indent, outer.function, name if kind else "", is_loop=not kind)


def comparable(line: str) -> str:
    """A line without what a formatter or a remark changes: spaces, the kind of quotes, and its comment."""
    return _squeezed(line[: len(_STRING_OR_COMMENT.sub(_blank, line).rstrip())])


def _squeezed(code: str) -> str:
    return "".join(code.split()).replace("'", '"')


def _blank(match: re.Match[str]) -> str:
    """Keeps every column. A string stays code, and its further lines continue its first."""
    if match[0].startswith("#"):
        return " " * len(match[0])
    *continued, last = match[0].split("\n")
    return "\n".join([*("\\" * max(len(line), 1) for line in continued), "_" * len(last)])
