"""What a parser has to say about text that it cannot take as written."""

import difflib
from collections.abc import Iterable
from typing import Literal, NamedTuple

from graphdot.text.span import Span

# How alike two words must be, by difflib's ratio, for one to count as a misspelling of the other.
_SIMILARITY = 0.75


class Fault(NamedTuple):
    span: Span
    message: str
    code: str = "syntax"
    severity: Literal["error", "warning"] = "error"
    # Text that would mend it, in place of `span`.
    replacement: str | None = None

    def shifted(self, by: int) -> "Fault":
        return self._replace(span=self.span.shifted(by))


def closest(word: str, choices: Iterable[str]) -> str | None:
    """The choice of which `word` looks like a misspelling."""
    folded = {choice.lower(): choice for choice in choices if choice != word}
    lower = word[:200].lower()
    matches = difflib.get_close_matches(lower, folded, n=5, cutoff=_SIMILARITY)
    # Swapped letters cost short words too much of their ratio.
    letters = sorted(lower)
    swapped = [c for c in folded if len(c) == len(lower) and sorted(c) == letters and _swaps_two(lower, c)]
    return next((folded[match] for match in [*swapped, *matches]), None)


def quoted(text: str, limit: int = 80) -> str:
    """A piece of the user's text, fit for a one-line message."""
    text = text if len(text) <= limit else f"{text[: limit // 2]}…{text[-(limit // 2) :]}"
    return "'" + "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text) + "'"


def _swaps_two(a: str, b: str) -> bool:
    differing = [index for index, (x, y) in enumerate(zip(a, b, strict=True)) if x != y]
    return len(differing) == 2 and differing[1] - differing[0] == 1
