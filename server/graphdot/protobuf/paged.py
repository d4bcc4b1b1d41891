"""The containers of a text that is kept in pages."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence

from graphdot.ir.faults import CLOSES_NOTHING, SyntaxFault, unclosed
from graphdot.ir.members import Segment
from graphdot.protobuf.blocks import Block, Matched
from graphdot.protobuf.build import repeated_fault
from graphdot.protobuf.containers import Container, Decoded, Located, MemberReader, string_span
from graphdot.protobuf.layout import Place
from graphdot.protobuf.page_segment import PageSegment
from graphdot.protobuf.pages import Page, PagedText
from graphdot.protobuf.parser import MAX_PAYLOAD_CHARACTERS
from graphdot.protobuf.schema import Proto
from graphdot.protobuf.tensors import type_of_message
from graphdot.protobuf.tokens import CLOSERS, TOKEN
from graphdot.protobuf.tree import Field
from graphdot.text.span import Span
from graphdot.text.wording import quoted


class Paged:
    """A container in a `PagedText`. Making the tree of these costs one step per page."""

    def __init__(self, place: Place, opening: Block | None = None, start: int = 0) -> None:
        self.extent: Span | None = None
        self._place = place
        self._opening = opening
        self._start = start
        self._closed = opening is None
        self._pages: list[tuple[Page, int]] = []
        self._inner: dict[str, list[Paged]] = {}
        self._strays: list[SyntaxFault] = []

    @classmethod
    def root(cls, text: PagedText, origin: int = 0) -> Paged:
        stack = [root := cls(text.root.home, start=origin)]
        for page, within in zip(text.pages, text.starts, strict=False):
            start = origin + within
            while stack[-1]._place is not page.place:
                if inner := stack[-1]._towards(page, start):
                    stack.append(inner)
                else:
                    stack.pop()._end(start)
            if page.kind == "field":
                stack[-1]._pages.append((page, start))
            elif page.kind == "open":
                block = page.blocks[0]
                stack.append(cls(block.after, block, start))
                stack[-2]._inner.setdefault(block.name, []).append(stack[-1])
            else:
                stack[-1]._closed = True
                stack.pop()._end(start + page.length)
        for container in stack:
            container._end(origin + text.length)
        return root

    def segments(self, reader: MemberReader) -> list[tuple[Segment, int]]:
        for page, _ in self._pages:
            page.derived = page.derived or PageSegment(page, reader)
        return [(page.derived, start) for page, start in self._pages]

    def children(self, name: str) -> Sequence[Container]:
        # Written as a list, `function [{…}, {…}]`, containers are a single block and are decoded whole.
        listed = [
            container_of(child, start)
            for block, start in self._blocks(name)
            for child in Located(block.fragment, fields=block.fields).each(name)
        ]
        return sorted([*self._inner.get(name, ()), *listed], key=lambda child: child.extent or Span(0, 0))

    def part(self, *names: str) -> Proto:
        message = self._place.type.new()
        # In ONNX's textual syntax a block may have several of the fields.
        blocks = {start: block for name in names for block, start in self._blocks(name)}
        for start in sorted(blocks):
            message.MergeFrom(blocks[start].fragment)
        return message

    def name_span(self, *path: str) -> Span | None:
        spans = (string_span(block.fields, path, start) for block, start in self._blocks(path[0]))
        return next(filter(None, spans), None)

    def whole(self) -> Proto:
        """In ONNX, the places of the payloads that it passes over count like its segments' starts."""
        message = self._place.type.new()
        for page, start in self._pages:
            for block, at in zip(page.blocks, page.starts, strict=True):
                if isinstance(block, Matched):
                    getattr(message, block.name).append(block.message)
                elif block.name in self._inner:
                    continue
                elif block.graphs or block.length > MAX_PAYLOAD_CHARACTERS:
                    message.MergeFrom(with_graphs(block.fragment, block.fields, start + at))
                else:
                    message.MergeFrom(block.fragment)
        for name in self._inner:
            for child in self.children(name):
                target = getattr(message, name)
                target = target.add() if name in self._place.type.repeated else target
                target.SetInParent()
                target.MergeFrom(child.whole())
        return message

    def faults(self) -> Iterator[list[SyntaxFault]]:
        """A page's worth at a time, so that a caller can stop in between."""
        if self._opening and self.extent and not self._closed:
            closer = CLOSERS[self._opening.text[-1]]
            yield [unclosed(self._name_span(), self._opening.name, self.extent.end, closer)]
        yield self._strays
        severed = list(_severed_parts(self._pages))
        message = "this brace closes its node too early"
        yield [SyntaxFault(Span(part.start - 1, part.start), message, replacement="") for part in severed]

        def counts(span: Span) -> bool:
            return not any(part.start <= span.start < part.end for part in severed)

        for page, start in self._pages:
            yield [fault.shifted(start) for fault in page.faults if counts(fault.span.shifted(start))]
            if page.inner_faults is None:
                page.inner_faults = yield from _inner_faults(page)
            yield [fault.shifted(start) for fault in page.inner_faults]
        for name in self._place.type.fields:
            if name not in self._place.type.repeated:
                spans = [
                    next(field for field in block.fields if field.name == name).name_span.shifted(start)
                    for block, start in self._blocks(name)
                ]
                spans += [inner._name_span() for inner in self._inner.get(name, ()) if inner._opening]
                yield [repeated_fault(name, span) for span in sorted(filter(counts, spans))[1:]]
        for containers in self._inner.values():
            for container in containers:
                yield from container.faults()

    def extents(self) -> Iterator[Span]:
        """Of the containers within this one, each from its name on, outermost first."""
        for container in (container for containers in self._inner.values() for container in containers):
            yield Span(container._name_span().start, container.extent.end if container.extent else 0)
            yield from container.extents()

    def _towards(self, page: Page, start: int) -> Paged | None:
        """The container to enter for a page that belongs further in: the last one closed, or a new one."""
        for name, place in self._place.inner.items():
            if place.types == page.place.types[: len(place.types)]:
                entered = self._inner.setdefault(name, [])
                entered += [] if entered else [Paged(place, start=start)]
                if place is page.place:
                    block = page.blocks[0]
                    message = f"this {quoted(block.name)} stands outside any {quoted(name)}"
                    span = block.fields[0].name_span.shifted(start)
                    entered[-1]._strays.append(SyntaxFault(span, f"{message}: check the braces before it"))
                return entered[-1]
        return None

    def _end(self, end: int) -> None:
        self.extent = Span(self._start, end)

    def _name_span(self) -> Span:
        token = TOKEN.match(self._opening.text if self._opening else "")
        assert token and token.lastindex
        return Span(*token.span(token.lastindex)).shifted(self._start)

    def _blocks(self, name: str) -> list[tuple[Block, int]]:
        return [(block, start + at) for page, start in self._pages for block, at in page.parsed.get(name, ())]


