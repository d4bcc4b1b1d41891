"""Shapes through TensorFlow's loops and tensor lists, with real runs as the reference."""

import pytest

from tests.inference.test_tensorflow_programs import bare, trace
from tests.support.models import floats
from tests.support.shapes import Inferred

tf = pytest.importorskip("tensorflow")


def inferred_outputs(inferrer, definition, function, shape):
    name = function.inputs[0].op.name
    inferred = Inferred(inferrer, definition, {name: shape})
    assert inferred.problems == []
    types = inferred.result.types
    return [types[inferred.model.main.node(t.op.name)][t.value_index].shape for t in function.outputs]


def real_outputs(function, shape):
    return [tuple(tensor.shape) for tensor in tf.nest.flatten(function(tf.constant(floats(*shape))))]


def repeat(turn, *initial):
    return tf.while_loop(lambda i, *_: i < 3, lambda i, *rest: (i + 1, *turn(i, *rest)), (0, *initial))[1:]


def handed_on(x):
    """The loop's values take more passes to settle than are made."""
    return repeat(lambda i, a, *counts: (a + 1, *counts[1:], i), x, *[0] * 12)


def written(x):
    array = tf.TensorArray(tf.float32, 3, infer_shape=False)
    (array,) = repeat(lambda i, held: (held.write(i, x * 2),), array)
    return array.stack(), array.read(1), array.gather([0, 2]), tf.zeros([array.size()])


def gradient(x):
    return tf.gradients(repeat(lambda i, a: (a * a,), x), x)


@pytest.mark.parametrize(
    "program",
    [handed_on, written, gradient, lambda x: tf.map_fn(tf.tanh, x), lambda x: tf.scan(tf.add, x)],
)
def test_shapes_without_any_annotation(inferrer, program):
    function = trace(program, [None, None])
    found = inferred_outputs(inferrer, bare(function.graph), function, (5, 4))
    assert found == real_outputs(function, (5, 4))


def test_elements_of_different_shapes_are_no_error_and_no_guess(inferrer):
    def program(x):
        array = tf.TensorArray(tf.float32, 2, infer_shape=False, element_shape=[None, 4])
        array = array.write(0, x).write(1, x[:2])
        return array.read(0), array.read(1)

    function = trace(program, [None, 4])
    assert real_outputs(function, (5, 4)) == [(5, 4), (2, 4)]
    assert inferred_outputs(inferrer, bare(function.graph), function, (5, 4)) == [(None, 4)] * 2


def test_a_while_without_output_shapes_has_the_shapes_that_its_body_declares(inferrer):
    specs = tf.TensorSpec([], tf.int32), tf.TensorSpec([2, 4])
    condition, body = (
        tf.function(function, autograph=False).get_concrete_function(*specs)
        for function in (lambda i, a: i < 3, lambda i, a: (i + 1, a * 2))
    )
    with tf.Graph().as_default() as graph:
        condition.add_to_graph(graph)
        body.add_to_graph(graph)
        given = [tf.compat.v1.placeholder(spec.dtype) for spec in specs]
        tf.raw_ops.While(input=given, cond=condition, body=body, name="loop")
    inferred = Inferred(inferrer, graph.as_graph_def())
    assert (inferred["loop:0"], inferred["loop:1"]) == ("int32 scalar", "float32 2×4")


@pytest.mark.parametrize("as_v1_loops", [False, True])
def test_the_batch_and_the_length_after_keras_recurrent_layers(inferrer, as_v1_loops):
    import keras
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    x = keras.Input((None, 4))
    sequence = keras.layers.Bidirectional(keras.layers.LSTM(8, return_sequences=True))(x)
    model = keras.Model(x, [sequence, keras.layers.Dense(3)(keras.layers.GRU(6)(sequence))])
    function = convert_variables_to_constants_v2(trace(model, [None, None, 4]), as_v1_loops)
    found = inferred_outputs(inferrer, function.graph.as_graph_def(), function, (2, 5, 4))
    assert found == real_outputs(function, (2, 5, 4)) == [(2, 5, 16), (2, 3)]
