"""Event files as TensorFlow writes them."""

import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.ops import summary_ops_v2

import graphdot
from graphdot.errors import UnreadableFile

WEIGHTS = np.arange(1200, dtype=np.float32).reshape(4, 300)


def logged(folder, log):
    writer = tf.summary.create_file_writer(str(folder))
    with writer.as_default():
        log()
        tf.summary.write("a scalar with a long name " * 8, 1.0, step=1)
    writer.close()
    return next(folder.iterdir())


def traced(folder, *functions):
    def log():
        tf.summary.trace_on(graph=True)
        for function in functions:
            tf.function(function)(tf.ones((2, 4)))
        tf.summary.trace_export("trace", step=0)

    return logged(folder, log)


def dense(x):
    return tf.function(tf.nn.relu)(tf.matmul(x, WEIGHTS, name="product"))


def guarded(x):
    with tf.control_dependencies([tf.no_op()]):
        return tf.negative(x)


def test_a_trace_is_its_function_with_shapes_and_weights(tmp_path):
    model = graphdot.load(traced(tmp_path / "log", dense))
    assert (model.format, len(model.main.functions)) == ("tf-events", 1)
    assert graphdot.check(model) == []
    graphdot.extract(model, tmp_path / "part.pb", outputs=["product"])
    with tf.Graph().as_default():
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString((tmp_path / "part.pb").read_bytes()), name="")
        product = tf.compat.v1.Session().run("product:0", {"x:0": np.ones((2, 4))})
    np.testing.assert_array_equal(product, np.ones((2, 4)) @ WEIGHTS)


def test_several_traced_functions_lie_side_by_side(tmp_path):
    model = graphdot.load(traced(tmp_path, dense, guarded))
    assert {node.scope[0] for node in model.main.nodes} == {"graph_1", "graph_2"}
    assert model.main.node("graph_2/Neg").inputs == ("graph_2/x", "^graph_2/NoOp")
    assert graphdot.check(model) == []


def test_inspect_lists_the_results_of_a_trace_and_no_dead_node(tmp_path):
    def two_results(x):
        tf.negative(x, name="dead")
        return tf.reduce_sum(x, 0), tf.transpose(x)

    command = [sys.executable, "-m", "graphdot", "inspect", traced(tmp_path, two_results)]
    printed = subprocess.check_output(command, encoding="utf-8")
    assert "Outputs\n  Identity    float32 4\n  Identity_1  float32 4×2\nCosts" in printed


@pytest.mark.parametrize("use", [tf.matmul, tf.function(tf.matmul), lambda x, w: tf.gather(w, [0])])
def test_a_traced_variable_of_unknown_shape_leaves_the_parameters_unknown(tmp_path, use):
    variable = tf.Variable(WEIGHTS)
    model = graphdot.load(traced(tmp_path, lambda x: use(x, variable) + WEIGHTS[0]))
    total = graphdot.costs(model).total
    assert (total.parameters, total.weight_bytes) == (None, None)


def test_a_traced_table_is_no_variable(tmp_path):
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([1], [2]), 0)
    model = graphdot.load(traced(tmp_path, lambda x: table.lookup(tf.cast(x @ WEIGHTS, tf.int32))))
    assert graphdot.costs(model).total.parameters == WEIGHTS.size


def test_a_logged_graph(tmp_path):
    graph = tf.function(dense).get_concrete_function(tf.TensorSpec((2, 4))).graph
    model = graphdot.load(logged(tmp_path, lambda: tf.summary.graph(graph)))
    assert [node.name for node in model.main.nodes] == [op.name for op in graph.get_operations()]


def test_keras_layers_alone_are_named_as_such(tmp_path):
    metadata = summary_ops_v2.summary_pb2.SummaryMetadata(plugin_data={"plugin_name": "graph_keras_model"})
    layers = tf.keras.Sequential([tf.keras.layers.Dense(3)]).to_json()
    path = logged(tmp_path, lambda: tf.summary.write("keras", layers, step=0, metadata=metadata))
    with pytest.raises(UnreadableFile, match="Keras's list of layers"):
        graphdot.load(path)
