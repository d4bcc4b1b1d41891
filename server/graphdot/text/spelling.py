"""Finds the word that a misspelt one was meant to be."""

import difflib
from collections.abc import Iterable

# How alike two words must be, by difflib's ratio, for one to count as a misspelling of the other.
_SIMILARITY = 0.75


def closest(word: str, choices: Iterable[str]) -> str | None:
    """The choice of which `word` looks like a misspelling."""
    folded = {choice.lower(): choice for choice in choices if choice != word}
    lower = word[:200].lower()
    matches = difflib.get_close_matches(lower, folded, n=5, cutoff=_SIMILARITY)
    # Swapped letters cost short words too much of their ratio.
    letters = sorted(lower)
    swapped = [c for c in folded if len(c) == len(lower) and sorted(c) == letters and _swaps_two(lower, c)]
    restyled = [match for match in matches if bare(match) == bare(lower)]
    return next((folded[match] for match in [*restyled, *swapped, *matches]), None)


def bare(name: str) -> str:
    """What `transpose_b` and `transposeB` have in common."""
    return name.replace("_", "").lower()


def _swaps_two(a: str, b: str) -> bool:
    differing = [index for index, (x, y) in enumerate(zip(a, b, strict=True)) if x != y]
    return len(differing) == 2 and differing[1] - differing[0] == 1
