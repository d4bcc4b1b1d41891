"""Constants that lie in other files, and initializers that are only defaults."""

import numpy as np
import onnx
import pytest
from google.protobuf import text_format

from graphdot.analysis.analyse import analyse
from graphdot.reading.read import read_path
from tests.support.files import case
from tests.support.runtime import session
from tests.support.shapes import Inferred, onnx_graph


def described(inferrer, path, *labels):
    analysis = analyse(read_path(path), inferrer=inferrer)
    graph = analysis.model.main
    types = [analysis.output_types(graph, graph.node(label))[0].describe() for label in labels]
    return types, [problem.code for problem in analysis.problems]


def save_reshape(folder, sizes, constant="initializer"):
    model = onnx_graph("(float[6] x) => (float[] y) { y = Reshape(x, s) }")
    tensor = onnx.numpy_helper.from_array(np.array(sizes), "s")
    if constant == "node":
        model.graph.node.insert(0, onnx.helper.make_node("Constant", [], ["s"], value=tensor))
    else:
        model.graph.initializer.append(tensor)
    (folder / "m.data").unlink(missing_ok=True)
    options = {"location": "m.data", "size_threshold": 0, "convert_attribute": True}
    onnx.save(model, folder / "m.onnx", save_as_external_data=True, **options)
    return folder / "m.onnx"


def test_the_case_with_everything_external(inferrer):
    assert described(inferrer, case("all_external.onnx"), "r", "y") == (["float32 3×4", "float32 3×5"], [])


@pytest.mark.parametrize("constant", ["initializer", "node"])
def test_a_changed_file_gives_new_values(inferrer, tmp_path, constant):
    assert described(inferrer, save_reshape(tmp_path, [2, 3], constant), "y") == (["float32 2×3"], [])
    assert described(inferrer, save_reshape(tmp_path, [6, 1], constant), "y") == (["float32 6×1"], [])


@pytest.mark.parametrize("length", [None, "0"])
def test_a_missing_length_comes_from_the_shape(inferrer, tmp_path, length):
    path = save_reshape(tmp_path, [2, 3])
    model = onnx.load(path, load_external_data=False)
    entries = model.graph.initializer[0].external_data
    del entries[[entry.key for entry in entries].index("length")]
    if length:
        entries.add(key="length", value=length)
    path.write_bytes(model.SerializeToString())
    with (tmp_path / "m.data").open("ab") as file:
        file.write(bytes(100))
    assert described(inferrer, path, "y") == (["float32 2×3"], [])


@pytest.mark.parametrize("damage", [lambda data: data.unlink(), lambda data: data.write_bytes(bytes(9))])
def test_a_missing_or_short_file_is_only_a_warning(inferrer, tmp_path, damage):
    path = save_reshape(tmp_path, [2, 3])
    damage(tmp_path / "m.data")
    assert described(inferrer, path, "y") == (["float32 ?×?"], ["missing-external-data"])


def test_a_file_outside_the_folder_is_not_read(inferrer, tmp_path):
    model = onnx.load(save_reshape(tmp_path, [2, 3]), load_external_data=False)
    model.graph.initializer[0].external_data[0].value = "../m.data"
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/m.onnx").write_bytes(model.SerializeToString())
    assert described(inferrer, tmp_path / "inner/m.onnx", "y") == (["float32 ?×?"], ["missing-external-data"])


def test_a_default_does_not_fix_an_inputs_shape(inferrer):
    assert described(inferrer, case("default_value.onnx"), "y") == (["float32 5×2"], [])
    model = onnx.load(case("default_value.onnx"))
    assert Inferred(inferrer, model, {"w": "1,2"}).problems == []
    assert Inferred(inferrer, model, dims={"N": 4}).summary == [("error", "shape-mismatch", "y")]


@pytest.mark.parametrize("form", [lambda model: model, text_format.MessageToString])
def test_a_default_gives_shapes_and_from_ir_4_on_no_errors(inferrer, form):
    model = onnx_graph("(float[6] x, int64[2] s) => (float[] y) { y = Reshape(x, s) }", opset=8)
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.array([2, 3]), "s"))
    model.ir_version = 4
    assert [value.name for value in session(model).get_overridable_initializers()] == ["s"]
    assert Inferred(inferrer, form(model))["y"] == "float32 2×3"
    pinned = Inferred(inferrer, form(model), {"x": "8"})
    assert (pinned["y"], pinned.problems) == ("float32 y_dim0×y_dim1", [])
    model.ir_version = 3
    assert session(model).get_overridable_initializers() == []
    assert Inferred(inferrer, form(model), {"x": "8"}).summary == [("error", "shape-mismatch", "y")]
