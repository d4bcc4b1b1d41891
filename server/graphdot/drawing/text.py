"""Makes users' text safe for DOT, and short enough for a box."""

import html
import os
import re
from collections import Counter
from collections.abc import Sequence

import graphviz

from graphdot.text.wording import cut, printable

# Graphviz refuses a string of 16 KB, and long before that a line is of no use to a reader.
_MAX_LINE = 200
_MAX_LINES = 40
_TOKEN = re.compile(r"[^\W_]+[\W_]*|[\W_]+")


def escape(text: str, *, markup: bool = False) -> str:
    """One line, which Graphviz will show as written: in a string or, with `markup`, in an HTML label."""
    text = cut(printable(text[: _MAX_LINE + 1]), _MAX_LINE).replace("\\", "\\\\")
    return html.escape(text) if markup else text.replace("&", "&amp;")


def lines(*texts: str) -> str:
    """The value of a label or a tooltip, with a line for each text that is not empty."""
    shown = [text for text in texts if text]
    if len(shown) > _MAX_LINES:
        shown[_MAX_LINES - 1 :] = [f"… {len(shown) - _MAX_LINES + 1:,} more"]
    value: str = graphviz.nohtml("\\n".join(map(escape, shown)))
    return value


def tooltip(*texts: str) -> str:
    """Like `lines`. Graphviz takes the escapes out of a tooltip twice."""
    return lines(*(printable(text[:_MAX_LINE]).replace("\\", "\\\\") for text in texts)) or " "


def shorten(names: Sequence[str], limit: int) -> list[str]:
    """Cuts siblings' names to `limit` characters, leaving out first the words that most of them share."""
    if all(len(name) <= limit for name in names):
        return list(names)
    distinct = dict.fromkeys(names)
    sharers = Counter(token for name in distinct for token in set(_TOKEN.findall(name)))
    short = {name: _without_common_words(name, sharers, limit) for name in distinct}
    clashes: dict[str, list[str]] = {}
    for name, text in short.items():
        clashes.setdefault(text, []).append(name)
    for alike in clashes.values():
        for name in alike if len(alike) > 1 else ():
            shared = len(os.path.commonprefix(alike))  # noqa: RUF071 - these are not paths
            start = max(shared - limit // 4, 0)
            short[name] = name if len(name) <= limit else cut("…" * bool(start) + name[start:], limit)
    return [short[name] for name in names]


def _without_common_words(name: str, sharers: Counter[str], limit: int) -> str:
    if len(name) <= limit:
        return name
    tokens = _TOKEN.findall(name)[-limit:]
    kept = list(tokens)
    # Among equals the first goes first, since a name ends in what is most its own.
    for index in sorted(range(len(tokens)), key=lambda n: -sharers[tokens[n]])[:-1]:
        kept[index] = "…"
        text = re.sub("[_…]*…", "…", "".join(kept))
        if len(text) <= limit:
            return text
    return cut(re.sub("…+", "…", "".join(kept)), limit)


def with_graph_attributes(dot: str, attributes: str) -> str:
    """They come last, so they override the graph's own, and no cluster inherits them."""
    return f"{dot.rstrip().removesuffix('}')}\tgraph [{attributes}]\n}}\n"
