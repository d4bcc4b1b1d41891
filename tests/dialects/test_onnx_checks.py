"""ONNX's own rules, held against its checker and against ONNX Runtime."""

import json

import numpy as np
import onnx
import pytest
from google.protobuf import text_format
from onnx import TensorProto, helper, numpy_helper

from graphdot.analysis.checks.run import check
from graphdot.reading.document import TextDocument
from graphdot.reading.read import as_text, read_message, read_path, read_text
from tests.support.diagnostics import diagnosed, unmarked, verdicts
from tests.support.files import shared
from tests.support.models import onnx_model, run_onnx
from tests.support.versions import needs_pinned

FEEDS = {"x": np.ones(2, np.float32), "c": np.array(True)}
BOTH = '"" : 18, "local" : 1'


def text(body, *functions, opsets=BOTH):
    header = f"<ir_version: 10, opset_import: [{opsets}]>" if opsets else "<ir_version: 10>"
    return f"{header}\ng (float[2] x, bool c) => (float[2] y) {{\n{body}\n}}\n{''.join(functions)}"


def function(name, body, opsets=BOTH):
    return f'<domain: "local", opset_import: [{opsets}]>\n{name} (x, c) => (y) {{\n{body}\n}}\n'


def branch(result, output, body):
    return (
        f"{result} = If (c) <then_branch = t () => (float[2] {output}) {{ {body} }},"
        " else_branch = e () => (float[2] q) { q = Neg (x) }>\n"
    )


def refusals(model):
    """Whether the checker refuses it, and whether ONNX Runtime does."""

    def refuses(attempt):
        try:
            attempt()
        except Exception:
            return True
        return False

    return refuses(lambda: onnx.checker.check_model(model)), refuses(lambda: run_onnx(model, FEEDS))


def severities(problems):
    return [problem.severity for problem in problems]


SCALES = "s = Constant <value = float[1] {1}> ()\n"
CALL = "y = local.f (x, c)"
CASES = [
    (text("y = ⟦missing-opset|Neg⟧ (x)", opsets=""), "no opset_import"),
    (
        text("a = ⟦missing-opset|Neg⟧ (x) y = Abs (a)", opsets='"ai.onnx.ml" : 3'),
        "lacks the domain 'ai.onnx'",
    ),
    (text("y = ai.onnx.ml.⟦missing-opset|Binarizer⟧ (x)"), "lacks the domain 'ai.onnx.ml'"),
    (text("y = local.⟦missing-opset|f⟧ (x, c)", function("f", "y = Neg (x)"), opsets='"" : 18'), "'local'"),
    (text(CALL, function("f", "y = ⟦missing-opset|Neg⟧ (x)", '"local" : 1')), "of the function 'f'"),
    (text(CALL, function("f", "y = ai.onnx.ml.Binarizer (x)", '"ai.onnx.ml" : 3')), ""),
    (
        text(SCALES + "y = ⟦removed-op|Upsample⟧ (x, s)"),
        "removed in opset 10, and the model imports 18; use Resize",
    ),
    (text(SCALES + "y = Upsample (x, s)", opsets='"" : 9'), ""),
    (text("y = Neg (x)", function("f", "y = ⟦removed-op|Upsample⟧ (x, x)")), "removed"),
    (text("y = Softmax <axis = 0, ⟦bad-attr|axis⟧ = -1> (x)"), "'axis' twice"),
    (text("y = Constant <⟦bad-tensor|value⟧ = float[2] {1}> ()"), "needs 2 values of float_data, but has 1"),
    (text("[n] a = Neg (x) [⟦duplicate-name|n⟧] y = Neg (a)"), "another node is named 'n'"),
    (text("[n] a = Constant <value = float[2] {1, 2}> () [n] y = Neg (a)"), ""),
    (text("[n] a = Neg (x)" + branch("y", "r", "[n] r = Neg (a)")), ""),
    (text(branch("y", "r", "⟦duplicate-name|c⟧ = Neg (x) r = Neg (c)")), "already defined outside"),
    (text(branch("y", "r", branch("r", "k", "⟦duplicate-name|c⟧ = Neg (x) k = Neg (c)"))), "outside"),
    (text("k = Neg (x) j = Abs (k)" + branch("y", "k", "⟦duplicate-name|k⟧ = Neg (j)")), "outside"),
    (
        text("j = Abs (x) k = Neg (j)" + branch("z", "k", "⟦duplicate-name|k⟧ = Neg (x)") + "y = Add (k, z)"),
        "outside",
    ),
    (text(branch("z", "k", "k = Neg (x)") + "k = Neg (z)" + branch("y", "y", "y = Neg (k)")), ""),
    (
        text(
            'y = Loop ("", c, x) <body = b (int64 i, bool c, float[2] x) => (d, r)'
            " { d = Not (c) r = Neg (x) }>"
        ),
        "",
    ),
    (text(branch("y", "⟦bad-port|x⟧", "")), "add an Identity"),
    (text(CALL, function("f", "y = local.⟦cycle|f⟧ (x, c)")), "f → f"),
    (text("y = Neg (x)", function("f", branch("y", "r", "r = local.⟦cycle|f⟧ (x, c)"))), "f → f"),
    (
        text(
            CALL,
            function("f", "y = local.h (x, c)"),
            function("h", "y = local.k (x, c)"),
            function("k", "y = local.⟦cycle|f⟧ (x, c)"),
        ),
        "f → h → k → f",
    ),
    (text(CALL, function("f", "a = local.h (x, c) y = local.h (a, c)"), function("h", "y = Neg (x)")), ""),
]


