"""After any run of edits the IR equals a fresh read's, and an earlier snapshot has not changed."""

import gc
import random
import re
from itertools import pairwise
from pathlib import Path

import onnx
import pytest
from google.protobuf import text_format
from onnx import helper

import graphdot
from benchmarks.workloads import tensorflow_text
from graphdot.analysis.documentation import Documentation
from graphdot.dialects.onnx.syntax import scanner as syntax_scanner
from graphdot.ide.hover import hover
from graphdot.ir.analysis import Analysis
from graphdot.protobuf import pages, runs, scanner
from graphdot.reading.document import TextDocument
from graphdot.reading.read import with_companion
from tests.support.samples import SAMPLES, sample
from tests.support.snapshots import graph_structure, observed


def chain(prefix, source, count):
    names = [source, *(f"{prefix}{n}" for n in range(count))]
    return [helper.make_node("LeakyRelu", [a], [b], alpha=0.5) for a, b in pairwise(names)], names[-1]


def branching(count, depth=2):
    """Each branch of an If has `count` nodes, and the first ends in another If."""

    def value(name):
        return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [2])

    def graph(name, source, depth):
        nodes, last = chain(f"{name}_", source, count)
        notes = [value(node.output[0]) for node in nodes[:-1]]
        if depth:
            branches = {
                "then_branch": graph(f"{name}t", last, depth - 1),
                "else_branch": graph(f"{name}e", last, 0),
            }
            nodes.append(helper.make_node("If", ["flag"], [last := f"{name}_y"], **branches))
        return helper.make_graph(nodes, name, [], [value(last)], value_info=notes)

    main = graph("g", "x", depth)
    main.input.extend([value("x"), helper.make_tensor_value_info("flag", onnx.TensorProto.BOOL, [])])
    return helper.make_model(main, opset_imports=[helper.make_opsetid("", 18)])


def as_list(text):
    nodes = re.findall(r"^node (\{.*?^\})", text, re.M | re.S)
    return "node: [\n" + ",\n".join(nodes) + "\n]\nversions { producer: 1 }\n"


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
TEXTS["nested"] = text_format.MessageToString(branching(6))
TEXTS["nested syntax"] = onnx.printer.to_text(branching(6))
TEXTS["list"] = as_list(tensorflow_text(30))


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("seed", range(3))
def test_edits_equal_a_fresh_read(name, seed, monkeypatch):
    # Small pages and a short look-ahead put many boundaries into a short text.
    monkeypatch.setattr(runs, "PAGE_SIZE", 3)
    monkeypatch.setattr(runs, "_TAKEN_SINGLY", 2)
    for module in (scanner, syntax_scanner, pages):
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
        assert document.pages is None or document.pages.text == text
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


@pytest.mark.parametrize(
    ("make", "old", "new"),
    [
        (lambda: text_format.MessageToString(branching(1200)), '"gtt_600"', '"other"'),
        (lambda: text_format.MessageToString(branching(1200)), '"else_branch"', '"other"'),
        (lambda: onnx.printer.to_text(branching(1200)), "(gtt_600)", "(x)"),
        (lambda: onnx.printer.to_text(branching(1200)), "(g_600)", "(x)"),
        (lambda: onnx.printer.to_text(branching(1200)), "float[2] g_600", "float[3] g_600"),
        (lambda: as_list(tensorflow_text(3000)), '"Relu"', '"Tanh"'),
    ],
    ids=["subgraph", "its owner", "syntax subgraph", "syntax", "syntax value", "list"],
)
def test_an_edit_scans_only_its_surroundings(make, old, new, monkeypatch):
    text = make()
    before = TextDocument.parse(text)
    members = {member for graph in before.model.graphs for member in graph.wiring.members}
    scanned, scan = [], pages._scan
    monkeypatch.setattr(
        pages, "_scan", lambda *given: (scanned.append(block) or block for block in scan(*given))
    )
    offset = text.index(old)
    after = before.edit(offset, offset + len(old), new)
    assert len(scanned) < len(members) / 4
    assert 1 <= sum(m not in members for graph in after.model.graphs for m in graph.wiring.members) <= 3


@pytest.mark.parametrize("printed", [text_format.MessageToString, onnx.printer.to_text])
def test_an_edit_in_a_subgraph_keeps_no_copy_of_the_graphs_around_it(printed):
    def strings(document):
        """Those that its pages keep alive, by identity."""
        reached, pending = {}, [document.pages]
        for each in pending:
            is_ours = "graphdot." in str(type(each)) or isinstance(each, list | tuple | dict)
            if id(each) not in reached:
                reached[id(each)] = each
                pending += gc.get_referents(each) if is_ours else []
        return {key: each for key, each in reached.items() if isinstance(each, str)}

    text = printed(branching(1200))
    before = TextDocument.parse(text)
    offset = text.index("LeakyRelu", text.index("gtt_600"))
    after = before.edit(offset, offset + len("Leaky"), "")
    old = strings(before)
    assert 0 < sum(len(string) for key, string in strings(after).items() if key not in old) < len(text) / 100


def test_graphs_in_pages_of_their_own_read_as_the_binary_does():
    model = branching(40)
    binary = graphdot.load(model)
    for text in (text_format.MessageToString(model), onnx.printer.to_text(model)):
        read = TextDocument.parse(text).model
        assert graph_structure(read) == graph_structure(binary)
        assert read.main.nodes[-1].proto == binary.main.nodes[-1].proto
        assert read.main.proto == binary.main.proto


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
    monkeypatch.setattr(runs, "PAGE_SIZE", 1)
    body = f'node {{ input: {written} output: "r" op_type: "Abs" }} output {{ name: "r" }}'
    text = f"""graph {{
      node {{ output: "outer" op_type: "Constant" }}
      node {{ input: "c" output: "y" op_type: "If" attribute {{ name: "then_branch" g {{ {body} }} }} }}
    }}"""
    assert [node.op for node in TextDocument.parse(text).model.main.users("outer")] == ["If"]
