"""The lines that made a model, from Python and on the command line."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import onnx
import pytest

import graphdot
from tests.support.files import ROOT, shared

EXPORTS = Path(__file__).parent / "exports"
DECODER = ROOT / "examples" / "decoder.onnx"


def run(*words, cwd=ROOT):
    command = [sys.executable, "-m", "graphdot", *map(str, words)]
    return subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8")


def by_number(model, **options):
    return {line.line: line for line in graphdot.source_lines(model, **options)}


def test_each_call_has_the_shape_that_it_had_in_pytorch():
    lines = by_number(EXPORTS / "stages.onnx", roots=[EXPORTS])
    traced = json.loads((EXPORTS / "stages.json").read_text())
    shapes = {str(n): [[list(shape) for shape in call] for call in line.shapes] for n, line in lines.items()}
    # The exporter merged this line's transpose into the next one's, and what is left has another shape.
    assert (shapes.pop("39"), lines[39].hint) == ([[]], "")
    # PyTorch records only the frames of `forward`, so a helper's nodes belong to the line that calls it.
    del traced["39"], traced["8"], traced["9"]
    assert shapes == traced
    assert lines[31].hint == "2×2×32×32 … 2×4×8×8 (calls differ)"
    assert lines[33].hint == "2×4×4×4 | 2×4×2×2 (calls differ)"
    assert (lines[36].cost.parameters, lines[36].ops) == (20, {"MatMul": 3, "Add": 3})


def test_hints_and_costs_follow_pinned_sizes():
    free = by_number(DECODER, roots=[ROOT / "examples"])
    assert (free[15].hint, free[29].hint) == ("3 of batch×4×length×8", "batch×length×32")
    assert len(free[29].shapes) == 4
    dims = {"batch": 2, "length": 16}
    pinned = by_number(DECODER, roots=[ROOT / "examples"], dims=dims)
    assert pinned[44].hint == "2×16×100"
    assert sum(pinned[n].cost.flops for n in (41, 43, 44)) == graphdot.costs(DECODER, dims=dims).total.flops


def test_frames_are_the_users_and_innermost_first():
    nodes = json.loads(run("inspect", DECODER, "--json", "--shapes", "off").stdout)["graphs"][0]["nodes"]
    sources = {node["name"]: node["source"] for node in nodes}
    file = "/home/user/project/decoder.py"
    assert sources["node_linear"] == [{"file": file, "line": n, "function": "forward"} for n in (15, 29, 43)]
    assert sources["node_Shape_0"] == []


def test_a_librarys_model_keeps_its_lines(tmp_path):
    lines = graphdot.source_lines(shared("models") / "pytorch/llama.onnx", roots=[tmp_path])
    hints = {line.frame.text.partition(" = ")[0]: line.hint for line in lines}
    assert hints["query_states"] == "batch×4×length×8" and hints["variance"] == "batch×length×1"
    assert {line.state for line in lines} == {"missing"}
    assert not any("/torch/" in line.frame.file for line in lines)


def test_check_names_the_line_of_a_faulty_node(tmp_path):
    model = onnx.load(DECODER)
    next(node for node in model.graph.node if node.name == "node_gelu").input[0] = "nowhere"
    onnx.save(model, tmp_path / "m.onnx")
    check = ["check", tmp_path / "m.onnx", "--shapes", "off"]
    for format in ("text", "github", "sarif"):
        assert "exported from /home/user/project/decoder.py:30" in run(*check, "--format", format).stdout
    found = json.loads(run(*check, "--json").stdout)["diagnostics"]
    assert [d["source"][0]["line"] for d in found if d["code"] == "unknown-input"] == [30]


def test_the_command_says_where_each_frame_is_now(tmp_path):
    source = (ROOT / "examples" / "decoder.py").read_text().replace("x = block(x)", "x = block(x) * 2")
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "decoder.py").write_text("\n" + source)
    shutil.copy(DECODER, tmp_path)
    done = run("source", "decoder.onnx", "--node", "node_linear", "--json", cwd=tmp_path)
    frames = [(frame["state"], frame["foundLine"]) for frame in json.loads(done.stdout)["source"]]
    assert frames == [("moved", 16), ("moved", 30), ("outdated", None)]
    listed = run("source", "decoder.onnx", cwd=tmp_path).stdout
    assert "    42  x = self.embed(tokens)\n          batch×length×32 · 1 node · 3.2 K params\n" in listed
    assert listed.count("out of date") == 1


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["examples/convnet.onnx"], 1, "records no Python source"),
        ([DECODER, "--node", "node_linaer"], 2, "node_linaer"),
        ([DECODER, "--root", "nowhere"], 2, "nowhere is no folder"),
        ([DECODER, "--map", "examples"], 2, "--map takes"),
    ],
)
def test_what_cannot_be_listed_is_said_in_one_line(words, status, said):
    done = run("source", *words)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1) and said in done.stderr


TENSORFLOW = """import tensorflow as tf


class Net(tf.Module):
    def layer(self, x):
        return tf.nn.relu(tf.matmul(x, tf.ones([4, 8])))

    @tf.function(input_signature=[tf.TensorSpec([2, 4])])
    def __call__(self, x):
        y = self.layer(x)
        return tf.reduce_sum(y, axis=1)


tf.saved_model.save(Net(), "saved", options=tf.saved_model.SaveOptions(save_debug_info=True))
"""


def test_tensorflows_debug_information_counts_while_the_file_is_older(tmp_path):
    pytest.importorskip("tensorflow")
    (script := tmp_path / "net.py").write_text(TENSORFLOW)
    subprocess.run([sys.executable, script], cwd=tmp_path, check=True, capture_output=True)
    model = graphdot.load(tmp_path / "saved")
    (product,) = graphdot.find(model, "op:MatMul")
    assert [(f.line, f.function) for f in product.source] == [
        (6, "layer"),
        (10, "__call__"),
        (14, "<module>"),
    ]
    hints = {number: line.hint for number, line in by_number(model, roots=[tmp_path]).items()}
    assert hints == {6: "2×8", 10: "2×8", 11: "2"}

    later = (tmp_path / "saved" / "saved_model.pb").stat().st_mtime + 10
    os.utime(script, (later, later))
    assert {line.state for line in graphdot.source_lines(model, roots=[tmp_path])} == {"unverified"}
    (tmp_path / "saved" / "debug" / "saved_model_debug_info.pb").write_bytes(b"\xff\xff\xff")
    assert graphdot.source_lines(tmp_path / "saved", roots=[tmp_path]) == []


def test_a_graphdef_with_the_older_debug_information(tmp_path):
    graph = pytest.importorskip("tensorflow").compat.v1.GraphDef()
    graph.node.add(name="a", op="NoOp")
    graph.debug_info.files.extend(["C:\\env\\site-packages\\tensorflow\\python\\ops.py", "C:\\work\\net.py"])
    for file, line in ((0, 900), (1, 7), (1, 20), (5, 1)):
        graph.debug_info.traces["a@"].file_line_cols.add(file_index=file, line=line, func="build")
    (tmp_path / "g.pb").write_bytes(graph.SerializeToString())
    frames = graphdot.load(tmp_path / "g.pb").main.node("a").source
    assert [(frame.file_name, frame.line) for frame in frames] == [("net.py", 7), ("net.py", 20)]
