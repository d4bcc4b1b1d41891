"""Searches two compared models: all of the new one, and what was removed from the old one."""

import sys

from graphdot.analysis.diff.compare import Comparison
from graphdot.errors import NodeNotFound
from graphdot.ir.analysis import Analysis
from graphdot.view.diff.merged import REMOVED_PREFIX
from graphdot.view.search import Hit, SearchResult, search


def search_both(comparison: Comparison, new: Analysis, query: str, limit: int) -> SearchResult:
    """A hit's detail starts with its status, if it has one. What was removed comes last."""
    kept = search(new, query, limit)
    new_graphs = {graph.id: graph for graph in comparison.new.graphs}
    statuses = {new_graphs[c.graph].keys[c.new]: c.status for c in comparison.changes if c.new}
    hits = [_with_status(hit, statuses.get(hit["key"], "")) for hit in kept["hits"]]
    removed: list[Hit] = [
        {**_with_status(hit, "removed"), "key": REMOVED_PREFIX + hit["key"]}
        for hit in _removed_hits(comparison, query)
    ]
    # Neither model's hits may crowd the other's out.
    room = max(limit - len(removed), limit - limit // 2)
    return {"total": kept["total"] + len(removed), "hits": [*hits[:room], *removed][:limit]}


def _removed_hits(comparison: Comparison, query: str) -> list[Hit]:
    graphs = {graph.id: graph for graph in comparison.old.graphs}
    gone = {graphs[c.graph].keys[c.old] for c in comparison.changes if c.old and not c.new}
    try:
        hits = search(Analysis(comparison.old), query, sys.maxsize)["hits"] if gone else []
    except NodeNotFound:
        # The query names something that only the new model has.
        return []
    return [hit for hit in hits if hit["key"] in gone]


def _with_status(hit: Hit, status: str) -> Hit:
    return {**hit, "detail": f"{status} · {hit['detail']}"} if status else hit
