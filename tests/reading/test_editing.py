"""After any run of edits the IR equals a fresh read's, and an earlier snapshot has not changed."""

import random
from pathlib import Path

import pytest

from benchmarks.workloads import tensorflow_text
from graphdot.analysis.documentation import Documentation
from graphdot.ide.hover import hover
from graphdot.ir.analysis import Analysis
from graphdot.protobuf import pages, scanner
from graphdot.reading.document import TextDocument
from graphdot.reading.read import with_companion
from tests.support.samples import SAMPLES, sample
from tests.support.snapshots import observed

TYPED = [
    *"{}<>[]\"'#:,;\\\n\r x1é“",
    *[
        "node {",
        "node_def {",
        "library {",
        "function {",
        "graph {",
        "attr {",
        "} }",
        "\n}\n",
        'input: "x"',
        '"^x"',
    ],
    *['name: "x"', 'op: "Relu"', 'node { name: "n" op: "NoOp" }', "\r\n", "ir_version: 3", 'calculator: "C"'],
]
TEXTS = {path.name: sample(path.name) for path in sorted(SAMPLES.iterdir())}
TEXTS["long"] = tensorflow_text(40)
TEXTS["long function"] = tensorflow_text(40, in_function=True)
TEXTS["one line"] = " ".join(tensorflow_text(30, in_function=True).split())


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("seed", range(3))
def test_edits_equal_a_fresh_read(name, seed, monkeypatch):
    # Small pages and a short look-ahead put many boundaries into a short text.
    monkeypatch.setattr(pages, "PAGE_SIZE", 3)
    for module in (scanner, pages):
        monkeypatch.setattr(module, "LOOKAHEAD_CHARACTERS", (150, 400, 4096)[seed])
    rng = random.Random(f"{name} {seed}")
    text = TEXTS[name]
    document = TextDocument.parse(text)
    undo, history = [], []
    for _ in range(40):
        if undo and rng.random() < 0.45:
            start, end, new = undo.pop()
        else:
            start = rng.randint(0, len(text))
            end = min(start + rng.choice([0, 0, 1, 1, 8, 300]), len(text))
            copied = rng.randint(0, len(text))
            new = rng.choice(
                ["", rng.choice(TYPED), rng.choice(TYPED), text[copied : copied + rng.randint(1, 400)]]
            )
            undo.append((start, start + len(new), text[start:end]))
        text, document = text[:start] + new + text[end:], document.edit(start, end, new)
        fresh = observed(TextDocument.parse(text))
        # Some snapshots are looked at only afterwards, so that what they compute late is tested too.
        if rng.random() < 0.7:
            assert observed(document) == fresh
        history.append((document, fresh))
    for earlier, fresh in rng.sample(history, 10):
        assert observed(earlier) == fresh


@pytest.mark.parametrize("in_function", [False, True])
def test_an_edit_shares_all_that_it_left_alone(in_function):
    text = tensorflow_text(3000, in_function=in_function)
    before = TextDocument.parse(text)
    offset = text.index('"Relu"', len(text) // 2) + 1
    after = before.edit(offset, offset + 4, "Tanh")

    old, new = before.model.graphs[-1], after.model.graphs[-1]
    assert [(a.op, b.op) for a, b in zip(old.nodes, new.nodes, strict=True) if a is not b] == [
        ("Relu", "Tanh")
    ]
    assert sum(a is not b for (a, _), (b, _) in zip(old.body.segments, new.body.segments, strict=True)) == 1
    assert list(old.keys.values()) == list(new.keys.values())


def test_the_first_hover_reads_only_the_pages_that_hold_its_names():
    text = tensorflow_text(5000)
    model = with_companion(TextDocument.parse(text, Path("graph.pbtxt"))).model
    offset = text.index('Relu"\n  op:', len(text) // 2)
    first = hover(Analysis(model, pending=True), offset, Documentation())
    segments = [segment for segment, _ in model.main.body.segments]
    assert sum("members" in vars(segment) for segment in segments) <= 4 < len(segments) // 4

    assert len(model.main.wiring.members) > 5000
    assert hover(Analysis(model, pending=True), offset, Documentation()) == first


@pytest.mark.parametrize("written", ['"outer"', r'"\157uter"', '"out" "er"', "'out' 'er'"])
def test_a_use_in_an_unread_subgraph_is_found_however_it_is_written(written, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_SIZE", 1)
    body = f'node {{ input: {written} output: "r" op_type: "Abs" }} output {{ name: "r" }}'
    text = f"""graph {{
      node {{ output: "outer" op_type: "Constant" }}
      node {{ input: "c" output: "y" op_type: "If" attribute {{ name: "then_branch" g {{ {body} }} }} }}
    }}"""
    assert [node.op for node in TextDocument.parse(text).model.main.users("outer")] == ["If"]
