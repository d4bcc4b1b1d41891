"""The first picture of a real model is of a readable size, and leads to every node."""

import random
import re

import pytest

from benchmarks.workloads import onnx_model, tensorflow_text, workload
from graphdot.drawing.options import RenderOptions
from graphdot.drawing.picture import draw
from graphdot.ir.analysis import Analysis
from graphdot.reading.read import read_message, read_path, read_text
from graphdot.view.build import build_scene
from graphdot.view.locate import path_to
from tests.support.clock import LONG
from tests.support.downloads import minilm
from tests.support.files import corpus, graph_files
from tests.support.pictures import graphdef, onnx_text, picture_size

LARGE = {
    "resnet50": (lambda: read_path(workload("resnet50.pb")), "Conv2D"),
    "efficientnet": (lambda: read_path(workload("efficientnet_b0.pb")), "DepthwiseConv2dNative"),
    "minilm": (lambda: read_path(minilm()), "Softmax"),
    "bert1": (lambda: read_path(corpus("tf-saved/bert1")), "Einsum"),
    "training": (lambda: read_path(corpus("tf-text/keras_imagenet_main_graph_mode.pbtxt")), "Conv2D"),
    "densenet": (lambda: read_path(corpus("onnx-binary/light_densenet121.onnx")), "Conv"),
    "dynamo": (lambda: read_path(corpus("onnx-text/resnet18_dynamo.textproto")), "Conv"),
    "scoped_50k": (lambda: read_text(tensorflow_text(50_000)), "MatMul"),
    "unnamed_10k": (lambda: read_message(onnx_model(5_000, named=False)), "Gemm"),
}


def keys_shown(analysis, **options):
    return {box.key for box in build_scene(analysis, RenderOptions.from_python(**options)).boxes}


def assert_every_node_is_reached(analysis, revealed=3):
    """As the preview does it: open the node's path, in the graph on show if it leads there."""
    first, options = keys_shown(analysis), RenderOptions()
    for graph in analysis.model.graphs:
        if not graph.nodes:
            continue
        leads_there = path_to(analysis, options, graph, graph.nodes[0])[0] in first
        page = "" if leads_there else graph.id
        there, start = RenderOptions(graph=page), keys_shown(analysis, graph=page)
        paths = [path_to(analysis, there, graph, node) for node in graph.nodes]
        assert {path[0] for path in paths} <= start
        opened = keys_shown(analysis, graph=page, open={key for path in paths for key in path[:-1]})
        assert {path[-1] for path in paths} <= opened
        keys = [graph.keys[node] for node in random.Random(0).choices(graph.nodes, k=revealed)]
        assert set(keys) <= keys_shown(analysis, graph=page, reveal=keys)


@pytest.mark.parametrize("name", LARGE)
def test_large_models(name):
    read, telling_op = LARGE[name]
    analysis = Analysis(read())
    drawing = draw(analysis, RenderOptions(deadline=LONG), "svg")
    assert 5 <= len(drawing.index()["boxes"]) <= 400
    assert not drawing.notes
    assert re.search(rf">[^<]*\b{telling_op}\b[^<]*</text>", drawing.content)
    width, height = picture_size(drawing.content)
    assert width <= 2000
    assert height <= 3000
    assert_every_node_is_reached(analysis)


@pytest.mark.parametrize("name", graph_files())
def test_corpus(name):
    assert_every_node_is_reached(Analysis(read_path(corpus(name))))


def test_calls_nested_deeper_than_can_open_in_place():
    header = '<domain: "local", opset_import: ["" : 18]>'
    functions = [f"{header} F{n} (a) => (c) {{ b = Relu(a) c = local.F{n + 1}(b) }}" for n in range(20)]
    model = onnx_text("\n".join(["g (float x) => (float y) { y = local.F0(x) }", *functions]))
    assert_every_node_is_reached(Analysis(model))


@pytest.mark.parametrize("seed", range(30))
def test_random_graphs_with_cycles_and_clashing_names(seed):
    rng = random.Random(seed)
    ops = [
        "Const",
        "VariableV2",
        "Assign",
        "Identity",
        "Shape",
        "Add",
        "MatMul",
        "NoOp",
        "Placeholder",
        "SaveV2",
    ]
    parts = ["a", "b", "a_1", "a_x", "c.0", "c.1", *(f"n{n}" for n in range(rng.choice([3, 300])))]
    names = [
        "/".join(rng.choices(parts, k=rng.choice([1, 1, 2, 3]))) for _ in range(rng.choice([8, 40, 400]))
    ]
    lines = []
    for index, name in enumerate(names):
        earlier = names if rng.random() < 0.05 else names[max(index - 9, 0) : index] or ["missing"]
        inputs = [rng.choice(["", "", "", "^"]) + rng.choice(earlier) for _ in range(rng.randrange(3))]
        lines.append(" ".join([name, rng.choice(ops), *inputs]))
    analysis = Analysis(graphdef("\n".join(lines)))
    assert_every_node_is_reached(analysis, revealed=20)
    for style in ("default", "scopes", "devices", "tensors"):
        drawing = draw(
            analysis, RenderOptions(style=style, deadline=LONG), "svg" if len(names) < 100 else "dot"
        )
        assert not drawing.notes
