"""Originals and extracts are both run, and must give equal values."""

import numpy as np
import onnx
import pytest
import tensorflow as tf
from google.protobuf import text_format
from onnx import TensorProto, helper

import graphdot
from graphdot.protobuf import encoding
from graphdot.reading.read import read_text
from tests.support.files import ROOT, case, corpus, graph_files
from tests.support.models import floats, onnx_model, run_onnx

node, v1 = helper.make_node, tf.compat.v1
X = floats(2, 32, seed=9)


def tangled():
    """A function within a function, a branch that captures a weight, and a node with two outputs."""
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("local", 1)]
    scale = node("Constant", [], ["k"], value=onnx.numpy_helper.from_array(floats(32, 32, seed=3)))
    functions = [
        helper.make_function("local", name, ["a"], ["b"], body, opsets)
        for name, body in (
            ("Unused", [node("Neg", ["a"], ["b"])]),
            ("Inner", [scale, node("MatMul", ["a", "k"], ["b"])]),
            ("Outer", [node("Inner", ["a"], ["b"], domain="local")]),
        )
    ]
    branches = {
        f"{name}_branch": helper.make_graph(
            [node(op, ["called", other], [name])], name, [], [helper.make_tensor_value_info(name, 1, None)]
        )
        for name, op, other in (("then", "MatMul", "captured"), ("else", "Add", "called"))
    }
    nodes = [
        node("MatMul", ["x", "first"], ["h"], "first_layer"),
        node("Outer", ["h"], ["called"], domain="local"),
        node("If", ["yes"], ["chosen"], **branches),
        node("Split", ["chosen"], ["left", "right"], axis=1, num_outputs=2),
        node("Sub", ["left", "right"], ["difference"], "sub"),
        node("Unused", ["difference"], ["y"], domain="local"),
    ]
    weights = {"first": floats(32, 32), "captured": floats(32, 32, seed=1), "yes": True}
    return onnx_model(nodes, {"x": ["batch", 32]}, {"y": ["batch", 16]}, weights, functions)


@pytest.mark.parametrize("source", ["m.onnx", "m.textproto", "m.onnxtxt", "m.json", "external.onnx"])
@pytest.mark.parametrize("target", ["part.onnx", "part.textproto"])
def test_onnx(tmp_path, source, target):
    onnx.save(
        tangled(),
        tmp_path / source,
        save_as_external_data=source == "external.onnx",
        location="w.bin",
        convert_attribute=True,
    )
    (tmp_path / "out").mkdir()
    written = graphdot.extract(tmp_path / source, tmp_path / "out" / target, inputs="h", outputs="sub")
    part = onnx.load(written.path)
    onnx.checker.check_model(part, full_check=True)
    assert (written.inputs, written.outputs) == (["h"], ["difference"])
    assert [function.name for function in part.functions] == ["Inner", "Outer"]
    assert [weight.name for weight in part.graph.initializer] == ["captured", "yes"]
    assert part.graph.input[0] == helper.make_tensor_value_info("h", TensorProto.FLOAT, ["batch", 32])
    h, expected = run_onnx(tangled(), {"x": X}, ["h", "difference"])
    # ONNX's own syntax prints floats with fewer digits.
    np.testing.assert_allclose(run_onnx(part, {"h": h})[0], expected, atol=0.01 * (source == "m.onnxtxt"))
    assert onnx.load(written.path).SerializeToString().find(b"\x82\xb5\x18") < 0
    assert [path.name for path in (tmp_path / "out").iterdir()] == [target]


def test_onnx_cut_at_one_of_two_outputs(tmp_path):
    written = graphdot.extract(tangled(), tmp_path / "p.onnx", inputs="right", outputs="y")
    onnx.checker.check_model(written.path, full_check=True)
    assert written.inputs == ["right", "x"] and "also need the model's own input 'x'" in written.notes[0]
    (left,) = run_onnx(tangled(), {"x": X}, ["left"])
    np.testing.assert_array_equal(run_onnx(written.path, {"x": X, "right": X[:, :16]})[0], X[:, :16] - left)


def test_weights_too_large_for_one_file_go_beside_it(tmp_path, monkeypatch):
    monkeypatch.setattr(encoding, "MAX_MESSAGE_BYTES", 8000)
    onnx.save(tangled(), tmp_path / "m.onnx", save_as_external_data=True, location="w.bin")
    written = graphdot.extract(tmp_path / "m.onnx", tmp_path / "p.onnx", outputs="y")
    (tmp_path / "w.bin").unlink()
    assert "p.onnx.data" in written.notes[0]
    np.testing.assert_array_equal(
        run_onnx(onnx.load(written.path), {"x": X})[0], run_onnx(tangled(), {"x": X})[0]
    )


