"""Hover, the details pane, pictures and reports give the same figures."""

import math
import threading

import numpy as np
import pytest
from onnx import helper

import graphdot
from benchmarks import workloads
from graphdot.analysis.analyse import analyse
from graphdot.analysis.costs.local import own_cost
from graphdot.analysis.costs.model import CostModel
from graphdot.analysis.costs.weights import Weights
from graphdot.ide.details import describe
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Value
from graphdot.reading.read import read_text
from graphdot.view.summary import held_cost
from tests.support.files import ROOT, case, corpus
from tests.support.models import floats, onnx_model
from tests.support.pictures import Parsed

node = helper.make_node


def shown(analysis, graph, member):
    sections = describe(analysis, graph, member, 12).sections
    return {row.label: row.value for s in sections if s.title == "Cost" for row in s.rows}


def assert_agree(source):
    model = graphdot.load(source)
    costs = graphdot.costs(model)
    hovered, drawn = analyse(model), analyse(model)
    counted = 0
    # From the end, so that a hover has to find for itself all that a report has met on its way.
    for graph in reversed(model.graphs):
        for position, member in reversed(list(enumerate(graph.nodes))):
            reported = costs.node(position, graph)
            assert own_cost(hovered, graph, member) == reported == held_cost(drawn, graph, [position])
            if reported.flops and member.defines:
                assert shown(hovered, graph, member)["FLOPs"].endswith(f"{reported.flops:,}")
                counted += 1
    assert counted


@pytest.mark.parametrize(
    "find",
    [
        lambda: ROOT / "examples" / "convnet.onnx",
        lambda: ROOT / "examples" / "convnet.pbtxt",
        lambda: case("outer_weight.onnx"),
        lambda: case("classifier_quantized.onnx"),
        lambda: corpus("onnx-text/resnet18_dynamo.textproto"),
        lambda: corpus("tf-saved/SimpleWhileLoop"),
    ],
)
def test_every_node_of_a_real_model(find):
    assert_agree(find())


def folded_batch(batch):
    nodes = [node("Reshape", ["x", "shape"], ["r"]), node("MatMul", ["r", "w"], ["y"], "dense")]
    return onnx_model(nodes, {"x": [batch, 128, 64]}, {"y": None}, {"shape": [-1, 64], "w": floats(64, 64)})


@pytest.mark.parametrize("batch", ["N", None])
def test_a_batch_that_a_reshape_multiplies(batch):
    analysis = analyse(model := graphdot.load(folded_batch(batch)))
    assert shown(analysis, model.main, model.main.node("dense"))["FLOPs"] == "1,048,576"
    assert Parsed(analysis, node_label="flops").lines("dense")[-1].startswith("1.05 M")
    assert_agree(folded_batch(batch))


def test_a_batch_that_only_a_second_inference_reveals():
    import tensorflow as tf

    def layer(x):
        return tf.reshape(x, [tf.shape(x)[0], -1, 16]) @ floats(16, 4) + tf.zeros([tf.shape(x)[0], 1, 1])

    function = tf.function(layer, autograph=False).get_concrete_function(tf.TensorSpec([None, 160]))
    assert graphdot.costs(function).total.flops == 2 * 10 * 16 * 4 + 40
    assert_agree(function)


def test_without_inference_a_multiplied_batch_is_followed_through_the_stated_shapes():
    source = folded_batch(None)
    stated = [helper.make_tensor_value_info(name, 1, [None, 64]) for name in ("r", "y")]
    source.graph.value_info.extend(stated)
    model = graphdot.load(source)
    assert own_cost(Analysis(model), model.main, model.main.nodes[1]).flops == 1_048_576


def test_a_hover_after_an_edit_has_parameters_and_reads_little():
    model = graphdot.load(ROOT / "examples" / "convnet.onnx")
    conv = next(member for member in model.main.nodes if member.op == "Conv")
    waiting = own_cost(Analysis(model, pending=True), model.main, conv)
    weights = [model.main.definition(name).shape for name in conv.inputs[1:]]
    assert (waiting.flops, waiting.parameters) == (None, sum(map(math.prod, weights)))
    assert "wiring" not in vars(model.main)


