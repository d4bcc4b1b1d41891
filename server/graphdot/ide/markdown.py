"""Keeps a user's text from acting as Markdown."""

import re

from graphdot.text.wording import cut_middle, printable

_LONGEST_CODE = 200


def code(text: str) -> str:
    """An inline code span, within which nothing is markup."""
    text = printable(cut_middle(text, _LONGEST_CODE))
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}" if text else ""


def plain(text: str) -> str:
    """Text with every character that could start markup, a link or an editor's icon escaped."""
    return re.sub(r"[\\`*_\[\]<>#!|~&$]|(?<=\w):(?=//)|(?<=www)\.", r"\\\g<0>", printable(text))
