"""Puts users' text, counts and lists into one line of a message or a label."""

from collections import Counter
from collections.abc import Sequence


def printable(text: str) -> str:
    """`text` with line breaks and other invisible characters written as escapes."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def quoted(text: str, limit: int = 80) -> str:
    return f"'{printable(cut_middle(text, limit))}'"


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def cut_start(text: str, limit: int) -> str:
    """For a name, which ends in what is most its own."""
    return text if len(text) <= limit else "…" + text[1 - limit :]


def cut_middle(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[-(limit // 2) :]}"


def counted(count: int, noun: str) -> str:
    """`1 node`, or `1,200 nodes`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def with_article(word: str) -> str:
    return f"{'an' if word.startswith(tuple('aeiou')) else 'a'} {word}"


def first_few(items: Sequence[str], limit: int = 20) -> str:
    """`a, b, …`"""
    return ", ".join(items[:limit]) + ", …" * (len(items) > limit)


def numbered(names: list[str]) -> list[str]:
    """Makes names unique by numbering the repeats."""
    taken = set(names)
    if len(taken) == len(names):
        return names
    counts: Counter[str] = Counter()
    unique = []
    for name in names:
        counts[name] += 1
        if counts[name] > 1:
            while f"{name}#{counts[name]}" in taken:
                counts[name] += 1
            name = f"{name}#{counts[name]}"
        unique.append(name)
    return unique
