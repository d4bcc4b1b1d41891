"""Inlay hints, semantic tokens, folding, selection ranges and formatting."""

import re
from itertools import pairwise

import pytest

from graphdot.errors import Refused
from graphdot.ide.highlighting import semantic_tokens
from graphdot.ide.hints import inlay_hints
from graphdot.ide.structure import folds, formatted, selections
from graphdot.reading.document import TextDocument
from graphdot.text.span import Span
from tests.dialects.openvino.support import MADE
from tests.support.editing import applied, at, snapshot_of, with_cursor
from tests.support.files import corpus, graph_files
from tests.support.samples import sample
from tests.support.snapshots import graph_structure


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        (
            "functions.pbtxt",
            [
                '"split"⟦float32 ?×3, float32 ?×3⟧',
                'input: ⟦split_dim:⟧"split/axis"',
                'input: "^ready"',
                '"places"⟦int32 ?×2⟧',
            ],
        ),
        ("branches.pbtxt", ['input: ⟦B:⟧"scale"', 'output: "a"⟦float32 batch×3⟧']),
        ("branches.onnxtxt", ["b⟦float32 batch×3⟧ = Clip (⟦input:⟧x, , ⟦max:⟧top)"]),
    ],
)
def test_inlay_hints(name, wanted):
    snapshot = snapshot_of(sample(name), infer=True)
    hints = inlay_hints(snapshot, Span(0, len(snapshot.text)))
    shown = applied(snapshot.text, [((hint.offset, hint.offset), f"⟦{hint.label}⟧") for hint in hints])
    assert [part for part in wanted if part not in shown] == []
    assert inlay_hints(snapshot, Span(hints[2].offset, hints[3].offset)) == hints[2:4]


def test_a_hint_stands_outside_an_xml_tag():
    text = (MADE / "convnet.xml").read_text()
    named = [hint for hint in inlay_hints(snapshot_of(text), Span(0, len(text))) if not hint.is_type]
    assert {text[hint.offset : hint.offset + 5] for hint in named} == {"<port"}


def test_a_hint_does_not_repeat_the_field_before_it():
    text = """node { name: "x" op: "Placeholder" } node { name: "same" op: "Identity" input: "x" }
        node { name: "y" op: "Neg" input: "x" }"""
    assert [hint.label for hint in inlay_hints(snapshot_of(text), Span(0, len(text)))] == ["x:"]


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        (
            "functions.pbtxt",
            [
                "Split class",
                "split/axis variable declaration readonly",
                "largest function",
                "x parameter",
                "num_split property",
            ],
        ),
        (
            "branches.onnxtxt",
            [
                "shifted function",
                "scale variable readonly",
                "scaled variable declaration",
                "scaled variable",
                "alpha property",
            ],
        ),
        ("mediapipe.pbtxt", ["BlurCalculator class", "frames parameter", "throttled variable"]),
        ("triton.pbtxt", ["network class", "IMAGE parameter declaration"]),
    ],
)
def test_semantic_tokens(name, wanted):
    snapshot = snapshot_of(sample(name))
    tokens = semantic_tokens(snapshot, Span(0, len(snapshot.text)))
    assert set(wanted) <= {
        " ".join([snapshot.text.slice(*token.span), token.type, *token.modifiers]) for token in tokens
    }
    assert all(a.span.end <= b.span.start for a, b in pairwise(tokens))


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("saved_model.pbtxt", [(1, 25), (3, 16), (4, 8), (10, 14), (19, 24), (21, 23), (27, 31), (29, 30)]),
        ("mediapipe.pbtxt", [(4, 9), (11, 19), (17, 18)]),
    ],
)
def test_folds(name, wanted):
    assert folds(TextDocument.parse(sample(name))) == wanted


@pytest.mark.parametrize(
    ("name", "place", "starts"),
    [
        (
            "functions.pbtxt",
            '"top:ind¦ices:0"',
            ["top:indi", '"top:ind', 'input: "', "node_def", "function", "library ", "# A plac"],
        ),
        (
            "branches.onnxtxt",
            "(¦scaled)",
            ["scaled", "a = Leak", "positive", "then_bra", '"chosen/', "branches", "<\n  ir_v"],
        ),
    ],
)
def test_selection_ranges(name, place, starts):
    snapshot, offset = with_cursor(at(name, place))
    assert [snapshot.text.slice(*span)[:8] for span in selections(snapshot.document, offset)] == starts


def format_text(text, indent="  "):
    return applied(text, formatted(TextDocument.parse(text), indent))


def test_formatting_protobuf_text():
    messy = """

# Head.


node{name:"a"   # why
 op :"NoOp" input:["^b",
"^c"];attr{key:"k" value<list{}>}


      # Last words.
}node {name: "b" op: "NoOp"}
# Tail."""
    tidy = """# Head.

node {
  name: "a"  # why
  op: "NoOp"
  input: [
    "^b",
    "^c"
  ];
  attr { key: "k" value < list {} > }

  # Last words.
}
node { name: "b" op: "NoOp" }
# Tail.
"""
    assert format_text(messy) == tidy
    assert format_text(messy.replace("\n", "\r\n"), "\t") == re.sub(
        r"(?m)^(  )+", lambda m: "\t" * (len(m[0]) // 2), tidy
    ).replace("\n", "\r\n")


def test_formatting_onnx_syntax():
    assert format_text(re.sub(r"(?m)^ +", " ", sample("branches.onnxtxt"))) == sample("branches.onnxtxt")


def test_json_is_left_as_it_is():
    text = '{"irVersion": "9", "graph": {"node": [{"output": ["y"],\n"opType": "Constant"}]}}'
    assert formatted(TextDocument.parse(text), "  ") == []


def test_a_broken_text_is_not_formatted():
    with pytest.raises(Refused, match="mend line 1 first"):
        format_text('node { op: "NoOp"\nnode { op: "NoOp" }')


@pytest.mark.parametrize(
    "name",
    [
        n
        for n in graph_files("tf-text", "onnx-text", "mediapipe", "triton")
        if not re.search(r"\.json|\.pb$|keras", str(n))
    ],
)
def test_formatting_a_real_file_changes_only_white_space_and_settles(name):
    text = corpus(name).read_text(encoding="utf-8")
    once = format_text(text)
    assert "".join(once.split()) == "".join(text.split())
    assert graph_structure(TextDocument.parse(once).model) == graph_structure(TextDocument.parse(text).model)
    assert format_text(once) == once
