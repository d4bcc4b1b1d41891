"""The real `graphdot` command."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.files import ROOT, case
from tests.support.samples import SAMPLES

CONVNET = ROOT / "examples" / "convnet.onnx"


def graphdot(*words, **settings):
    command = [sys.executable, "-m", "graphdot", *map(str, words)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", **settings)


def test_check_prints_places_and_goes_on_after_a_bad_file(tmp_path):
    result = graphdot(
        "check", "--shapes", "off", "misspelt_input.pbtxt", "gone.pb", "missing_weights.onnx", cwd=case("")
    )
    first, second = result.stdout.splitlines()
    assert first.startswith("misspelt_input.pbtxt:2:37: error: ") and first.endswith(
        "'image'? [unknown-input]"
    )
    assert second.startswith("missing_weights.onnx:w: warning: ")
    assert (result.returncode, result.stderr) == (
        2,
        "graphdot: gone.pb: it cannot be read: No such file or directory\n",
    )


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["odd_names.pbtxt", "empty.pbtxt"], 0),
        (["missing_weights.onnx"], 0),
        (["missing_weights.onnx", "--strict"], 1),
        (["missing_weights.onnx", "--strict", "--ignore", "cycle,missing-external-data"], 0),
        (["unclosed_brace.pbtxt", "--shapes", "off"], 1),
        (["odd_names.pbtxt", "--ignore", "typo"], 2),
        (["odd_names.pbtxt", "--dim", "batch"], 2),
        ([], 2),
    ],
)
def test_check_status(words, status):
    result = graphdot("check", *words, cwd=case(""))
    assert (result.returncode, "Traceback" in result.stderr) == (status, False)


def test_check_json(tmp_path):
    (tmp_path / "prose.pbtxt").write_text("\nnot a graph at all")
    result = graphdot(
        "check", "--json", "--shapes", "off", case("missing_op.pbtxt"), tmp_path / "prose.pbtxt", tmp_path
    )
    faulty, prose, folder = map(json.loads, result.stdout.splitlines())
    wanted = {
        "severity": "error",
        "code": "missing-op",
        "message": "'a' has no op type",
        "node": "a",
        "line": 2,
        "column": 15,
    }
    assert faulty == {"path": str(case("missing_op.pbtxt")), "diagnostics": [wanted]}
    assert [(found["code"], found["line"]) for found in prose["diagnostics"]] == [("syntax", 2)]
    assert (folder["path"], "without a saved_model.pb" in folder["error"]) == (str(tmp_path), True)


def test_inspect_json_lists_graphs_and_pinned_shapes():
    report = json.loads(
        graphdot("inspect", "--json", "--dim", "batch=7", SAMPLES / "branches.onnxtxt").stdout
    )
    assert (report["format"], [graph["kind"] for graph in report["graphs"]]) == (
        "onnx",
        ["main", "subgraph", "subgraph", "function"],
    )
    first = report["graphs"][0]["nodes"][0]
    assert (first["name"], first["op"], first["inputs"]) == ("multiply", "Mul", ["x", "scale"])
    assert first["outputs"] == [{"name": "scaled", "dtype": "float32", "shape": [7, 3]}]


def test_inspect_summarises():
    lines = [
        line.split()
        for line in graphdot("inspect", "--shapes", "off", SAMPLES / "functions.pbtxt").stdout.splitlines()
    ]
    assert all(
        row in lines
        for row in (["Format", "tf-graphdef"], ["x", "float32", "?×6"], ["Const", "2"], ["Functions", "1"])
    )


def test_text_serves_as_a_git_textconv(tmp_path):
    def git(*words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        textconv = ["-c", f'diff.graphdot.textconv="{sys.executable}" -m graphdot text']
        return subprocess.check_output(["git", *identity, *textconv, *words], cwd=tmp_path, text=True)

    (tmp_path / ".gitattributes").write_text("*.onnx diff=graphdot\n")
    (tmp_path / "m.onnx").write_bytes(CONVNET.read_bytes())
    for words in (["init"], ["add", "."], ["commit", "-m", "Add a model"]):
        git(*words)
    (tmp_path / "m.onnx").write_bytes(CONVNET.read_bytes().replace(b"\x22\x04Relu", b"\x22\x04Tanh", 1))
    changed = [line for line in git("diff").splitlines()[4:] if line[0] in "+-"]
    assert changed == ['-    op_type: "Relu"', '+    op_type: "Tanh"']


@pytest.mark.parametrize("command", ["render", "text", "inspect"])
def test_a_failure_is_one_line_with_the_file_and_the_cause(command):
    result = graphdot(command, "empty.pbtxt", cwd=case(""))
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert result.stderr.startswith("graphdot: empty.pbtxt: the file is empty")


def test_a_picture_never_replaces_its_model(tmp_path):
    (model := tmp_path / "m.onnx").write_bytes(CONVNET.read_bytes())
    result = graphdot("render", model, "-o", model, "--shapes", "off")
    assert (result.returncode, model.read_bytes()) == (2, CONVNET.read_bytes())


def test_a_picture_never_replaces_its_models_weights(tmp_path):
    import onnx

    model, weights = tmp_path / "m.onnx", tmp_path / "m.data"
    onnx.save(onnx.load(CONVNET), model, save_as_external_data=True, location=weights.name)
    before = weights.read_bytes()
    for words in (["render", model, "--shapes", "off"], ["diff", CONVNET, model]):
        result = graphdot(*words, "-o", weights)
        assert (result.returncode, "part of a model" in result.stderr, weights.read_bytes()) == (
            2,
            True,
            before,
        )


def test_a_closed_pipe_is_no_error():
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        [sys.executable, "-m", "graphdot", "text", CONVNET], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert result.stderr == b""


def test_help_and_version():
    assert all(
        command in graphdot("--help").stdout for command in ("serve", "render", "check", "inspect", "text")
    )
    assert graphdot("--version").stdout.startswith("graphdot 0.")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_on_a_terminal(no_color, coloured):
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "graphdot", "check", "--shapes", "off", case("missing_op.pbtxt")]
    subprocess.run(command, stdout=theirs, env={**os.environ, "NO_COLOR": no_color, "TERM": "xterm"})
    shown = os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert (b"\x1b[31merror" in shown, b"missing-op" in shown) == (coloured, True)
