"""Each edited model is run by TensorFlow."""

import random

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.protobuf import saved_model_pb2

import graphdot
from tests.support.edited import UNKNOWN_FIELD, text_of
from tests.support.models import floats

v1 = tf.compat.v1
X = floats(3, 4, 8, seed=9)


def layers(x, weight=tf.constant):
    flat = tf.reshape(x, [1, 32], "flat")
    with tf.control_dependencies([tf.debugging.check_numerics(flat, "", "check")]):
        kept = tf.identity(flat, "kept")
    with v1.colocate_with(kept):
        hidden = tf.nn.leaky_relu(tf.matmul(kept, weight(floats(32, 16)), name="dense"), 0.25, "act")
    return hidden, tf.nn.softmax(hidden, name="y")


def expected(x, alpha=0.25):
    product = x.reshape(-1, 32) @ floats(32, 16)
    hidden = np.where(product > 0, product, alpha * product)
    return hidden, np.exp(hidden) / np.exp(hidden).sum(1, keepdims=True)


def close(found, wanted):
    np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-5)


@pytest.fixture
def frozen(tmp_path):
    with tf.Graph().as_default() as graph:
        layers(v1.placeholder(tf.float32, [1, 4, 8], "x"))
    message = graph.as_graph_def(add_shapes=True)
    message.node[0].MergeFromString(UNKNOWN_FIELD)
    (tmp_path / "frozen.pb").write_bytes(message.SerializeToString(deterministic=True))
    return tmp_path / "frozen.pb"


def run(path, feeds, fetches):
    message = v1.GraphDef()
    text_format.Parse(path.read_text(), message) if path.suffix == ".pbtxt" else message.ParseFromString(
        path.read_bytes()
    )
    with tf.Graph().as_default(), v1.Session() as session:
        tf.import_graph_def(message, name="")
        return session.run(fetches, feeds)


@pytest.mark.parametrize("form", ["frozen.pb", "frozen.pbtxt"])
def test_a_graph_def_takes_every_edit(frozen, form):
    path = frozen.with_name(form)
    edits = [
        ("rename", "x:0", "image:0"),
        ("rename", "check", "finite"),
        ("set-shape", "image", "batch,4,8"),
        ("set-attr", "act", "alpha", 0.5),
        ("remove", "kept"),
        ("add-output", "act:0"),
        ("drop-output", "y"),
    ]
    graphdot.edit(frozen, path, [], force=True)
    written = graphdot.edit(path, path, edits, force=True)
    close(run(path, {"image:0": X}, ["act:0", "act_output:0"]), [expected(X, 0.5)[0]] * 2)
    graph = graphdot.load(path).main
    assert (written.inputs, written.outputs) == (["image"], ["act_output"])
    assert graph.node("dense").inputs == ("flat", "Const", "^finite") and graph.node("dense").mentions == [
        "flat"
    ]
    assert graph.node("act").attributes["_output_shapes"].value == ((None, 16),)
    assert graphdot.check(path, shapes=True) == []


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (("rename", "x", "a b"), "not a valid name"),
        (("set-attr", "act", "alfa", 1), "LeakyRelu has no attribute 'alfa'; it has T, alpha"),
        (("set-attr", "act", "T", "int32"), "would not run: 'act'"),
        (("set-attr", "dense", "transpose_b", True), "would not run: 'dense'"),
        (("set-shape", "x", "1,5,8"), "would not run: 'dense'"),
        (("remove", "x"), "has no first input"),
        (("drop-output", "y"), "the only output"),
    ],
)
def test_what_would_break_a_graph_is_refused(frozen, edit, cause):
    with pytest.raises(graphdot.GraphDotError, match=cause):
        graphdot.edit(frozen, frozen.with_name("out.pb"), [edit])


def test_a_constant_takes_new_values(frozen):
    graphdot.edit(frozen, frozen, [("set-attr", "Const", "value", 2 * floats(32, 16))], force=True)
    close(run(frozen, {"x:0": X[:1]}, "act:0"), 2 * expected(X[:1])[0])


def test_its_text_is_saved_with_its_weights(frozen, capsys):
    text = text_of(capsys, frozen)
    assert "int_val: [1, 32]" in text
    (path := frozen.with_suffix(".txt")).write_text(
        text.replace('"Const"\n  op', '"w"\n  op').replace('input: "Const"', 'input: "w"')
    )
    graphdot.edit(frozen, frozen.with_name("a.pb"), [("from-text", path)])
    graphdot.edit(frozen, frozen.with_name("b.pb"), [("rename", "Const", "w")])
    assert frozen.with_name("a.pb").read_bytes() == frozen.with_name("b.pb").read_bytes()
    close(run(frozen.with_name("a.pb"), {"x:0": X[:1]}, "y:0"), expected(X[:1])[1])


