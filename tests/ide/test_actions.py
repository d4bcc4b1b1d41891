"""Quick fixes and refactorings."""

import re

import pytest

from graphdot.errors import Refused
from graphdot.ide.fixes import quick_fixes
from graphdot.ide.refactorings import refactorings
from graphdot.text.span import Span
from tests.support.editing import applied, at, snapshot_of, with_cursor
from tests.support.files import case
from tests.support.samples import node, placeholder, sample

X = placeholder("x", 1, 4, dtype="DT_DOUBLE")
ONNX = '<ir_version: 9, opset_import: ["" : 18]>\ng (float[1,1,4] "in/put") => (y) {{\n  {}\n}}'
POOL = "".join(
    f'attr {{ key: "{key}" value {{ list {{ i: [1, 1, 1, 1] }} }} }} ' for key in ("ksize", "strides")
)
POOL += 'attr { key: "padding" value { s: "VALID" } } '
STALE = 'attr { key: "_output_shapes" value { list { shape { dim { size: 9 } } } } } '


@pytest.mark.parametrize(
    ("text", "title", "gives"),
    [
        (case("misspelt_input.pbtxt").read_text(), "Change to 'image'", 'input: "image"'),
        (case("curly_quotes.pbtxt").read_text(encoding="utf-8"), "Change to", 'name: "a"'),
        (X + "node { name: “a” op: “NoOp” }", "Mend all 2", 'name: "a" op: "NoOp"'),
        (X + 'node { name: "a" op: "NoPo" }', "Change to 'NoOp'", '"NoOp"'),
        (X + 'node { name: "a" op: "NoOp" inptu: "^x" }', "Change to 'input'", 'input: "^x"'),
        (
            X + 'node { name: "a" op: "AddN" input: "x" input: "x" }',
            "Add 'N', 'T'",
            'i: 2 } } attr { key: "T" value { type: DT_DOUBLE',
        ),
        (
            X + 'node {\r\n\tname: "a"\r\n\top: "Neg"\r\n\tinput: "x"\r\n}',
            "Add 'T'",
            '"x"\r\n\tattr { key: "T"',
        ),
        (
            placeholder("x", 1, 4) + node("a", "Relu", "x", more=STALE),
            "Write the inferred",
            "dim { size: 1 } dim { size: 4 } }] }",
        ),
        (
            placeholder("x", 1, 4) + node("a", "Relu", "x", more=STALE),
            "Remove _output_shapes",
            "DT_FLOAT } } }\n",
        ),
        (
            placeholder("x", 1, 4, 4, 1) + node("a", "MaxPool", "x", more=POOL.replace("VALID", "valid")),
            "Change to 'VALID'",
            's: "VALID"',
        ),
        (
            placeholder("x", 1, 4, 4, 1) + node("a", "MaxPool", "x", more=POOL.replace("VALID", "full")),
            "Change to 'SAME'",
            's: "SAME"',
        ),
        (
            ONNX.format('y = MaxPool <auto_pad = "valid", kernel_shape = [1]> ("in/put")'),
            "Change to 'VALID'",
            '<auto_pad = "VALID", ',
        ),
        (
            X + 'node { name: "a" op: "NoOp" # last\n' + node("b", "Neg", "x"),
            "Add the missing '}'",
            '"NoOp" } # last',
        ),
        (X + 'node <\r\nname: "a"\r\nop: "NoOp" # last', "Add the missing '>'", "# last\n>"),
        (ONNX.format("y = Relu (input)"), "Change to 'in/put'", 'Relu ("in/put")'),
        (ONNX.format('y = Concat ("in/put")'), "Add 'axis'", "Concat <axis = 1> ("),
        (
            ONNX.format('y = MaxPool <ceil_mode = 1> ("in/put")'),
            "Add 'kernel_shape'",
            "<kernel_shape = [1], ceil_mode",
        ),
        (
            sample("branches.pbtxt")
            .replace('"Mul"', '"Concat"')
            .replace('"scale"\n    output', '"x"\n    output')
            .replace("dim_value: 3", "dim_param: 'w'"),
            "Add 'axis'",
            "i: 1 type: INT }\n  }",
        ),
        (sample("mediapipe.pbtxt").replace("0:throttled", "0:throtled"), "Change to", '"IMAGE:0:throttled"'),
    ],
    ids=lambda value: value[:24],
)
def test_a_quick_fix_leaves_no_error(text, title, gives):
    snapshot = snapshot_of(text, infer="_output_shapes" in text)
    fix = next(fix for fix in quick_fixes(snapshot, Span(0, len(text))) if fix.title.startswith(title))
    mended = applied(text, fix.edits)
    assert gives in mended
    assert snapshot_of(mended, infer="_output_shapes" in text).analysis.problems == []


@pytest.mark.parametrize(
    "name", ["functions.pbtxt", "saved_model.pbtxt", "branches.pbtxt", "branches.onnxtxt", "mediapipe.pbtxt"]
)
def test_the_first_action_puts_back_any_brace_that_had_a_line_of_its_own(name):
    text = sample(name)
    braces = list(re.finditer(r"\n *\}(?=\n)", text))
    assert braces
    for brace in braces:
        broken = text[: brace.start()] + text[brace.end() :]
        snapshot = snapshot_of(broken)
        error = next(problem for problem in snapshot.analysis.problems if problem.code == "syntax")
        assert "never closed" in error.message, broken[brace.start() - 80 : brace.start() + 80]
        assert list(refactorings(snapshot, error.span.end)) == []
        assert applied(broken, next(quick_fixes(snapshot, error.span)).edits) == text


