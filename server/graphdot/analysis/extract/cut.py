"""Finds the part of a graph that lies between chosen values."""

from collections.abc import Callable, Collection, Iterable, Sequence

from graphdot.errors import InvalidGraph, InvalidOption, NodeNotFound
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Declared, Member, Node, Ref
from graphdot.ir.op_info import OpInfo
from graphdot.ir.part import Part
from graphdot.text.spelling import closest

# Suggesting a name compares it with every other, which is too slow past this many.
_MAX_NAMES_SEARCHED = 5000


def find_values(graph: Graph, name: str) -> list[Value]:
    """A tensor's name, a node's, or that of an input or output in a signature."""
    ref = graph.model.parse_ref(name)
    value = None if ref.control else graph.resolve(ref)
    if value and value.graph is graph:
        count = value.producer.output_count(graph)
        if value.port < 0 or (count is not None and value.port >= count):
            raise NodeNotFound(f"{value.producer.label!r} has no output {max(value.port, ref.port)}")
        return [value]
    for node in graph.nodes:
        if name and node.name == name:
            return [Value(graph, node, port) for port, output in enumerate(node.defines) if output]
    for alias in (*graph.inputs, *graph.outputs):
        ref_to = alias.refs[0] if alias.refs else Ref(alias.name)
        if name in (alias.name, *alias.aliases) and (value := graph.resolve(ref_to)):
            return [value]
    for other in graph.model.graphs:
        if other is not graph and (other.definition(ref.symbol) or any(n.name == name for n in other.nodes)):
            raise _inside_error(other, name)
    names = graph.definitions if len(graph.definitions) <= _MAX_NAMES_SEARCHED else ()
    close = f"; did you mean {near!r}?" if (near := closest(name, names)) else ""
    raise NodeNotFound(f"no tensor or node is named {name!r}{close}")


def _inside_error(graph: Graph, name: str) -> InvalidOption:
    if graph.parent and graph.body.signature_keys:
        signature = graph.body.signature_keys[0]
        return InvalidOption(
            f"{name!r} is in the signature {signature!r}; a part must lie within one signature"
        )
    outermost = "another meta graph" if graph.id else "the main graph"
    where = f"the {graph.kind} {graph.id!r}" if graph.parent else outermost
    return InvalidOption(f"{name!r} is inside {where}; a part must lie within one graph")


def between(analysis: Analysis, graph: Graph, inputs: Sequence[Value], outputs: Sequence[Value]) -> Part:
    """The graph's own inputs stay as far as the outputs need them."""
    wiring = graph.wiring
    cut = {(wiring.position[value.producer], value.port) for value in inputs}
    ends = [(wiring.position[value.producer], value.port) for value in outputs]
    kept = _upstream(graph, [at for at, port in ends if (at, port) not in cut], cut, ())
    kept = _upstream(graph, kept, cut, _awaitable(graph, kept, cut))
    read = {(e.source, e.port) for at in kept for e in wiring.incoming[at] if e.kind != "control"}
    for value in inputs:
        if (wiring.position[value.producer], value.port) not in {*read, *ends}:
            raise InvalidOption(f"the outputs do not depend on the input {value.name!r}")
    for loose in wiring.dangling:
        if loose.target in kept and not loose.ref.control:
            where = "is in the companion file" if graph.resolve(loose.ref) else "is not defined"
            reader = wiring.members[loose.target].label
            raise InvalidGraph(f"{reader!r} reads {loose.ref.symbol!r}, which {where}")
    for cycle in wiring.cycles:
        if all(edge.source in kept and (edge.source, edge.port) not in cut for edge in cycle):
            raise InvalidGraph(f"the part has a cycle: {wiring.describe_cycle(cycle)}")
    return Part(
        graph,
        [wiring.members[at] for at in wiring.order if at in kept],
        {value: analysis.type_of(value) for value in inputs},
        {value: analysis.type_of(value) for value in outputs},
    )


def boundary(graph: Graph, members: Collection[Member]) -> tuple[list[Value], list[Value]]:
    """The data that enters a selection, and what leaves it or is read by nothing. Weights come along."""
    wiring = graph.wiring
    inside = {wiring.position[member] for member in members}
    constant = constant_members(graph, lambda info: info.is_foldable)
    entering = set()
    leaving = set()
    for at in inside - constant or inside:
        member = wiring.members[at]
        sources = [e for e in wiring.incoming[at] if e.kind != "control" and e.source not in inside]
        if isinstance(member, Declared) and not member.defines:
            leaving |= {(edge.source, edge.port) for edge in sources}
            continue
        entering |= {(edge.source, edge.port) for edge in sources if edge.source not in constant}
        read = [edge for edge in wiring.outgoing[at] if edge.kind != "control"]
        if isinstance(member, Node) and member.output_count(graph) != 0:
            leaving |= {(at, e.port) for e in read if e.target not in inside} if read else {(at, 0)}
    # With a gap in the selection, what only feeds the gap is an output, and what comes back is an input.
    inputs, outputs = (
        [Value(graph, wiring.members[at], port) for at, port in sorted(ends)] for ends in (entering, leaving)
    )
    return inputs, outputs


def on_the_way(graph: Graph, first: Collection[Member], last: Collection[Member]) -> list[Member]:
    """Both ends, and every member on a path from one to the other."""
    wiring = graph.wiring
    starts, ends = (
        {wiring.position[m] for m in members if m in wiring.position} for members in (first, last)
    )
    for a, b in ((starts, ends), (ends, starts)):
        if found := wiring.reachable(a) & wiring.reachable(b, upstream=True):
            return [wiring.members[at] for at in sorted(found | starts | ends)]
    raise InvalidOption("no path leads from the start of the part to its end")


def _upstream(
    graph: Graph, starts: Iterable[int], cut: set[tuple[int, int]], awaitable: Collection[int]
) -> set[int]:
    found = set(starts)
    pending = list(found)
    while pending:
        for edge in graph.wiring.incoming[pending.pop()]:
            is_needed = edge.source in awaitable if edge.kind == "control" else edge[:2] not in cut
            if is_needed and edge.source not in found:
                found.add(edge.source)
                pending.append(edge.source)
    return found


def _awaitable(graph: Graph, kept: set[int], cut: set[tuple[int, int]]) -> set[int]:
    """The nodes that a control input may bring along: they do something, and need nothing behind a cut."""
    wiring = graph.wiring
    behind = {at for at, _ in cut} - kept
    for at in wiring.order if cut else ():
        member = wiring.members[at]
        if at not in kept and (
            member.info.is_input
            or any(
                e.source in behind and e.kind != "control" and e[:2] not in cut for e in wiring.incoming[at]
            )
        ):
            behind.add(at)
    constants = constant_members(graph, lambda info: info.passes_through, unconditional=True)
    return set(range(len(graph.nodes))) - behind - constants


def constant_members(
    graph: Graph, through: Callable[[OpInfo], bool], *, unconditional: bool = False
) -> set[int]:
    wiring, found = graph.wiring, set[int]()
    for at in wiring.acyclic_order:
        member = wiring.members[at]
        edges = [edge for edge in wiring.incoming[at] if unconditional or edge.kind != "control"]
        if not isinstance(member, Node):
            is_constant = isinstance(member, Declared) and member.role == "initializer"
        else:
            is_constant = (member.info.is_stored or (through(member.info) and bool(edges))) and all(
                edge.source in found for edge in edges
            )
        if is_constant:
            found.add(at)
    return found
