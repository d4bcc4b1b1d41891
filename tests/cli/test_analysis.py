"""`diff`, `extract` and the costs of `inspect`, through the real command."""

import json
import subprocess
import sys

import onnx

from tests.support.files import ROOT
from tests.support.models import renamed_onnx

CONVNET = ROOT / "examples" / "convnet.onnx"


def graphdot(*words):
    command = [sys.executable, "-m", "graphdot", *map(str, words)]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def test_diff(tmp_path):
    model = renamed_onnx(onnx.load(CONVNET), 0, reuse=False)
    relu = next(node for node in model.graph.node if node.op_type == "Relu")
    relu.op_type = "Elu"
    onnx.save(model, new := tmp_path / "new.textproto")
    same = graphdot("diff", CONVNET, CONVNET)
    assert (same.returncode, same.stdout) == (0, "No differences\n")
    listed = graphdot("diff", CONVNET, new, "-o", tmp_path / "diff.svg")
    assert listed.returncode == 1 and f" → {relu.name} (Elu)\n    op: Relu → Elu\n" in listed.stdout
    assert "op: Relu → Elu" in (tmp_path / "diff.svg").read_text(encoding="utf-8")
    found = json.loads(graphdot("diff", CONVNET, new, "--json").stdout)
    assert (found["added"], found["removed"], found["changed"]) == ([], [], [relu.name])
    assert {pair[1] for pair in found["renamed"]} == {node.name for node in model.graph.node}
    failed = graphdot("diff", CONVNET, tmp_path / "gone.onnx", "--json")
    assert failed.returncode == 2 and "gone.onnx: it cannot be read" in failed.stderr
    assert json.loads(failed.stdout).keys() == {"path", "error"}
    assert graphdot("diff", CONVNET, new, "-o", new).returncode == 2 and onnx.load(new) == model


def test_extract(tmp_path):
    words = ("extract", CONVNET, "--outputs", "/pool/MaxPool", "-o", target := tmp_path / "part.onnx")
    target.write_text("mine")
    refused = graphdot(*words)
    assert (refused.returncode, target.read_text()) == (2, "mine")
    assert refused.stderr.count("\n") == 1 and "--force" in refused.stderr
    done = graphdot(*words, "--force")
    assert (done.returncode, done.stderr) == (0, "") and onnx.load(target).graph.node[-1].op_type == "MaxPool"


def test_inspect_gives_costs_and_says_what_it_assumes():
    found = json.loads(graphdot("inspect", CONVNET, "--json").stdout)
    weights = [onnx.numpy_helper.to_array(weight) for weight in onnx.load(CONVNET).graph.initializer]
    assert found["parameters"] == sum(weight.size for weight in weights if weight.dtype.kind == "f")
    main = found["graphs"][0]
    assert (
        found["flops"]
        == sum(node["flops"] for node in main["nodes"])
        == sum(op["flops"] for op in found["costs"]["ops"].values())
    )
    assert main["scopes"]["block"]["flops"] == sum(
        n["flops"] for n in main["nodes"] if n["name"].startswith("/block/")
    )
    text = graphdot("inspect", CONVNET).stdout
    assert f"{found['flops']:,}" in text and "The unknown batch dimension counts as 1." in text


def test_diff_with_a_format_and_no_file_prints_the_picture():
    models = [ROOT / "examples" / name for name in ("convnet.onnx", "recurrent.onnx")]
    drawn = graphdot("diff", *models, "--format", "dot")
    assert drawn.returncode == 1 and drawn.stdout.startswith("digraph") and drawn.stdout.endswith("}\n")
    both = graphdot("diff", *models, "--format", "dot", "--json")
    assert both.returncode == 2 and "needs a file" in both.stderr
