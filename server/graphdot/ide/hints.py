"""Inlay hints: each node's output types, and each input's formal name."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from graphdot.analysis.size_names import size_names
from graphdot.ide.snapshot import Snapshot
from graphdot.ide.targets import members_in
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph
from graphdot.ir.members import Node
from graphdot.ir.types import ValueType
from graphdot.text.span import Span
from graphdot.text.wording import printable

# Some clients ask for the whole text, however long.
_MOST_NODES = 2000
_LISTED_OUTPUTS = 4
# Room for the punctuation between a field's name and its value.
_FIELD_GAP = 8
_QUOTES = ("'", '"')


class Hint(NamedTuple):
    offset: int
    label: str
    is_type: bool


def inlay_hints(snapshot: Snapshot, span: Span) -> list[Hint]:
    members = islice(members_in(snapshot.model, span), _MOST_NODES)
    hints = (
        hint
        for graph, node, origin in members
        if isinstance(node, Node)
        for hint in _hints(snapshot, graph, node, origin)
    )
    return sorted(hint for hint in hints if span.touches(hint.offset))


def _hints(snapshot: Snapshot, graph: Graph, node: Node, origin: int) -> Iterator[Hint]:
    def is_at(offset: int, *signs: str) -> bool:
        return offset >= 0 and snapshot.text.slice(offset, offset + 1) in signs

    spans = {(mark.role, mark.key): mark.span.shifted(origin) for mark in node.marks}
    # Where op types are the user's own, the text names each input already.
    for slot, formal in enumerate(node.input_names(graph) if node.catalogued else ()):
        if formal and node.inputs[slot] and (span := spans.get(("input", slot))):
            # Within an XML tag's bracket it would read as a namespace.
            start = span.start - is_at(span.start - 1, *_QUOTES, "<")
            if not _follows_field(snapshot, start, formal):
                yield Hint(start, f"{printable(formal)}:", False)
    described: dict[Span, list[str]] = {}
    for port, of_type in enumerate(snapshot.analysis.output_types(graph, node)):
        if node.output_name(port) and (span := spans.get(node.defining_mark(port))):
            text = _measured(snapshot.analysis, graph, node.output_name(port), of_type)
            described.setdefault(span, []).append(printable(text))
    for span, types in described.items():
        if any(types):
            listed = [text or "?" for text in types[:_LISTED_OUTPUTS]]
            if len(types) > _LISTED_OUTPUTS:
                listed.append("…")
            yield Hint(span.end + is_at(span.end, *_QUOTES), ", ".join(listed), True)


def _measured(analysis: Analysis, graph: Graph, name: str, of_type: ValueType) -> str:
    """What a run found stands in for what was inferred, until it is stale."""
    overlay = analysis.overlay
    found = overlay.hints.get(name) if overlay and graph is analysis.model.main else None
    if overlay and found and not overlay.stale:
        return found
    inferred = _brief(analysis, of_type).describe()
    return f"{inferred} (stale: {found})".strip() if found else inferred


def _follows_field(snapshot: Snapshot, start: int, name: str) -> bool:
    """Whether the text has this name just before, so that a hint would read `input: input:`."""
    before = snapshot.text.slice(max(start - len(name) - _FIELD_GAP, 0), start)
    return re.search(rf'\b{re.escape(name)}"?\s*:[\s\[]*$', before) is not None


def _brief(analysis: Analysis, of_type: ValueType) -> ValueType:
    # Short names may take a look at the whole model, which must not hold up typing.
    if analysis.pending or not of_type.shape:
        return of_type
    return of_type._replace(shape=size_names(analysis).shortened(of_type.shape))
