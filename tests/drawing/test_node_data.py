"""Pictures coloured by a profile, a table, Model Explorer's node data or a run."""

import json
import re

import onnx
import onnxruntime
import pytest

import graphdot
from graphdot.analysis.overlays.read import read_overlay
from graphdot.cli.main import main
from tests.support.clock import one_second_each
from tests.support.files import ROOT, shared
from tests.support.models import floats
from tests.support.runs import WITH_NAN, model_of

CONVNET = ROOT / "examples" / "convnet.pbtxt"
CONV, DENSE = "block/conv1/Conv2D", "head/MatMul"


def values(data, model=CONVNET):
    overlay = read_overlay(data, graphdot.load(model))
    return {
        name: {label: v for (_, label), v in each.values.items()} for name, each in overlay.series.items()
    }


@pytest.mark.parametrize(
    "text",
    [
        f"{CONV},1234.5\n{DENSE},2\n",
        f'\ufeffNode,Time\r\n"{CONV}","1,234.50"\r\n{DENSE}:0, 2\r\n,\r\n',
        f"Knoten;Zeit\r\n{CONV};1.234,5\r\n{DENSE};2\r\n",
        f"sep=;\r\n{CONV};1234,5\r\n{DENSE};2,0E+00\r\n",
        f"{CONV}\t1\u202f234,5\n{DENSE}\t2\n",
        f",name,op,ms\n0,{CONV},Conv2D,1000\n1,{CONV},Conv2D,234.5\n2,{DENSE},MatMul,2\n3,input,x,\n",
        json.dumps({CONV: 1234.5, DENSE: 2, "input": None}),
        json.dumps({"results": {CONV: {"value": 1234.5}, DENSE: {"value": 2}}, "gradient": []}),
        json.dumps({"main": {"results": {CONV: {"value": 1234.5}, f"{DENSE}:0": {"value": 2}}}}),
    ],
)
def test_data_reads_alike_however_it_was_saved(tmp_path, text):
    (tmp_path / "data").write_bytes(text.encode())
    assert list(values(tmp_path / "data").values()) == [{CONV: 1234.5, DENSE: 2}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "neither JSON nor a table"),
        (f"{CONV},1\n{DENSE},fast".encode(), "'fast' for 'head/MatMul' is none"),
        (f"{CONV}\t1,234".encode(), "may be thousands or a fraction"),
        (f"{CONV},1".encode("utf-16"), "save it as CSV UTF-8"),
        (b'{"a": [1]}', "'a' has no number"),
        (b"[1]", "it is not an ONNX Runtime profile"),
        (b'{"a": 1', "Expecting"),
    ],
)
def test_bad_data_is_refused_with_its_cause(tmp_path, content, message):
    (tmp_path / "data").write_bytes(content)
    with pytest.raises(graphdot.InvalidOption, match=message):
        values(tmp_path / "data")


def test_groups_sum_up_and_strangers_are_counted(capsys, tmp_path):
    data = tmp_path / "data.csv"
    data.write_text(f"node,ms,<b>MB\n{CONV},3,1\nblock/conv1/Relu,4,1\n{DENSE},0.1,50\nghost,1,1\nother,1,1")

    def drawn(*flags):
        status = main(["render", str(CONVNET), "--format=dot", "--shapes=off", f"--node-data={data}", *flags])
        return status, *capsys.readouterr()

    status, dot, errors = drawn("--collapse=all")
    fills = {text: re.search(rf'{text}<.*fillcolor="(#\w+)"', dot)[1] for text in ("ms: 7", r"ms: 0\.1")}
    assert status == 0 and len(set(fills.values())) == 2
    assert "2 names of data.csv match no node: 'ghost', 'other'" in errors
    assert "&lt;b&gt;MB: 50" in drawn("--measure=<b>MB")[1]
    assert "choose from ms, <b>MB" in drawn("--measure=s")[2]


def test_any_dialect_is_coloured_from_python():
    path = shared("models") / "tflite" / "resnet8.tflite"
    tensor = graphdot.load(path).main.nodes[0].defines[0]
    with pytest.warns(UserWarning, match="1 name of the data matches no node"):
        assert "value: 42" in graphdot.render(path, node_data={tensor: 42, "ghost": 1}, collapse="none").dot


@pytest.mark.parametrize("named", [True, False])
def test_a_profile_s_kernels_lead_to_their_nodes(tmp_path, named):
    graph = """g (float[1, 16, 8, 8] x) => (float[?] y) { k = Constant<value_float=2.0>()
      [conv] c = Conv(x, w) [flat] f = Flatten(c) [product] p = MatMul(f, m)
      [bias] q = Add(p, b) [power] y = Pow(q, k) }"""
    model = model_of(
        graph.replace("float[?]", "float[1, 4]"), w=floats(16, 16, 1, 1), m=floats(1024, 4), b=floats(4)
    )
    for node in () if named else model.graph.node:
        node.name = ""
    options = onnxruntime.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(tmp_path / "profile")
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    for _ in range(3):
        session.run(None, {"x": floats(1, 16, 8, 8)})
    path = session.end_profiling()
    times = values(path, model)["time"]
    assert times.keys() >= ({"conv", "flat", "product", "power"} if named else {"c", "f", "y"})
    with open(path) as file:
        own = [e["dur"] for e in json.load(file) if e.get("args", {}).get("op_name") == "Pow"]
    assert times["power" if named else "y"] == pytest.approx(sum(own) / 3e6)


def test_a_saved_run_marks_its_nan_and_has_several_measures(tmp_path, monkeypatch):
    one_second_each(monkeypatch)
    onnx.save(model_of(WITH_NAN), tmp_path / "m.onnx")
    run = graphdot.run(tmp_path / "m.onnx")
    (tmp_path / "run.json").write_text(json.dumps(run.json()))
    dot = graphdot.render(tmp_path / "m.onnx", node_data=tmp_path / "run.json").dot
    assert "NaN is born here" in dot and dot == run.render().dot
    found = values(tmp_path / "run.json", tmp_path / "m.onnx")
    assert (
        found["non-finite"] == {"log": 8, "tanh": 8} and found["time"]["log"] == run.nodes["log"]["seconds"]
    )
    assert "largest magnitude: " in run.render(measure="magnitude").dot
