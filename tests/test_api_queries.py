"""Search, shapes, attributes and weights from Python."""

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import graphdot
from tests.dialects.tflite import building, test_values
from tests.support.files import ROOT
from tests.support.models import floats, onnx_model, run_onnx
from tests.support.samples import SAMPLES

CONVNET = ROOT / "examples" / "convnet.onnx"


def names(members):
    return [member.name for member in members]


@pytest.fixture
def forked():
    nodes = [
        helper.make_node("Cast", ["ids,0"], ["a"], "cast", to=onnx.TensorProto.INT8),
        helper.make_node("Cast", ["a"], ["b"], "Widen", to=onnx.TensorProto.FLOAT),
        helper.make_node("Relu", ["mask"], ["c"], "side"),
        helper.make_node("Sum", ["b", "c", "w"], ["y"], "sum"),
        helper.make_node("Cast", ["b"], ["z"], "stray", to=onnx.TensorProto.UINT8),
    ]
    return graphdot.load(onnx_model(nodes, {"ids,0": ["n"], "mask": ["n"]}, {"y": None}, {"w": floats(1)}))


def test_every_query_takes_an_input(forked):
    graph = forked.main
    assert graph.reaches("ids,0", "sum") and graph.reaches(graph.inputs[1], graph.outputs[0])
    assert graph.reaches("mask", "mask") and graph.reaches("w", "y")
    assert not graph.reaches("mask", "stray") and not graph.reaches("sum", "mask")
    assert names(graph.descendants("mask")) == ["side", "sum"]
    assert names(graph.consumers("mask")) == ["side"]
    assert graph.ancestors("mask") == []
    with pytest.raises(graphdot.NodeNotFound, match="that is an input"):
        graph.node("mask")
    with pytest.raises(graphdot.NodeNotFound, match="typo"):
        graph.reaches("typo", "sum")


def test_a_signature_s_names_serve_in_queries():
    graph = graphdot.load(SAMPLES / "saved_model.pbtxt").main
    (given,), (result,) = graph.inputs, graph.outputs
    assert graph.reaches(given.name, result.name)
    assert graph.consumers(given.name) == graph.consumers(given.inputs[0]) != []


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("between:ids,0,y", ["cast", "Widen", "sum"]),
        ("between:Widen,sum op:Cast", ["Widen"]),
        ("between:sum,cast", []),
        ("dtype:int8", ["cast"]),
        ("dtype:u8", ["stray"]),
        ("DTYPE:float op:Cast", ["Widen"]),
    ],
)
def test_find(forked, query, expected):
    assert names(graphdot.find(forked, query)) == expected


def test_between_names_what_is_wrong(forked):
    with pytest.raises(graphdot.InvalidOption, match="two names"):
        graphdot.find(forked, "between:cast")
    with pytest.raises(graphdot.NodeNotFound, match="nothing is named 'widen'"):
        graphdot.find(forked, "between:widen,sum")
    with pytest.raises(graphdot.NodeNotFound, match="different graphs"):
        graphdot.find(ROOT / "examples" / "recurrent.onnx", "between:recur,halve")


def test_shapes_are_those_of_a_run():
    model = graphdot.load(CONVNET)
    shapes = graphdot.shapes(model, dims={"batch": 3})
    tensors = [node.proto.output[0] for node in model.main.nodes]
    arrays = run_onnx(onnx.load(CONVNET), {"image": floats(3, 1, 28, 28)}, tensors)
    for node, name, array in zip(model.main.nodes, tensors, arrays, strict=True):
        assert shapes.outputs(node) == shapes.outputs(node.name) == [shapes.tensor(name)]
        assert (shapes.tensor(name).dtype, shapes.tensor(name).shape) == (array.dtype.name, array.shape)
    assert shapes.inputs("/stem/Conv")[0].shape == shapes.outputs("image")[0].shape == (3, 1, 28, 28)
    assert graphdot.shapes(model).tensor("image").shape[0] == "batch"
    with pytest.raises(graphdot.NodeNotFound):
        shapes.tensor("typo")


def test_attributes_as_plain_values():
    for node in graphdot.load(CONVNET).main.nodes:
        expected = {each.name: helper.get_attribute_value(each) for each in node.proto.attribute}
        assert {name: attribute.plain for name, attribute in node.attributes.items()} == expected
    image = graphdot.load(ROOT / "examples" / "convnet.pbtxt").main.node("image").attributes
    assert (image["dtype"].plain, image["shape"].plain) == ("float32", [None, 28, 28, 1])