EACH_CASE = pytest.mark.parametrize(("annotated", "says"), CASES, ids=[says or "sound" for _, says in CASES])


@EACH_CASE
@needs_pinned("onnx", "accepts a tensor with too few values")
@needs_pinned("onnxruntime", "crashes on a function that calls itself")
def test_an_error_is_what_both_refuse_and_a_warning_what_one_does(annotated, says):
    problems = diagnosed(annotated, says)
    model = onnx.parser.parse_model(unmarked(annotated))
    assert severities(problems) == [[], ["warning"], ["error"]][sum(refusals(model))]


@EACH_CASE
def test_each_form_of_a_model_gets_the_same_verdicts(annotated, says):
    problems = diagnosed(annotated, says)
    model = onnx.parser.parse_model(unmarked(annotated))
    for other_form in (read_message(model), read_text(text_format.MessageToString(model))):
        assert verdicts(check(other_form)) == verdicts(problems)


@pytest.mark.parametrize(
    ("source", "severity"),
    [
        # With the op's library registered, ONNX Runtime supplies the domain.
        (text("y = my.Foo (x)"), "warning"),
        (text(CALL, function("f", "y = my.Foo (x)")), "error"),
        (text("y = Neg (x)", function("f", "y = my.Foo (x)")), "error"),
    ],
)
def test_an_unknown_op_needs_an_opset_too(source, severity):
    found = {problem.code: problem.severity for problem in check(read_text(source))}
    assert found == {"missing-opset": severity, "unknown-op": "warning"}
    with pytest.raises(Exception, match=r"No opset \w+ for domain"):
        run_onnx(onnx.parser.parse_model(source), FEEDS)


@pytest.mark.parametrize(("given", "meant"), [("trans_b", "transB"), ("transB = 1, trans_b", None)])
def test_only_the_best_match_of_an_attribute_is_suggested(given, meant):
    (problem,) = check(read_text(text(f"y = Gemm <{given} = 1> (x, x)")))
    assert (problem.code, problem.fix and problem.fix.text) == ("bad-attr", meant)


def test_a_bare_graph_needs_no_opset():
    graph = "g (float[2] x) => (float[2] y) { y = Neg (x) }"
    assert check(read_text(graph)) == check(read_message(onnx.parser.parse_graph(graph))) == []


@pytest.mark.parametrize(("stated", "says"), [("", "states no type"), ("type: INT", "does not have")])
def test_an_attribute_states_the_type_of_its_value(stated, says):
    sound = text_format.MessageToString(onnx.parser.parse_model(text("y = LeakyRelu <alpha = 0.5> (x)")))
    annotated = sound.replace("type: FLOAT", stated).replace('"alpha"', '"⟦bad-attr|alpha⟧"')
    assert severities(diagnosed(annotated, f"{says}; it needs 'type: FLOAT'")) == ["error"]
    assert all(refusals(text_format.Parse(unmarked(annotated), onnx.ModelProto())))


def holding(tensor, *, used=True, opset=21):
    reader = "k = Cast <to = 1> (w) s = ReduceSum <keepdims = 0> (k) y = Add (x, s)"
    model = onnx.parser.parse_model(text(reader if used else "y = Neg (x)", opsets=f'"" : {opset}'))
    model.graph.initializer.append(tensor)
    return model


def in_each_form(model):
    return [check(read_message(model)), check(read_text(text_format.MessageToString(model)))]


