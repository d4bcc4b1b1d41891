"""What a parser has to say about text that it cannot take as written."""

from typing import Literal, NamedTuple

from graphdot.text.span import Span
from graphdot.text.wording import quoted

# Later stages know these two faults by their wording.
NEVER_CLOSED = "is never closed"
CLOSES_NOTHING = "closes nothing"
TYPOGRAPHIC_QUOTES = 'typographic quotes do not make a string; use straight quotes (")'


class SyntaxFault(NamedTuple):
    span: Span
    message: str
    code: str = "syntax"
    severity: Literal["error", "warning"] = "error"
    # Text that would mend it, in place of `span`.
    replacement: str | None = None
    # For a missing brace: how far from the start of `span` its message was read. `replacement` goes there.
    reach: int | None = None

    def shifted(self, by: int) -> "SyntaxFault":
        return self._replace(span=self.span.shifted(by))


def unclosed(span: Span, name: str, end: int, closer: str = "}") -> SyntaxFault:
    message = f"this {quoted(name)} {NEVER_CLOSED}: a '{closer}' is missing"
    return SyntaxFault(span, message, replacement=closer, reach=end - span.start)