def run_graph(graph_def, feeds, fetches):
    with tf.Graph().as_default(), v1.Session() as session:
        tf.import_graph_def(graph_def, name="")
        return session.run(fetches, feeds)


@pytest.fixture(scope="module")
def graph_def():
    """Colocation and control inputs that cross the cut, a second output, a function and a v1 loop."""
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [None, 32], "x")
        first = tf.matmul(x, floats(32, 64), name="first")
        _, right = tf.split(first, 2, axis=1, name="split")
        check = tf.debugging.check_numerics(x, "bad", name="check")
        with v1.colocate_with(first), tf.control_dependencies([check]):
            second = tf.matmul(right, floats(32, 32, seed=1), name="second")
        with tf.control_dependencies([tf.debugging.check_numerics(second, "bad", name="kept_check")]):
            called = tf.function(lambda a: a @ floats(32, 32, seed=2), autograph=False)(second)
        tf.function(tf.negative, autograph=False)(x)
        v1.disable_control_flow_v2()
        try:
            looped = tf.while_loop(
                lambda n, _: n < 3, lambda n, a: (n + 1, tf.tanh(a, "inside")), (0, called)
            )
        finally:
            v1.enable_control_flow_v2()
        tf.identity(looped[1], "y")
    return graph.as_graph_def()


@pytest.mark.parametrize("source", ["m.pb", "m.pbtxt"])
@pytest.mark.parametrize("target", ["part.pb", "part.pbtxt"])
def test_tensorflow(tmp_path, graph_def, source, target):
    tf.io.write_graph(graph_def, str(tmp_path), source, as_text=source.endswith("txt"))
    written = graphdot.extract(tmp_path / source, tmp_path / target, inputs="split:1", outputs="y")
    content = written.path.read_bytes()
    part = (
        text_format.Parse(content, v1.GraphDef())
        if target.endswith("txt")
        else v1.GraphDef.FromString(content)
    )
    names = {each.name for each in part.node}
    assert "kept_check" in names and not names & {"x", "first", "check"} and len(part.library.function) == 1
    assert written.inputs == ["split_1:0"] and [d.size for d in part.node[0].attr["shape"].shape.dim] == [
        -1,
        32,
    ]
    right, expected = run_graph(graph_def, {"x:0": X}, ["split:1", "y:0"])
    np.testing.assert_array_equal(run_graph(part, {"split_1:0": right}, "y:0"), expected)
    assert not graphdot.check(written.path) and b"\x82\xb5\x18" not in part.SerializeToString()


def test_a_saved_model_keeps_its_variables(tmp_path):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None, 32], "x")
        h = tf.nn.relu(x @ tf.Variable(floats(32, 32)), "h")
        y = tf.matmul(h, tf.Variable(floats(32, 4, seed=1)), name="y")
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, str(tmp_path / "whole"), {"image": x}, {"scores": y})
        saver = v1.train.Saver()
        checkpoint = saver.save(session, str(tmp_path / "saved"))
        hidden, expected = session.run([h, y], {x: X})
    graphdot.extract(tmp_path / "whole", tmp_path / "part", outputs="y")
    graphdot.extract(tmp_path / "whole", tmp_path / "part", inputs="h", outputs="scores", force=True)
    loaded = tf.saved_model.load(tmp_path / "part")
    np.testing.assert_array_equal(
        loaded.signatures["serving_default"](h=tf.constant(hidden))["scores"], expected
    )
    written = graphdot.extract(f"{checkpoint}.meta", tmp_path / "part.meta", inputs="h", outputs="y")
    assert "checkpoint" in written.notes[0]
    with tf.Graph().as_default(), v1.Session() as session:
        v1.train.import_meta_graph(str(written.path)).restore(session, checkpoint)
        np.testing.assert_array_equal(session.run("y:0", {"h:0": hidden}), expected)


