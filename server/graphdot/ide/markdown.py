"""Keeps a user's text from acting as Markdown, and takes the markup out for a client that shows none."""

import re

from graphdot.text.wording import cut_middle, printable

_LONGEST_CODE = 200
_MARKUP = re.compile(
    r"""\\(?P<escaped>[!-/:-@\[-`{-~])
    | ^```\w*\n(?P<block>(?s:.*?))\n```$
    | (?P<fence>`+)(?P<code>.+?)(?<!`)(?P=fence)(?!`)
    | \*\* | ^\*(?=\w) | (?<=\.)\*$""",
    re.M | re.X,
)
_PROSE_MARKUP = re.compile(
    r"""^[ ]*```\w*\n(?P<block>(?s:.*?))\n[ ]*```$
    | (?P<fence>`+)(?P<code>[^`]+)(?P=fence)
    | (?<![\w\]])\[(?P<link>[^\[\]]+)\]\s?\([^\s()]*[./\#](?:[^\s()]|\([^\s()]*\))*\)
    | <(?P<address>https?://[^\s>]+)>
    | (?<![\w*)])(?P<stars>\*{1,2})(?P<emphasis>\w(?:[^*\n]*[^*\s])?)(?P=stars)(?![\w*])
    | (?<=[\w,.:;)`*])(?P<wrap>[ ]?\n)(?=[A-Za-z(`\[])""",
    re.M | re.X,
)


def code(text: str) -> str:
    """An inline code span, within which nothing is markup."""
    text = printable(cut_middle(text, _LONGEST_CODE))
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}" if text else ""


def plain(text: str) -> str:
    """Text with every character that could start markup, a link or an editor's icon escaped."""
    return re.sub(r"[\\`*_\[\]<>#!|~&$]|(?<=\w):(?=//)|(?<=www)\.", r"\\\g<0>", printable(text))


def without_markup(markdown: str) -> str:
    """Undoes `code`, `plain` and emphasis."""

    def shown(match: re.Match[str]) -> str:
        if match["code"] and "`" in match["code"]:
            return match["code"].strip(" ")
        return match["escaped"] or match["block"] or match["code"] or ""

    return _MARKUP.sub(shown, markdown)


def as_prose(markdown: str) -> str:
    """A framework's documentation as plain text, for a pane of any width. A link leaves its words."""

    def shown(match: re.Match[str]) -> str:
        if match["wrap"]:
            return " "
        if words := match["link"] or match["emphasis"]:
            return as_prose(words)
        return match["block"] or match["code"] or match["address"] or ""

    return _PROSE_MARKUP.sub(shown, markdown).strip("\n")
