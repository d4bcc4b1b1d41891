"""The module tree: its rows are the author's modules, and they add up."""

import json

import pytest
from onnx import helper

import graphdot
from graphdot.cli.main import main
from tests.support.files import ROOT, case, corpus, shared
from tests.support.models import floats, onnx_model

node = helper.make_node


def walk(module):
    yield module
    for child in module.children:
        yield from walk(child)


def assert_adds_up(costs):
    sizes = {variable: 7 + n for n, variable in enumerate(costs.dimensions)}

    def figures(cost):
        return cost.parameters, eval(cost.flops_formula or "0", dict(sizes))

    assert costs.modules.children and figures(costs.modules.cost) == figures(costs.total)
    for module in walk(costs.modules):
        if module.children:
            columns = zip(*(figures(child.cost) for child in module.children), strict=True)
            assert tuple(map(sum, columns)) == figures(module.cost), module.name


@pytest.mark.parametrize(
    "find",
    [
        lambda: ROOT / "examples" / "convnet.onnx",
        lambda: shared("models/pytorch") / "llama.onnx",
        lambda: shared("models/pytorch") / "decoder.onnx",
        lambda: shared("models/tflite") / "resnet8_quant.tflite",
        lambda: case("classifier_quantized.onnx"),
        lambda: corpus("onnx-text/resnet18_dynamo.textproto"),
    ],
)
def test_rows_add_up(find):
    assert_adds_up(graphdot.costs(find()))


def test_repeats_are_folded_and_have_their_class():
    costs = graphdot.costs(shared("models/pytorch") / "llama.onnx", dims={"batch": 1, "length": 4, "past": 0})
    (stack,) = (module for module in walk(costs.modules) if module.kind == "stack")
    assert (stack.module_class, stack.repeats) == ("LlamaDecoderLayer", 6)
    assert [(child.kind, child.repeats) for child in stack.children] == [("module", 1), ("repeats", 5)]
    query = next(module for module in walk(stack) if module.name == "q_proj")
    assert (query.module_class, query.cost.parameters, query.cost.flops) == (
        "Linear",
        32 * 32,
        2 * 4 * 32 * 32,
    )
    assert [output.shape for output in query.outputs] == [(1, 4, 32)]
    assert "q_proj" in costs.summary() and "q_proj" not in costs.summary(1)


def tied():
    nodes = [
        node("MatMul", ["x", "w"], ["a"], "/first/MatMul"),
        node("MatMul", ["a", "w"], ["b"], "/second/MatMul"),
        node("Add", ["b", "x"], ["y"], "/Add"),
    ]
    return onnx_model(nodes, {"x": [2, 4]}, {"y": None}, {"w": floats(4, 4)})


def test_a_shared_weight_counts_once_and_the_rest_has_a_row():
    assert [line.split() for line in graphdot.costs(tied()).summary().splitlines()] == [
        ["Module", "Class", "Output", "Parameters", "FLOPs"],
        ["first", "MatMul", "2×4", "16", "64"],
        ["second", "MatMul", "2×4", "(shared)", "64"],
        ["(1", "other", "op)", "8"],
        ["Total", "2×4", "16", "136"],
    ]


def test_each_call_of_a_function_has_its_own_weights_and_sizes():
    layers = [
        node("MatMul", ["x", "w"], ["a"], "/up/MatMul"),
        node("MatMul", ["a", "v"], ["y"], "/down/MatMul"),
    ]
    body = helper.make_function(
        "local", "Block", ["x", "w", "v"], ["y"], layers, [helper.make_opsetid("", 18)]
    )
    calls = [
        node("Block", ["x", "w1", "v1"], ["h"], "narrow", domain="local"),
        node("Block", ["h", "w2", "v2"], ["y"], "wide", domain="local"),
    ]
    weights = {"w1": floats(4, 2), "v1": floats(2, 4), "w2": floats(4, 9), "v2": floats(9, 4)}
    costs = graphdot.costs(onnx_model(calls, {"x": [1, 4]}, {"y": None}, weights, [body]))
    assert_adds_up(costs)
    ups = [block.children[0] for block in costs.modules.children]
    assert [(up.name, up.cost.parameters, up.outputs[0].shape) for up in ups] == [
        ("up", 8, (1, 2)),
        ("up", 36, (1, 9)),
    ]


def test_a_keras_saved_model_shows_its_layers(tmp_path):
    import keras

    layers = keras.layers
    stack = [layers.Dense(8, name="embed"), layers.LSTM(4, name="memory"), layers.Dense(2, name="head")]
    model = keras.Sequential([keras.Input((5, 3)), *stack])
    model.export(tmp_path / "saved", verbose=False)
    costs = graphdot.costs(tmp_path / "saved")
    assert_adds_up(costs)
    found = {m.name.removesuffix("_1"): m.cost.parameters for m in walk(costs.modules)}
    assert {layer.name: found[layer.name] for layer in stack} == {
        layer.name: layer.count_params() for layer in stack
    }
    assert "SaveV2" not in costs.ops


def test_inspect_has_the_tree_and_the_scopes_of_the_picture(capsys):
    path = str(shared("models/pytorch") / "decoder.onnx")
    assert main(["inspect", path, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["modules"]["flopsFormula"] == report["costs"]["flopsFormula"]
    assert [child["repeats"] for child in report["modules"]["children"] if child["kind"] == "stack"] == [4]
    graph = report["graphs"][0]
    scopes = {each["scope"] for each in graph["nodes"]}
    assert "blocks.1/attention/qkv" in scopes and scopes - {""} <= graph["scopes"].keys()
    assert main(["inspect", path, "--levels", "1"]) == 0
    printed = capsys.readouterr().out.partition("Modules\n")[2]
    assert "×4" in printed and "qkv" not in printed
    assert main(["inspect", path, "--levels", "-1"]) == 2
    assert "for levels" in capsys.readouterr().err
