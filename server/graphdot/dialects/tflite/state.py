"""The ops that a part needs for the sake of its variables and tables, though no tensor leads to them."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from graphdot.dialects.tflite.variables import resource_name
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Declared, Member, Node
from graphdot.ir.part import Part, called_functions


class WithState(NamedTuple):
    members: set[Member]
    # Whether an update for the next invocation is left out, since it needs an input that the part lacks.
    lacks_updates: bool


def with_state(part: Part) -> WithState:
    graph, kept = part.graph, set(part.members)
    used = {node: names for node in graph.nodes if (names := set(_resources(graph, node)))}
    updates = [node for node in used if any(map(_writes, _inside(graph, node)))]
    while True:
        users = [node for node in used if node in kept]
        count, lacks_updates = len(kept), False
        for update in (node for node in updates if node not in kept):
            affected = [graph.index(node) for node in users if used[node] & used[update]]
            if not affected:
                continue
            needed = _upstream(graph, update, part.cuts) - kept
            is_read_later = max(affected) > graph.index(update)
            if is_read_later or not any(isinstance(m, Declared) and m.role == "input" for m in needed):
                kept |= needed
            else:
                lacks_updates = True
        if len(kept) == count:
            setups = (node for node in graph.nodes if users and node.op == "CALL_ONCE")
            return WithState(kept.union(setups), lacks_updates)


def _writes(node: Node) -> bool:
    return node.info.assigns or node.op == "HASHTABLE_IMPORT"


def _is_handle(member: Member) -> bool:
    return member.info.is_variable or member.what == "HASHTABLE"


def _inside(graph: Graph, node: Node) -> Iterator[Node]:
    """Itself, and all that it runs."""
    yield node
    for called in called_functions(graph, [node]) if node.runs(graph) else ():
        yield from called.nodes


def _resources(graph: Graph, node: Node) -> Iterator[tuple[str, ...]]:
    """Those that it is given a handle of, and those that its subgraphs name."""
    if node.op == "CALL_ONCE" or _is_handle(node):
        return
    sources = [value.producer for value in node.data_inputs(graph) if value]
    for member in (*sources, *_inside(graph, node)):
        if isinstance(member, Node) and _is_handle(member):
            yield resource_name(member)


def _upstream(graph: Graph, node: Node, cuts: Collection[Value]) -> set[Member]:
    found: set[Member] = {node}
    pending = [node]
    while pending:
        for value in pending.pop().data_inputs(graph):
            if value and value not in cuts and value.producer not in found:
                found.add(value.producer)
                if isinstance(value.producer, Node):
                    pending.append(value.producer)
    return found
