import pytest

from graphdot.errors import InvalidOption
from graphdot.inference.pins import NO_PINS, Pins
from tests.support.shapes import FLOAT, Inferred, node, onnx_graph, placeholder, stated

TENSORFLOW = placeholder("x", -1, 4) + node("y", "Relu", "x", T=FLOAT, _output_shapes=stated(-1, 4))
ONNX = "(float[batch,4] x, float[batch,seq] z) => (float[batch,4] y) { y = Relu(x) }"


@pytest.mark.parametrize("shape", ["?,128", "-1x128", "[?, 128]", "?×128", [None, 128], (-1, "128")])
def test_spellings_of_a_shape(shape):
    assert Pins.parse({"x": shape}, {}).input_shapes == (("x", (None, 128)),)


def test_pins_are_values():
    assert Pins.parse({}, {}) == NO_PINS
    assert (
        len({Pins.parse({"a": "1", "b": "2"}, {"n": "3"}), Pins.parse({"b": [2], "a": [1]}, {"n": 3})}) == 1
    )


@pytest.mark.parametrize("bad", ["", "1,,2", "one", "1.5", "-2", "9" * 30, 3, [True], [1.5], None])
def test_a_bad_shape_is_refused(bad):
    with pytest.raises(InvalidOption, match="for the input 'x'"):
        Pins.parse({"x": bad}, {})


@pytest.mark.parametrize("bad", ["?", -1, "1,2", 1.5, True])
def test_a_bad_size_is_refused(bad):
    with pytest.raises(InvalidOption, match="for the dimension 'n'"):
        Pins.parse({}, {"n": bad})


@pytest.mark.parametrize(
    ("shapes", "dims", "message"),
    [
        ({"image": "1"}, {}, "no input named 'image'; choose from x, z"),
        ({"x": "1,2,3"}, {}, "'x' is batch×4, of rank 2, so it cannot be pinned to 1×2×3"),
        ({}, {"n": 1}, "no dimension named 'n'; choose from batch, seq"),
    ],
)
def test_a_pin_that_does_not_fit_the_model_is_refused(inferrer, shapes, dims, message):
    with pytest.raises(InvalidOption, match=message):
        Inferred(inferrer, onnx_graph(ONNX), shapes, dims)


@pytest.mark.parametrize(("pin", "described"), [("2,?", "float32 2×4"), ("2,9", "float32 2×9")])
def test_a_pin_replaces_what_the_file_states_without_complaint(inferrer, pin, described):
    for source in (TENSORFLOW, onnx_graph(ONNX)):
        inferred = Inferred(inferrer, source, {"x": pin})
        assert (inferred["y"], inferred.problems) == (described, [])


def test_pinning_one_input_fixes_its_named_dimensions_in_the_others(inferrer):
    assert Inferred(inferrer, onnx_graph(ONNX), {"x": "2,4"})["z"] == "float32 2×seq"


def test_a_dimension_is_pinned_inside_expressions(inferrer):
    model = onnx_graph(ONNX)
    model.graph.input[1].type.tensor_type.shape.dim[1].dim_param = "past + batch"
    assert Inferred(inferrer, model, dims={"batch": 2, "past": 5})["z"] == "float32 2×7"