@pytest.mark.parametrize("dtype", sorted(set(TensorProto.DataType.values()) - {TensorProto.UNDEFINED}))
@pytest.mark.parametrize("size", [5, 2501])
def test_what_onnx_writes_fits_and_half_of_it_does_not(dtype, size):
    numbers = np.random.default_rng(0).integers(1, 100, size)
    array = numbers.astype(str if dtype == TensorProto.STRING else helper.tensor_dtype_to_np_dtype(dtype))
    for tensor in (numpy_helper.from_array(array, "w"), helper.make_tensor("w", dtype, [size], array)):
        assert in_each_form(holding(tensor, opset=23)) == [[], []]
        tensor.dims[0] *= 2
        binary, written = in_each_form(holding(tensor, opset=23))
        # Varints on disk, strings, and very long texts are not counted.
        if size == 5 or tensor.raw_data:
            assert verdicts(binary) == [("bad-tensor", "error")]
        if size == 5 or (tensor.raw_data and len(tensor.raw_data) < 16_000):
            assert verdicts(written) == [("bad-tensor", "error")]


@pytest.mark.parametrize(
    ("fields", "says"),
    [
        ({"raw_data": bytes(8)}, "float32 3 needs 12 bytes of raw_data, but has 8"),
        ({"raw_data": bytes(16)}, "but has 16"),
        ({"float_data": [1] * 4}, "needs 3 values of float_data, but has 4"),
        ({"int64_data": [1] * 3}, "belong in float_data"),
        ({"dims": [-1], "float_data": [1]}, "negative"),
        ({"dims": [600], "raw_data": bytes(range(200)) * 13}, "needs 2,400 bytes of raw_data, but has 2,600"),
        ({"dims": [600], "float_data": [-1e-9] * 599}, "needs 600 values of float_data, but has 599"),
        ({"data_type": TensorProto.INT4, "raw_data": bytes(3)}, "needs 2 bytes"),
        ({"data_type": TensorProto.INT4, "int32_data": [0] * 3}, "needs 2 values"),
    ],
)
def test_data_that_does_not_fit_is_an_error_if_it_is_read(fields, says):
    tensor = TensorProto(**{"name": "w", "data_type": TensorProto.FLOAT, "dims": [3], **fields})
    for used in (True, False):
        model = holding(tensor, used=used)
        assert refusals(model)[1] == used
        for (problem,) in in_each_form(model):
            assert (problem.code, problem.severity) == ("bad-tensor", "error" if used else "warning")
            assert says in problem.message


@pytest.mark.parametrize("dims", [[], [3], [1000], [0], [2, 0]])
@pytest.mark.parametrize("used", [True, False])
def test_only_text_may_leave_out_all_the_data(dims, used):
    model = holding(TensorProto(name="w", data_type=TensorProto.FLOAT, dims=dims), used=used)
    binary, written = in_each_form(model)
    assert verdicts(binary) == [("bad-tensor", "error" if used else "warning")] * (0 not in dims)
    assert ("error" in severities(binary), written) == (refusals(model)[1], [])


@pytest.mark.parametrize("length", [None, "0", "8", "12", "16"])
def test_the_length_of_external_data(length, tmp_path):
    tensor = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[3], data_location=TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="w.bin")
    if length:
        tensor.external_data.add(key="length", value=length)
    (tmp_path / "w.bin").write_bytes(bytes(64))
    (tmp_path / "m.onnx").write_bytes(holding(tensor).SerializeToString())
    codes = [problem.code for problem in check(read_path(tmp_path / "m.onnx"))]
    assert (
        codes == ["bad-tensor"] * refusals(tmp_path / "m.onnx")[1] == ["bad-tensor"] * (length in ("8", "16"))
    )


def test_the_text_of_a_model_without_its_weights_is_sound():
    model = read_message(holding(numpy_helper.from_array(np.ones(600, np.float32), "w")))
    assert "left out" in as_text(model)
    assert check(read_text(as_text(model))) == []


def test_an_edit_changes_the_verdict_on_a_distant_node():
    nodes = [helper.make_node("Neg", ["x"], [f"t{n}"], f"n{n}") for n in range(900)]
    nodes.append(helper.make_node("Upsample", ["x", "x"], ["y"], "last"))
    document = TextDocument.parse(str(onnx_model(nodes, {"x": [1]}, {"y": [1]}, opset=9)))
    for old, new, codes in [
        ("", "", []),
        ('"n0"', '"last"', ["duplicate-name"]),
        ("version: 9\n}", "version: 17\n}", ["duplicate-name", "removed-op"]),
        ('"last"', '"n0"', ["removed-op"]),
    ]:
        start = str(document.text).index(old)
        document = document.edit(start, start + len(old), new)
        assert [problem.code for problem in check(document.model)] == codes


def test_no_error_in_a_model_that_onnx_runtime_loads():
    folder = shared("onnxruntime")
    listed = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    paths = [folder / name for name, analysis in listed.items() if analysis["refusal"] is None]
    paths += shared("models/pytorch").glob("*.onnx")
    errors = [
        (path.name, p.message) for path in paths for p in check(read_path(path)) if p.severity == "error"
    ]
    assert len(paths) > 100
    assert errors == []
