"""Models as TensorFlow's converter writes them."""

import numpy as np
import pytest

import graphdot
from tests.dialects.tflite.building import assert_pinned_shapes_are_litert_s, made_up_inputs, run

tf = pytest.importorskip("tensorflow")
pytestmark = pytest.mark.filterwarnings("ignore:Statistics for quantized inputs")
layers = tf.keras.layers
# The converter drops a bias of zeros.
BIASED = {"bias_initializer": "random_normal"}


def classifier():
    return tf.keras.Sequential(
        [
            layers.Input((12, 12, 3)),
            layers.Conv2D(8, 3, activation="relu", **BIASED),
            layers.DepthwiseConv2D(3, depth_multiplier=2, **BIASED),
            layers.Conv2DTranspose(4, 3, 2, **BIASED),
            layers.MaxPool2D(),
            layers.Flatten(),
            layers.Dense(10, activation="softmax", **BIASED),
        ]
    )


def free_sizes():
    """Its shapes are computed from those of its inputs, in matrices and with floats too."""
    image, tokens = layers.Input((None, None, 3)), layers.Input((None,), dtype="int32")
    x = layers.Conv2D(4, 3, dilation_rate=2, padding="same")(image)
    x = layers.UpSampling2D(interpolation="bilinear")(layers.Conv2DTranspose(2, 3, 2)(x))
    x = layers.Lambda(half_as_large, output_shape=(None, None, 2))(x)
    embedded = layers.Embedding(10, 8)(tokens)
    attended = layers.LayerNormalization()(layers.MultiHeadAttention(2, 4)(embedded, embedded))
    return tf.keras.Model([image, tokens], [x, attended])


def half_as_large(image):
    size = tf.cast(tf.shape(image)[1:3], tf.float32) * 0.5
    return tf.image.resize(image, tf.cast(size, tf.int32), "nearest")


def lstm():
    return tf.keras.Sequential([layers.Input((5, 4), batch_size=1), layers.LSTM(8)])


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    folder, paths = tmp_path_factory.mktemp("converted"), {}
    for make in (classifier, free_sizes, lstm):
        converter = tf.lite.TFLiteConverter.from_keras_model(make())
        if make is classifier:
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
            converter.representative_dataset = lambda: [[np.ones((1, 12, 12, 3), np.float32)]]
        paths[make] = folder / f"{make.__name__}.tflite"
        paths[make].write_bytes(converter.convert())
    return paths


def test_pinned_shapes_are_litert_s(converted, capsys):
    for path in converted.values():
        assert graphdot.check(path, shapes=True) == []
        assert_pinned_shapes_are_litert_s(capsys, path)


def test_costs_are_keras_s_and_tensorflow_s(converted):
    model = classifier()
    function = tf.function(model).get_concrete_function(tf.TensorSpec((1, 12, 12, 3)))
    theirs, ours = graphdot.costs(function), graphdot.costs(converted[classifier])
    assert ours.total.parameters == model.count_params()
    assert ours.ops["CONV_2D"].flops == theirs.ops["Conv2D"].flops + theirs.ops["Relu"].flops
    for op, original in [
        ("DEPTHWISE_CONV_2D", "DepthwiseConv2dNative"),
        ("TRANSPOSE_CONV", "Conv2DBackpropInput"),
        ("MAX_POOL_2D", "MaxPool"),
        ("FULLY_CONNECTED", "MatMul"),
        ("SOFTMAX", "Softmax"),
    ]:
        assert ours.ops[op].flops == theirs.ops[original].flops


def test_a_recurrent_layer_costs_each_step(converted):
    costs = graphdot.costs(converted[lstm])
    assert costs.ops["FULLY_CONNECTED"].flops == 5 * 2 * (4 + 8) * 4 * 8
    assert not costs.total.uncounted and not costs.total.unsized


def test_a_part_computes_the_same_values(converted, tmp_path):
    for path in converted.values():
        graph, values = graphdot.load(path).main, run(path, made_up_inputs(path))
        output, cut = graph.outputs[0].name, graph.nodes[0].defines[0]
        inputs = [cut] if graph.reaches(0, output) else []
        part = graphdot.extract(path, tmp_path / path.name, inputs=inputs, outputs=output)
        found = run(part.path, {name: values[name] for name in part.inputs})
        np.testing.assert_array_equal(found[output], values[output])
