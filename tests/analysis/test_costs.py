import numpy as np
import pytest
from onnx import helper

import graphdot
from benchmarks.workloads import workload
from tests.support.downloads import minilm
from tests.support.files import ROOT, corpus
from tests.support.models import floats, onnx_model

node = helper.make_node


def traced(function, *shapes):
    import tensorflow as tf

    return tf.function(function, autograph=False).get_concrete_function(*map(tf.TensorSpec, shapes))


def test_resnet50_matches_keras_and_tensorflows_profiler():
    import keras
    import tensorflow as tf

    path = workload("resnet50.pb")
    costs = graphdot.costs(path)
    assert costs.total.parameters == keras.applications.ResNet50(weights=None).count_params()
    assert costs.total.weight_bytes == 4 * costs.total.parameters
    assert costs.notes == ["The unknown batch dimension counts as 1."]
    with tf.Graph().as_default() as graph:
        image = tf.compat.v1.placeholder(tf.float32, [1, 224, 224, 3])
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(path.read_bytes()), {"image": image})
    builder = tf.compat.v1.profiler.ProfileOptionBuilder
    options = builder(builder.float_operation()).with_empty_output().build()
    entry, profiled = tf.compat.v1.profiler.profile(graph, cmd="op", options=options), {}
    while entry.children:
        entry = entry.children[0]
        profiled[entry.name] = entry.float_ops
    assert {"Conv2D", "MatMul", "BiasAdd", "MaxPool", "Mul", "Mean", "Softmax"} <= profiled.keys()
    assert {op: costs.ops[op].flops for op in profiled} == pytest.approx(profiled, rel=0.02)
    assert costs.total.flops == pytest.approx(sum(profiled.values()), rel=0.02)