def test_a_tf2_saved_model_is_cut_around_its_calls_and_inside_them(tmp_path):
    module = tf.Module()
    module.w = tf.Variable(floats(32, 4))
    serve = tf.function(lambda x: {"y": tf.matmul(x, module.w, name="product")}, autograph=False)
    tf.saved_model.save(module, tmp_path / "whole", serve.get_concrete_function(tf.TensorSpec([None, 32])))
    graphdot.extract(tmp_path / "whole", tmp_path / "part", outputs="y")
    loaded = tf.saved_model.load(tmp_path / "part")
    np.testing.assert_array_equal(loaded.signatures["serving_default"](x=tf.constant(X))["y"], serve(X)["y"])
    graphdot.extract(tmp_path / "whole", tmp_path / "inner", outputs="product")
    inner = tf.saved_model.load(tmp_path / "inner")
    np.testing.assert_array_equal(
        inner.signatures["serving_default"](x=tf.constant(X))["product"], serve(X)["y"]
    )


@pytest.mark.parametrize(
    "name",
    graph_files(
        "onnx-binary/mnist",
        "onnx-binary/three",
        "onnx-binary/sparse",
        "onnx-binary/external",
        "onnx-binary/scan",
    ),
)
def test_extracting_everything_gives_the_same_model(tmp_path, name):
    model = graphdot.load(corpus(name))
    written = graphdot.extract(
        model, tmp_path / "p.onnx", outputs=[output.name for output in model.main.outputs]
    )
    onnx.checker.check_model(written.path)
    found = graphdot.diff(model, written.path)
    assert (found.added, found.changed, found.notes) == ([], [], [])


@pytest.mark.parametrize(
    ("inputs", "outputs", "message"),
    [
        ([], ["secnd"], "no tensor or node is named 'secnd'; did you mean 'second'"),
        ([], ["split:2"], "'split' has no output 2"),
        (["second"], ["first"], "the outputs do not depend on the input 'second:0'"),
        ([], ["while/inside"], "inside a while loop"),
        ([], [], "no output"),
    ],
)
def test_what_cannot_be_cut_is_refused(tmp_path, graph_def, inputs, outputs, message):
    with pytest.raises(graphdot.GraphDotError, match=message):
        graphdot.extract(graph_def, tmp_path / "p.pb", inputs=inputs, outputs=outputs)
    assert not list(tmp_path.iterdir())


def test_broken_sources_are_refused(tmp_path):
    for source, output, message in [
        (case("missing_weights.onnx"), None, "not in the model's folder"),
        (case("unclosed_brace.pbtxt"), None, "its text has an error"),
        (read_text('node { name: "a" op: "Neg" input: "gone" }'), "a", "'gone', which is not defined"),
        (ROOT / "tests/samples/mediapipe.pbtxt", "a", "mediapipe graph cannot be extracted"),
    ]:
        with pytest.raises(graphdot.GraphDotError, match=message):
            graphdot.extract(
                source, tmp_path / "p.pb", outputs=output or graphdot.load(source).main.nodes[-1].label
            )
    assert not list(tmp_path.iterdir())


def test_nothing_is_replaced_unasked_and_a_source_never(tmp_path):
    source, target = tmp_path / "m.onnx", tmp_path / "p.onnx"
    onnx.save(tangled(), source, save_as_external_data=True, location="w.bin")
    target.write_text("mine")
    (tmp_path / "link.onnx").hardlink_to(source)
    (tmp_path / "folder").mkdir()
    model = graphdot.load(source)

    def contents():
        return {path.name: path.is_file() and path.read_bytes() for path in tmp_path.iterdir()}

    before = contents()
    with pytest.raises(graphdot.OutputExists):
        graphdot.extract(model, target, outputs="h")
    for name in ("m.onnx", "w.bin", "link.onnx", ".", "folder"):
        with pytest.raises(graphdot.InvalidOption, match=r"part of the source|is a folder"):
            graphdot.extract(model, tmp_path / name, outputs="h", force=True)
    assert contents() == before
    graphdot.extract(model, target, outputs="h", force=True)
    assert contents() == before | {"p.onnx": target.read_bytes()} and len(onnx.load(target).graph.node) == 1


def test_a_failure_while_writing_leaves_the_old_file(tmp_path):
    source, target = tmp_path / "m.onnx", tmp_path / "p.onnx"
    onnx.save(tangled(), source)
    target.write_text("mine")
    model = graphdot.load(source)
    source.write_bytes(source.read_bytes()[:2000])
    with pytest.raises(graphdot.UnreadableFile, match="has changed since"):
        graphdot.extract(model, target, outputs="y", force=True)
    assert target.read_text() == "mine" and len(list(tmp_path.iterdir())) == 2
