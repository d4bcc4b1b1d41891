"""What lies under the cursor."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from graphdot.ir.graph import Graph, Model, Value
from graphdot.ir.members import Declared, Mark, Member, Node
from graphdot.text.span import Span


class Target(NamedTuple):
    graph: Graph
    member: Member
    # The smallest marked part of the member that holds the cursor, and its place in the text.
    mark: Mark | None
    span: Span | None

    @property
    def value(self) -> Value | None:
        """The value that the marked name defines or refers to."""
        graph = self.graph
        member = self.member
        mark = self.mark
        if mark is None:
            return None
        if mark.role == "input" and isinstance(mark.key, int) and mark.key < len(member.inputs):
            return graph.resolve(member.ref(mark.key))
        if mark.role == "output" and isinstance(mark.key, int):
            return Value(graph, member, mark.key)
        if mark.role == "mention" and isinstance(mark.key, str):
            return graph.resolve(graph.model.parse_ref(mark.key))
        if mark.role == "name" and isinstance(member, Declared) and member.role == "annotation":
            return graph.resolve(graph.model.parse_ref(member.name))
        return None


def target_at(model: Model, offset: int) -> Target | None:
    found = model.member_at(offset)
    if found is None:
        return None
    graph, member = found
    origin = graph.origin(member)
    # A mark's span leaves out the quotes, but a cursor on the opening one means the string too.
    marks = [mark for mark in member.marks if mark.span.start - 1 <= offset - origin <= mark.span.end]
    mark = min(marks, key=lambda m: (m.span.start > offset - origin, m.span.end - m.span.start), default=None)
    return Target(graph, member, mark, mark.span.shifted(origin) if mark else None)


def function_at(model: Model, offset: int) -> Graph | None:
    """The function whose name, in its own definition, holds the cursor."""
    functions = (function for root in model.roots for function in root.functions)
    return next((f for f in functions if f.body.name_span and f.body.name_span.touches(offset)), None)


def graph_at(model: Model, offset: int) -> Graph:
    """The innermost graph that a node written at `offset` would belong to."""
    graph = next((root for root in model.roots if _holds(root, offset)), model.main)
    graph = next((function for function in graph.functions if _holds(function, offset)), graph)
    found = model.member_at(offset)
    if found is None:
        return graph
    inner = found[0].subgraphs_of(found[1]) if isinstance(found[1], Node) else ()
    return next((subgraph for _, subgraph in inner if _holds(subgraph, offset)), found[0])


def members_in(model: Model, span: Span) -> Iterator[tuple[Graph, Member, int]]:
    """The members whose text touches `span`, each with its origin."""
    pending = [(graph, 0) for root in model.roots for graph in (root, *root.functions)]
    while pending:
        graph, base = pending.pop()
        for segment, start in graph.body.segments:
            first = max(bisect_right(segment.origins, span.start - base - start) - 1, 0)
            while first and segment.origins[first - 1] == segment.origins[first]:
                first -= 1
            for index in range(first, bisect_right(segment.origins, span.end - base - start)):
                member, origin = segment.members[index], base + start + segment.origins[index]
                if (
                    (extent := member.extent)
                    and extent.start <= span.end - origin
                    and span.start - origin <= extent.end
                ):
                    yield graph, member, origin
                    if isinstance(member, Node):
                        pending += [(subgraph, origin) for _, subgraph in graph.subgraphs_of(member)]


def _holds(graph: Graph, offset: int) -> bool:
    return graph.body.extent is not None and graph.body.extent.shifted(graph.base).touches(offset)
