"""Orders what a search finds for someone who looks at a picture, and adds the groups that it names."""

from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph
from graphdot.ir.members import Member, Node
from graphdot.text.wording import counted
from graphdot.view.groups import Group
from graphdot.view.model_view import ModelView
from graphdot.view.request import ViewOptions
from graphdot.view.search import Hit, SearchResult, matches, member_hit, plain_words, where

# How well a hit fits the query.
_NAME, _GROUP_NAME, _OP_TYPE, _PART, _OTHER = range(5)
# How near it is to what is on show.
_GROUP, _BOX, _FOLDED, _ELSEWHERE = range(4)


def search_picture(analysis: Analysis, options: ViewOptions, query: str, limit: int) -> SearchResult:
    view = ModelView(analysis.model, options, focused=False)
    shown = dict.fromkeys(view.shown_graphs())
    exact = query.strip().casefold()
    words = plain_words(query)

    def rank(graph: Graph, member: Member) -> tuple[int, int]:
        name = member.label.casefold()
        fit = _PART if all(word in name for word in words) else _OTHER
        fit = _NAME if name == exact else _OP_TYPE if member.what.casefold() == exact else fit
        if graph not in shown:
            return fit, _ELSEWHERE
        is_folded = view.folding(graph).is_folded(graph.wiring.position[member])
        return fit, _FOLDED if is_folded or member.info.is_stored else _BOX

    found: list[tuple[tuple[int, int], Graph, Member | Group]] = [
        (rank(graph, member), graph, member) for graph, member in matches(analysis, query)
    ]
    for graph in shown if words else ():
        for group in _groups(view, graph, words, limit):
            found.append(((_GROUP_NAME if _is_named(group, exact) else _PART, _GROUP), graph, group))
    found.sort(key=lambda hit: hit[0])
    hits = [
        _group_hit(graph, item) if isinstance(item, Group) else member_hit(analysis, graph, item)
        for _, graph, item in found[:limit]
    ]
    return {"total": len(found), "hits": hits}


def _groups(view: ModelView, graph: Graph, words: list[str], limit: int) -> list[Group]:
    """The outermost that have all the words. Only the way to each is arranged, and not the whole graph."""

    def has_words(path: str) -> bool:
        return all(word in path.casefold() for word in words)

    folding = view.folding(graph)
    firsts: dict[tuple[str, ...], int] = {}
    for at, node in enumerate(graph.nodes):
        if not folding.is_folded(at):
            firsts.setdefault(node.scope, at)
    # A node in each scope that has the words, while its parent has not.
    samples: dict[tuple[str, ...], int] = {}
    for scope, at in firsts.items():
        if len(samples) < limit and has_words("/".join(scope)):
            length = next(n for n in range(1, len(scope) + 1) if has_words("/".join(scope[:n])))
            samples.setdefault(scope[:length], at)
    found: dict[Group, None] = {}
    for at in samples.values():
        home = view.outline(graph).home(at)
        for group in home.lineage() if home else ():
            if group.kind in ("scope", "family") and (has_words(group.path) or has_words(group.stated_path)):
                found[group] = None
                break
    return list(found)


def _is_named(group: Group, name: str) -> bool:
    return any(
        f"/{path}".casefold().endswith(f"/{name.strip('/')}") for path in (group.path, group.stated_path)
    )


def _group_hit(graph: Graph, group: Group) -> Hit:
    ops = sum(isinstance(graph.wiring.members[at], Node) for at in group.positions)
    detail = " · ".join(filter(None, ["group", group.module_class, counted(ops, "op"), where(graph)]))
    return {"key": group.key, "graph": graph.id, "label": group.title, "detail": detail}
