"""Runs of frozen graphs. Each starts TensorFlow anew, so one graph has many cases in it."""

import numpy as np
import pytest

import graphdot
from tests.support.clock import one_second_each
from tests.support.files import ROOT
from tests.support.models import floats
from tests.support.runs import assert_statistics
from tests.support.samples import node, placeholder


def test_a_graph_with_branches_and_a_loop_is_measured_traced_and_timed(monkeypatch):
    import tensorflow as tf

    one_second_each(monkeypatch)
    v1 = tf.compat.v1
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [None, 8], "x")
        training = v1.placeholder_with_default(False, [], "training")
        hidden = tf.nn.relu(tf.nn.bias_add(tf.matmul(x, floats(8, 8), name="product"), floats(8)), "relu")
        skipped, taken = tf.raw_ops.Switch(data=hidden, pred=training)[::-1]
        merged = tf.raw_ops.Merge(inputs=[tf.exp(skipped, "dead"), tf.tanh(taken, "alive")]).output
        _, looped = tf.while_loop(lambda i, _: i < 3, lambda i, v: (i + 1, v / 2), [0, merged])
        tf.identity(tf.math.log(looped - 1, "log"), "y")
    names = ["product:0", "relu:0", "alive:0", looped.name, "y:0"]
    with v1.Session(graph=graph) as session:
        expected = session.run(names, {x: floats(3, 8)})
    run = graphdot.run(graph, {"x": floats(3, 8)})
    for name, array in zip(names, expected, strict=True):
        assert_statistics(run.tensors[name], array)
    assert "dead:0" not in run.tensors and run.runtime.startswith("tensorflow 2.")
    assert (run.first_non_finite["node"], run.failure) == ("log", None)
    assert run.nodes["product"]["seconds"] == 1 and run.nodes["relu"].get("fusedInto") == "product"


def test_a_failure_lands_on_its_node(tmp_path):
    text = placeholder("x", -1, 2) + placeholder("z", -1, 2) + node("neg", "Neg", "x")
    (tmp_path / "m.pbtxt").write_text(text + node("sum", "AddV2", "neg", "z") + node("y", "Neg", "sum"))
    run = graphdot.run(tmp_path / "m.pbtxt", {"x": floats(2, 2), "z": floats(3, 2)})
    assert run.failure == {"node": "sum", "message": "Incompatible shapes: [2,2] vs. [3,2]"}
    assert run.tensors["neg:0"]["max"] == pytest.approx(np.max(-floats(2, 2)))


@pytest.mark.parametrize(
    ("op", "why"),
    [
        ("WriteFile", "WriteFile 'odd' writes files"),
        ("SaveV2", "writes files"),
        ("EagerPyFunc", "calls Python"),
        ("Rpc", "uses the network"),
        ("ReadFile", "reads files"),
        ("VarHandleOp", "it is not frozen"),
    ],
)
@pytest.mark.parametrize("in_function", [False, True])
def test_ops_that_reach_outside_are_refused_by_name(tmp_path, op, why, in_function):
    odd = node("odd", op)
    inside = f'library {{ function {{ signature {{ name: "f" }} node_def{odd.removeprefix("node")} }} }}'
    (tmp_path / "m.pbtxt").write_text(placeholder("x", 1) + (inside if in_function else odd))
    with pytest.raises(graphdot.GraphDotError, match=why):
        graphdot.run(tmp_path / "m.pbtxt", python=ROOT / "absent")
