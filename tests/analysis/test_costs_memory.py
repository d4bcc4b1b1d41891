"""The peak of the activations, and the key-value cache."""

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper

import graphdot
from tests.support.files import ROOT, shared
from tests.support.models import copied, floats, onnx_model, random_model

node = helper.make_node


def peak_of_a_run(model, feeds):
    """From the arrays that ONNX Runtime computes, by looking at every step in turn."""
    every = copied(model)
    made = [name for each in model.graph.node for name in each.output]
    del every.graph.output[:]
    every.graph.output.extend(map(helper.make_empty_tensor_value_info, made))
    arrays = feeds | dict(
        zip(made, onnxruntime.InferenceSession(every.SerializeToString()).run(made, feeds), strict=True)
    )
    nodes, totals = list(model.graph.node), []
    for step, current in enumerate(nodes):
        there = {*feeds, *(name for each in nodes[: step + 1] for name in each.output)}
        needed = {name for each in nodes[step:] for name in each.input} | {*current.output}
        needed |= {output.name for output in model.graph.output} | (set() if step else {*feeds})
        totals.append(sum(arrays[name].nbytes for name in there & needed))
    return max(totals), nodes[totals.index(max(totals))].name


@pytest.mark.parametrize("seed", range(8))
def test_the_peak_of_random_graphs(seed):
    model = random_model(seed)
    costs = graphdot.costs(model)
    expected = peak_of_a_run(model, {"x": floats(2, 4), "z": floats(2, 4)})
    assert (costs.peak_activation_bytes, costs.peak.node.name) == expected
    assert sum(tensor.bytes for tensor in costs.peak.tensors) == costs.peak.bytes


def residual(shape):
    nodes = [
        node("Transpose", ["w"], ["t"]),
        node("MatMul", ["x", "t"], ["wide"], "up"),
        node("Relu", ["wide"], ["active"], "relu"),
        node("MatMul", ["active", "w"], ["narrow"], "down"),
        node("Add", ["narrow", "x"], ["y"], "add"),
    ]
    return onnx_model(nodes, {"x": shape}, {"y": None}, {"w": floats(100, 10)})


def test_the_peak_has_inputs_but_no_weights():
    peak = graphdot.costs(residual([2, 10])).peak
    assert peak.node.name == "relu"
    assert [(t.name, t.bytes) for t in peak.tensors] == [("wide", 800), ("active", 800), ("x", 80)]


def test_only_a_batch_is_assumed_in_the_number():
    assert graphdot.costs(residual(["batch", 10])).peak_activation_bytes == 840
    costs = graphdot.costs(residual(["batch", "seq", 10]))
    assert costs.peak_activation_bytes is None
    assert (costs.peak.bytes, costs.peak.sizes) == (128 * 840, {"batch": 1, "seq": 128})


def test_a_call_has_the_peak_of_its_body_in_its_place():
    inlined = residual([2, 10])
    body = helper.make_function("local", "Block", ["x", "w"], ["y"], inlined.graph.node, inlined.opset_import)
    call = node("Block", ["x", "w"], ["y"], domain="local")
    for after, held in (
        ([], 0),
        ([node("Add", ["y", "x"], ["z"])], 0),
        ([node("Add", ["y", "b"], ["z"])], 40),
    ):
        inputs = {"x": [2, 10], "b": [10]} if held else {"x": [2, 10]}
        model = onnx_model([call, *after], inputs, {"y": None}, {"w": floats(100, 10)}, [body])
        peak = graphdot.costs(model).peak
        assert (peak.bytes, peak.node.name, peak.graph.name) == (1680 + held, "relu", "Block")


def test_a_tensorflow_graph_is_taken_in_an_order_that_can_run():
    import tensorflow as tf

    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, [None, 10])
        tf.nn.relu(x @ floats(10, 100), name="relu") @ floats(100, 10) + x
    definition = graph.as_graph_def()
    definition.node.reverse()
    costs = graphdot.costs(definition)
    assert (costs.peak_activation_bytes, costs.peak.node.name) == (840, "relu")


