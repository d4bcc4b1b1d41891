"""Gathers added and removed ops into rewrites: these nine ops became that one.

A rewrite starts where an old op and a new one give the same value. It takes in the ops that serve only it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from graphdot.analysis.diff.compare import Comparison
from graphdot.analysis.diff.labelled import CONTROL, LabelledGraph
from graphdot.analysis.diff.matching import NONE, Matching
from graphdot.caching import kept_on
from graphdot.ir.graph import Graph
from graphdot.ir.members import Member, Node
from graphdot.view.partition import Partition


@dataclass(eq=False)
class Rewrite:
    """Either side may be empty. Producers come first."""

    old_graph: Graph
    new_graph: Graph
    old: list[Node] = field(default_factory=list)
    new: list[Node] = field(default_factory=list)


def rewrites_of(comparison: Comparison) -> list[Rewrite]:
    return kept_on(comparison, _rewrites)


def _rewrites(comparison: Comparison) -> list[Rewrite]:
    return [rewrite for matching in comparison.matchings for rewrite in _in_graph(matching)]


def _in_graph(matching: Matching) -> list[Rewrite]:
    old, new = matching.old, matching.new
    olds, news = _replaced(old, matching.forward, new), _replaced(new, matching.backward, old)
    joined = Partition[Member]()
    anchored = set[Member]()
    for a, b in _same_values(matching, olds, news) if olds and news else ():
        if a in olds and b in news and _is_quantizer(olds[a]) == _is_quantizer(news[b]):
            joined.join(olds[a], news[b])
            anchored |= {olds[a], news[b]}
    _take_in(old, olds, anchored, joined)
    _take_in(new, news, anchored, joined)
    removed, added = (_by_readers(*side, anchored, joined) for side in ((old, olds), (new, news)))
    for readers in removed.keys() & added.keys():
        if len(removed[readers]) == len(added[readers]) == 1:
            joined.join(removed[readers][0], added[readers][0])
    found: dict[Member, Rewrite] = {}
    for node in news.values():
        found.setdefault(joined.leader(node), Rewrite(old.graph, new.graph)).new.append(node)
    for node in olds.values():
        found.setdefault(joined.leader(node), Rewrite(old.graph, new.graph)).old.append(node)
    return list(found.values())


def _replaced(side: LabelledGraph, partners: list[int], other: LabelledGraph) -> dict[int, Node]:
    """The nodes that the other graph lacks, or has with another op type."""
    return {
        at: member
        for at in side.order
        if (partners[at] == NONE or side.traits[at].op != other.traits[partners[at]].op)
        and isinstance(member := side.members[at], Node)
    }


def _same_values(
    matching: Matching, olds: Mapping[int, Node], news: Mapping[int, Node]
) -> Iterator[tuple[int, int]]:
    """They are paired, or one reader reads them at the same place, or their results have one name."""
    old, new = matching.old, matching.new
    pairs = matching.pairs()
    for a, b in pairs:
        if a in olds:
            yield a, b
        before, after = _operands(old, a), _operands(new, b)
        if len(before) == len(after):
            yield from zip(before, after, strict=True)
    # Where an exporter has renumbered the tensors, an equal name means nothing.
    kept_names = sum(old.members[a].defines == new.members[b].defines for a, b in pairs)
    if 2 * kept_names >= len(pairs):
        producers = {name: a for a, node in olds.items() for name in node.defines if name}
        yield from ((producers[n], b) for b, node in news.items() for n in node.defines if n in producers)


def _operands(side: LabelledGraph, at: int) -> list[int]:
    links = (link for link in side.sources[at] if link.slot >= 0)
    return [link.other for link in links if not side.members[link.other].info.is_stored]


def _take_in(
    side: LabelledGraph, nodes: Mapping[int, Node], anchored: set[Member], joined: Partition[Member]
) -> None:
    """Readers go first, so that a chain follows its last op. Quantizers are told of apart from the rest."""
    for at, node in reversed(list(nodes.items())):
        readers = [link.other for link in side.targets[at] if link.slot != CONTROL]
        if node in anchored or not readers or not all(reader in nodes for reader in readers):
            continue
        reader = nodes[readers[0]]
        is_akin = node.info.is_stored or _is_quantizer(node) == _is_quantizer(reader)
        if is_akin and len({joined.leader(nodes[each]) for each in readers}) == 1:
            joined.join(node, reader)


def _by_readers(
    side: LabelledGraph, nodes: Mapping[int, Node], anchored: set[Member], joined: Partition[Member]
) -> dict[frozenset[Member], list[Node]]:
    """The ends of the rewrites that have one side, by the several rewrites that read them."""
    whole = {joined.leader(node) for node in anchored}
    found: dict[frozenset[Member], list[Node]] = {}
    for at, node in nodes.items():
        if joined.leader(node) not in whole and not (node.info.is_stored or _is_quantizer(node)):
            links = (link for link in side.targets[at] if link.port == 0)
            readers = frozenset(joined.leader(side.members[link.other]) for link in links)
            if len(readers) > 1:
                found.setdefault(readers, []).append(node)
    return found


def _is_quantizer(node: Node) -> bool:
    return node.info.category == "quantization"