def refactored(text, title):
    snapshot, offset = with_cursor(text)
    (found,) = [refactoring for refactoring in refactorings(snapshot, offset) if title in refactoring.title]
    result = snapshot_of(applied(snapshot.text, found.edits()))
    assert result.analysis.problems == []
    return result


def test_removing_a_node_connects_its_consumers():
    text = (
        placeholder("x")
        + "# Kept.\n{}"
        + node("b", "Neg", "{}", "^{}", more='attr { key: "_class" value { list { s: "loc:@{}" } } }')
    )
    before = (
        text.replace("{}", node("a", "Re¦lu", "x"), 1)
        .replace('"{}', '"a')
        .replace("^{}", "^a")
        .replace("@{}", "@a")
    )
    wanted = text.replace("{}", "", 1).replace('"{}', '"x').replace("^{}", "^x").replace("@{}", "@x")
    assert str(refactored(before, "connect").text) == wanted


@pytest.mark.parametrize(
    ("text", "reader", "reads"),
    [
        (at("branches.onnxtxt", "¦Mul"), "a", ("x",)),
        (at("branches.pbtxt", '"¦Mul"'), "a", ("x",)),
        (at("triton.pbtxt", '"¦resize"'), "network", ("IMAGE",)),
        (at("mediapipe.pbtxt", '"¦FlowLimiter'), "blur", ("IMAGE:0:frames", "RADIUS:frames")),
        (
            at("functions.pbtxt", '"¦Identity"')
            .replace("top:values:0", "places:output:0")
            .replace('"y" type: DT_FLOAT', '"y" type: DT_INT32'),
            "y",
            ("top:indices:0",),
        ),
    ],
    ids=["onnx syntax", "onnx", "triton", "mediapipe", "function"],
)
def test_removing_a_node_in_each_dialect(text, reader, reads):
    graphs = refactored(text, "connect").model.graphs
    assert (
        next(m.inputs for graph in graphs for m in graph.wiring.members if m.label == reader and m.inputs)
        == reads
    )


@pytest.mark.parametrize(
    ("text", "title", "says"),
    [
        (at("functions.pbtxt", '"¦Split"'), "connect", "'split:1', for which nothing can stand in"),
        (at("functions.pbtxt", '"¦PartitionedCall"'), "connect", "control inputs"),
        (at("branches.onnxtxt", "¦Mul"), "does not need", "not an output"),
    ],
    ids=["second output", "control", "no output"],
)
def test_refusals(text, title, says):
    with pytest.raises(Refused, match=says):
        refactored(text, title)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (at("functions.pbtxt", '"¦Split"'), ["x", "split/axis", "split"]),
        (at("functions.pbtxt", '"¦NoOp"'), ["x", "ready"]),
        (
            'node: [{name: "a" op: "NoOp"}, {name: "¦b" op: "NoOp"},'
            ' {name: "c" op: "NoOp"}, {name: "d" op: "NoOp"}]',
            ["b"],
        ),
        (
            "g (float x, float u) => (float ¦y, float z)\n<float w = {1}, float t>\n"
            "{\n t = Add (u, w)\n unused = Neg (t)\n z = Abs (x)\n y = Neg (x)\n}",
            ["z", "y", "x", "u", "y", "z"],
        ),
    ],
    ids=["data", "colocation", "list", "onnx"],
)
def test_removing_what_an_output_does_not_need(text, left):
    assert [member.label for member in refactored(text, "not need").model.main.wiring.members] == left


@pytest.mark.parametrize(
    "rest",
    [
        "y = If (c) <then_branch = a () => (r) {¦r = Relu(x)}, else_branch = b () => (s) {s = Neg(x)}> }",
        'y = local.f (x) } <domain: "local", opset_import: ["" : 18]> f (p) => (q) { ¦q = Relu (p) }',
    ],
)
def test_the_node_that_lets_a_body_return_a_value_from_outside_stays(rest):
    head = '<ir_version: 9, opset_import: ["" : 18, "local" : 1]> g (float[2] x, bool c) => (y) { '
    (removal,) = refactorings(*with_cursor(head + rest))
    with pytest.raises(Refused, match="must compute its output"):
        removal.edits()


@pytest.mark.parametrize(
    ("title", "says"), [("connect", "is an output"), ("not need", "all of the graph is needed")]
)
def test_a_function_written_as_a_graph_keeps_its_arguments_and_results(title, says):
    ends = 'attr { key: "T" value { type: DT_FLOAT } } attr { key: "index" value { i: %d } }'
    text = f"""
        node {{ name: "x" op: "_Arg" {ends % 0} }}
        node {{ name: "unread" op: "_Arg" {ends % 1} }}
        node {{ name: "first" op: "¦_Retval" input: "x" {ends % 0} }}
        node {{ name: "second" op: "_Retval" input: "x" {ends % 1} }}"""
    with pytest.raises(Refused, match=says):
        refactored(text, title)
