"""Removes one node and connects its consumers to its input, keeping the graph's inputs and outputs."""

from graphdot.errors import Refused
from graphdot.ide.references import Occurrence, value_occurrences
from graphdot.ide.rename import is_within
from graphdot.ide.snapshot import Snapshot
from graphdot.inference.facts import contradicts
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Declared, Member, Node, Ref
from graphdot.text.edits import Edit, deletions
from graphdot.text.wording import quoted


def main_input(graph: Graph, node: Node) -> Value | None:
    """The first input that is computed rather than constant."""
    values = [value for value in node.data_inputs(graph) if value and value.producer is not node]
    computed = (value for value in values if not value.producer.constant)
    return next(computed, values[0] if values else None)


def bypass(snapshot: Snapshot, graph: Graph, node: Node, source: Value) -> list[Edit]:
    """Raises `Refused` where that would break the graph or change its interface."""
    _check_removable(graph, node, source)
    snapshot.naming.check_rewritable(graph, node.defines)
    found = value_occurrences(snapshot, graph, set(node.defines) - {""})
    uses = [at for at in found if not at.defines and at.member is not node]
    for at in uses:
        _check_port(graph, node, at)
    if any(_is_output(at.member) or (at.member and at.member.info.is_output) for at in uses) or _is_last(
        graph, node
    ):
        _check_same_type(snapshot, graph, node, source)
    if any(_is_output(at.member) and _bears_name(at) for at in uses) or _is_last(graph, node):
        return _hand_name_over(snapshot, graph, node, source, uses)
    return _rewire(snapshot, graph, node, source, uses)


def _check_removable(graph: Graph, node: Node, source: Value) -> None:
    label = quoted(node.label)
    extent = graph.span(node)
    if any(ref.control for ref in node.refs):
        raise Refused(f"{label} has control inputs, whose order would be lost")
    fed = (member.refs[0].symbol for member in graph.declared if member.role == "input" and member.refs)
    if node.info.is_input or not set(node.defines).isdisjoint(fed):
        raise Refused(f"{label} is an input of the graph")
    if node.info.is_output:
        raise Refused(f"{label} is an output of the graph")
    if node.info.loop_depth_change or _closes_loop(graph, node, source):
        raise Refused(f"{label} holds a loop together")
    spans = filter(None, map(graph.span, (*graph.inputs, *graph.outputs)))
    if extent and any(extent.start <= span.start and span.end <= extent.end for span in spans):
        raise Refused(f"{label} is the whole model")
    for symbol in node.uses if node.forbids_unread else ():
        if symbol != source.symbol and all(user is node for user in graph.users(symbol)):
            raise Refused(f"nothing but {label} reads {quoted(symbol)}, which must be read")


def _closes_loop(graph: Graph, node: Node, source: Value) -> bool:
    """Whether an edge that may lead backwards would be replaced by one that may not."""
    wiring, position = graph.wiring, graph.wiring.position[node]
    if any(
        e.kind == "back" and wiring.members[e.source] is source.producer for e in wiring.incoming[position]
    ):
        return True
    closed = ((wiring.members[e.target], e.slot) for e in wiring.outgoing[position] if e.kind == "back")
    return any(
        isinstance(user, Node) and not user.is_back_edge(slot, source.producer) for user, slot in closed
    )


def _check_port(graph: Graph, node: Node, at: Occurrence) -> None:
    if at.member is None or at.slot is None:
        return
    ref = at.member.ref(at.slot)
    if not ref.control and node.port(ref, graph):
        reading = f"{quoted(at.member.label)} reads {quoted(at.member.inputs[at.slot])}"
        raise Refused(f"{reading}, for which nothing can stand in")


def _is_output(member: Member | None) -> bool:
    return isinstance(member, Declared) and member.role == "output"


def _bears_name(at: Occurrence) -> bool:
    """Whether callers know the output by its value's name, and not by an alias, as in a signature."""
    return bool(at.graph and at.member and all(mark.role != "name" for mark in at.member.marks))


def _is_last(graph: Graph, node: Node) -> bool:
    """A graph that declares no outputs is asked for them by the names of its last nodes."""
    if graph.kind != "main" or graph.outputs or not node.is_read_by_name:
        return False
    return not any(isinstance(user, Node) for user in graph.users(node.name))