def test_minilms_batched_products():
    path = minilm()
    layers, heads, width, inner, batch, length = 6, 12, 384, 1536, 2, 128
    projections = 2 * batch * length * (4 * width * width + 2 * width * inner)
    attention = 2 * 2 * batch * heads * length * length * (width // heads)
    pinned = graphdot.costs(path, dims={"batch_size": batch, "sequence_length": length})
    assert pinned.ops["MatMul"].flops == layers * (projections + attention)
    per_layer = 4 * width * (width + 1) + 2 * width * inner + inner + width + 4 * width
    assert pinned.total.parameters == (30522 + 512 + 2 + 2) * width + layers * per_layer
    assert not pinned.notes
    open_batch = graphdot.costs(path, dims={"sequence_length": length})
    assert (
        open_batch.ops["MatMul"].flops * batch == pinned.ops["MatMul"].flops
        and open_batch.total.batch_assumed
    )
    # Only a batch is ever assumed.
    unpinned = graphdot.costs(path).total
    assert (
        eval(unpinned.flops_formula, {"batch_size": batch, "sequence_length": length}) == pinned.total.flops
    )
    assert (unpinned.flops, unpinned.parameters) == (None, pinned.total.parameters) and unpinned.unsized[
        "MatMul"
    ] == 48


@pytest.mark.parametrize(("groups", "filters"), [(1, 12), (4, 12), (8, 8), (8, 16)])
def test_grouped_and_depthwise_convolution(groups, filters):
    import tensorflow as tf

    # Each of 5×5 output pixels and each filter takes a 3×3 window of its group's channels.
    expected = 2 * 5 * 5 * filters * 3 * 3 * (8 // groups)
    weight = floats(filters, 8 // groups, 3, 3)
    conv = node("Conv", ["x", "w"], ["y"], group=groups, strides=[2, 2])
    total = graphdot.costs(onnx_model([conv], {"x": ["n", 8, 11, 11]}, {"y": None}, {"w": weight})).total
    assert (total.flops, total.parameters, total.activation_bytes) == (
        expected,
        weight.size,
        4 * 25 * filters,
    )
    if groups == 8:
        function = traced(
            lambda x: tf.nn.depthwise_conv2d(x, weight.reshape(3, 3, 8, -1), [1, 2, 2, 1], "VALID"),
            [None, 11, 11, 8],
        )
    else:
        function = traced(
            lambda x: tf.nn.conv2d(x, weight.transpose(2, 3, 1, 0), 2, "VALID"), [None, 11, 11, 8]
        )
    assert graphdot.costs(function).total.flops == expected


@pytest.mark.parametrize(
    ("op", "shapes", "attributes", "expected"),
    [
        ("Gemm", [[5, 3], [7, 5]], {"transA": 1, "transB": 1}, 2 * 3 * 5 * 7),
        ("MatMul", [[6, 1, 3, 5], [4, 5, 7]], {}, 2 * 6 * 4 * 3 * 5 * 7),
        ("Einsum", [[2, 3, 5], [2, 5, 7]], {"equation": "...ij,...jk->...ik"}, 2 * 2 * 3 * 5 * 7),
        ("ConvTranspose", [[1, 4, 5, 5], [4, 6, 3, 3]], {"strides": [2, 2]}, 2 * 4 * 25 * 6 * 9),
        ("Sum", [[3, 5], [5], [3, 5]], {}, 2 * 15),
        ("MaxPool", [[1, 2, 6, 6]], {"kernel_shape": [2, 2], "strides": [2, 2]}, 4 * 18),
    ],
)
def test_rules(op, shapes, attributes, expected):
    inputs = {f"x{slot}": shape for slot, shape in enumerate(shapes)}
    model = onnx_model([node(op, list(inputs), ["y"], **attributes)], inputs, {"y": None})
    assert graphdot.costs(model).total.flops == expected


def test_a_shared_weight_counts_once_and_shape_constants_never():
    nodes = [
        node("MatMul", ["x", "w"], ["a"], "encoder/MatMul"),
        node("Transpose", ["w"], ["tied"], "decoder/Transpose"),
        node("MatMul", ["a", "tied"], ["b"], "decoder/MatMul"),
        node("Mul", ["b", "half"], ["c"], "decoder/Mul"),
        node("Reshape", ["c", "shape"], ["d"]),
        node("Resize", ["d", "", "scales"], ["e"]),
        node("Hardmax", ["e"], ["y"]),
    ]
    weights = {
        "w": floats(4, 6),
        "half": np.float32(0.5),
        "shape": [1, 1, 2, 2],
        "scales": np.float32([1, 1, 2, 2]),
    }
    costs = graphdot.costs(onnx_model(nodes, {"x": [1, 4]}, {"y": None}, weights))
    assert (costs.total.parameters, costs.total.weight_bytes) == (24, 96)
    assert {path: (c.parameters, c.flops) for path, c in costs.scopes().items()} == {
        "encoder": (24, 48),
        "decoder": (24, 52),
    }
    assert (costs.total.uncounted, costs.ops["Hardmax"].flops, costs.total.flops) == (
        {"Hardmax": 1},
        None,
        100,
    )
    assert costs.notes == ["No cost rule, so not in the FLOPs: Hardmax."]


def test_a_batch_that_a_reshape_multiplies_or_hides():
    import tensorflow as tf

    weight = floats(16, 4)
    folded = traced(lambda x: tf.reshape(x, [-1, 16]) @ weight, [None, 10, 16])
    hidden = traced(lambda x: tf.reshape(x, [tf.shape(x)[0], -1, 16]) @ weight, [None, 160])
    for function in (folded, hidden):
        total = graphdot.costs(function).total
        assert (total.flops, total.batch_assumed) == (2 * 10 * 16 * 4, True)


def test_a_function_counts_for_each_call():
    body = [node("MatMul", ["a", "b"], ["c"])]
    dense = helper.make_function("local", "Dense", ["a", "b"], ["c"], body, [helper.make_opsetid("", 18)])
    calls = [node("Dense", [x, w], [y], domain="local") for x, w, y in ("xvh", "hwy")]
    weights = {"v": floats(4, 4), "w": floats(4, 4, seed=1)}
    total = graphdot.costs(onnx_model(calls, {"x": ["n", 4]}, {"y": None}, weights, [dense])).total
    assert (total.flops, total.parameters, total.is_partial) == (64, 32, False)


def test_a_function_that_is_called_with_different_shapes_counts_each():
    body = [
        node("Transpose", ["b"], ["t"], perm=[1, 0]),
        node("MatMul", ["a", "t"], ["p"]),
        node("Relu", ["p"], ["c"]),
    ]
    dense = helper.make_function("local", "Dense", ["a", "b"], ["c"], body, [helper.make_opsetid("", 18)])
    calls = [node("Dense", [x, w], [y], domain="local") for x, w, y in ("xvh", "hwy")]
    weights = {"v": floats(6, 4), "w": floats(3, 6)}
    total = graphdot.costs(onnx_model(calls, {"x": [2, 4]}, {"y": None}, weights, [dense])).total
    assert (total.flops, total.parameters, total.unsized) == (2 * 2 * (6 * 4 + 3 * 6) + 2 * (6 + 3), 42, {})


def test_a_model_of_library_functions_costs_as_much_as_with_them_inlined():
    import onnx.inliner

    model = graphdot.load(corpus("onnx-text/resnet18_dynamo.textproto"))
    inlined = onnx.inliner.inline_local_functions(onnx.ModelProto.FromString(model.proto.SerializeToString()))
    called, flat = graphdot.costs(model), graphdot.costs(inlined)
    # ResNet18's multiply-adds are 1,814,073,344, of which its last layer has 512 × 1,000.
    assert called.ops["Conv"].flops == 2 * (1_814_073_344 - 512_000)
    assert called.ops["MaxPool"].flops == flat.ops["MaxPool"].flops > 0
    assert called.total.flops == flat.total.flops


def test_a_tensorflow_function_that_takes_any_shape_counts_for_each_call():
    import tensorflow as tf

    square = tf.function(lambda x: x @ x, input_signature=[tf.TensorSpec([None, None])], autograph=False)
    outer = tf.function(lambda x: square(x), input_signature=square.input_signature, autograph=False)
    costs = graphdot.costs(traced(lambda a, b: (outer(a), outer(b)), [3, 3], [5, 5]))
    assert costs.ops["MatMul"].flops == 2 * (3**3 + 5**3)


def test_a_training_graph_has_only_its_variables_as_parameters():
    import tensorflow as tf

    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, [None, 4])
        w, b = tf.Variable(tf.random.normal([4, 3])), tf.Variable(np.float32([1, 2, 3]))
        tf.compat.v1.train.AdamOptimizer().minimize(tf.reduce_sum(tf.nn.dropout(x @ w + b, 0.5)))
        tf.compat.v1.train.Saver()
    assert graphdot.costs(graph).total.parameters == 15


def test_a_saved_model_costs_what_its_signature_runs(tmp_path):
    import tensorflow as tf

    module = tf.Module()
    module.w, module.unused = tf.Variable(floats(4, 3)), tf.Variable(floats(9))
    tf.saved_model.save(module, tmp_path, signatures=traced(lambda x: x @ module.w, [None, 4]))
    total = graphdot.costs(tmp_path).total
    assert (total.parameters, total.flops, total.batch_assumed) == (12, 24, True)


def test_the_open_batch_of_another_signature_is_not_said_to_be_assumed(tmp_path):
    import tensorflow as tf

    module = tf.Module()
    module.run = tf.function(lambda x: {"y": tf.unique(x).y * 2}, autograph=False)
    signatures = {
        name: module.run.get_concrete_function(tf.TensorSpec([size]))
        for name, size in (("serving_default", 4), ("other", None))
    }
    tf.saved_model.save(module, str(tmp_path), signatures)
    total = graphdot.costs(tmp_path).total
    assert (total.unsized, total.batch_assumed) == ({"Mul": 1}, False)


def test_a_pipeline_has_no_costs():
    total = graphdot.costs(ROOT / "tests" / "samples" / "mediapipe.pbtxt").total
    assert (total.parameters, total.flops) == (None, None)
