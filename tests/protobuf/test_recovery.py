"""One slip gives one error, on its own line, and costs no other node."""

import pytest

from graphdot.analysis.checks.run import check
from graphdot.reading.read import read_text
from tests.support.samples import sample

SLIPS = [
    ("functions.pbtxt", '  op: "Split"', '  op: "Split"}', "Split", "too early"),
    ("functions.pbtxt", '  op: "TopKV2"', '  op: "TopKV2"}', "TopKV2", "too early"),
    ("branches.pbtxt", '  output: "scaled"', '  output: "scaled"}', "scaled", "too early"),
    (
        "functions.pbtxt",
        '    }\n    node_def {\n      name: "top',
        '    }}}\n    node_def {\n      name: "top',
        "node_def",
        "outside any 'function'",
    ),
    ("functions.pbtxt", '  op: "NoOp"\n', '  op: "NoOp\n', 'op: "NoOp', "no closing quote"),
    ("functions.pbtxt", '  op: "NoOp"', "  op: NoOp", "op: NoOp", "a string in quotes"),
    ("functions.pbtxt", '  op: "NoOp"', '  op "NoOp"', 'op "NoOp"', "expected ':'"),
    ("functions.pbtxt", '  op: "NoOp"', '  op = "NoOp"', 'op = "NoOp"', "not '='"),
    ("functions.pbtxt", '  op: "NoOp"', '  op: "NoOp" // later', "// later", "starts with '#'"),
    ("functions.pbtxt", "library {", "/* a { b */ library {", "/* a", "starts with '#'"),
    ("functions.pbtxt", '  op: "NoOp"', '  op: "NoOp" op: "NoOp"', 'op: "NoOp"', "given twice"),
    ("functions.pbtxt", '  op: "NoOp"', '  opp: "NoOp"', "opp", "did you mean 'op'"),
    ("functions.pbtxt", '  op: "NoOp"', '  op: "NoOp"\n  input:', "input:", "has no value"),
    ("functions.pbtxt", '  op: "NoOp"', '  op: "NoOp"\n  inp', "inp", "expected ':' or '{'"),
    ("functions.pbtxt", '"/device:CPU:0"', r'"C:\models"', "device", "not an escape"),
    ("functions.pbtxt", "i: 2 }", "i: 2.5 }", "num_split", "a whole number"),
    ("functions.pbtxt", "i: 2 }", "i: 2 f: 1 }", "num_split", "along with"),
    (
        "functions.pbtxt",
        'Tin" value { list { type: DT_FLOAT',
        'Tin" value { list { type: DT_FLAOT',
        "Tin",
        "'DT_FLOAT'",
    ),
    ("functions.pbtxt", "i: 2 } }", "i: 2 }", "num_split", "never closed"),
    ("functions.pbtxt", "      }\n    }\n  }\n}\nnode", "    }\n  }\n}\nnode", "list {", "never closed"),
    (
        "functions.pbtxt",
        "DT_INT32 } }\n    }\n    ret",
        "DT_INT32 } }\n    ret",
        "node_def {",
        "never closed",
    ),
    (
        "functions.pbtxt",
        '    }\n    node_def {\n      name: "top"',
        '    }}\n    node_def {\n      name: "top"',
        "}}",
        "closes nothing",
    ),
    ("functions.pbtxt", "  }\n}\nversions", "  }\nversions", "library {", "never closed"),
    ("functions.pbtxt", "library {", "}\nlibrary {", "}", "closes nothing"),
    ("branches.pbtxt", 'op_type: "Mul"', "op_type: “Mul”", "Mul", "typographic"),
    ("branches.pbtxt", '    domain: ""\n  }\n  node', '    domain: ""\n  node', "node {", "never closed"),
    ("branches.onnxtxt", "Mul (x, scale)", "Mul (x, scale", "Mul", "expected ')'"),
    ("branches.onnxtxt", "<alpha = 0.5>", "<alpha 0.5>", "alpha", "expected '='"),
    ("branches.onnxtxt", '("chosen/0")\n}', '("chosen/0")', "branches (", "never closed"),
    ("mediapipe.pbtxt", '"throttled"\n}', '"throttled"', "node {", "never closed"),
    ("triton.pbtxt", "dims: [ 10 ]", "dims: [ 10", "SCORES", "never closed"),
]


@pytest.mark.parametrize(("name", "right", "wrong", "line_has", "says"), SLIPS)
def test_one_slip_gives_one_error(name, right, wrong, line_has, says):
    text = sample(name)
    assert right in text
    broken = text.replace(right, wrong, 1)
    model = read_text(broken)

    (problem,) = check(model)
    assert (problem.severity, says in problem.message) == ("error", True), problem.message
    assert line_has in broken.splitlines()[model.text.position(problem.span.start)[0]]
    assert [len(graph) for graph in model.graphs] == [len(graph) for graph in read_text(text).graphs]
    if fix := problem.fix:
        assert check(read_text(broken[: fix.span.start] + fix.text + broken[fix.span.end :])) == []


def test_a_newer_schemas_fields_are_warnings_and_all_else_is_read():
    text = sample("functions.pbtxt").replace('op: "NoOp"', 'op: "NoOp" scheduling_hints { priority: [1, 2] }')
    model = read_text(text + "provenance { tool: 'x' }")
    assert [(p.code, p.severity) for p in check(model)] == [("unknown-field", "warning")] * 2
    assert len(model.main) == 5


@pytest.mark.parametrize("theirs", ["topic/x", "1a2b3c (Fix: a <b>)"])
@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("functions.pbtxt", '  op: "NoOp"\n'),
        ("branches.pbtxt", '  name: "'),
        ("triton.pbtxt", "ensemble_scheduling"),
    ],
)
def test_a_merge_conflict_is_named_and_costs_no_node(name, line, theirs):
    text = sample(name).replace(f"\n{line}", f"\n<<<<<<< HEAD\n=======\n>>>>>>> {theirs}\n{line}", 1)
    model = read_text(text)
    assert [(text[slice(*p.span)], "merge conflict" in p.message) for p in check(model)] == [
        ("<<<<<<< HEAD", True),
        ("=======", True),
        (f">>>>>>> {theirs}", True),
    ]
    assert [len(graph) for graph in model.graphs] == [len(graph) for graph in read_text(sample(name)).graphs]


@pytest.mark.parametrize(
    ("written", "meant"), [("flaot", "float"), ("float32", "float"), ("float64", "double")]
)
def test_a_misspelt_onnx_type_costs_no_input(written, meant):
    model = read_text(f"g ({written}[2] x, bool c) => (y) {{ y = Where (c, x, x) }}")
    assert [(problem.code, problem.fix.text) for problem in check(model)] == [("syntax", meant)]
    assert [value.shape for value in model.main.inputs] == [(2,), ()]
