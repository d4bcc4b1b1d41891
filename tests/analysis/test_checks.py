"""Each text carries its expected diagnostics inline, as `⟦code|text⟧`. Any other fails the test."""

import re

import pytest

from graphdot.analysis.analyse import analyse
from graphdot.analysis.checks.run import check
from graphdot.reading.read import read_path, read_text
from tests.support.diagnostics import diagnosed
from tests.support.files import case, corpus, graph_files
from tests.support.samples import node, placeholder, sample

X = placeholder("x", 2, 2)


def onnx_text(body, opset=18):
    return f'<ir_version: 9, opset_import: ["" : {opset}]>\ng (float[2] x, bool c) => (y) {{\n{body}\n}}'


def attr(key, value):
    return f'attr {{ key: "{key}" value {{ {value} }} }} '


def in_function(right, wrong):
    return sample("functions.pbtxt").replace(right, wrong, 1)


CASES = [
    (X + 'node { name: "⟦missing-op|a⟧" input: "x" }', "no op type"),
    (X + node("⟦duplicate-name|x⟧", "Relu", "x"), "already defined on line 1"),
    (placeholder("image") + node("a", "Relu", "⟦unknown-input|imgae⟧:0"), "did you mean 'image'"),
    (X + node("a", "Relu", "x", "^⟦unknown-input|gone⟧"), "nothing defines"),
    (X + node("a", "Relu", "⟦unknown-input|⟧"), "an input without a name"),
    (X + node("a", "Relu", "x", "^⟦unknown-input|x:0⟧"), "not one of its outputs; did you mean 'x'"),
    (
        X
        + node("a", "Relu", "x", more=attr("_class", 'list { s: "loc:@x" s: "loc:@⟦unknown-input|gone⟧" }')),
        "placed with",
    ),
    (X + 'node { op: "⟦syntax|NoOp⟧" }', "has no name"),
    (X + node("a", "Relu", "⟦bad-port|x:1⟧"), "has 1 output"),
    ('node { name: "n" op: "NoOp" }' + node("a", "Relu", "⟦bad-port|n⟧"), "write '^n'"),
    (X + node("a", "Relu", "⟦bad-port|x:output:0⟧"), "only inside a function"),
    (in_function("top:indices:0", "⟦bad-port|top:index:0⟧"), "it has values, indices"),
    (in_function("top:values:0", "⟦bad-port|top⟧"), "did you mean 'top:values:0'"),
    (in_function("top:indices:0", "⟦bad-port|top:1⟧"), "did you mean 'top:indices:0'"),
    (
        re.sub(
            r'ret \{ key: "(\w+)"', r'ret { key: "⟦unknown-input|zz⟧"', sample("functions.pbtxt"), count=1
        ),
        "no result 'zz'",
    ),
    (
        'library { function { signature { name: "f" output_arg { name: "⟦unknown-input|r⟧" type: DT_FLOAT } }'
        ' node_def { name: "n" op: "NoOp" } } }',
        "no 'ret' gives 'r' a value",
    ),
    (in_function("top:values:0", "⟦unknown-input|tpo⟧:values:0"), "did you mean 'top'"),
    (in_function('func { name: "largest"', 'func { name: "⟦unknown-op|largets⟧"'), "did you mean 'largest'"),
    (
        X + node("a", "AddV2", "x", "⟦cycle|c⟧") + node("b", "Relu", "a") + node("c", "Relu", "b"),
        "c → a → b → c",
    ),
    (node("a", "Relu", "⟦cycle|a⟧"), "a → a"),
    (X + node("m", "Merge", "x", "next", more=attr("N", "i: 2")) + node("next", "NextIteration", "m"), ""),
    (X + node("a", "⟦unknown-op|Rleu⟧", "x") + node("b", "Relu", "a:7"), "did you mean 'Relu'"),
    (
        X + node("a", "⟦unknown-op|MyKernel⟧", "x") + "".join(node(n, "MyKernel", "x") for n in "bcd"),
        "(4 nodes)",
    ),
    (X + node("a", "⟦input-count|MatMul⟧", "x"), "takes 2 inputs (a, b), but has 1"),
    (X + node("a", "Relu", "x", "⟦input-count|x:0⟧"), "takes 1 input"),
    (X + node("a", "Relu", "^x", "⟦input-count|x⟧"), "cannot follow a control input"),
    (X + node("a", "⟦input-count|AddN⟧", "x", more=attr("N", "i: 3")), "takes 3 inputs"),
    (X + node("a", "⟦missing-attr|Conv2D⟧", "x", "x"), "'strides' (list(int)), 'padding' (string)"),
    (X + node("a", "AddN", "x", more=attr("⟦missing-attr|n⟧", "i: 1")), "did you mean 'N'"),
    (X + node("a", "MatMul", "x", "x", more=attr("transpose_a", "⟦bad-attr|i: 1⟧")), "must be of kind bool"),
    (
        X + node("a", "BiasAdd", "x", "x", more=attr("data_format", '⟦bad-attr|s: "NWHC"⟧')),
        "choose from NHWC, NCHW",
    ),
    (X + node("a", "AddN", more=attr("N", "⟦bad-attr|i: 0⟧")), "at least 1"),
    (
        X + node("_send_a", "Relu", "x", more=attr("_mine", "i: 1") + attr("from_later_version", "b: true")),
        "",
    ),
    (X + '⟦unknown-field|nod⟧ { name: "a" op: "NoOp" }' + node("b", "Relu", "a"), "did you mean 'node'"),
    (
        sample("saved_model.pbtxt")
        .replace('"y:0"', '"⟦unknown-input|z⟧:0"')
        .replace('value: "x:0"', 'value: "pruned"'),
        "signature",
    ),
    (onnx_text("y = Neg (a)\na = Relu (x)"), ""),
    (onnx_text("y = Neg (x)\n⟦duplicate-name|y⟧ = Relu (x)"), "already defined on line 3"),
    (onnx_text("y = Neg (c)\n⟦duplicate-name|x⟧ = Relu (c)"), "already defined on line 2"),
    (
        onnx_text(
            "y = If (c) <then_branch = t () => (r) { r = Neg (⟦unknown-input|z⟧) },"
            " else_branch = e () => (y) { y = Not (c) }>"
        ),
        "'z'",
    ),
    (onnx_text("y = ⟦unknown-op|Gelu⟧ (x)"), "needs opset 20, and the model imports 18"),
    (onnx_text("y = ⟦input-count|Add⟧ (x)"), "takes 2 inputs (A, B)"),
    (onnx_text('y = Add (x, "⟦input-count|⟧")'), "'B' of Add is not optional"),
    (onnx_text("y, ⟦bad-port|z⟧ = Relu (x)"), "has 1 output"),
    (onnx_text("y = ⟦bad-port|TopK⟧ (x, x)"), "needs a name for its output 'Indices'"),
    (
        onnx_text(
            "y, z = If (c) <⟦bad-port|then_branch⟧ = t () => (r) { r = Neg (x) },"
            " else_branch = e () => (r) { r = Abs (x) }>"
        ),
        "needs 2 outputs of its then_branch, but that has 1",
    ),
    (
        onnx_text(
            'y = Loop ("", c, x) <⟦input-count|body⟧ = b (i, k) => (d, r) { d = Not (k) r = Neg (x) }>'
        ),
        "gives its body 3 inputs, but that has 2",
    ),
    (onnx_text('y = Loop ("", c, x) <body = b (i, k, v) => (d, r) { d = Not (k) r = Neg (v) }>'), ""),
    (onnx_text("y = ⟦missing-attr|Concat⟧ (x, x)"), "'axis'"),
    (onnx_text("y = Softmax <⟦bad-attr|axsi⟧ = 1> (x)"), "did you mean 'axis'"),
    (onnx_text("y = Softmax <axis = ⟦bad-attr|1.5⟧> (x)"), "must be of kind int"),
    (onnx_text("y = Softmax <future = 1> (x, x)", opset=999), ""),
]


