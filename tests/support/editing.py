"""Runs an editor feature on a text with a `¦` for the cursor."""

from graphdot.analysis.analyse import analyse
from graphdot.ide.snapshot import Snapshot
from graphdot.reading.document import TextDocument
from tests.support.samples import marked, sample


def at(name, place):
    """A sample, with the cursor where `place` has it."""
    assert place.replace("¦", "") in sample(name)
    return sample(name).replace(place.replace("¦", ""), place, 1)


def snapshot_of(text, *, infer=False):
    document = TextDocument.parse(text)
    return Snapshot(document, analyse(document.model, infer=infer))


def with_cursor(text, **settings):
    text, offset = marked(text)
    return snapshot_of(text, **settings), offset


def applied(text, edits):
    text, limit = str(text), len(text)
    for (start, end), new in sorted(edits, reverse=True):
        assert end <= limit, "edits overlap"
        text, limit = text[:start] + new + text[end:], start
    return text


def lines_of(snapshot, spans):
    """Each span as its line, stripped, with the span in ⟦⟧."""
    text = str(snapshot.text)
    return [
        f"{text[:a].rpartition(chr(10))[2]}⟦{text[a:b]}⟧{text[b:].partition(chr(10))[0]}".strip()
        for a, b in spans
    ]
