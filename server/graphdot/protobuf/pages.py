"""A text as pages of blocks, kept up to date edit by edit."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby, islice
from typing import Any, NamedTuple

from graphdot.caching import lazy
from graphdot.ir.faults import SyntaxFault
from graphdot.limits import MAX_NODES, too_many_nodes
from graphdot.protobuf.blocks import Block, Matched, same
from graphdot.protobuf.layout import Nest, Place
from graphdot.protobuf.runs import Run, one_by_one, page_sized
from graphdot.protobuf.scanner import LOOKAHEAD_BLOCKS, LOOKAHEAD_CHARACTERS, scan
from graphdot.protobuf.tree import Field
from graphdot.text.buffer import Buffer


class Page:
    """Blocks of one container, or a single brace of one."""

    # What a reader made of this page.
    derived: Any = None
    # Those of the graphs within its blocks, once they have been gathered.
    inner_faults: list[SyntaxFault] | None = None

    def __init__(self, contents: Sequence[Block] | Run) -> None:
        self.contents = contents
        if isinstance(contents, Run):
            lengths: Iterable[int] = contents.lengths
            self.place, self.kind = contents.place.home, Matched.kind
        else:
            lengths = [block.length for block in contents]
            self.place, self.kind = contents[0].place, contents[0].kind
        self.starts = list(accumulate(lengths, initial=0))
        self.length = self.starts.pop()

    @lazy
    def blocks(self) -> Sequence[Block]:
        return self.contents.blocks if isinstance(self.contents, Run) else self.contents

    @lazy
    def parsed(self) -> dict[str, list[tuple[Block, int]]]:
        """The blocks that are not matched records, each with its start, by the names of their fields."""
        named: dict[str, list[tuple[Block, int]]] = {}
        if isinstance(self.contents, Run) or set(map(type, self.blocks)) == {Matched}:
            return named
        for block, start in zip(self.blocks, self.starts, strict=True):
            if not isinstance(block, Matched):
                for name in {block.name, *(field.name for field in block.fields)}:
                    named.setdefault(name, []).append((block, start))
        return named

    @lazy
    def faults(self) -> list[SyntaxFault]:
        placed = zip(self.blocks, self.starts, strict=True)
        return [fault.shifted(start) for block, start in placed for fault in block.faults]


class PagedText:
    """Immutable. After any edits its blocks are those that a fresh scan would give."""

    def __init__(self, root: Place, pages: Sequence[Page]) -> None:
        self.root = root
        self.pages = pages
        self.starts = list(accumulate([page.length for page in pages], initial=0))

    @property
    def length(self) -> int:
        return self.starts[-1]

    @property
    def text(self) -> str:
        return "".join([block.text for page in self.pages for block in page.blocks])

    @lazy
    def has_syntax_faults(self) -> bool:
        return any(
            block.syntax_faults
            or any(graph.inner and graph.inner.has_syntax_faults for graph in block.graphs)
            for page in self.pages
            for block in page.blocks
        )

    @classmethod
    def parse(cls, text: str, root: Place, start: int = 0) -> PagedText:
        scanned = _scan(text, root, start, lambda place, at: cls.parse(text, place, at))
        return cls(root, list(_paginate(_limited(scanned))))

    def edit(self, edited: Buffer | _Tail, start: int, end: int, length: int) -> PagedText:
        """`edited` is this text with `start`..`end` replaced by `length` characters."""
        if not self.pages:
            return PagedText.parse(edited.slice(0, len(edited)), self.root)
        page, index = self._first_affected(start)
        restart = self.starts[page] + self.pages[page].starts[index]
        before = self.pages[page if index else page - 1].blocks[index - 1]
        place = before.after if page or index else self.root
        change = _Change(start, end, length)
        # A block that holds a graph may be most of the text, and is wanted whole.
        touched, at = next(self.blocks_between(end, end))
        reach = max(end, at + touched.length) + change.growth
        margin = 4 * LOOKAHEAD_CHARACTERS + touched.length // 8
        while True:
            stop = min(reach + margin, len(edited))
            window = _RescanWindow(self, change, edited.slice(restart, stop), stop == len(edited), restart)
            if found := window.rescan(place, self._blocks_from(page, index)):
                break
            margin *= 8
        blocks, replaced = found
        # Whole pages are replaced, so the untouched blocks of the first and the last come along.
        last, replaced = page, replaced + index
        while replaced > len(self.pages[last].blocks):
            replaced -= len(self.pages[last].blocks)
            last += 1
        blocks = [*self.pages[page].blocks[:index], *blocks, *self.pages[last].blocks[replaced:]]
        if blocks == [block for old in self.pages[page : last + 1] for block in old.blocks]:
            return self
        # Rescanning begins well before the edit, often in a page that then turns out unchanged.
        while page < last and blocks[: len(self.pages[page].blocks)] == self.pages[page].blocks:
            del blocks[: len(self.pages[page].blocks)]
            page += 1
        return PagedText(self.root, [*self.pages[:page], *_paginate(blocks), *self.pages[last + 1 :]])

    def blocks_between(self, start: int, end: int) -> Iterator[tuple[Block, int]]:
        """The blocks that hold any of `start`..`end`, each with its start."""
        if self.pages:
            page, index = self._locate(max(start, 0))
            position = self.starts[page] + self.pages[page].starts[index]
            for block in self._blocks_from(page, index):
                if position > end:
                    return
                yield block, position
                position += block.length

    def all_between(self, start: int, end: int) -> Iterator[tuple[Block, int]]:
        """Like `blocks_between`, with the blocks of the graphs within each block after it."""
        for block, at in self.blocks_between(start, end):
            yield block, at
            for graph in block.graphs:
                origin = at + graph.content.start
                if graph.inner and origin <= end and start <= at + graph.content.end:
                    for inner, within in graph.inner.all_between(start - origin, end - origin):
                        yield inner, origin + within

    def _locate(self, offset: int) -> tuple[int, int]:
        page = min(bisect_right(self.starts, offset), len(self.pages)) - 1
        return page, bisect_right(self.pages[page].starts, offset - self.starts[page]) - 1

    def _first_affected(self, offset: int) -> tuple[int, int]:
        page, index = self._locate(max(offset - LOOKAHEAD_CHARACTERS, 0))
        index -= LOOKAHEAD_BLOCKS
        while index < 0 and page:
            page -= 1
            index += len(self.pages[page].blocks)
        return page, max(index, 0)

    def _blocks_from(self, page: int, index: int) -> Iterator[Block]:
        yield from self.pages[page].blocks[index:]
        for later in islice(self.pages, page + 1, None):
            yield from later.blocks


class _Change(NamedTuple):
    """`start`..`end` of the old text became `length` characters."""

    start: int
    end: int
    length: int

    @property
    def growth(self) -> int:
        return self.length - (self.end - self.start)


class _Tail:
    """A text from `start` on, without a copy of it."""

    def __init__(self, text: str, start: int) -> None:
        self._text = text
        self._start = start

    def __len__(self) -> int:
        return len(self._text) - self._start

    def slice(self, start: int, end: int) -> str:
        return self._text[self._start + start : self._start + end]


class _RescanWindow:
    """The edited text from a block's start on, for as far as the edit is guessed to matter."""

    def __init__(self, old: PagedText, change: _Change, text: str, reaches_end: bool, start: int) -> None:
        self._old = old
        self._change = change
        self._text = text
        self._reaches_end = reaches_end
        self._start = start

    def rescan(self, place: Place, old_blocks: Iterator[Block]) -> tuple[list[Block], int] | None:
        """The new blocks, and how many old ones they replace; None if the window is too short to tell."""
        blocks: list[Block] = []
        passed: list[Block] = []
        new_end = old_end = self._start
        edit_end, growth = self._change.end, self._change.growth
        fresh = one_by_one(_scan(self._text, place, 0, self._nest))
        for block in fresh:
            blocks.append(block)
            new_end += block.length
            while old_end + growth < new_end and (old := next(old_blocks, None)):
                passed.append(old)
                old_end += old.length
            # From a common boundary past the edit, in a common state, the rest must be the same.
            if (
                passed
                and old_end >= edit_end
                and old_end + growth == new_end
                and passed[-1].after is block.after
            ):
                break
        else:
            passed += old_blocks
        if not self._reaches_end:
            far_enough = new_end + LOOKAHEAD_CHARACTERS < self._start + len(self._text)
            if not far_enough or len(list(islice(fresh, LOOKAHEAD_BLOCKS))) < LOOKAHEAD_BLOCKS:
                return None
        unchanged = {_likeness(old): old for old in passed}
        for index, block in enumerate(blocks):
            # An old block is used once: members are told apart by identity, even if their texts are equal.
            if (old := unchanged.pop(_likeness(block), None)) and same(old, block):
                blocks[index] = old
        return blocks, len(passed)

    def _nest(self, place: Place, position: int) -> PagedText:
        """A graph that started here before the edit keeps all the pages that the edit left alone."""
        start, end, length = self._change
        offset = self._start + position
        is_after = offset > start
        old = self._graph_at(offset - self._change.growth * is_after, place)
        if not (old and old.inner) or (is_after and offset < start + length):
            return PagedText.parse(self._text, place, position)
        if is_after or (old.closed and offset + old.span.end - old.span.start + LOOKAHEAD_CHARACTERS < start):
            return old.inner
        return old.inner.edit(_Tail(self._text, position), start - offset, end - offset, length)

    def _graph_at(self, offset: int, place: Place) -> Field | None:
        for block, at in self._old.blocks_between(offset - 1, offset):
            for graph in block.graphs:
                if at + graph.content.start == offset and graph.inner and graph.inner.root is place:
                    return graph
        return None


def _scan(text: str, place: Place, start: int, nest: Nest) -> Iterator[Block | Run]:
    return (place.layout.scan or scan)(text, place, start, nest)


def _likeness(block: Block) -> str | PagedText | None:
    """Equal for blocks that may be the same. A graph's text is too long to hash."""
    return block.graphs[0].inner if block.graphs else block.text


def _limited(scanned: Iterable[Block | Run]) -> Iterator[Block | Run]:
    count = 0
    for each in scanned:
        count += len(each.lengths) if isinstance(each, Run) else 1
        # Declared values are blocks too, and a graph may have several for each node.
        if count > 4 * MAX_NODES:
            raise too_many_nodes()
        yield each


def _paginate(scanned: Iterable[Block | Run]) -> Iterator[Page]:
    for key, group in groupby(
        scanned, lambda each: None if isinstance(each, Run) else (each.place, each.kind)
    ):
        alike: list[Any] = list(group)
        if key is None:
            yield from map(Page, alike)
        else:
            yield from map(Page, page_sized(alike) if key[1] == "field" else [[brace] for brace in alike])
