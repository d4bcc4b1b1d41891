"""Lays ONNX's syntax out afresh. Only white space changes."""

import re

from graphdot.text.buffer import LINE_END

_OPAQUE = re.compile(r'"(?:[^"\\]|\\.)*"|(?:#|//).*|=>')


def format_onnx(text: str, indent: str, newline: str) -> str:
    """Indents each line by the brackets that are open. Lines are neither joined nor split."""
    lines, line_depths = [], list[int]()
    for raw in LINE_END.split(text.rstrip()):
        line = raw.strip()
        code = _OPAQUE.sub("", line)
        if code.count('"') % 2:
            # A string runs on to the next line, whose white space is part of it.
            return text
        level = line_depths[-1] + (code[:1] not in ("}", ">", ")", "]")) if line_depths else 0
        lines.append(indent * level + line if line else "")
        for bracket in re.findall(r"[{<(\[\])>}]", code):
            if bracket in "{<([":
                line_depths.append(level)
            elif line_depths:
                line_depths.pop()
    return newline.join([*lines, ""])
