"""FLOPs as formulas: at any sizes, one gives what pinning those sizes gives."""

import random

import numpy as np
import pytest
from onnx import TensorProto, helper

import graphdot
from graphdot.analysis.analyse import analyse
from graphdot.analysis.costs.wording import flops_text
from graphdot.ide.details import describe
from tests.support.files import ROOT, shared
from tests.support.models import floats, onnx_model

node = helper.make_node


def value(cost, sizes):
    return eval(cost.flops_formula, {"__builtins__": {"min": min, "max": max}}, sizes)


def assert_holds(source, sizes, pins=None):
    """For the total, each scope and each node."""
    model = graphdot.load(source)
    free = graphdot.costs(model)
    pinned = graphdot.costs(model, **pins or {"dims": {free.dimensions[v]: n for v, n in sizes.items()}})
    assert pinned.total.flops and not pinned.total.unsized
    assert pinned.total.flops_formula == str(pinned.total.flops)
    pairs = [(free.total, pinned.total), *zip(free.scopes().values(), pinned.scopes().values(), strict=True)]
    pairs += [(free.node(n), pinned.node(n)) for n in range(len(model.main.nodes))]
    counted = [(formula, number) for formula, number in pairs if number.flops is not None]
    assert [value(formula, sizes) for formula, _ in counted] == [number.flops for _, number in counted]
    return free


@pytest.mark.parametrize("seed", range(2))
def test_language_models(seed):
    batch, length, past = random.Random(seed).sample(range(2, 30), 3)
    folder = shared("models/pytorch")
    assert_holds(folder / "decoder.onnx", {"batch": batch, "length": length})
    sizes = {"batch": batch, "length": length, "past": past, "total": past + length}
    assert_holds(folder / "llama.onnx", sizes)


def convolutions():
    nodes = [
        node("Conv", ["x", "a"], ["c"], "/stem/conv", strides=[2, 2], pads=[3] * 4),
        node("MaxPool", ["c"], ["p"], "/stem/pool", kernel_shape=[3, 3], strides=[2, 2]),
        node("Conv", ["p", "b"], ["d"], "/block/conv", strides=[3, 1], dilations=[1, 2]),
        node("ConvTranspose", ["d", "b"], ["u"], "/block/up", strides=[2, 2]),
        node("GlobalMaxPool", ["u"], ["y"], "/head/pool"),
    ]
    weights = {"a": floats(4, 3, 7, 7), "b": floats(4, 4, 3, 3)}
    return onnx_model(nodes, {"x": ["n", 3, "height", "width"]}, {"y": None}, weights)


@pytest.mark.parametrize("seed", range(4))
def test_strides_round_down(seed):
    height, width = random.Random(seed).sample(range(40, 300), 2)
    assert_holds(convolutions(), {"n": seed + 1, "height": height, "width": width})


def doubled(first, second):
    nodes = [node("Concat", ["x", "x"], ["c"], axis=1), node("MatMul", ["c", "w"], ["y"])]
    return onnx_model(nodes, {"x": [first, second, 4]}, {"y": None}, {"w": floats(4, 3)})


@pytest.mark.parametrize(
    ("names", "variables"),
    [
        (("batch size", "seq-len"), ("batch_size", "seq_len")),
        (("lambda", "in"), ("lambda_", "in_")),
        (("a b", "a_b"), ("a_b_", "a_b")),
        (("min", "2d.length"), ("min_", "_2d_length")),
        (("批", "长度"), ("n", "n_")),
    ],
)
def test_names_that_python_does_not_take(names, variables):
    costs = assert_holds(doubled(*names), dict(zip(variables, (3, 5), strict=True)))
    assert costs.dimensions == dict(zip(variables, names, strict=True))


def test_an_input_whose_size_is_itself_a_formula():
    costs = assert_holds(doubled("batch", "past_length + 1"), {"batch": 2, "past_length": 7})
    assert costs.total.flops_formula == "48*batch*past_length + 48*batch"


def test_a_layer_without_sizes_leaves_no_formula():
    model = onnx_model([node("MatMul", ["x", "w"], ["y"])], {"x": None}, {"y": None}, {"w": floats(4, 3)})
    assert graphdot.costs(model).total.flops_formula is None


