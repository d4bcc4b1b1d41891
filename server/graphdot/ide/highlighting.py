"""Semantic tokens: what each name in a string stands for, which no grammar can tell."""

from itertools import islice
from typing import NamedTuple

from graphdot.ide.snapshot import Snapshot
from graphdot.ide.targets import Target, members_in
from graphdot.ir.members import Declared, Node
from graphdot.text.span import Span

TOKEN_TYPES = ("variable", "parameter", "function", "class", "property")
TOKEN_MODIFIERS = ("declaration", "readonly")

# A longer text is highlighted only by range, as the editor scrolls.
MOST_MEMBERS = 3000


class Token(NamedTuple):
    span: Span
    type: str
    modifiers: tuple[str, ...] = ()


def semantic_tokens(snapshot: Snapshot, span: Span) -> list[Token]:
    """In order, and without overlap."""
    found: dict[int, Token] = {}
    for graph, member, origin in islice(members_in(snapshot.model, span), MOST_MEMBERS):
        for mark in member.marks:
            at = mark.span.shifted(origin)
            if at.start < at.end and (token := _token(Target(graph, member, mark, at), at)):
                found.setdefault(at.start, token)
    return [found[start] for start in sorted(found)]


def _token(target: Target, span: Span) -> Token | None:
    assert target.mark
    role, member = target.mark.role, target.member
    if role in ("op", "function"):
        called = role == "function" or (isinstance(member, Node) and member.function(target.graph))
        return Token(span, "function" if called else "class")
    if role == "attribute":
        return Token(span, "property")
    value = target.value
    producer = value.producer if value else member if role == "name" else None
    if producer is None:
        return None
    modifiers = ("declaration",) * (producer is member) + ("readonly",) * bool(producer.constant)
    return Token(
        span,
        "parameter" if isinstance(producer, Declared) and producer.role == "input" else "variable",
        modifiers,
    )
