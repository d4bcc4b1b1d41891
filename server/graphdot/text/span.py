"""A stretch of text."""

from typing import NamedTuple


class Span(NamedTuple):
    """Offsets in code points; `end` is exclusive."""

    start: int
    end: int

    def shifted(self, by: int) -> "Span":
        return Span(self.start + by, self.end + by)

    def touches(self, offset: int) -> bool:
        """A cursor just past the last character still counts as on it."""
        return self.start <= offset <= self.end
