"""Every code action, on every node and declared value of real files."""

import random

import numpy as np
import onnx.parser
import pytest

from graphdot.errors import Refused
from graphdot.ide.fixes import quick_fixes
from graphdot.ide.refactorings import refactorings
from graphdot.text.span import Span
from tests.support.editing import applied, snapshot_of, with_cursor
from tests.support.files import CASES, ROOT, corpus, graph_files
from tests.support.models import floats, run_onnx
from tests.support.samples import SAMPLES, node, placeholder

OWN = [*SAMPLES.iterdir(), ROOT / "examples" / "convnet.pbtxt", *CASES.glob("[cmno]*.pbtxt")]
REAL = [
    n
    for n in graph_files("tf-text", "onnx-text", "mediapipe", "triton")
    if not str(n).endswith((".json", ".pb"))
]
# Each action's result is read and checked in full, so a larger graph gets a seeded sample of its members.
MEMBERS_TRIED = 400
MEMBERS_TRIED_IN_LARGE_TEXTS = 12


def interface(model):
    """Of the main graphs and the functions. A subgraph comes and goes with its node."""
    return {
        graph.id: [
            (member.role, member.signature, member.name, member.type)
            for member in (*graph.inputs, *graph.outputs, *(m for m in graph.declared if m.signature))
            # MediaPipe's undeclared side packets exist only while a node reads them.
            if member.extent
        ]
        for graph in model.graphs
        if graph.kind != "subgraph"
    }


def last_nodes(graph):
    return {node.name for node in graph.output_nodes() if node.inputs}


def errors(snapshot):
    """But for missing attributes, which show once a misspelt op is mended or an OpenCV graph has no layer."""
    found = (problem for problem in snapshot.analysis.problems if problem.severity == "error")
    return [problem.message for problem in found if problem.code != "missing-attr"]


def actions(snapshot):
    members = [(g, m) for g in snapshot.model.graphs for m in g.wiring.members if m.extent]
    most = MEMBERS_TRIED if len(snapshot.text) < 200_000 else MEMBERS_TRIED_IN_LARGE_TEXTS
    for graph, member in random.Random(0).sample(members, min(most, len(members))):
        for refactoring in refactorings(snapshot, graph.span(member, "name").start):
            try:
                yield refactoring.title, refactoring.edits()
            except Refused:
                continue
    for fix in quick_fixes(snapshot, Span(0, len(snapshot.text))):
        yield fix.title, fix.edits


@pytest.mark.parametrize("name", [*OWN, *REAL], ids=lambda name: getattr(name, "name", name))
def test_each_action_leaves_a_sound_file_with_the_same_interface(name):
    before = snapshot_of((name if name in OWN else corpus(name)).read_text(encoding="utf-8"))
    for title, edits in actions(before):
        after = snapshot_of(applied(before.text, edits))
        assert after.model.format == before.model.format, title
        assert len(errors(after)) <= len(errors(before)), (title, errors(after))
        assert interface(after.model) == interface(before.model), title
        if "connect" in title and before.model.format == "tf-graphdef":
            assert last_nodes(before.model.main) <= last_nodes(after.model.main), title


def removal(text):
    snapshot, offset = with_cursor(text, infer=text.startswith("<"))
    return applied(snapshot.text, next(refactorings(snapshot, offset)).edits())


def onnx_text(body, outputs="float[2] y"):
    return f'<ir_version: 9, opset_import: ["" : 18]> g (float[2] x) => ({outputs}) {body}'


def test_an_output_keeps_its_name_when_its_node_goes():
    body = "<float[2] t> { t = Neg (x)  z = Abs (t)  ¦y = Relu (t) }"
    model = onnx.parser.parse_model(removal(onnx_text(body, "float[2] y, float[2] z")))
    onnx.checker.check_model(model, full_check=True)
    x = floats(2)
    np.testing.assert_array_equal(run_onnx(model, {"x": x}, ["y", "z"]), [-x, abs(x)])


def test_the_last_node_of_a_graph_def_hands_its_name_over():
    text = placeholder("x") + node("a", "Neg", "x") + node("out", "Re¦lu", "a")
    assert removal(text) == placeholder("x") + node("out", "Neg", "x")


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (onnx_text("{ ¦y = Relu (x) }"), "'x' cannot take its name"),
        (onnx_text("{ t = Neg (x) ¦y = Relu (t) }", "float[2] y, float[2] t"), "'t' cannot take its name"),
        (onnx_text("{ t = Neg (x) ¦y = IsNaN (t) }", "bool[2] y"), "from bool 2 to float32 2"),
        (placeholder("x") + node("out", "Re¦lu", "x"), "'x:0' cannot take its name"),
        (
            'name: "m" platform: "onnx¦runtime_onnx" max_batch_size: 0\n'
            'input [ { name: "a" data_type: TYPE_FP32 dims: [1] } ]\n'
            'output [ { name: "b" data_type: TYPE_FP32 dims: [1] } ]',
            "the whole model",
        ),
    ],
    ids=["input", "other output", "dtype", "placeholder", "triton"],
)
def test_a_node_stays_if_the_interface_would_change(text, says):
    with pytest.raises(Refused, match=says):
        removal(text)
