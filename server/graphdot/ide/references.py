"""The things that have names, and every place where each is written."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from graphdot.ide.snapshot import Snapshot
from graphdot.ide.targets import function_at, target_at
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Declared, Member, Node
from graphdot.text.span import Span


@dataclass(frozen=True)
class Symbol:
    """A `value` is what inputs refer to. A `label` is the name of a node that inputs never use."""

    kind: Literal["value", "function", "result", "label"]
    # Where it is defined; a function is its own graph.
    graph: Graph
    name: str
    member: Member | None = None


class Occurrence(NamedTuple):
    span: Span
    name: str
    defines: bool = False
    # For an input: who reads it, where, and as which of its inputs.
    graph: Graph | None = None
    member: Member | None = None
    slot: int | None = None


def symbol_at(model: Model, offset: int) -> Symbol | None:
    target = target_at(model, offset)
    if not (target and target.mark):
        function = function_at(model, offset)
        return Symbol("function", function, function.name) if function else None
    graph = target.graph
    member = target.member
    mark = target.mark
    if value := target.value:
        return Symbol("value", value.graph, value.symbol, value.producer) if value.symbol else None
    if mark.role in ("op", "function") and isinstance(member, Node):
        called = member.function(graph) if mark.role == "op" else graph.function(str(mark.key))
        return Symbol("function", called, called.name) if called else None
    if mark.role != "name":
        return None
    if member.defines and member.is_read_by_name:
        return Symbol("value", graph, member.defines[0], member)
    if isinstance(member, Declared):
        named = member.role in ("result", "output") and graph.kind == "function"
        return Symbol("result", graph, member.name) if named else None
    return Symbol("label", graph, member.name, member)


def definition(symbol: Symbol) -> Span | None:
    """None where the text does not define it, as for a weight in a companion."""
    graph, member = symbol.graph, symbol.member
    if symbol.kind == "function":
        return graph.body.name_span
    if symbol.kind == "result":
        member = next((m for m in graph.declared if m.role == "result" and m.name == symbol.name), None)
    if member is None:
        return None
    mark = member.defining_mark(member.defines.index(symbol.name)) if symbol.kind == "value" else ("name", 0)
    return graph.span(member, *mark)


def occurrences(snapshot: Snapshot, symbol: Symbol) -> list[Occurrence]:
    """In file order."""
    if symbol.kind == "value":
        graph = symbol.graph if symbol.graph.model is snapshot.model else snapshot.model.main
        return value_occurrences(snapshot, graph, {symbol.name})
    found = [Occurrence(span, symbol.name, True) for span in [definition(symbol)] if span]
    if symbol.kind == "function":
        found += _calls(symbol.graph)
        others = snapshot.naming.outside_mentions(
            snapshot.document.pages, symbol.graph, "function", {symbol.name}
        )
        found += [Occurrence(span, name) for name, span in others]
    elif symbol.kind == "result":
        found += _result_uses(symbol.graph, symbol.name)
    return _in_order(found)


def value_occurrences(snapshot: Snapshot, graph: Graph, symbols: Collection[str]) -> list[Occurrence]:
    """Of the values of `graph` with these symbols, there and in the subgraphs that do not shadow them."""
    found = [
        Occurrence(span, name)
        for name, span in snapshot.naming.outside_mentions(snapshot.document.pages, graph, "value", symbols)
    ]
    pending = [(graph, frozenset(symbols))]
    while pending:
        scope, wanted = pending.pop()
        for segment, _ in scope.body.segments:
            named = not (
                wanted.isdisjoint(segment.used)
                and wanted.isdisjoint(segment.definitions)
                and wanted.isdisjoint(segment.typed)
            )
            for member in segment.members:
                if named or (isinstance(member, Node) and member.mentions):
                    found += _in_member(scope, member, wanted)
        for _, inner in (named for owned in scope.subgraphs.values() for named in owned):
            pending.append((inner, wanted.difference(inner.definitions)))
    return _in_order(found)


def _in_member(graph: Graph, member: Member, wanted: frozenset[str]) -> Iterator[Occurrence]:
    for port, symbol in enumerate(member.defines):
        if symbol in wanted and (span := graph.span(member, *member.defining_mark(port))):
            yield Occurrence(span, symbol, True)
    for slot, ref in enumerate(member.refs) if not wanted.isdisjoint(member.uses) else ():
        if ref.symbol in wanted and (span := graph.symbol_span(member, slot)):
            yield Occurrence(span, ref.symbol, False, graph, member, slot)
    if isinstance(member, Node):
        for symbol in wanted.intersection(member.mentions):
            if span := graph.span(member, "mention", symbol):
                yield Occurrence(span, symbol, False, graph, member)
    elif isinstance(member, Declared) and member.role == "annotation" and member.name in wanted:
        yield from (
            Occurrence(span, member.name, False, graph, member)
            for span in [graph.span(member, "name")]
            if span
        )


def _calls(function: Graph) -> Iterator[Occurrence]:
    for graph in function.model.graphs:
        for node in graph.nodes if graph.root is function.root else ():
            called = [attribute for attribute, callee in node.callees(graph) if callee is function]
            for mark in node.marks if called else ():
                if (mark.role == "op" and "" in called) or (mark.role, mark.key) == (
                    "function",
                    function.name,
                ):
                    yield Occurrence(mark.span.shifted(graph.origin(node)), function.name)


def _result_uses(function: Graph, name: str) -> Iterator[Occurrence]:
    """The `ret` that binds it, and the `name` in `call:name:0`."""
    for member in function.declared:
        if member.role == "output" and member.name == name and (span := function.span(member, "name")):
            yield Occurrence(span, name)
    for graph in function.root.functions:
        for call in (node for node in graph.nodes if node.function(graph) is function):
            for user in graph.users(call.name):
                for slot, ref in enumerate(user.refs):
                    if (ref.symbol, ref.output) == (call.name, name) and (
                        span := graph.symbol_span(user, slot)
                    ):
                        yield Occurrence(Span(span.end + 1, span.end + 1 + len(name)), name)


def _in_order(found: list[Occurrence]) -> list[Occurrence]:
    """One text may stand for two members, as for an input and its initializer. A definition wins."""
    unique = {occurrence.span: occurrence for occurrence in sorted(found, key=lambda o: o.defines)}
    return [unique[span] for span in sorted(unique)]