@pytest.mark.parametrize(
    "text", [lambda: workloads.tensorflow_text(500), lambda: str(workloads.onnx_model(250))]
)
def test_a_hover_after_inference_looks_only_at_neighbours(text, monkeypatch):
    analysis = analyse(model := read_text(text()))
    last, asked = model.main.nodes[-1], set()
    data_inputs = type(last).data_inputs
    vars(model.main).pop("wiring", None)
    monkeypatch.setattr(type(last), "data_inputs", lambda n, graph: asked.add(n) or data_inputs(n, graph))
    assert own_cost(analysis, model.main, last).flops == 64
    assert 0 < len(asked) < 5


def chain_of_identities(length):
    nodes = [node("Identity", [f"w{n}"], [f"w{n + 1}"]) for n in range(length)]
    nodes.append(node("MatMul", ["x", f"w{length}"], ["y"]))
    return graphdot.load(onnx_model(nodes, {"x": [1, 4]}, {"y": None}, {"w0": floats(4, 4)}))


def test_a_request_that_arrives_while_another_traces_a_weight():
    model = chain_of_identities(2)
    cost_model, graph = CostModel(Analysis(model)), model.main
    identity, product = graph.nodes[1:]
    tracing, resume, answers = threading.Event(), threading.Event(), []
    data_inputs = identity.data_inputs

    def paused(graph):
        if not tracing.is_set():
            tracing.set()
            resume.wait()
        return data_inputs(graph)

    identity.data_inputs = paused
    first = threading.Thread(target=lambda: answers.append(cost_model.parameters(graph, [2])))
    first.start()
    assert tracing.wait(60)
    try:
        answers.append(cost_model.parameters(graph, [2]))
    finally:
        resume.set()
        first.join()
    assert answers == [(16, 64)] * 2 and cost_model.cost_of(graph, [product]).parameters == 16


def test_what_is_constant_does_not_depend_on_the_order_of_the_questions():
    model = chain_of_identities(60)
    values = [Value(model.main, member, 0) for member in model.main.nodes]
    alone = [Weights(Analysis(model)).behind(value) for value in values]
    assert alone[0] and alone[-2] is None
    for order in (range(61), range(60, -1, -1), np.random.default_rng(0).permutation(61)):
        weights = Weights(Analysis(model))
        assert all(weights.behind(values[n]) == alone[n] for n in order)


def test_a_constant_shows_the_parameters_that_its_reader_counts():
    analysis = analyse(model := graphdot.load(case("nbits.onnx")))
    product = next(member for member in model.main.nodes if member.op == "MatMulNBits")
    _, weight, scales = (model.main.definition(name) for name in product.inputs[:3])
    assert shown(analysis, model.main, weight) == {"parameters": "2,048", "weights": "1 KiB"}
    assert shown(analysis, model.main, scales) == {}


def test_a_batch_is_followed_past_an_unknown_op_that_states_its_shape():
    import tensorflow as tf

    with tf.Graph().as_default() as graph:
        tf.identity(tf.compat.v1.placeholder(tf.float32, [None, 16]), "custom") @ floats(16, 4)
    definition = graph.as_graph_def(add_shapes=True)
    next(each for each in definition.node if each.name == "custom").op = "Custom"
    total = graphdot.costs(definition).total
    assert (total.flops, total.uncounted, total.batch_assumed) == (2 * 16 * 4, {"Custom": 1}, True)


@pytest.mark.parametrize("other", ["length", "batch*length"])
def test_an_input_that_starts_with_another_size_does_not_make_that_the_batch(other):
    nodes = [node("Relu", ["x"], ["a"]), node("Relu", ["positions"], ["b"]), node("Relu", ["z"], ["c"])]
    inputs = {"x": ["batch", "length"], "positions": [other], "z": ["batch", 4]}
    costs = graphdot.costs(onnx_model(nodes, inputs, dict.fromkeys("abc")))
    assert [costs.node(n).flops for n in range(3)] == [None, None, 4]
