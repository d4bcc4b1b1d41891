"""Shapes, parameters, weights and costs, held to what Keras and TensorFlow say."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import graphdot
from graphdot.dialects.keras import catalogue
from graphdot.reading.read import as_text, read_text
from tests.dialects.keras.support import keras_2, members_of, packed, restored, types_of
from tests.support.files import shared

MODELS = """spatial plain sequences encodings nested shared_by_two_models sequential stateful operations
    newer_layers adapted_layers window_operations image_operations signal_operations linear_algebra
    array_operations scans structured_layers"""
KERAS_3 = [name + suffix for name in MODELS.split() for suffix in (".keras", ".h5")]
KERAS_2 = [name for name in keras_2() if not name.startswith(("answers", "custom"))]
# Nothing reads their last outputs, so the file does not name those.
PARTLY_READ = ("scan", "tf.unstack", "tf.compat.v1.nn.fused_batch_norm")


@pytest.fixture(scope="module")
def zoo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zoo")
    done = subprocess.run([sys.executable, Path(__file__).with_name("zoo.py"), folder], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return folder


def answers_for(zoo, name):
    return json.loads((zoo / "answers.json").read_text())[Path(name).stem]


def assert_agrees(model, answers):
    found = types_of(model)
    for layer, calls in answers["layers"].items():
        ours = [outputs for name, outputs in found.items() if name.partition("@")[0] == layer]
        for given, theirs in zip(sorted(ours, key=str), sorted(calls, key=str), strict=True):
            for (dtype, shape), (their_dtype, their_shape) in zip(
                given, theirs, strict=layer not in PARTLY_READ
            ):
                assert dtype == their_dtype or layer == "discretization", layer
                # Keras 3 leaves the keys' axis of attention scores free.
                assert shape == their_shape or (layer, shape) == ("multi_head_attention", [None, 2, None, 7])
    values = [model.main.resolve(output.refs[0]) for output in model.main.outputs]
    if answers["outputs"] and not any("attention" in layer for layer in answers["layers"]):
        assert [found[v.producer.name][v.port][1] for v in values] == [
            shape for _, shape in answers["outputs"]
        ]
    assert graphdot.costs(model).total.parameters == answers["parameters"]
    assert all(model.main.users(weight.name) for weight in model.main.initializers)
    assert graphdot.check(model, shapes=True) == []
    assert not graphdot.diff(model, read_text(as_text(model)))


@pytest.mark.parametrize("name", KERAS_3)
def test_keras_3(zoo, name):
    assert_agrees(graphdot.load(zoo / name), answers_for(zoo, name))


@pytest.mark.parametrize("name", [name for name in KERAS_3 if name.endswith(".keras")])
def test_rules_alone_give_the_shapes_that_keras_3_states(zoo, name, tmp_path):
    def unstated(value):
        return {**value, "shape": None, "dtype": None} if "keras_history" in value else value

    members = members_of(zoo / name)
    members["config.json"] = json.dumps(json.loads(members["config.json"], object_hook=unstated))
    assert_agrees(graphdot.load(packed(tmp_path / name, members)), answers_for(zoo, name))


@pytest.mark.parametrize("name", KERAS_2)
def test_keras_2(name, tmp_path):
    assert_agrees(graphdot.load(restored(name, tmp_path)), keras_2()["answers"][Path(name).stem])


@pytest.mark.parametrize("name", ["spatial", "plain", "sequences", "nested", "sequential"])
def test_both_kinds_of_file_have_the_weights_under_the_same_names(zoo, name):
    assert not graphdot.diff(zoo / f"{name}.keras", zoo / f"{name}.h5")
    ranges = sorted([weight.min, weight.max] for weight in graphdot.weights(zoo / f"{name}.keras"))
    assert ranges == answers_for(zoo, name)["ranges"]


@pytest.mark.parametrize("name", ["towers", "deeper", "beside", "whole", "namesakes", "frozen_copies"])
def test_an_hdf5_file_counts_a_shared_layer_once_and_its_namesake_again(zoo, name):
    model = graphdot.load(zoo / f"sharing_{name}.h5")
    assert graphdot.costs(model).total.parameters == json.loads((zoo / "sharing.json").read_text())[name]
    assert graphdot.check(model, shapes=True) == []


def test_what_keras_2_does_not_count_is_still_a_weight_also_in_the_text(tmp_path):
    archived, legacy = (restored(f"weighted_encodings{suffix}", tmp_path) for suffix in (".keras", ".h5"))
    names = ["discretization/summary", "text_vectorization/idf_weights", "string_lookup_1/idf_weights"]
    assert [weight.name for weight in graphdot.weights(legacy)] == names
    assert not graphdot.diff(archived, legacy)
    fitted = read_text(as_text(graphdot.load(restored("fitted_encodings.keras", tmp_path))))
    assert (
        graphdot.costs(fitted).total.parameters == keras_2()["answers"]["fitted_encodings"]["parameters"] == 2
    )


def test_a_bfloat16_weight_has_its_values(zoo):
    (kernel,) = [w for w in graphdot.weights(zoo / "newer_layers.keras") if w.dtype == "bfloat16" and w.max]
    assert [kernel.min, kernel.max] in answers_for(zoo, "newer_layers")["ranges"]


def test_a_small_transformer_is_stacked_and_automatic_names_are_left_out(zoo):
    dot = graphdot.render(zoo / "transformer.keras").dot
    assert "×3" in dot
    assert dot.count(">MultiHeadAttention<") == 1
    assert ">layer_normalization" not in dot
    assert ">head<" in dot


def test_a_tensorflow_function_is_named_once_in_its_box(tmp_path):
    dot = graphdot.render(restored("signal_functions.h5", tmp_path), collapse="none").dot
    assert ">stft<" in dot
    assert "signal.stft<" not in dot


def test_custom_code_has_the_shape_that_the_file_states_or_none(zoo, tmp_path):
    def shapes(path, **pins):
        return [outputs[0][1] for outputs in types_of(graphdot.load(path), **pins).values()]

    stated = [[None, 5, 6], [None, 2], [None, 4]]
    assert shapes(zoo / "custom.keras") == shapes(zoo / "custom.h5") == stated
    assert shapes(restored("custom.keras", tmp_path)) == stated
    assert shapes(restored("custom.h5", tmp_path)) == [[None, 5, 6], None, None]
    assert shapes(zoo / "custom.keras", input_layer="1,7,3")[1:] == [[None, None], [None, 4]]
    (problem,) = graphdot.check(zoo / "custom.h5", shapes=True)
    assert (problem.severity, problem.member.name) == ("warning", "own")
    assert "custom layer" in problem.message
    assert graphdot.costs(zoo / "custom.keras").total.parameters == answers_for(zoo, "custom")["parameters"]


@pytest.mark.parametrize("op", ["TFSMLayer", "TorchModuleWrapper", "JaxLayer", "FlaxLayer"])
def test_another_frameworks_model_has_the_shape_that_the_next_layer_was_built_for(op, tmp_path):
    members = members_of(restored("custom.keras", tmp_path))
    config = json.loads(members["config.json"])
    (own,) = [layer for layer in config["config"]["layers"] if layer["name"] == "own"]
    own.update(class_name=op, module="keras.layers")

    def shape():
        path = packed(tmp_path / "foreign.keras", {**members, "config.json": json.dumps(config)})
        return types_of(graphdot.load(path))["own"][0][1]

    assert shape() == [None, 2]
    del config["config"]["layers"][-1]["build_config"]
    own["config"]["output_shape"] = [None, 2]
    assert shape() == ([None, 2] if op == "TorchModuleWrapper" else None)


def test_pins_reach_recurrent_and_attention_layers_and_their_costs(zoo):
    model = graphdot.load(zoo / "sequences.keras")
    assert types_of(model, tokens="1,11")["multi_head_attention"][1][1] == [1, 2, 11, 7]
    costs = graphdot.costs(model, input_shapes={"tokens": "1,11"})
    flops = {node.name: costs.node(node).flops for node in model.main.nodes}
    assert flops["lstm_1"] == 11 * (2 * 4 * 5 * (6 + 5) + 9 * 5)
    assert flops["bidirectional_2"] == 2 * 11 * (2 * 3 * 3 * (6 + 3) + 8 * 3)
    assert flops["time_distributed"] == 11 * 2 * 6 * 2
    assert flops["conv2d"] == 3 * 2 * (6 * 6 * 3) * (3 * 3 * 2)
    projections = 2 * (11 * 6 * 6 + 11 * 6 * 6 + 2 * 7 * 4 * 6)
    assert flops["multi_head_attention"] == projections + 2 * 11 * 7 * (2 * 3 + 5 + 2 * 3)
    assert all(flops[node.name] for node in model.main.nodes if node.weight_count and node.op != "Embedding")


def flops_of(path, **pins):
    model = graphdot.load(path)
    costs = graphdot.costs(model, input_shapes=pins)
    return {node.name: costs.node(node).flops for node in model.main.nodes}


def test_quantizing_changes_no_flops_and_no_names_of_weights(zoo):
    flops = flops_of(zoo / "adapted_layers.keras")
    attention = 2 * 6 * (3 * 8 + 5) * 8 + 2 * 6 * 6 * (2 * 4 + 5 + 2 * 4)
    for mode in ("float32", "int8", "int4", "float8"):
        assert (flops[f"attention_{mode}"], flops[f"einsum_{mode}"]) == (attention, 2 * 6 * 8 * 2 * 6)
    archived, legacy = (
        [(weight.name, weight.type) for weight in graphdot.load(zoo / name).main.initializers]
        for name in ("adapted_layers.keras", "adapted_layers.h5")
    )
    assert archived == legacy


def test_the_flops_of_operations_whose_operands_are_tensors_or_literals(zoo):
    flops = flops_of(zoo / "window_operations.keras")
    # Along one axis of 13, with 4 channels and windows of 3. The second has the channels first.
    assert flops["conv"] == flops["conv_2"] == 2 * 7 * 3 * 4 * 6
    assert flops["conv_1"] == 2 * 9 * 3 * 4 * 4
    assert flops["conv_transpose"] == 2 * 13 * 3 * 4 * 5
    assert flops["depthwise_conv"] == 2 * 6 * 3 * 8
    assert flops["separable_conv"] == flops["separable_conv_1"] == 2 * 11 * (3 * 16 + 16 * 7)
    assert flops["max_pool_2"] == (4 * 3 * 4) * (3 * 3)
    flops = flops_of(zoo / "linear_algebra.keras")
    assert [flops[name] for name in ("dot", "tensordot", "einsum")] == [2 * 4 * 4 * 2, *[2 * 4 * 6 * 2] * 2]
    assert flops_of(zoo / "operations.keras")["dot_product_attention"] == 6 * 4 * 4 * (2 * 8 + 5 + 2 * 8)


def test_the_flops_of_tensorflows_functions_and_ops(tmp_path):
    flops = flops_of(restored("window_functions.h5", tmp_path))
    # Of 13 by 10 pixels with 2 channels. The first kernel is a literal, and the second a tensor.
    assert flops["tf.compat.v1.nn.conv2d"] == 2 * (7 * 5 * 1) * (3 * 2 * 2)
    assert flops["tf.compat.v1.nn.conv2d_1"] == 2 * (6 * 3 * 4) * (3 * 2 * 2)
    assert flops["tf.compat.v1.nn.depthwise_conv2d"] == 2 * (6 * 5 * 8) * (3 * 2)
    assert flops["tf.compat.v1.nn.separable_conv2d"] == 2 * (7 * 5) * (3 * 2 * 8 + 8 * 3)
    assert flops["tf.nn.conv2d_transpose"] == 2 * (13 * 10 * 2) * (2 * 2 * 3)
    assert flops["tf.nn.max_pool2d"] == flops["tf.compat.v1.nn.pool"] == (6 * 5 * 2) * (3 * 2)
    flops = flops_of(restored("tensorflow_ops.h5", tmp_path))
    assert flops["tf_op_layer_Conv2D"] == 2 * (2 * 3 * 1) * (2 * 2 * 8)
    assert flops["tf_op_layer_conv2d_transpose"] == 2 * (4 * 6 * 8) * (2 * 2 * 1)
    assert flops["tf_op_layer_resize/ResizeNearestNeighbor"] == flops["tf_op_layer_split_1"] == 0


def test_a_model_object_loads_and_its_flops_are_the_profilers():
    import keras
    import tensorflow as tf

    layers = keras.layers
    plain = [layers.Conv2D(8, 3, strides=2), layers.DepthwiseConv2D(3, depth_multiplier=2)]
    plain += [layers.SeparableConv2D(4, 2), layers.Conv2DTranspose(3, 2), layers.Flatten(), layers.Dense(5)]
    model = keras.Sequential([keras.Input((16, 16, 3)), *plain])
    graph = tf.function(model).get_concrete_function(tf.TensorSpec((1, 16, 16, 3))).graph
    options = {**tf.compat.v1.profiler.ProfileOptionBuilder.float_operation(), "output": "none"}
    profile = tf.compat.v1.profiler.profile(graph, cmd="op", options=options)
    flops = {}
    while profile.children:
        (profile,) = profile.children
        flops[profile.name] = profile.float_ops
    products = flops["Conv2D"] + flops["DepthwiseConv2dNative"] + flops["MatMul"]
    total = graphdot.costs(model).total
    # Each element of the input is spread over a window of each filter.
    transposed = 2 * (4 * 4 * 4) * (2 * 2 * 3)
    assert (total.parameters, total.flops) == (
        model.count_params(),
        products + transposed,
    )

    class Subclassed(keras.Model):
        def call(self, x):
            return x

    with pytest.raises(graphdot.UnreadableFile, match=r"a subclassed model .*'Subclassed'"):
        graphdot.load(Subclassed())


def test_every_layer_of_keras_has_help():
    import keras

    classes = {kind.__name__ for kind in vars(keras.layers).values() if isinstance(kind, type)}
    assert classes - set(catalogue.names("layer")) == {"InputLayer", "InputSpec", "Wrapper"}


def test_every_operation_of_keras_has_help():
    import keras

    kinds = keras.Operation.__subclasses__()
    for kind in kinds:
        kinds += kind.__subclasses__()
    classes = {kind.__name__ for kind in kinds if kind.__module__.startswith("keras.src.ops.")}
    # Base classes, and aliases that no function makes.
    unused = {"ElementwiseUnaryOperation", "ElementwiseBinaryOperation", "SegmentReduction", "Function"}
    assert classes - set(catalogue.names("operation")) <= {*unused, "Abs", "Conj"}


@pytest.mark.parametrize("name", ["resnet8.h5", "siamese.keras", "streaming_wakeword.h5"])
def test_real_models(name):
    expected = json.loads((shared("models") / "expected.json").read_text())[f"keras/{name}"]
    model = graphdot.load(shared("models") / "keras" / name)
    assert Counter(node.op for node in model.main.nodes if "@" not in node.name) == expected["ops"]
    found = {name: outputs[0][1] for name, outputs in types_of(model).items()}
    assert {name: found[name] for name in expected["shapes"]} == expected["shapes"]
    assert graphdot.costs(model).total.parameters == expected["parameters"]
    assert graphdot.check(model, shapes=True) == []