@pytest.mark.parametrize("seed", range(3))
def test_random_edits_and_their_inverses_give_the_original_back(frozen, seed):
    rng, original, undoing = random.Random(seed), frozen.read_bytes(), []
    for number in range(8):
        chosen = rng.choice(graphdot.load(frozen).main.nodes)
        edits = [("rename", chosen.name, f"new/{number}"), ("rename", f"new/{number}", chosen.name)]
        if "alpha" in chosen.attributes:
            edits = [
                ("set-attr", chosen.name, "alpha", a)
                for a in (rng.random(), chosen.attributes["alpha"].plain)
            ]
        elif rng.random() < 0.4 and chosen.op not in ("Identity", "Softmax"):
            edits = [("add-output", chosen.name), ("drop-output", chosen.name)]
        graphdot.edit(frozen, frozen, edits[:1], force=True)
        undoing.insert(0, edits[1])
    assert frozen.read_bytes() != original
    graphdot.edit(frozen, frozen, undoing, force=True)
    assert frozen.read_bytes() == original


def test_a_saved_model_of_sessions_keeps_its_variables(tmp_path):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [1, 4, 8], "x")
        _, y = layers(x, tf.Variable)
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, str(tmp_path / "old"), {"x": x}, {"scores": y})
        checkpoint = v1.train.Saver().save(session, str(tmp_path / "saved"))
    edits = [("rename", "x", "image"), ("set-shape", "image", "?,4,8"), ("add-output", "act")]
    graphdot.edit(
        tmp_path / "old", tmp_path / "new", [*edits, ("rename", "y", "z"), ("drop-output", "scores")]
    )
    found = tf.saved_model.load(tmp_path / "new").signatures["serving_default"](image=tf.constant(X))
    assert list(found) == ["act"]
    close(found["act"], expected(X)[0])
    with pytest.raises(graphdot.InvalidOption, match="need a folder"):
        graphdot.edit(tmp_path / "old", tmp_path / "new.pb", edits)
    graphdot.edit(f"{checkpoint}.meta", tmp_path / "other.meta", edits)
    with tf.Graph().as_default(), v1.Session() as session:
        v1.train.import_meta_graph(str(tmp_path / "other.meta")).restore(session, str(tmp_path / "other"))
        close(session.run("y:0", {"image:0": X}), expected(X)[1])


@pytest.fixture
def exported(tmp_path):
    module = tf.Module()
    module.w = tf.Variable(floats(32, 16))

    @tf.function(autograph=False)
    def serve(a, b):
        hidden = tf.nn.leaky_relu(tf.reshape(a, [1, 32]) @ module.w, 0.25, "act")
        return {"hidden": hidden, "scaled": tf.cast(hidden, tf.float64) * b, "y": tf.nn.softmax(hidden)}

    specs = tf.TensorSpec([1, 4, 8]), tf.TensorSpec([], tf.float64)
    tf.saved_model.save(module, tmp_path / "exported", serve.get_concrete_function(*specs))
    return tmp_path / "exported"


def test_both_loaders_see_the_edits_to_a_saved_model_of_functions(exported):
    # The new names sort otherwise, and `tf.saved_model.load` goes by that order.
    edits = [("rename", "a", "image"), ("rename", "hidden", "z"), ("drop-output", "y")]
    edits += [("set-shape", "image", "batch,4,8"), ("set-attr", "act", "alpha", 0.5)]
    graphdot.edit(exported, exported, edits, force=True)
    loaded = tf.saved_model.load(exported)
    serve = loaded.signatures["serving_default"]
    assert serve.structured_input_signature[1]["image"].shape.as_list() == [None, 4, 8]
    results = [serve(image=tf.constant(X), b=tf.constant(2.0, tf.float64))]
    with tf.Graph().as_default(), v1.Session() as session:
        signature = v1.saved_model.load(session, ["serve"], str(exported)).signature_def["serving_default"]
        feeds = {signature.inputs["image"].name: X, signature.inputs["b"].name: 2.0}
        results.append(session.run({key: info.name for key, info in signature.outputs.items()}, feeds))
    for found in results:
        assert sorted(found) == ["scaled", "z"]
        close(found["z"], expected(X, 0.5)[0])
        close(found["scaled"], 2 * expected(X, 0.5)[0])
    assert graphdot.check(exported, shapes=True) == []


def test_renaming_a_signature_s_values_and_back_gives_the_original(exported):
    def message():
        return saved_model_pb2.SavedModel.FromString((exported / "saved_model.pb").read_bytes())

    original = message()
    for pairs in ((("a", "c"), ("hidden", "z")), (("c", "a"), ("z", "hidden"))):
        graphdot.edit(exported, exported, [("rename", *pair) for pair in pairs], force=True)
    assert message() == original
