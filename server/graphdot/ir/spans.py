"""Where a graph's members lie in the text."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

from graphdot.errors import NodeNotFound
from graphdot.ir.members import GraphBody, MarkRole, Member, Node
from graphdot.text.span import Span


class GraphSpans:
    """The part of `Graph` that turns a member's own offsets into the text's."""

    body: GraphBody
    parent: GraphSpans | None
    owner: Node | None

    @property
    def base(self) -> int:
        """Where the offsets of this graph's body start."""
        return self.parent.origin(self.owner) if self.parent and self.owner else 0

    def origin(self, member: Member) -> int:
        """Where the offsets of a member of this graph start."""
        for segment, start in self.body.segments:
            if segment.may_name(member.label) and member in segment.origin_of:
                return self.base + start + segment.origin_of[member]
        raise NodeNotFound(f"{member.label!r} is not in the graph {self.body.name!r}")

    def span(self, member: Member, role: MarkRole | None = None, key: int | str = 0) -> Span | None:
        """A part of a member's text, else its name, else all of it; None in a binary file."""
        if member.extent is None:
            return None
        if role is None:
            return member.extent.shifted(self.origin(member))
        marks = member.mark_spans()
        choices: list[tuple[MarkRole, int | str]] = [(role, key), ("name", 0), ("output", 0), ("op", 0)]
        span = next((marks[choice] for choice in choices if choice in marks), member.extent)
        return span.shifted(self.origin(member))

    def symbol_span(self, member: Member, slot: int) -> Span | None:
        """The name within an input: the `x` of `^x` or `x:1`."""
        span = self.span(member, "input", slot)
        written = member.inputs[slot]
        symbol = member.ref(slot).symbol
        before = written.find(symbol)
        if span is None or before < 0 or span.end - span.start < len(written):
            return span
        return Span(span.start + before, span.end - (len(written) - before - len(symbol)))

    def own_member_at(self, offset: int) -> Member | None:
        """The member of this graph whose text holds `offset`."""
        offset_in_body = offset - self.base
        nearest = 0
        for segment, start in reversed(self.body.segments):
            local = offset_in_body - start
            if start < nearest:
                break
            last = bisect_right(segment.origins, local) if local >= 0 else 0
            if not last:
                continue
            nearest = start
            # A cursor between two members touches both, so those of the origin before count too.
            origin = segment.origins[last - 1]
            first = bisect_left(segment.origins, origin)
            for index in reversed(range(max(first - 1, 0), last)):
                member = segment.members[index]
                if member.extent and member.extent.touches(local - segment.origins[index]):
                    return member
        return None