def test_the_cache_of_a_llama_is_what_a_run_returns():
    path = shared("models/pytorch") / "llama.onnx"
    session = onnxruntime.InferenceSession(path)
    feeds = {given.name: floats(3, 2, 5, 8) for given in session.get_inputs()}
    feeds |= {"input_ids": np.ones((3, 4), np.int64), "attention_mask": np.ones((3, 9), np.int64)}
    cache = graphdot.costs(path).cache
    returned = sum(array.nbytes for array in session.run(cache.outputs, feeds))
    assert [name.replace("past", "present") for name in cache.inputs] == cache.outputs and len(
        cache.inputs
    ) == 12
    assert eval(cache.bytes_formula, {"batch": 3, "length": 4, "past": 5}) == returned
    assert (cache.bytes, cache.bytes_per_token) == (None, returned // (3 * 9))


def attending(*update, past=("b", "p", 8)):
    nodes = [*update, node("Transpose", ["kept"], ["t"], perm=[0, 2, 1]), node("MatMul", ["x", "t"], ["y"])]
    return onnx_model(nodes, {"x": ["b", 1, 8], "memory": list(past)}, {"y": None, "kept": None}, opset=24)


def test_a_cache_is_found_whatever_it_is_called():
    cache = graphdot.costs(attending(node("Concat", ["memory", "x"], ["kept"], axis=1))).cache
    assert (cache.inputs, cache.outputs, cache.bytes_formula) == (["memory"], ["kept"], "32*b*p + 32*b")


def test_a_cache_of_fixed_length_that_is_written_in_place():
    model = attending(node("TensorScatter", ["memory", "x"], ["kept"]), past=("b", 64, 8))
    cache = graphdot.costs(model).cache
    assert (cache.bytes, cache.bytes_per_token) == (64 * 32, 32)


def test_a_cache_that_a_fused_attention_takes():
    fused = node("Attention", ["q", "q", "q", "", "a", "b"], ["y", "c", "d"])
    inputs = {"q": [1, 2, 1, 8], "a": [1, 2, "p", 8], "b": [1, 2, "p", 8]}
    cache = graphdot.costs(onnx_model([fused], inputs, dict.fromkeys("ycd"), opset=23)).cache
    assert (cache.inputs, cache.outputs, cache.bytes_per_token) == (["a", "b"], ["c", "d"], 128)


def test_a_cache_that_a_branch_captures():
    inner = attending(node("Concat", ["memory", "x"], ["kept"], axis=1)).graph
    branch = helper.make_graph(inner.node, "step", [], inner.output)
    choice = node("If", ["flag"], ["scores", "next"], then_branch=branch, else_branch=branch)
    model = onnx_model([choice], {"x": ["b", 1, 8], "memory": ["b", "p", 8]}, {"scores": None, "next": None})
    model.graph.input.append(helper.make_tensor_value_info("flag", TensorProto.BOOL, []))
    cache = graphdot.costs(model).cache
    assert (cache.inputs, cache.outputs) == (["memory"], ["next"])


def test_a_cache_in_tensorflow():
    import tensorflow as tf

    def step(x, memory):
        kept = tf.concat([memory, x], 1)
        return tf.matmul(x, kept, transpose_b=True), kept

    specs = tf.TensorSpec([None, 1, 8]), tf.TensorSpec([None, None, 8])
    cache = graphdot.costs(tf.function(step, autograph=False).get_concrete_function(*specs)).cache
    assert (len(cache.inputs), cache.bytes, cache.bytes_per_token) == (1, None, 32)


def test_other_state_is_no_cache():
    streaming = [node("Concat", ["memory", "x"], ["kept"], axis=2), node("Conv", ["kept", "w"], ["y"])]
    inputs = {"x": [1, 4, 1], "memory": [1, 4, "p"]}
    convolution = onnx_model(streaming, inputs, {"y": None, "kept": None}, {"w": floats(4, 4, 2)})
    recurrent = onnx_model(
        [node("RNN", ["x", "w", "w", "", "", "h"], ["y", "next"], hidden_size=4)],
        {"x": [5, 1, 4], "h": [1, 1, 4]},
        {"y": None, "next": None},
        {"w": floats(1, 4, 4)},
    )
    for source in (convolution, recurrent, ROOT / "examples" / "convnet.onnx"):
        assert graphdot.costs(source).cache is None


def test_a_batch_is_one_even_where_it_is_not_an_inputs_first_axis():
    nodes = [node("Relu", ["x"], ["a"]), node("Relu", ["both"], ["b"])]
    model = onnx_model(nodes, {"x": ["batch", "seq"], "both": [2, "batch", "seq"]}, dict.fromkeys("ab"))
    assert graphdot.costs(model).peak.sizes == {"batch": 1, "seq": 128}