def _check_same_type(snapshot: Snapshot, graph: Graph, node: Node, source: Value) -> None:
    was = snapshot.analysis.type_of(Value(graph, node, 0))
    now = snapshot.analysis.type_of(source)
    if (was.dtype and now.dtype and was.dtype != now.dtype) or contradicts(was.shape, now.shape):
        raise Refused(f"an output of the graph would change from {was.describe()} to {now.describe()}")


def _hand_name_over(
    snapshot: Snapshot, graph: Graph, node: Node, source: Value, uses: list[Occurrence]
) -> list[Edit]:
    """The value that takes the node's place takes its name too."""
    name, producer = node.defines[0], source.producer
    snapshot.naming.check_returnable(graph, source)
    snapshot.naming.check_rewritable(graph, [source.symbol])
    renamed = value_occurrences(snapshot, graph, {source.symbol})
    is_public = any(_is_output(at.member) and _bears_name(at) for at in renamed)
    is_computed = isinstance(producer, Node) and source.graph is graph and not producer.info.is_input
    nested = (inner for inner in snapshot.model.graphs if is_within(inner, graph))
    if (
        is_public
        or not is_computed
        or not _can_be_named(snapshot, graph, node, source)
        or any(inner.definition(name) for inner in nested)
    ):
        raise Refused(
            f"{quoted(name)} is an output of the graph, and {quoted(source.name)} cannot take its name"
        )
    edits, removed = [], [graph.span(node)]
    for at in renamed:
        if at.graph and _is_annotation(at.member):
            assert at.member
            removed.append(at.graph.span(at.member))
        elif at.member is not node:
            edits.append(snapshot.name_edit(at.span, snapshot.naming.display_name(name)))
    for at in uses:
        if at.graph and at.member and _is_annotation(at.member) and at.name != name:
            removed.append(at.graph.span(at.member))
    return sorted([*edits, *deletions(snapshot.text, filter(None, removed))])


def _can_be_named(snapshot: Snapshot, graph: Graph, node: Node, source: Value) -> bool:
    name, producer = node.defines[0], source.producer
    if not node.is_read_by_name:
        return snapshot.naming.renamed_symbol(source.symbol, snapshot.naming.display_name(name)) == name
    # The node itself is renamed. A checkpoint knows a variable by its name, and callers the last nodes.
    is_alone = all(user is node for user in graph.users(source.symbol))
    others = {ref.symbol for ref in node.refs} - {source.symbol}
    return (
        is_alone
        and source.port == 0
        and bool(producer.inputs)
        and all(_is_still_needed(graph, node, symbol) for symbol in others)
    )


def _is_still_needed(graph: Graph, node: Node, symbol: str) -> bool:
    """Whether it will not turn into a last node that looks like an output."""
    value = graph.resolve(Ref(symbol))
    return not (value and value.producer.inputs) or any(user is not node for user in graph.users(symbol))


def _is_annotation(member: Member | None) -> bool:
    return isinstance(member, Declared) and member.role == "annotation"


def _rewire(
    snapshot: Snapshot, graph: Graph, node: Node, source: Value, uses: list[Occurrence]
) -> list[Edit]:
    edits, removed = [], [graph.span(node)]
    for at in uses:
        scope, user = at.graph, at.member
        if scope and user and _is_annotation(user):
            removed.append(scope.span(user))
            continue
        span, name = at.span, snapshot.naming.display_name(source.symbol)
        symbol = snapshot.naming.renamed_symbol(at.name, name)
        if scope and user and at.slot is not None and not user.ref(at.slot).control:
            span = scope.span(user, "input", at.slot) or span
            name = source.producer.reference(source.port, source.graph)
        seen = scope.resolve(Ref(symbol)) if scope else source
        if seen is None or seen.producer is not source.producer:
            raise Refused(f"{quoted(name)} means something else where {quoted(node.label)} is read")
        edits.append(snapshot.name_edit(span, name))
    return sorted([*edits, *deletions(snapshot.text, filter(None, removed))])
