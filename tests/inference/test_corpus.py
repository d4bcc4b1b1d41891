import pytest

from graphdot.inference.pins import Pins
from graphdot.reading.read import read_path
from tests.support.files import case, corpus, expected, graph_files


@pytest.mark.parametrize("name", graph_files("tf-", "onnx-"))
def test_agrees_with_the_framework_and_raises_no_alarm(inferrer, name):
    model = read_path(corpus(name))
    result = inferrer.infer(model)
    assert not result.notes
    # No corpus file has a fault of shape or type, whether or not its framework accepts it.
    assert [problem.message for problem in result.problems] == []
    shapes = {
        node.output_name(port): of_type.shape
        for node in model.main.nodes
        for port, of_type in enumerate(result.types.get(node, ()))
    }
    for tensor, reference in (expected()[name].get("shapes") or {}).items():
        assert shapes.get(tensor) is not None, tensor
        known = [isinstance(size, int) and size >= 0 for size in reference]
        ours = [size for size, wanted in zip(shapes[tensor], known, strict=True) if wanted]
        assert ours == [size for size, wanted in zip(reference, known, strict=True) if wanted], tensor


@pytest.mark.parametrize(
    ("name", "label", "described"),
    [
        ("omitted_slots.pbtxt", "big", "float32 1×1×4×4"),
        ("missing_weights.onnx", "m", "float32 1×40000"),
        ("shape_mismatch.pbtxt", "aside", "float32 1×4"),
    ],
)
def test_cases(inferrer, name, label, described):
    model = read_path(case(name))
    assert inferrer.infer(model).types[model.main.node(label)][0].describe() == described


@pytest.mark.parametrize(
    "name",
    [
        "captured_values.pbtxt",
        "curly_quotes.pbtxt",
        "long_attribute.onnx",
        "missing_op.pbtxt",
        "misspelt_input.pbtxt",
        "node_named_as_tensor.pbtxt",
        "odd_names.pbtxt",
        "unclosed_brace.pbtxt",
    ],
)
def test_other_faults_and_oddities_are_passed_over(inferrer, name):
    result = inferrer.infer(read_path(case(name)))
    assert result.types and not result.problems and not result.notes


def test_an_opencv_graph_takes_its_weights_from_the_companion(inferrer):
    model = read_path(corpus("tf-text/opencv_face/opencv_face_detector.pbtxt"))
    result = inferrer.infer(model, Pins.parse({"data": "1,300,300,3"}, {}))
    convolution = next(node for node in model.main.nodes if node.op == "Conv2D")
    assert result.types[convolution][0].describe() == "float32 1×150×150×32"
    assert not result.problems


def test_a_pin_by_signature_name_reaches_into_functions(inferrer):
    model = read_path(corpus("tf-saved/bert1/saved_model.pb"))
    pins = Pins.parse(dict.fromkeys(["input_word_ids", "input_mask", "input_type_ids"], "2,7"), {})
    result = inferrer.infer(model, pins)
    inner = [
        types for graph in model.main.functions for node in graph.nodes if (types := result.types.get(node))
    ]
    assert sum((types[0].shape or ())[:2] == (2, 7) for types in inner) > 50
    assert not result.problems
