"""Takes the records that follow one another, which they do by the thousand."""

import functools
from collections.abc import Generator, Iterator
from itertools import accumulate, pairwise, takewhile

from graphdot.protobuf.layout import Record
from graphdot.protobuf.parser import MAX_PAYLOAD_CHARACTERS

# An edit needs fewer records than this, and then stops.
_TAKEN_SINGLY = 64
# A window doubles, so that little is wasted on a short run, for as long as it fits the processor's cache.
_FIRST_WINDOW, _LAST_WINDOW = 16 << 10, 256 << 10
# No field of a record has a 0 in its name, so this makes no text match that did not.
_DIGITS_ALIKE = str.maketrans("123456789", "0" * 9)


def run_of(record: Record, text: str, position: int) -> Iterator[list[str]]:
    """The texts that `record.match` would take one by one from `position` on, several at a time."""
    count = 0
    while match := record.match(text, position, position + MAX_PAYLOAD_CHARACTERS):
        yield [match[0]]
        position = match.end()
        count += 1
        if count % _TAKEN_SINGLY == 0:
            opening = match[0][: match[0].index("{") + 1]
            position = yield from _alike(record, text, position, opening)


def _alike(record: Record, text: str, position: int, opening: str) -> Generator[list[str], None, int]:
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
        yield [window[start:end] for start, end in pairwise(accumulate(lengths, initial=0))]
        position += sum(lengths)
        if not bodies or len(lengths) < len(bodies):
            break
        size = min(2 * size, _LAST_WINDOW)
    return position