@pytest.mark.parametrize("suffix", ["onnx", "txtpb"])
def test_a_weight_as_an_array(tmp_path, suffix):
    arrays = {
        "matrix": floats(700, 3),
        "scalar": np.float64(2),
        "empty": floats(0, 2),
        "flags": floats(9) > 0,
        "brain": floats(999).astype(ml_dtypes.bfloat16),
        "nibbles": (np.arange(3003) % 16 - 8).astype(ml_dtypes.int4).reshape(3, -1),
        "words": np.array([["a", "bé"]], object),
    }
    if suffix == "onnx":
        arrays["vocabulary"] = np.array([f"word {n} " * 9 for n in range(500)], object)
    onnx.save(
        onnx_model([helper.make_node("Neg", ["scalar"], ["y"])], {}, {}, arrays), tmp_path / f"m.{suffix}"
    )
    model = graphdot.load(tmp_path / f"m.{suffix}")
    for weight in graphdot.weights(model):
        for found in (weight.array(), graphdot.read_weight(model, weight.name)):
            assert (found.dtype, found.tolist()) == (arrays[weight.name].dtype, arrays[weight.name].tolist())
    with pytest.raises(graphdot.NodeNotFound, match="no weight named 'y'"):
        graphdot.read_weight(model, "y")


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_a_sparse_weight_is_made_dense(indices):
    parts = numpy_helper.from_array(np.float32([2, 3])), numpy_helper.from_array(np.int64(indices))
    node = helper.make_node(
        "Constant", [], ["w"], "held", sparse_value=helper.make_sparse_tensor(*parts, [2, 3])
    )
    assert graphdot.read_weight(onnx_model([node], {}, {}), "held").tolist() == [[0, 2, 0], [0, 0, 3]]


def test_weights_of_tflite_are_litert_s(tmp_path):
    path = building.int8_dense().save(tmp_path / "m.tflite")
    runtime = building.interpreter(path)
    indices = {building.name_of(each): each["index"] for each in runtime.get_tensor_details()}
    found = graphdot.weights(path)
    assert found
    for weight in found:
        array = runtime.get_tensor(indices[weight.name])
        assert np.array_equal(weight.array(), array)
        assert (weight.min, weight.max, weight.bytes) == (array.min(), array.max(), array.nbytes)
    dense = test_values.thinned((6, 8), "float32")
    test_values.densifying(dense, *test_values.compressed(dense, [0, 1], {}, "ds")).save(path)
    (weight,) = graphdot.weights(path)
    assert np.array_equal(weight.array(), dense)
    assert (weight.min, weight.max, weight.sparsity) == (dense.min(), dense.max(), (dense == 0).mean())


@pytest.mark.parametrize(
    "array",
    [
        np.append(floats(300_000), np.float32([np.nan, -np.inf])),
        np.float64([-1.7e308, 0, 1.7e308]),
        floats(500).astype(np.float16),
        np.arange(-127, 128, dtype=np.int8),
        np.array([True, False, True]),
    ],
    ids=lambda array: array.dtype.name,
)
def test_a_histogram_counts_every_finite_value(array):
    (weight,) = graphdot.weights(onnx_model([], {}, {}, {"w": array}))
    counts, edges = weight.histogram()
    finite = array[np.isfinite(array)].astype(np.float64)
    assert counts == np.histogram(finite, edges)[0].tolist()
    assert sum(counts) == len(finite) and counts[0] and counts[-1] and len(counts) <= 32


def test_several_focuses_add_up(forked):
    def drawn(focus):
        dot = graphdot.render(forked, focus=focus, trace="upstream", shapes="off").dot
        return {name for name in ("Widen", "side", "stray", "mask") if name in dot}

    assert drawn(["Widen", "side"]) == drawn("Widen") | drawn("side") == {"Widen", "side", "mask"}
    with pytest.raises(graphdot.InvalidOption, match="'recur' and 'halve' are in different graphs"):
        graphdot.render(ROOT / "examples" / "recurrent.onnx", focus=["recur", "halve"], shapes="off")
    with pytest.raises(graphdot.InvalidOption, match="expected a string"):
        graphdot.render(forked, focus=["side", None])
