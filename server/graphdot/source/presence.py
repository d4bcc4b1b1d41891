"""Tells cheaply whether a model records its source, so that one which does not costs nothing more."""

from collections.abc import Sequence
from typing import TypeVar

from graphdot.ir.graph import Model

T = TypeVar("T")

_SEGMENTS = 4
_NODES = 64


def has_source(model: Model) -> bool:
    """Exporters record it for nearly every node or for none, so a sample of each graph tells."""
    return any(
        node.source
        for graph in model.graphs
        for segment, _ in _spread(graph.body.segments, _SEGMENTS)
        for node in _spread(segment.nodes, _NODES)
    )


def _spread(items: Sequence[T], count: int) -> Sequence[T]:
    return items[:: max(len(items) // count, 1)]