def container_of(located: Located, origin: int = 0) -> Container:
    """Of a message within a block that starts at `origin`."""
    field = located.field
    if not (field and field.inner):
        return Decoded(located, origin)
    container = Paged.root(field.inner, origin + field.content.start)
    container.extent = field.extent.shifted(origin)
    return container


def with_graphs(message: Proto, fields: Sequence[Field], origin: int = 0) -> Proto:
    """A copy of what `fields` were built into, with the graphs that have pages of their own filled in."""
    whole = Located(type(message)(), fields=fields)
    whole.message.CopyFrom(message)
    pending = [whole]
    for located in pending:
        of_type = type_of_message(located.message)
        if located.field and located.field.inner:
            located.message.MergeFrom(container_of(located, origin).whole())
            continue
        if of_type.payload and located.message.HasField("omitted"):
            located.message.omitted.offset += origin
        pending += _messages_in(located)
    return whole.message


def _messages_in(located: Located) -> Iterator[Located]:
    """Those that may lead to a graph or a payload, which no map of ONNX's does."""
    of_type = type_of_message(located.message)
    for name in {field.name for field in located.fields if field.kind == "message"}:
        child = of_type.child(name)
        if child and not child.new.DESCRIPTOR.GetOptions().map_entry:
            yield from located.each(name)


def _inner_faults(page: Page) -> Generator[list[SyntaxFault], None, list[SyntaxFault]]:
    """Yields only to let a caller stop."""
    found: list[SyntaxFault] = []
    for block, start in zip(page.blocks, page.starts, strict=True) if page.parsed else ():
        for graph in block.graphs:
            assert graph.inner
            for faults in Paged.root(graph.inner, start + graph.content.start).faults():
                found += faults
                yield []
    return found


def _severed_parts(pages: Sequence[tuple[Page, int]]) -> Iterator[Span]:
    """The ends of nodes that a brace too many has cut off: from after that brace to the node's true one."""
    first, faulty = None, False
    for page, start in pages:
        if first is None and not page.parsed:
            continue
        for block, at in zip(page.blocks, page.starts, strict=True):
            records = block.place.records
            if first and faulty and any(CLOSES_NOTHING in fault.message for fault in block.faults):
                yield Span(first, start + at + block.length)
            if any(block.name in record.type.fields for record in records):
                first, faulty = first or start + at, faulty or bool(block.faults)
            else:
                first, faulty = None, False
