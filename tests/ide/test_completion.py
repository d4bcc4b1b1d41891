import re
from pathlib import Path

import onnx
import pytest

from graphdot.analysis.documentation import Documentation
from graphdot.errors import UnreadableFile
from graphdot.ide.completion import MOST_CHOICES, complete
from graphdot.ir.analysis import Analysis
from graphdot.reading.document import TextDocument
from tests.support.editing import applied, snapshot_of
from tests.support.samples import marked, node, placeholder, sample

DOCUMENTATION = Documentation()
X = placeholder("image", 1, 4)


def completed(text, path=None):
    text, offset = marked(text)
    document = TextDocument.parse(text, path)
    try:
        analysis = Analysis(document.model)
    except UnreadableFile:
        analysis = None
    return complete(document, analysis, offset, DOCUMENTATION)


def changed(name, old, new):
    assert old in sample(name)
    return sample(name).replace(old, new, 1)


@pytest.mark.parametrize(
    ("text", "first", "absent"),
    [
        (X + "node { ¦ }", ["name", "op", "input"], "node"),
        (X + 'node {\n  name: "a"\n  de¦\n' + node("b", "Relu"), ["device"], "op"),
        (X + 'node { name: "a" attr { key: "T" value { ty¦', ["type"], "tensor"),
        (X + "lib¦", ["library"], "name"),
        ("no¦", ["node"], "name"),
        (X + 'node { op: "Conv2¦" }', ["Conv2D"], "Relu"),
        (X + 'node { op: "conv2¦\n}', ["Conv2D"], "Relu"),
        (X + 'node { name: "a" op: "Relu" input: "¦" }', ["image"], "a"),
        (X + 'node { name: "a" op: "AddV2" input: ["image", "^im¦"] }', ["image"], "a"),
        (X + 'node { op: "MatMul" attr { key: "transpose_a" value { b: ¦ } } }', ["true", "false"], "b"),
        (
            X + 'node { op: "Conv2D" attr { key: "T" value {} } attr { key: "¦" } }',
            ["strides", "padding"],
            "T",
        ),
        (
            X + 'node { op: "Conv2D" attr { key: "padding" value { s: "¦" } } }',
            ["SAME", "VALID", "EXPLICIT"],
            "NHWC",
        ),
        (
            X + 'node { op: "Softmax" attr { key: "T" value { type: DT_¦ } } }',
            ["DT_HALF", "DT_FLOAT"],
            "DT_INT32",
        ),
        (changed("functions.pbtxt", '"split:1"', '"spl¦"'), ["split", "split:1", "split/axis"], "top"),
        (changed("functions.pbtxt", '"top:indices:0"', '"to¦"'), ["top:values:0", "top:indices:0"], "split"),
        (changed("functions.pbtxt", 'func { name: "largest', 'func { name: "¦'), ["largest"], "x"),
        (changed("functions.pbtxt", "    ret {", "    re¦\n    ret {"), ["ret"], "node"),
        (changed("saved_model.pbtxt", '"y:0"', '"¦"'), ["x", "y"], "step"),
        (changed("branches.pbtxt", 'input: "scaled"', 'input: "sc¦"'), ["scale", "scaled"], "top"),
        (changed("branches.pbtxt", '"Mul"', '"Ge¦"'), ["Gemm"], "Gelu"),
        (changed("branches.pbtxt", "elem_type: 1", "elem_type: bo¦"), ["BOOL"], "FLOAT"),
        (changed("branches.onnxtxt", "Mul (x, scale)", "Leak¦"), ["LeakyRelu"], "Relu"),
        (changed("branches.onnxtxt", "(x, , top)", "(x, , t¦"), ["top"], "a"),
        (changed("branches.onnxtxt", "<alpha = 0.5>", "<¦>"), ["alpha"], "axis"),
        (
            changed("branches.onnxtxt", "Mul (x, scale)", 'Pad <mode = "¦"> (x, scale)'),
            ["constant", "reflect"],
            "x",
        ),
        (changed("mediapipe.pbtxt", "0:throttled", "0:th¦"), ["throttled"], "frames"),
        (changed("mediapipe.pbtxt", 'name: "blur"', "calc¦"), ["calculator"], "op"),
        (changed("triton.pbtxt", '"input" value: "resized"', '"input" value: "r¦"'), ["resized"], "SCORES"),
        (changed("triton.pbtxt", "TYPE_UINT8", "TYPE_FP¦"), ["TYPE_FP16"], "TYPE_BOOL"),
        (changed("triton.pbtxt", "model_version: 2", "mod¦"), ["model_name", "model_version"], "dims"),
    ],
    ids=lambda value: re.search(r".{0,25}¦|", value)[0] if isinstance(value, str) else "",
)
def test_choices(text, first, absent):
    labels = [choice.label for choice in completed(text).choices]
    assert (labels[: len(first)], absent in labels) == (first, False), labels


