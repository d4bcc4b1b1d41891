"""`check --runtime`, against what the runtimes do with the whole model."""

import json
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper

import graphdot
from graphdot.analysis.analyse import analyse
from graphdot.analysis.loading import LoadChecker
from graphdot.dialects.onnx.loading.probes import without_weights
from tests.support.files import ROOT, case, shared
from tests.support.versions import needs_pinned


@pytest.fixture(scope="module")
def errors():
    checker = LoadChecker()

    def find(source, runtime="onnxruntime"):
        problems = checker.checked(analyse(graphdot.load(source)), [runtime]).problems
        return [(p.member and p.member.label, p.code, p.message) for p in problems if p.severity == "error"]

    yield find
    checker.close()


def parse(graph, opsets='"" : 17', ir_version=8):
    return onnx.parser.parse_model(f"<ir_version: {ir_version}, opset_import: [{opsets}]>\n{graph}")


def loads(model):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    try:
        onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    except Exception:
        return False
    return True


@needs_pinned("onnxruntime", "refuses more of them")
def test_the_runtimes_own_models(errors):
    folder = shared("onnxruntime")
    expected = json.loads((folder / "expected.json").read_text())
    refused = {name for name, answer in expected.items() if answer["refusal"]}
    codes = {name: {code for _, code, _ in errors(folder / name)} for name in expected}
    assert refused and all(codes[name] - {"shape-mismatch"} for name in refused)
    # These load, and then fail in a run.
    others = [name for name in expected if codes[name] and name not in refused]
    assert len(others) <= 3 and all("shape-mismatch" in codes[name] for name in others)


def test_every_reason_is_on_its_node(errors):
    model = parse(
        """g (uint16[2] u, float[1,2,4] x, bool c) => (uint16[2] a, float[1,2,4] y) {
            a = Max(u, u)
            b = my.Thing(x)
            p = com.microsoft.RestorePadding(b, b)
            y = If(c) <then_branch = t () => (float[1,2,4] r) { m = Max(u, a)  r = Relu(x) },
                       else_branch = e () => (float[1,2,4] s) { s = local.Wrap(x) }>
        }
        <domain: "local", opset_import: ["my" : 1]> Wrap (i) => (o) { o = my.Inner(i) }
        <domain: "local", opset_import: ["my" : 1]> Unused (i) => (o) { o = my.Never(i) }""",
        '"" : 17, "my" : 1, "local" : 1, "com.microsoft" : 1',
    )
    found = {node: (code, message) for node, code, message in errors(model)}
    assert found.keys() == {"a", "m", "b", "p", "o"}
    assert {code for code, _ in found.values()} == {"unsupported-op"}
    assert "no CPU kernel for Max with uint16; it has float16, float32" in found["a"][1]
    assert "no op my.Thing" in found["b"][1] and "no CPU kernel for com.microsoft.Restore" in found["p"][1]


def test_versions_that_are_too_new_hide_no_other_reason(errors):
    found = errors(parse("g (uint16[2] u) => (uint16[2] a) { a = Max(u, u) }", '"" : 60', ir_version=60))
    assert [(node, code) for node, code, _ in found] == [
        (None, "runtime-refusal"),
        (None, "unsupported-op"),
        ("a", "unsupported-op"),
    ]
    newest_ir, newest_opset = (
        int(message.split("up to ")[1].split(",")[0].split()[-1]) for *_, message in found[:2]
    )
    relu = "g (float[2] x) => (float[2] y) { y = Relu(x) }"
    assert loads(parse(relu, f'"" : {newest_opset}', newest_ir))
    assert not loads(parse(relu, f'"" : {newest_opset + 1}', newest_ir))
    assert not loads(parse(relu, f'"" : {newest_opset}', newest_ir + 1))


@pytest.mark.parametrize(
    ("graph", "opset", "said"),
    [
        # The runtime casts these to float32, or expands them into other ops.
        ("g (float16[2] x) => (float16[2] y) { y = Sin(x) }", 17, None),
        ("g (float[2] x) => (float[2] y) { y = Mish(x) }", 18, None),
        ("g (float[2] x) => (float[2] y) { y = Add(x, x) }", 6, "for Add in opset 6, only from opset 7"),
        ("g (float[2] x) => (float[2] y) { y = Mish(x) }", 17, "Mish only from opset 18"),
        (
            "g (float[1,1,2] x, float[1,4,2] w, float[1,4,1] r) => (float[1,1,1,1] y)"
            " { y = LSTM <hidden_size = 1, layout = 1> (x, w, r) }",
            17,
            "Batchwise recurrent operations (layout == 1) are not supported",
        ),
    ],
)
def test_it_agrees_with_a_real_load(errors, graph, opset, said):
    model = parse(graph, f'"" : {opset}')
    assert loads(model) == (said is None)
    assert [(node, said in message) for node, _, message in errors(model)] == [("y", True)] * bool(said)


