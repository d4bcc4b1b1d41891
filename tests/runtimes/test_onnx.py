"""Runs in ONNX Runtime: statistics, births of NaNs, failures and times."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

import graphdot
from graphdot.cli.main import main
from tests.support.clock import LONG, expire_at_step, one_second_each
from tests.support.files import ROOT, shared
from tests.support.models import floats, run_onnx
from tests.support.runs import WITH_NAN, assert_statistics, model_of, run_json, saved

CAUSAL = np.triu(np.full((4, 4), -np.inf, np.float32), 1)


def test_every_tensor_has_the_statistics_of_the_whole_model_s_run(capsys, tmp_path, monkeypatch):
    one_second_each(monkeypatch)
    path = ROOT / "examples" / "convnet.onnx"
    model = onnx.load(path)
    (given,) = graphdot.load(path).main.inputs
    array = floats(*(size if isinstance(size, int) else 3 for size in given.shape))
    np.save(tmp_path / "a=b é.npy", array)
    status, run = run_json(capsys, path, "--input", f"{given.name}={tmp_path / 'a=b é.npy'}")
    names = [name for node in model.graph.node for name in node.output]
    for name, expected in zip(names, run_onnx(model, {given.name: array}, names), strict=True):
        assert_statistics(run["tensors"][name], expected)
    assert (status, run["path"], run["runtime"][:14]) == (0, str(path), "onnxruntime 1.")
    assert [run[key] for key in ("firstNonFinite", "failure", "firstDivergence")] == [None] * 3
    assert list(run["nodes"]) == [node.name for node in model.graph.node]
    assert all(run["nodes"][node.name]["seconds"] >= 1 for node in model.graph.node if node.op_type == "Conv")


def test_a_language_model_with_a_cache_runs_with_no_flags():
    run = graphdot.run(shared("models") / "pytorch" / "llama.onnx", times=False)
    assert run.ok
    assert [run.inputs[name]["shape"] for name in ("input_ids", "attention_mask")] == [[1, 16], [1, 24]]
    assert run.tensors["attention_mask"]["min"] == 1 and 1 < run.tensors["input_ids"]["max"] < 64


def test_the_birth_of_a_nan_is_reported_with_status_one(capsys, tmp_path):
    path = saved(tmp_path / "m.onnx", WITH_NAN)
    status, run = run_json(capsys, path, "--no-times")
    assert (status, run["firstNonFinite"]) == (
        1,
        {"node": "log", "tensor": "l", "kind": "NaN", "source": None},
    )
    assert main(["run", str(path), "--no-times"]) == 1
    assert capsys.readouterr().out.endswith("log: NaN is born here, and reaches an output [non-finite]\n")


@pytest.mark.parametrize(
    ("body", "weights", "birth"),
    [
        ("m = Add(x, w) y = Softmax(m)", CAUSAL, None),
        # The mask comes first, and is not to blame.
        ("m = Add(x, w) n = Neg(x) r = Sqrt(n) s = Add(m, r) y = Softmax(s)", CAUSAL, ("r", "NaN", None)),
        ("m = Add(x, w) p = Softmax(m) d = Sub(p, one) y = Sqrt(d)", CAUSAL, ("y", "NaN", None)),
        ("m = Add(x, w) p = Softmax(m) y = Neg(p)", np.full((4, 4), -np.inf, np.float32), ("p", "NaN", None)),
        ("m = Add(x, w) e = Exp(m) d = Div(e, e) y = Neg(d)", np.float32(100), ("e", "inf", None)),
        ("m = Mul(x, w) y = Neg(m)", np.float32([1, np.nan, 1, 1]), ("m", "NaN", "w")),
        ("n = Neg(x) r = Sqrt(n) i = IsNaN(r) y = Where(i, w, r)", np.float32(0), None),
        (
            "m = Add(x, w) h = Cast<to=10>(m) q = Mul(h, h) s = Sqrt(q) y = Cast<to=1>(s)",
            np.float32(300),
            ("q", "inf", None),
        ),
    ],
)
def test_only_what_reaches_an_output_has_a_birth(body, weights, birth):
    run = graphdot.run(model_of(f"g (float[4, 4] x) => (float[4, 4] y) {{ {body} }}", w=weights), times=False)
    found = run.first_non_finite
    assert (found and (found["tensor"], found["kind"], found["source"]), run.ok) == (birth, not birth)
    assert any(tensor["nonFinite"] for tensor in run.tensors.values())


def test_a_failure_lands_on_its_node_and_keeps_what_came_before(capsys, tmp_path):
    graph = "g (float[2, 3] x) => (float[?] y) { [first] n = Neg(x) [reshape] y = Reshape(n, s) }"
    status, run = run_json(capsys, saved(tmp_path / "m.onnx", graph, s=np.int64([7])))
    assert (status, run["failure"]["node"], list(run["tensors"])) == (1, "reshape", ["x", "n"])
    assert run["failure"]["message"].startswith("The input tensor cannot be reshaped")


def test_a_missing_kernel_is_its_node_s_fault_and_a_bad_header_is_no_node_s():
    model = model_of("g (float[2] x) => (float[2] y) { n = Neg(x) [odd] y = com.microsoft.Unheard(n) }")
    assert graphdot.run(model).failure["node"] == "odd"
    model.ir_version = 99
    failure = graphdot.run(model).failure
    assert failure["node"] is None and "IR version" in failure["message"]


def test_branches_functions_sequences_strings_and_odd_dtypes_pass_from_node_to_node(monkeypatch):
    one_second_each(monkeypatch)
    run = graphdot.run(
        model_of(
            """g (float[2, 3] x, string[2] words, bool go) => (float[2, 3] y, string[2] same) {
              s = SplitToSequence(x)
              j = ConcatFromSequence<axis=0>(s)
              b = Cast<to=16>(j)
              f = Cast<to=1>(b)
              d = local.Double(f)
              y = If<then_branch = t () => (float[2, 3] p) { p = Add(d, one) },
                     else_branch = e () => (float[2, 3] q) { q = Neg(d) }>(go)
              same = Identity(words)
            }
            <domain: "local", opset_import: ["" : 20]> Double (a) => (c) { c = Add(a, a) }"""
        ),
        {"x": np.float32([[1, 2, 3], [4, 5, 6]])},
    )
    seen = {name: (tensor["dtype"], tensor["max"]) for name, tensor in run.tensors.items()}
    assert [seen[name] for name in ("s", "b", "y", "same")] == [
        ("sequence", 6),
        ("bfloat16", 6),
        ("float32", 13),
        ("string", None),
    ]
    assert run.ok and run.nodes["y"]["seconds"] == 1


def test_a_fused_kernel_s_time_goes_to_its_layer(monkeypatch):
    one_second_each(monkeypatch)
    graph = """g (float[64, 64] x) => (float[64, 64] y) {
      [product] p = MatMul(x, w) [bias] q = Add(p, b) [relu] r = Relu(q) s = Softmax(r) y = Identity(s) }"""
    nodes = graphdot.run(model_of(graph, w=floats(64, 64), b=floats(64))).nodes
    assert nodes["product"]["seconds"] == 1 and nodes["product"]["kernel"] == "FusedGemm"
    assert nodes["bias"] == nodes["relu"] == {"seconds": 0, "fusedInto": "product"}
    assert "seconds" in nodes["s"] and "fusedInto" not in nodes["s"]


def test_text_external_weights_and_links_run_as_the_plain_file_does(tmp_path):
    model = model_of("g (float[1, 32] x) => (float[1, 32] y) { y = MatMul(x, w) }", w=floats(32, 32))
    expected = graphdot.run(model, times=False).tensors
    (tmp_path / "m.pbtxt").write_bytes(b"\xef\xbb\xbf" + str(model).replace("\n", "\r\n").encode())
    folder = tmp_path / "my modèles"
    folder.mkdir()
    onnx.save(model, folder / "m.onnx", save_as_external_data=True, location="w.data")
    (folder / "w.data").rename(folder / "blob")
    with pytest.raises(graphdot.UnreadableFile, match=r"w\.data"):
        graphdot.run(folder / "m.onnx")
    (folder / "w.data").symlink_to(folder / "blob")
    for path in (tmp_path / "m.pbtxt", folder / "m.onnx"):
        run = graphdot.run(path)
        assert (run.tensors, run.failure) == (expected, None)


def test_limits_end_a_run_and_name_the_node(monkeypatch):
    body = helper.make_graph(
        [helper.make_node("Identity", ["go"], ["on"]), helper.make_node("Neg", ["v"], ["w"])],
        "body",
        [helper.make_tensor_value_info(n, t, []) for n, t in (("i", 7), ("go", 9), ("v", 1))],
        [helper.make_tensor_value_info(n, t, []) for n, t in (("on", 9), ("w", TensorProto.FLOAT))],
    )
    endless = model_of("g (float x, bool c) => (float y) { }")
    endless.graph.node.append(helper.make_node("Loop", ["", "c", "x"], ["y"], "forever", body=body))
    with monkeypatch.context() as patch:
        # A step ends in its node's position.
        expire_at_step(patch, lambda step: step.endswith(b" 0"))
        with pytest.raises(graphdot.GraphDotError, match=f"deadline of {LONG} s at 'forever'"):
            graphdot.run(endless, deadline=LONG)
    vast = model_of(
        "g (float x) => (float y) { [grow] e = Expand(x, s) y = ReduceSum(e) }", s=np.int64([1 << 29])
    )
    with pytest.raises(graphdot.GraphDotError, match=r"memory limit of 0\.3 GB at 'grow'"):
        graphdot.run(vast, max_memory="300MB")


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ("[call] y = local.PyOp(x)", "it is not run, since PyOp 'call' calls Python"),
        ("y = Neg(nothing)", "it is not run, since it has an error"),
    ],
)
def test_a_model_is_refused_before_anything_starts(capsys, tmp_path, graph, message):
    path = saved(tmp_path / "m.onnx", f"g (float x) => (float y) {{ {graph} }}")
    status, printed = run_json(capsys, path, "--runtime-python", tmp_path / "absent")
    assert status == 2 and printed["error"].startswith(message)
