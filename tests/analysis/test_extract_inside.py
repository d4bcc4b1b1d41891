"""Parts of functions, branches and loop bodies are run, and must give what the whole model computes there."""

import numpy as np
import onnx
import pytest
import tensorflow as tf

import graphdot
from tests.support.edited import branching, command, saved
from tests.support.files import case
from tests.support.models import floats, run_onnx

X = floats(1, 32, seed=9)
CALLS = """<ir_version: 9, opset_import: ["" : 18, "local" : 1]>
g (float[2] x, int64 n) => (float[2] y) {
  k = Constant <value = float {3.0}> ()
  a = local.Act <slope = 0.5> (x)
  y = Loop (n, , a) <body = turn (int64 i, bool go, float[2] v) => (bool more, float[2] next) {
    more = Identity (go)
    scaled = Mul (v, k)
    next = Add (scaled, x)
  }>
}
<domain: "local", opset_import: ["" : 18]>
Act <slope> (v) => (w) {
  scaled = LeakyRelu <alpha: float = @slope> (v)
  w = Neg (scaled)
}
"""


def test_a_branch_is_cut_from_what_it_captures(tmp_path, capsys):
    target, x = tmp_path / "p.onnx", floats(2, 3)
    status, out, _ = command(capsys, "extract", case("cut_in_branch.onnx"), "--outputs", "t2", "-o", target)
    assert (status, out.split()[1:]) == (0, ["2", "nodes", "Inputs", "x", "Outputs", "t2"])
    onnx.checker.check_model(target, full_check=True)
    np.testing.assert_allclose(run_onnx(target, {"x": x})[0], np.tanh(np.maximum(x, 0)), rtol=1e-5)
    for start, nodes in (("x", 3), ("t1", 2)):
        written = graphdot.extract(case("cut_in_branch.onnx"), target, inputs=start, outputs="p", force=True)
        assert (written.inputs, written.nodes) == ([start], nodes)
    with pytest.raises(graphdot.InvalidOption, match="must lie within one graph"):
        graphdot.extract(case("cut_in_branch.onnx"), target, outputs=["t2", "q"], force=True)


@pytest.mark.parametrize("name", ["m.onnx", "m.pbtxt"])
def test_a_captured_weight_comes_along(tmp_path, name):
    written = graphdot.extract(saved(branching(), tmp_path / name), tmp_path / "p.onnx", outputs="else")
    np.testing.assert_allclose(run_onnx(written.path, {"t": X})[0], -X @ floats(32, 32), rtol=1e-4)


def test_a_function_takes_its_call_s_attributes_and_a_loop_body_its_constants(tmp_path):
    (source := tmp_path / "m.onnxtxt").write_text(CALLS)
    v = np.array([-2, 4], np.float32)
    with pytest.raises(graphdot.InvalidOption, match="several graphs have 'scaled'; choose with --graph"):
        graphdot.extract(source, tmp_path / "p.onnx", outputs="scaled")
    graphdot.extract(source, tmp_path / "p.onnx", outputs="scaled", graph="Act")
    assert run_onnx(tmp_path / "p.onnx", {"v": v})[0].tolist() == [-1, 4]
    written = graphdot.extract(source, tmp_path / "q.onnx", outputs="next")
    assert written.inputs == ["v", "x"] and run_onnx(written.path, {"v": v, "x": v})[0].tolist() == [-8, 16]


def test_a_branch_of_a_tensorflow_function_is_cut(tmp_path):
    def branch(x):
        _, right = tf.split(x, 2, axis=1)
        return tf.tanh(right @ floats(16, 32), "bent") * 2

    whole = tf.function(lambda x, yes: tf.cond(yes, lambda: branch(x), lambda: x), autograph=False)
    concrete = whole.get_concrete_function(tf.TensorSpec([1, 32]), tf.TensorSpec([], tf.bool))
    written = graphdot.extract(concrete, tmp_path / "p.pb", outputs="cond/bent")
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(written.path.read_bytes()), name="")
        (fed,) = written.inputs
        found = session.run("cond/bent:0", {fed: X})
    np.testing.assert_allclose(found, np.tanh(X[:, 16:] @ floats(16, 32)), rtol=1e-4)
