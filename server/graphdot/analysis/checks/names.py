"""Checks that each name is defined once, and that each input finds its value."""

import heapq
import operator
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from graphdot.caching import kept_on
from graphdot.cancel import CancelToken
from graphdot.dialects.registry import dialect_of
from graphdot.ir.graph import Graph
from graphdot.ir.members import Declared, Member, Node, Ref, Segment
from graphdot.ir.problems import Finding, Fix, Problem, defined_again, problem_at
from graphdot.protobuf.tokens import escape
from graphdot.text.spelling import closest
from graphdot.text.wording import counted, quoted

# Looking for a similar name takes a pass over all names, so a flood of unknown ones gets only some hints.
_SUGGESTIONS = 25
_NAMES_COMPARED_IN_FULL = 500


def check_duplicates(graph: Graph) -> Iterator[Problem]:
    segments = [segment for segment, _ in graph.body.segments]
    if sum(segment.definition_count for segment in segments) != len(graph.definitions):
        first: dict[str, list[tuple[Member, int]]] = {}
        for member in (member for segment in segments for member in segment.members):
            for port, symbol in enumerate(member.defines):
                earlier = first.setdefault(symbol, [])
                if symbol and (clash := next((e for e in earlier if _clashes(e[0], member)), None)):
                    yield _duplicate(graph, member, port, *clash)
                else:
                    earlier.append((member, port))
    for function in graph.functions:
        other = graph.function(function.body.call_name)
        if other and other is not function and other.proto != function.proto:
            message = f"the function {quoted(function.name)} is defined twice, in different ways"
            related = ("the first definition", other.body.name_span) if other.body.name_span else None
            yield Problem(
                "duplicate-name", "error", message, function.body.name_span, function, related=related
            )


def check_inputs(graph: Graph, *, weights_elsewhere: bool, cancel: CancelToken) -> Iterator[Problem]:
    outer = graph.outer
    unknown = {symbol for symbol in graph.body.captured if not (outer and outer.resolve(Ref(symbol)))}
    hints: dict[str, str | None] = {}
    excused: list[tuple[Member, int]] = []
    for segment, _ in graph.body.segments if unknown else ():
        cancel.check()
        for member in () if unknown.isdisjoint(segment.used) else segment.members:
            # Savers and collections of pruned graphs go on naming nodes that are gone, and no loader minds.
            if isinstance(member, Declared) and member.role == "mention" and graph.kind == "main":
                continue
            for slot, ref in enumerate(member.refs):
                if (
                    ref.symbol in unknown
                    and weights_elsewhere
                    and dialect_of(graph.model).may_be_weight(member, slot)
                ):
                    excused.append((member, slot))
                elif ref.symbol in unknown:
                    if ref.symbol not in hints:
                        hints[ref.symbol] = (
                            _similar_name(graph, member, ref.symbol) if len(hints) < _SUGGESTIONS else None
                        )
                    yield _unknown_input(graph, member, slot, hints[ref.symbol])
    if excused:
        message = (
            f"{counted(len(excused), 'input')} seem to be weights kept in another file, as for OpenCV;"
            " put that .pb in this folder, or name it with the setting graphdot.companion or --companion"
        )
        yield problem_at(graph, excused[0][0], "missing-companion", message, "input", excused[0][1])


def check_colocation(graph: Graph) -> Iterator[Problem]:
    """TensorFlow refuses to import a main graph with a node that is placed with one that it lacks."""
    for segment, _ in graph.body.segments if graph.kind == "main" else ():
        for node, name in kept_on(segment, _mentions):
            if name not in graph.definitions:
                message = f"{quoted(node.label)} is placed with {quoted(name)}, which nothing defines"
                yield problem_at(graph, node, "unknown-input", message, "mention", name)


def _mentions(segment: Segment) -> list[tuple[Node, str]]:
    return [(node, name) for node in segment.nodes for name in node.mentions]


def check_results(graph: Graph) -> Iterator[Problem]:
    """Each formal result of a function must be bound to a value."""
    results = (
        [member for member in graph.declared if member.role == "result"] if graph.kind == "function" else []
    )
    if not results:
        return
    bound = {member.name: member for member in graph.declared if member.role == "output"}
    names = {result.name for result in results}
    strays = [member for name, member in bound.items() if name not in names]
    # A function without any body only declares its signature.
    for result in (r for r in results if r.name not in bound and (bound or len(graph))):
        if strays:
            stray = strays.pop(0)
            message = f"the function has no result {quoted(stray.name)}"
            yield problem_at(graph, stray, "unknown-input", message, suggestion=result.name)
        else:
            yield problem_at(graph, result, "unknown-input", f"no 'ret' gives {quoted(result.name)} a value")


def _clashes(earlier: Member, later: Member) -> bool:
    roles = {member.role if isinstance(member, Declared) else "node" for member in (earlier, later)}
    node = earlier if isinstance(earlier, Node) else later
    # An initializer is an input's default. And where inputs name nodes, an argument's name is free for one.
    return len(roles) == 1 or ("node" in roles and not node.is_read_by_name)


def _duplicate(graph: Graph, member: Member, port: int, first: Member, first_port: int) -> Problem:
    span, text = graph.span(first, *first.defining_mark(first_port)), graph.model.text
    where = f"on line {text.position(span.start)[0] + 1}" if span and text else f"by {quoted(first.label)}"
    message = f"{quoted(member.defines[port])} is already defined {where}"
    problem = problem_at(graph, member, "duplicate-name", message, *member.defining_mark(port))
    return defined_again(problem, span)


def _unknown_input(graph: Graph, member: Member, slot: int, near: str | None) -> Problem:
    reader = f"{quoted(member.label)} reads" if isinstance(member, Node) else "an output or a signature names"
    message = f"{reader} {quoted(member.ref(slot).symbol)}, which nothing defines"
    if member.ref(slot).control and ":" in member.ref(slot).symbol:
        near = member.ref(slot).symbol.partition(":")[0]
        message = "a control input (^) names a node, and not one of its outputs"
    problem = Finding(member, "unknown-input", message, "input", slot, near).placed(graph)
    span = graph.symbol_span(member, slot)
    return replace(
        problem,
        span=span,
        fix=Fix(problem.fix.title, span, escape(near)) if problem.fix and span and near else None,
    )


def _similar_name(graph: Graph, reader: Member, symbol: str) -> str | None:
    names: list[str] = []
    scope: Graph | None = graph
    while scope:
        names += scope.definitions
        scope = scope.outer
    if len(names) > _NAMES_COMPARED_IN_FULL:
        # One slip leaves a name's start or end as it was. Those that keep the most of both come first.
        kept = max(len(symbol) // 2 - 1, 1)
        head = symbol[:kept]
        tail = symbol[-kept:]
        sizes = range(len(symbol) - 2, len(symbol) + 3)
        # `in` is several times quicker than `startswith`, and rules out most.
        names = [name for name in names if head in name or tail in name]
        names = [
            name for name in names if (name.startswith(head) or name.endswith(tail)) and len(name) in sizes
        ]
        names = heapq.nlargest(_SUGGESTIONS, names, key=lambda name: _shared_ends(name, symbol))
    return closest(symbol, (name for name in names if name not in reader.defines))


def _shared_ends(a: str, b: str) -> int:
    at_start = sum(takewhile(bool, map(operator.eq, a, b)))
    at_end = sum(takewhile(bool, map(operator.eq, reversed(a), reversed(b))))
    return at_start + at_end
