"""Takes the records that follow one another, which they do by the thousand."""

import functools
import threading
from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise, takewhile
from typing import TypeVar

from graphdot.protobuf.blocks import Block, Matched
from graphdot.protobuf.layout import Place, Record
from graphdot.protobuf.parser import MAX_PAYLOAD_CHARACTERS

T = TypeVar("T")

# An edit rebuilds a page or two and a look-up visits every page, so this balances the two.
PAGE_SIZE = 256
# An edit needs fewer records than this, and then stops.
_TAKEN_SINGLY = 64
# A window doubles, so that little is wasted on a short run, for as long as it fits the processor's cache.
_FIRST_WINDOW, _LAST_WINDOW = 16 << 10, 256 << 10
# No field of a record has a 0 in its name, so this makes no text match that did not.
_DIGITS_ALIKE = str.maketrans("123456789", "0" * 9)
_cutting = threading.Lock()


class Run:
    """Records that stay one text until their blocks are asked for. A first hover asks for those of few."""

    def __init__(self, text: str, lengths: Sequence[int], record: Record, place: Place) -> None:
        self.lengths = lengths
        self.place = place
        self._record = record
        self._held: str | list[Block] = text

    @property
    def text(self) -> str:
        held = self._held
        return held if isinstance(held, str) else "".join([block.text for block in held])

    @property
    def blocks(self) -> list[Block]:
        # Members are told apart by identity, so all threads must get the same blocks.
        with _cutting:
            if isinstance(text := self._held, str):
                spans = pairwise(accumulate(self.lengths, initial=0))
                self._held = [Matched(text[start:end], self._record, self.place) for start, end in spans]
            assert isinstance(self._held, list)
            return self._held


def take_records(record: Record, place: Place, text: str, position: int) -> Generator[Block | Run, None, int]:
    """Those that `record.match` would take one by one from `position` on; and their end."""
    count = 0
    while match := record.match(text, position, position + MAX_PAYLOAD_CHARACTERS):
        yield Matched(match[0], record, place)
        position = match.end()
        count += 1
        if count % _TAKEN_SINGLY == 0:
            opening = match[0][: match[0].index("{") + 1]
            position = yield from _alike(record, place, text, position, opening)
    return position


def page_sized(items: Sequence[T]) -> list[Sequence[T]]:
    count = max(round(len(items) / PAGE_SIZE), 1) if items else 0
    return [items[len(items) * index // count : len(items) * (index + 1) // count] for index in range(count)]


def one_by_one(scanned: Iterable[Block | Run]) -> Iterator[Block]:
    for each in scanned:
        yield from each.blocks if isinstance(each, Run) else (each,)


def _alike(
    record: Record, place: Place, text: str, position: int, opening: str
) -> Generator[Block | Run, None, int]:
    """Those that start with `opening`; and their end. Layers differ in digits alone, so few are matched."""

    @functools.cache
    def is_record(body: str) -> bool:
        match = record.match(opening + body + opening, 0, MAX_PAYLOAD_CHARACTERS)
        return bool(match and match.end() == len(opening) + len(body))

    size = _FIRST_WINDOW
    # `translate` is quick on ASCII alone.
    while (window := text[position : position + size]).startswith(opening) and window.isascii():
        bodies = window.translate(_DIGITS_ALIKE).split(opening)[1:-1]
        lengths = [len(opening) + len(body) for body in takewhile(is_record, bodies)]
        for part in page_sized(lengths):
            start, position = position, position + sum(part)
            run = Run(text[start:position], part, record, place)
            # A run is a page, so a short one joins its neighbours.
            yield from [run] if len(part) > PAGE_SIZE // 2 else run.blocks
        if not bodies or len(lengths) < len(bodies):
            break
        size = min(2 * size, _LAST_WINDOW)
    return position