def test_the_dearest_branch_may_depend_on_the_sizes():
    def branch(source):
        output = helper.make_tensor_value_info(f"{source}s", TensorProto.FLOAT, None)
        total = node("ReduceMean", [source], [f"{source}s"], keepdims=0)
        return helper.make_graph([total], source, [], [output])

    choice = node("If", ["flag"], ["y"], then_branch=branch("a"), else_branch=branch("b"))
    model = onnx_model([choice], {"a": [2, "m"], "b": [3, "n"]}, {"y": None})
    model.graph.input.append(helper.make_tensor_value_info("flag", TensorProto.BOOL, []))
    for sizes in ({"m": 50, "n": 2}, {"m": 2, "n": 50}):
        assert_holds(model, sizes)


def test_a_nameless_batch_in_tensorflow():
    import tensorflow as tf

    def layer(x):
        rows = tf.concat([tf.reshape(x, [-1, 16]), tf.ones([3, 16])], 0) @ floats(16, 4)
        return tf.reduce_sum(rows, 0), tf.reshape(x, [tf.shape(x)[0], -1, 16]) @ floats(16, 4)

    for function in (layer, lambda x: tf.nn.relu(x @ floats(160, 4))):
        traced = tf.function(function, autograph=False).get_concrete_function(tf.TensorSpec([None, 160]))
        costs = assert_holds(traced, {"batch": 6}, {"input_shapes": {"x": [6, 160]}})
        assert costs.dimensions == {"batch": None} and costs.total.batch_assumed


@pytest.mark.parametrize("name", ["resnet8.tflite", "basic_pitch.tflite"])
def test_a_nameless_batch_in_tensorflow_lite(name):
    model = graphdot.load(shared("models/tflite") / name)
    (given,) = model.main.inputs
    assert_holds(model, {"batch": 5}, {"input_shapes": {given.name: [5, *given.shape[1:]]}})


def attention():
    nodes = [
        node("MatMul", ["x", "w"], ["q"], "/block/query"),
        node("Einsum", ["q", "x"], ["y"], "/block/scores", equation="bqd,bkd->bqk"),
    ]
    inputs = {"x": ["batch_size", "sequence_length", 100]}
    return onnx_model(nodes, inputs, {"y": None}, {"w": np.zeros((100, 100), np.float32)})


def test_boxes_have_a_short_form_and_details_the_exact_one():
    assert flops_text(graphdot.costs(attention()).total) == "20 K·batch·seq + 200·batch·seq² FLOPs"
    assert "200·batch·seq² FLOPs" in graphdot.render(attention(), collapse="none", node_label="flops").dot
    assert flops_text(graphdot.costs(convolutions()).node(0)) == "≈ 294·n·h·w FLOPs"
    analysis = analyse(model := graphdot.load(attention()))
    (cost,) = (
        s for s in describe(analysis, model.main, model.main.nodes[1], 9).sections if s.title == "Cost"
    )
    assert {row.label: row.value for row in cost.rows}["FLOPs formula"] == "200*batch_size*sequence_length**2"


def test_a_batch_alone_keeps_its_number():
    total = graphdot.costs(ROOT / "examples" / "convnet.onnx").total
    assert flops_text(total).endswith("at batch 1") and value(total, {"batch": 1}) == total.flops


def test_only_the_nodes_without_sizes_are_said_to_be_left_out():
    nodes = [node("Relu", ["x"], ["a"]), node("Relu", ["fixed"], ["b"]), node("Relu", ["unranked"], ["c"])]
    model = onnx_model(nodes, {"x": [2, "n"], "fixed": [5], "unranked": None}, dict.fromkeys("abc"))
    costs = graphdot.costs(model)
    total = costs.total
    assert (total.flops, total.unsized) == (5, {"Relu": 2})
    assert (total.flops_formula, total.sizeless, total.formula_is_partial) == ("2*n + 5", {"Relu": 1}, True)
    assert (costs.ops["Relu"].nodes, costs.ops["Relu"].sizeless) == (3, 1)
    assert flops_text(total) == "≥ 5 + 2·n FLOPs"


def test_a_loop_over_the_batch():
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, None)] for name in ("row", "out")]
    body = helper.make_graph([node("MatMul", ["row", "w"], ["out"])], "step", *ends)
    nodes = [node("Scan", ["x"], ["s"], body=body, num_scan_inputs=1), node("Relu", ["s"], ["y"])]
    costs = assert_holds(onnx_model(nodes, {"x": ["n", 4]}, {"y": None}, {"w": floats(4, 3)}), {"n": 9})
    assert (costs.total.flops, costs.total.flops_formula) == (27, "27*n")
