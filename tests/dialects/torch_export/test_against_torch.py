"""Each archive against what the torch that wrote it says."""

import json
import math
from collections import Counter

import numpy as np
import pytest

import graphdot
from graphdot.analysis.analyse import analyse
from graphdot.analysis.report import model_json
from graphdot.dialects.registry import dialect_of
from graphdot.inference.pins import Pins
from graphdot.reading.read import as_text, read_text
from tests.dialects.torch_export.support import NAMES, answers, exported
from tests.support.files import shared

each_export = pytest.mark.parametrize("name", NAMES)


def aten_ops(model):
    return Counter(node.op for graph in model.graphs for node in graph.nodes if node.op.startswith("aten."))


def listed_nodes(model, input_shapes):
    analysis = analyse(model, pins=Pins.parse(input_shapes, {}))
    costs = graphdot.costs(model, input_shapes=input_shapes)
    assert not analysis.problems
    nodes = model_json(analysis, costs, costs.scope_paths)["graphs"][0]["nodes"]
    return {node["name"]: node for node in nodes}


def softmax_flops(node, expected):
    """Torch counts only the two products of an attention. Its softmax has 5 for each score."""
    if node.short_op != "scaled_dot_product_attention":
        return 0
    query, key = (expected["shapes"][name] for name in node.inputs[:2])
    return 5 * math.prod(query[:-1]) * key[-2]


def test_the_decoder_agrees_with_the_reference():
    expected = json.loads((shared("models") / "expected.json").read_text())["pytorch/decoder.pt2"]
    model = graphdot.load(shared("models") / "pytorch/decoder.pt2")
    assert (model.format, aten_ops(model)) == (expected["format"], expected["ops"])
    nodes = listed_nodes(model, {})
    for name, shape in expected["shapes"].items():
        (output,) = nodes[name]["outputs"]
        assert (output["name"], [n if isinstance(n, int) else None for n in output["shape"]]) == (name, shape)
    node = model.main.node("view")
    assert (node.scope, node.scope_classes) == (("blocks.0", "attention"), ("Block", "Attention"))
    assert [(frame.file_name, frame.line) for frame in node.source] == [
        ("decoder.py", n) for n in (15, 29, 43)
    ]


@each_export
def test_ops_and_parameters(name):
    model = graphdot.load(exported(name))
    assert aten_ops(model) == answers(name)["ops"]
    assert graphdot.costs(model).total.parameters == answers(name)["parameters"]
    nodes = [node for graph in model.graphs for node in graph.nodes]
    assert {node.short_op for node in nodes if not (node.info.cost or node.bodies)} <= {"topk"}


@each_export
def test_shapes_and_flops_are_those_of_a_run(name):
    expected = answers(name)
    model = graphdot.load(exported(name))
    nodes = listed_nodes(model, expected["inputs"])
    for node, shape in expected["shapes"].items():
        found = nodes[node]["outputs"][0]["shape"]
        # Only the data tells a `u0`.
        assert [size if n == "u0" else n for n, size in zip(found, shape, strict=True)] == shape, node
    layers = [node for node in model.main.nodes if node.info.category == "layer"]
    products = {node.name: nodes[node.name]["flops"] - softmax_flops(node, expected) for node in layers}
    assert {node: flops for node, flops in products.items() if flops} == expected["flops"]


@each_export
def test_weights(name):
    model = graphdot.load(exported(name))
    members = {key: member for member in model.main.initializers for key in (member.name, *member.aliases)}
    expected = answers(name)["weights"]
    assert members.keys() >= expected.keys()
    for key, (first, weighted_sum) in expected.items():
        data = dialect_of(model).tensor_data(model.main, members[key], members[key].constant)
        values = np.concatenate([np.zeros(0), *(array.astype(float) for array in data.arrays())])
        assert list(data.first(4)[:4]) == first, key
        assert values @ np.arange(1, len(values) + 1) == pytest.approx(weighted_sum), key


@each_export
def test_the_text_reads_back_the_same(name):
    model = graphdot.load(exported(name))
    text = read_text(as_text(model))
    assert not graphdot.check(text, shapes=True)
    assert not graphdot.diff(model, text)
    assert graphdot.render(text).dot == graphdot.render(model).dot
    for ours, theirs in zip(model.graphs, text.graphs, strict=True):
        assert [(n.scope, n.source) for n in ours.nodes] == [(n.scope, n.source) for n in theirs.nodes]