@pytest.mark.parametrize(("annotated", "says"), CASES, ids=[says or "sound" for _, says in CASES])
def test_diagnostics(annotated, says):
    diagnosed(annotated, says)


def test_a_misspelling_is_found_among_many_names():
    text = "".join(node(f"block_{n}/dense/Relu", "Relu", "x") for n in range(800))
    (problem,) = check(read_text(X + text + node("y", "Relu", "block_417/dnese/Relu")))
    assert problem.fix.text == "block_417/dense/Relu"


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("odd_names.pbtxt", []),
        ("long_attribute.onnx", [("unknown-op", None)]),
        ("node_named_as_tensor.pbtxt", []),
        ("omitted_slots.pbtxt", []),
        ("captured_values.pbtxt", []),
        ("missing_weights.onnx", [("missing-external-data", None)]),
        ("missing_op.pbtxt", [("missing-op", 2)]),
        ("curly_quotes.pbtxt", [("syntax", 2)]),
        ("unclosed_brace.pbtxt", [("syntax", 2)]),
        ("misspelt_input.pbtxt", [("unknown-input", 2)]),
        ("shape_mismatch.pbtxt", [("shape-mismatch", 3)]),
    ],
)
def test_cases(name, wanted):
    model = read_path(case(name))
    problems = analyse(model).problems
    assert [(p.code, p.span and model.text.position(p.span.start)[0] + 1) for p in problems] == wanted


# The errors in the corpus, model-labelled after reading each file. Their frameworks reject them all.
REAL_ERRORS = {
    # `y_shape` is not in the file; tfcompile replaces its consumer with a feed.
    "tf-text/test_graph_tfadd.pbtxt": [("unknown-input", "y_reshape")],
    # Its functions' nodes have no `T`, and their results name a node rather than its output.
    "tf-text/graphdef_foo.pbtxt": [
        ("missing-attr", "sum"),
        ("bad-port", "output"),
        ("missing-attr", "output"),
        ("bad-port", "val"),
    ],
    # It imports no opset.
    "onnx-binary/mul_1.noopset.onnx": [("missing-opset", None)],
    # BatchFunction's batch sizes have no defaults.
    "tf-saved/batch_use_same_function/saved_model.pbtxt": [("missing-attr", "batch_func")],
}


@pytest.mark.parametrize("name", graph_files())
def test_no_false_alarm_on_a_real_file(name):
    problems = analyse(read_path(corpus(name))).problems
    errors = [(p.code, p.member and p.member.label) for p in problems if p.severity == "error"]
    assert errors == REAL_ERRORS.get(name, []), [p.message for p in problems if p.severity == "error"]


def test_a_flood_of_unknown_ops_and_functions_gets_only_some_hints():
    ops = "".join(node(f"n{n}", f"Softplus{n}", "x") for n in range(40))
    assert [bool(p.fix) for p in check(read_text(X + ops))] == [True] * 25 + [False] * 15
    calls = "".join(
        node(f"n{n}", "Relu", "x", more=attr("_f", f'func {{ name: "largest{n}" }}')) for n in range(40)
    )
    problems = check(read_text(sample("functions.pbtxt") + calls.replace('input: "x"', 'input: "first"')))
    assert [bool(p.fix) for p in problems if p.code == "unknown-op"] == [True] * 25 + [False] * 15