def test_no_weight_reaches_the_runtime(errors, tmp_path):
    branch = "() => (float[512] {0}) {{ {0} = Add(x, w) }}"
    model = parse(
        f"""g (float[512] x, bool c) => (float[512] y, float[512] z) {{
            y = If(c) <then_branch = t {branch.format("a")}, else_branch = e {branch.format("b")}>
            k = Constant <value = float[1] {{0}}> ()
            z = Sum(k, v) }}"""
    )
    weight = np.random.default_rng(0).random(512, np.float32)
    model.graph.node[1].attribute[0].t.CopyFrom(numpy_helper.from_array(weight))
    model.graph.initializer.append(numpy_helper.from_array(weight, "v"))
    for attribute in model.graph.node[0].attribute:
        attribute.g.initializer.append(numpy_helper.from_array(weight, "w"))
    assert loads(model) and errors(model) == []
    assert without_weights(graphdot.load(model)).ByteSize() < weight.nbytes


def test_external_files(errors):
    assert [code for _, code, _ in errors(case("missing_weights.onnx"))] == ["missing-external-data"]
    with pytest.raises(Exception, match="Cannot parse data from external tensors"):
        onnxruntime.InferenceSession(case("all_external.onnx"))
    ((node, code, message),) = errors(case("all_external.onnx"))
    assert node and code == "runtime-refusal" and "size_threshold" in message


def test_litert_names_what_it_lacks(errors, tmp_path):
    from ai_edge_litert import schema_py_generated as schema
    from ai_edge_litert.interpreter import Interpreter
    from flatbuffers import Builder

    for path in sorted((shared("models") / "tflite").glob("*.tflite")):
        try:
            Interpreter(str(path)).allocate_tensors()
            refusal = ""
        except (RuntimeError, ValueError) as error:
            refusal = str(error)
        found = errors(path, "litert")
        assert bool(found) == bool(refusal), path.name

    model = schema.ModelT.InitFromPackedBuf((shared("models") / "tflite/resnet8.tflite").read_bytes())
    first, second, third, fourth = model.operatorCodes[:4]
    first.version = 40
    for code, name in ((second, "Mine"), (third, "FlexErf"), (fourth, "TFLite_Detection_PostProcess")):
        code.builtinCode = code.deprecatedBuiltinCode = schema.BuiltinOperator.CUSTOM
        code.customCode, code.version = name, 1
    builder = Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    (tmp_path / "m.tflite").write_bytes(builder.Output())
    said = sorted(
        {message for _, code, message in errors(tmp_path / "m.tflite", "litert") if code == "unsupported-op"}
    )
    parts = ["and this is version 40", "no custom op 'Mine'", "Flex delegate for 'FlexErf'"]
    assert len(said) == 3 and all(part in message for part, message in zip(parts, said, strict=True))


def test_from_a_shell_and_from_python(tmp_path):
    def check(*words):
        command = [sys.executable, "-m", "graphdot", "check", "--shapes", "off", *map(str, words)]
        return subprocess.run(command, capture_output=True, encoding="utf-8")

    done = check(case("foreign_relu.onnx"), ROOT / "examples/convnet.onnx", "--runtime", "litert,onnxruntime")
    assert done.returncode == 1 and done.stdout.count("\n") == 1 and "[unsupported-op]" in done.stdout
    assert "does not load a model in the format onnx" in check(case("gqa.onnx"), "--runtime", "litert").stdout
    assert "choose from litert, onnxruntime" in check(case("gqa.onnx"), "--runtime", "ort").stderr
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    done = check(case("gqa.onnx"), "--runtime", "onnxruntime", "--runtime-python", tmp_path / "bin/python")
    assert done.returncode == 2 and "this needs ONNX Runtime" in done.stderr
    assert [p.code for p in graphdot.check(case("foreign_relu.onnx"), runtime="onnxruntime")] == [
        "unsupported-op"
    ]
