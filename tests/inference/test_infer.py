"""The workers' lives, and what they remember between edits."""

import ast
import random
import re
import threading
import venv

import pytest

from graphdot.analysis.shapes import Inferrer
from graphdot.caching import Memo
from graphdot.cancel import CancelToken
from graphdot.errors import Cancelled
from graphdot.reading.document import TextDocument
from graphdot.reading.read import read_path, read_text
from tests.support.files import ROOT, case, corpus
from tests.support.shapes import FLOAT, Inferred, node, onnx_graph, placeholder

EDITS = 12


def outcome(model, result):
    assert not result.notes
    types = [result.types.get(node) for graph in model.graphs for node in graph.nodes]
    return types, [(problem.code, problem.message, problem.span) for problem in result.problems]


@pytest.mark.parametrize(
    "name", ["tf-text/lstm_layer_inference.pbtxt", "onnx-text/resnet18_dynamo.textproto"]
)
def test_inference_after_edits_equals_that_of_a_new_worker(inferrer, name):
    rng = random.Random(4)
    text = corpus(name).read_text(encoding="utf-8")
    document = TextDocument.parse(text, None)
    versions = []
    for _ in range(EDITS):
        found = rng.choice(list(re.finditer(r"(?:size|dims|dim_value|int_val): (\d+)", text)))
        start, end, number = *found.span(1), str(rng.choice([1, 2, 7, 64]))
        text, document = text[:start] + number + text[end:], document.edit(start, end, number)
        versions.append((text, outcome(document.model, inferrer.infer(document.model))))
    assert len({repr(result) for _, result in versions}) > 2
    # The new worker has seen nothing at the last version, and only later ones at each of the others.
    fresh = Inferrer()
    try:
        for text, incremental in reversed(versions):
            model = read_text(text)
            assert outcome(model, fresh.infer(model)) == incremental
    finally:
        fresh.close()


def test_a_cancelled_request_leaves_the_worker_running(inferrer):
    model = read_path(corpus("tf-saved/bert1/saved_model.pb"))
    inferrer.infer(model)
    process = inferrer._engines["tensorflow"]._worker._process
    token = CancelToken()

    def cancel_once_sent(request, send=process.requests.put):
        send(request)
        token.cancel()

    requests, process.requests = (
        process.requests,
        type("Spy", (), {"put": staticmethod(cancel_once_sent), "get": process.requests.get}),
    )
    try:
        with pytest.raises(Cancelled):
            inferrer.infer(model, cancel=token)
    finally:
        process.requests = requests
    assert inferrer.infer(model).types
    assert inferrer._engines["tensorflow"]._worker._process is process


def test_threads_get_their_own_answers(inferrer):
    models = [
        read_path(case(name)) for name in ("shape_mismatch.pbtxt", "odd_names.pbtxt", "omitted_slots.pbtxt")
    ]
    results = {}
    threads = [threading.Thread(target=lambda m=m: results.update({m: inferrer.infer(m)})) for m in models]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [len(results[model].problems) for model in models] == [1, 0, 0]


def test_without_tensorflow_the_user_is_told_how_to_get_it(tmp_path):
    builder = venv.EnvBuilder()
    builder.create(tmp_path)
    for python in (builder.ensure_directories(tmp_path).env_exe, str(tmp_path / "no-such-python")):
        inferrer = Inferrer(python)
        result = inferrer.infer(read_path(case("shape_mismatch.pbtxt")))
        inferrer.close()
        assert result.framework_missing and not result.types
        assert "pip install tensorflow" in result.notes[0]


# No known input crashes the installed shape functions, so each library's is made to, for one op.
CRASH_ON_TANH = """
import os, sys

def crash(frame, event, _):
    called = frame.f_code.co_name if event == "call" else ""
    if called in ("infer_node_outputs", "create_op") and "Tanh" in repr(frame.f_locals.values()):
        os.abort()

sys.setprofile(crash)
"""


@pytest.mark.parametrize(
    "source",
    [
        "(float[2, 3] x) => (y, z) { t = Tanh(x)  y = Relu(t)  z = Relu(x) }",
        placeholder("x", 2, 3)
        + "".join(node(*n, T=FLOAT) for n in [("t", "Tanh", "x"), ("y", "Relu", "t"), ("z", "Relu", "x")]),
    ],
    ids=["onnx", "tensorflow"],
)
def test_a_shape_function_that_crashes_costs_only_what_depends_on_it(source, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(CRASH_ON_TANH)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    inferrer = Inferrer()
    inferred = Inferred(inferrer, source if source.startswith("node") else onnx_graph(source))
    inferrer.close()
    assert inferred.summary == [("warning", "shape-mismatch", "t")]
    assert "Tanh crashed" in inferred.problems[0].message
    assert inferred["z"] == "float32 2×3" and "2×3" not in inferred["y"]


def test_an_op_library_that_fails_to_load_is_a_note(tmp_path):
    inferrer = Inferrer(op_libraries=[str(tmp_path / "mine.so")])
    result = inferrer.infer(read_path(case("shape_mismatch.pbtxt")))
    inferrer.close()
    assert result.problems and "mine.so was not loaded" in result.notes[0]


def test_the_tensorflow_worker_keeps_to_the_syntax_of_older_interpreters():
    package = ROOT / "server" / "graphdot"
    shared = ["caching", "toposort", "workers.child", "workers.steps"]
    shared += [
        f"inference.{name}" for name in ("counters", "counts", "facts", "messages", "program", "walks")
    ]
    own_folder = (package / "dialects" / "tensorflow" / "inference").glob("*.py")
    paths = [path for path in own_folder if path.stem != "engine"]
    allowed = ("graphdot.dialects.tensorflow.inference", *(f"graphdot.{name}" for name in shared))
    assert paths
    for path in [*paths, *(package / f"{name.replace('.', '/')}.py" for name in shared)]:
        tree = ast.parse(path.read_text(encoding="utf-8"), feature_version=(3, 9))
        own = {n.module for n in ast.walk(tree) if isinstance(n, ast.ImportFrom) and "graphdot" in n.module}
        assert all(module.startswith(allowed) for module in own), path


def test_the_memo_keeps_what_is_used_and_forgets_the_rest():
    memo = Memo(10)
    memo.put("used", 1)
    memo.put("idle", 2)
    for number in range(30):
        memo.put(number, number)
        assert memo.get("used") == 1
    assert memo.get("idle") is None
