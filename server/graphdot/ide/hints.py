"""Inlay hints: each node's output types, and each input's formal name."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from graphdot.ide.snapshot import Snapshot
from graphdot.ide.targets import members_in
from graphdot.ir.graph import Graph
from graphdot.ir.members import Node
from graphdot.text.span import Span
from graphdot.text.wording import printable

# Some clients ask for the whole text, however long.
_MOST_NODES = 2000
_LISTED_OUTPUTS = 4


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
    def quote_at(offset: int) -> bool:
        return offset >= 0 and snapshot.text.slice(offset, offset + 1) in ("'", '"')

    spans = {(mark.role, mark.key): mark.span.shifted(origin) for mark in node.marks}
    # Where op types are the user's own, the text names each input already.
    for slot, formal in enumerate(node.input_names(graph) if node.catalogued else ()):
        if formal and node.inputs[slot] and (span := spans.get(("input", slot))):
            yield Hint(span.start - quote_at(span.start - 1), f"{printable(formal)}:", False)
    described: dict[Span, list[str]] = {}
    for port, of_type in enumerate(snapshot.analysis.output_types(graph, node)):
        if node.output_name(port) and (span := spans.get(node.defining_mark(port))):
            described.setdefault(span, []).append(printable(of_type.describe()))
    for span, types in described.items():
        if any(types):
            listed = [text or "?" for text in types[:_LISTED_OUTPUTS]]
            if len(types) > _LISTED_OUTPUTS:
                listed.append("…")
            yield Hint(span.end + quote_at(span.end), ", ".join(listed), True)
