import random
import re

import pytest

from graphdot.text import buffer
from graphdot.text.buffer import Buffer

PIECES = ["a", "bc", "\n", "\r", "\r\n", "é", "😀", "\u2028", "\f", " "]
UNITS = {
    "utf-8": lambda s: len(s.encode()),
    "utf-16": lambda s: len(s.encode("utf-16-le")) // 2,
    "utf-32": len,
}


@pytest.mark.parametrize("seed", range(8))
def test_edits_and_positions_agree_with_a_plain_string(seed, monkeypatch):
    monkeypatch.setattr(buffer, "CHUNK_SIZE", 6)
    rng = random.Random(seed)
    text, edited = "", Buffer()
    for _ in range(60):
        start = rng.randint(0, len(text))
        end = min(start + rng.choice([0, 0, 1, 9]), len(text))
        new = "".join(rng.choices(PIECES, k=rng.randint(0, 6)))
        before, earlier = text, edited
        text, edited = text[:start] + new + text[end:], edited.replace(start, end, new)
        assert (str(edited), str(earlier)) == (text, before)
        for offset in rng.choices(range(len(text) + 1), k=10):
            if text[offset - 1 : offset + 1] == "\r\n":
                continue
            lines = re.split(r"\r\n|\r|\n", text[:offset])
            for encoding, units in UNITS.items():
                position = (len(lines) - 1, units(lines[-1]))
                assert edited.position(offset, encoding) == position
                assert edited.offset(*position, encoding) == offset


def test_positions_past_an_end_mean_that_end():
    text = Buffer("ab\r\ncd")
    assert [text.offset(0, 99), text.offset(1, 99), text.offset(99, 0)] == [2, 6, 6]
