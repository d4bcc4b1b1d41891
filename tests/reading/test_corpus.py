"""Real files read as TensorFlow and ONNX read them."""

from collections import Counter

import pytest

from graphdot.errors import NotAGraph, UnreadableFile
from graphdot.reading.read import as_text, read_path, read_text
from tests.support.files import corpus, expected, graph_files
from tests.support.snapshots import graph_structure


@pytest.mark.parametrize("name", graph_files())
def test_format_nodes_and_ops(name):
    model, wanted = read_path(corpus(name)), expected()[name]
    found = {
        "format": model.format,
        "main": [[node.name, node.op, list(node.inputs)] for node in model.main.nodes],
        "ops": Counter(node.op for graph in model.graphs for node in graph.nodes),
    }
    assert {key: found[key] for key in found if key in wanted} == {
        key: wanted[key] for key in found if key in wanted
    }


@pytest.mark.parametrize("name", graph_files("tf-binary", "tf-saved", "onnx-binary"))
def test_text_of_a_model_reads_back_as_the_same_graph(name):
    model = read_path(corpus(name))
    assert graph_structure(read_text(as_text(model))) == graph_structure(model)


@pytest.mark.parametrize(
    ("name", "error", "says"),
    [
        ("not-a-graph/labelmap.pbtxt", NotAGraph, "label map"),
        ("not-a-graph/ops.pbtxt", NotAGraph, "op list"),
        ("not-a-graph/api_def_StridedSlice.pbtxt", NotAGraph, "api_def"),
        ("not-a-graph/test_graph_tfadd.config.pbtxt", NotAGraph, "tfcompile"),
        ("not-a-graph/light_squeezenet_output_0.pb", UnreadableFile, "a single ONNX tensor"),
        ("not-a-graph/fingerprint.pb", UnreadableFile, "not a graph"),
        ("not-a-graph/Interpreter.cs.meta", UnreadableFile, "no graph format"),
        ("onnx-binary/lfs_pointer_resnet18_dynamo.onnx", UnreadableFile, "git lfs pull"),
        ("onnx-binary/external_data/conv_qdq_external_ini.bin", UnreadableFile, "not a graph"),
        ("tf-text/graph-malformed.pbtxt", UnreadableFile, r"line 3"),
    ],
)
def test_a_file_that_is_no_graph_says_what_it_is(name, error, says):
    with pytest.raises(error, match=says):
        read_path(corpus(name))


def test_a_saved_model_opens_by_its_folder_with_its_signatures():
    graph = read_path(corpus("tf-saved/half_plus_two_tf2")).main
    assert graph.signatures[0] == "serving_default"
    assert [(value.name, value.dtype) for value in (*graph.inputs, *graph.outputs)] == [
        ("x", "float32"),
        ("y", "float32"),
    ]


def test_an_opencv_graph_finds_weights_under_another_stem():
    model = read_path(corpus("tf-text/opencv_face/opencv_face_detector.pbtxt"))
    weights = model.main.resolve(model.main.node("conv1_h/Conv2D").refs[1])
    assert weights.graph.model.path.name == "opencv_face_detector_uint8.pb"