HEADER = '<ir_version: 10, opset_import: ["" : 21]>\n'
GRAPH = HEADER + "g (float[N] x) => (float[N] y) {\n  y = Relu (x)\n}\n"


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("¦", ["model", "graph"]),
        ("# new\nmo¦", ["model"]),
        ("<¦>", ["ir_version", "opset_import"]),
        ("<\n  ir_version: 10,\n  op¦\n>", ["opset_import"]),
        ("<ir_version: ¦>", []),
        (HEADER + "¦", ["graph"]),
        ("g (¦)", ["float", "int64"]),
        (HEADER + "g (float[N] x, bo¦) => () {}", ["bool"]),
        (HEADER + "g (float[N] ¦) => () {}", []),
        (HEADER + "g (seq(int6¦) x) => () {}", ["int64"]),
        (HEADER + "g (float[N, 3] x) => (\n  dou¦\n) {}", ["double"]),
        (HEADER + "g () => (float y)\n<float[2] w = {1, 2}, uint8¦> {}", ["uint8"]),
        (GRAPH.replace("Relu (x)", "If (x) <then_branch = a () => (int3¦"), ["int32"]),
        (GRAPH.replace("Relu (x)", "Loop <body = a (int6¦"), ["int64"]),
        (GRAPH + "¦", ["function"]),
        (GRAPH + "<¦>", ["domain", "opset_import"]),
        (GRAPH.replace("y = Relu", "T¦ = Relu"), []),
    ],
)
def test_an_onnxtxt_is_completed_from_its_first_letter(text, first):
    found = completed(text, Path("new.onnxtxt"))
    labels = [choice.label for choice in found.choices] if found else []
    assert labels[: len(first) or None] == first


def test_the_snippets_of_an_onnxtxt_make_a_model_that_onnx_accepts():
    def filled(text, body):
        snippet = completed(text + "¦", Path("new.onnxtxt")).choices[0].snippet
        return re.sub(r"\$\{\d+:([^}]*)\}", r"\1", snippet).replace("$0", body) + "\n"

    text = filled("", "y = Relu (x)")
    text += filled(text, "y = Neg (x)")
    model = onnx.parser.parse_model(text)
    onnx.checker.check_model(model)
    assert len(model.functions) == 1
    assert snapshot_of(text).analysis.problems == []


def test_op_help_links_to_whole_addresses():
    help = completed(GRAPH.replace("Relu", "Add¦")).choices[0].documentation
    assert "](https://github.com/onnx/onnx/blob/main/docs/Broadcasting.md)" in help


def test_choices_carry_shapes_and_documentation():
    assert completed(X + node("a", "Relu", "i¦")).choices[0].detail == "float32 1×4 · Placeholder"
    assert "rectified linear" in completed(X + 'node { op: "Relu¦" }').choices[0].documentation


def test_a_choice_replaces_the_whole_word_and_brings_its_quotes():
    for before, wanted in [
        ('input: "im¦gae"', 'input: "image"'),
        ("input: ¦", 'input: "image"'),
        ('input: "^¦"', 'input: "^image"'),
    ]:
        text = X + f"node {{ {before} }}"
        found = completed(text)
        assert (
            applied(text.replace("¦", ""), [(found.span, found.choices[0].text)])
            == X + f"node {{ {wanted} }}"
        )


def test_nothing_in_a_comment():
    assert completed(X + "# no¦") is None


def test_large_lists_are_filtered_here():
    text = "".join(node(f"layer_{n}/Relu", "Relu") for n in range(500))
    assert len(completed(text + node("a", "Relu", "¦")).choices) == MOST_CHOICES
    assert [choice.label for choice in completed(text + node("a", "Relu", "l499¦")).choices] == [
        "layer_499/Relu"
    ]


@pytest.mark.parametrize(
    ("text", "ops"),
    [
        (X + "¦", ["Conv2D", "ConcatV2", "Const", "Placeholder", "PartitionedCall", "MaxPool"]),
        (changed("functions.pbtxt", "    ret {", "¦\n    ret {"), ["MatMul"]),
        (
            changed("branches.pbtxt", '  name: "branches"', '¦\n  name: "branches"'),
            ["Concat", "MaxPool", "If", "shifted"],
        ),
        (
            changed("branches.onnxtxt", "  y = local", "¦\n  y = local"),
            ["Concat", "MaxPool", "TopK", "shifted"],
        ),
    ],
    ids=["graph", "function", "onnx", "onnx syntax"],
)
def test_a_node_snippet_lacks_nothing_but_its_inputs(text, ops):
    for op in ops:
        found = completed(text.replace("¦", f"{op}¦"))
        snippet = next(choice.snippet for choice in found.choices if choice.label == op)
        filled = re.sub(r"\$\{\d+:((?:\\.|[^}])*)\}", r"\1", snippet).replace("\\}", "}")
        snapshot = snapshot_of(text.replace("¦", filled))
        # A subgraph is the user's to write.
        problems = [p for p in snapshot.analysis.problems if not getattr(p.member, "bodies", ())]
        assert {problem.code for problem in problems} <= {"unknown-input", "duplicate-name"}, filled
        assert op in [n.op for graph in snapshot.model.graphs for n in graph.nodes]
