"""A training graph opens on its forward pass, and a SavedModel on its layers."""

import keras
import pytest
import tensorflow as tf

from graphdot.analysis.analyse import analyse
from graphdot.cli.main import main
from graphdot.ir.analysis import Analysis
from graphdot.reading.read import read_message, read_path
from tests.support.files import corpus
from tests.support.pictures import Parsed, stacks


def closed(picture):
    return {box["label"] for box in picture.boxes.values() if box["open"] is False}


def assert_only_stubs_lead_to(picture, asides):
    beside = {picture.box(label, "group")["id"] for label in asides}
    for edge in picture.index["edges"]:
        ends = {edge["from"], edge["to"]}
        if ends & beside:
            assert all(end in beside or picture.boxes[end]["kind"] == "stub" for end in ends)


def test_gradients_optimizer_savers_and_summaries_stand_aside():
    v1 = tf.compat.v1
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [None, 4], "x")
        for number in range(3):
            with tf.name_scope(f"layer{number}"):
                x = tf.nn.relu(x @ v1.Variable(tf.zeros([4 + number, 5 + number]), name="w"))
        loss = tf.reduce_mean(x, name="loss")
        v1.summary.scalar("cost", loss)
        v1.train.AdamOptimizer().minimize(loss)
        v1.global_variables_initializer()
        v1.train.Saver()
    picture = Parsed(Analysis(read_message(graph.as_graph_def())))
    asides = {"Gradients", "Optimizer", "Initializers", "Savers", "Summaries"}
    assert asides <= closed(picture)
    assert_only_stubs_lead_to(picture, asides)
    forward = {f"layer{number}/{op}" for number in range(3) for op in ("matmul", "Relu")}
    assert set(picture.labels("op")) == forward | {"loss"}


def test_the_keras_resnet_has_its_four_stages_of_repeats():
    picture = Parsed(Analysis(read_path(corpus("tf-text/keras_imagenet_main_graph_mode.pbtxt"))))
    assert stacks(picture) == [2, 3, 5, 2]
    assert_only_stubs_lead_to(picture, ["Gradients", "Optimizer"])


def test_a_transposed_convolution_is_no_gradient():
    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, [1, 4, 4, 1])
        for number in range(30):
            x = tf.nn.conv2d_transpose(x, tf.ones([1, 1, number + 2, number + 1]), [1, 4, 4, number + 2], 1)
    assert "Gradients" not in Parsed(Analysis(read_message(graph.as_graph_def()))).labels()


@pytest.fixture(scope="module")
def recurrent(tmp_path_factory):
    layers = keras.layers
    tokens = keras.Input((None,), dtype="int32")
    x = layers.LSTM(8, name="memory")(layers.Embedding(20, 4, name="embed")(tokens))
    model = keras.Model(tokens, layers.Dense(2, activation="softmax", name="head")(x), name="net")
    folder = tmp_path_factory.mktemp("keras")
    model.export(folder, verbose=False)
    return analyse(read_path(folder), infer=False)


def test_a_recurrent_layer_is_one_box(recurrent):
    picture = Parsed(recurrent)
    assert closed(picture) == {"net/embed", "net/memory", "net/head", "not used by serving_default"}
    assert picture.labels("op") == []
    assert "net/head" in Parsed(recurrent, levels=0).labels() + Parsed(recurrent, levels=1).labels()


def test_focus_finds_a_layer_and_not_its_variables(recurrent):
    picture = Parsed(recurrent, focus="head")
    assert set(picture.clusters()) == {"net/head"}
    assert closed(picture) == {"net/embed", "net/memory"}


def test_a_saved_models_layers_repeat_only_where_their_variables_agree(tmp_path):
    widths = [4, 4, 4, 4, 4, 8, 16, 32, 64, 2]
    model = keras.Sequential([keras.Input((4,)), *(keras.layers.Dense(n, activation="relu") for n in widths)])
    model.export(tmp_path, verbose=False)
    assert stacks(Parsed(Analysis(read_path(tmp_path)))) == [5]


def test_inspect_lists_the_layers_and_none_of_the_savers_ops(recurrent, capsys):
    assert main(["inspect", str(recurrent.model.path), "--shapes", "off"]) == 0
    text = capsys.readouterr().out
    modules = [line.split()[0] for line in text.partition("Modules\n")[2].splitlines()]
    assert modules == ["Module", "embed", "memory", "head", "Total"]
    assert "Softmax" in text
    assert "SaveV2" not in text
    assert "RestoreV2" not in text
