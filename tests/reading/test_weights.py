"""Weights stay on disk, in the model, beside it or in a companion, and are read only on demand."""

import tracemalloc

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from graphdot.analysis.checks.run import check
from graphdot.analysis.weights import first_values
from graphdot.errors import UnreadableFile
from graphdot.reading.read import as_text, read_path, read_text
from tests.support.samples import node, placeholder


def model_with(tensor):
    output = helper.make_tensor_value_info("y", tensor.data_type, None)
    return helper.make_model(
        helper.make_graph([helper.make_node("Identity", ["w"], ["y"])], "g", [], [output], [tensor])
    )


def values_of(path, count=5):
    graph = read_path(path).main
    return first_values(graph, graph.initializers[0], graph.initializers[0].constant, count)


@pytest.mark.parametrize("format", ["protobuf", "textproto", "onnxtxt", "json"])
@pytest.mark.parametrize("raw", [True, False])
@pytest.mark.parametrize("dtype", ["float32", "float64", "int64", "int8"])
def test_first_values_of_a_weight(format, raw, dtype, tmp_path):
    array = (np.arange(6000) % 100 - 3).astype(dtype)
    tensor = numpy_helper.from_array(array, "w")
    tensor = tensor if raw else helper.make_tensor("w", tensor.data_type, array.shape, array)
    onnx.save(model_with(tensor), tmp_path / "m", format=format)
    assert read_path(tmp_path / "m").main.initializers[0].constant.values is None
    assert values_of(tmp_path / "m") == (-3, -2, -1, 0, 1)


def test_weights_are_not_loaded(tmp_path):
    onnx.save(model_with(numpy_helper.from_array(np.ones(8_000_000, np.float32), "w")), tmp_path / "m.onnx")
    tracemalloc.start()
    model = read_path(tmp_path / "m.onnx")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3_200_000
    assert model.proto.ByteSize() < 200
    assert "# raw_data: 32,000,000 bytes left out" in as_text(model)


def external_model(folder, location):
    tensor = numpy_helper.from_array(np.arange(6, dtype=np.float32), "w")
    onnx.external_data_helper.set_external_data(tensor, location, 8, 24)
    tensor.ClearField("raw_data")
    folder.mkdir(exist_ok=True)
    (folder / "m.onnx").write_bytes(model_with(tensor).SerializeToString())
    return folder / "m.onnx"


def test_external_data_present_short_and_missing(tmp_path):
    path, data = external_model(tmp_path, "w.bin"), np.arange(8, dtype=np.float32).tobytes()
    assert [(p.code, "is missing" in p.message) for p in check(read_path(path))] == [
        ("missing-external-data", True)
    ]
    (tmp_path / "w.bin").write_bytes(data[:20])
    assert "has 20 bytes where 32 are needed" in check(read_path(path))[0].message
    (tmp_path / "w.bin").write_bytes(data)
    assert (check(read_path(path)), values_of(path, 2)) == ([], (2, 3))


@pytest.mark.parametrize("location", ["../w.bin", "..\\w.bin", "{outside}", "link.bin", "sub/../../w.bin"])
def test_external_data_is_never_followed_out_of_the_folder(location, tmp_path):
    (outside := tmp_path / "w.bin").write_bytes(bytes(64))
    path = external_model(tmp_path / "model", location.format(outside=outside))
    (path.parent / "link.bin").symlink_to(outside)
    assert "outside the model's folder" in check(read_path(path))[0].message
    with pytest.raises(UnreadableFile, match="not in the model's folder"):
        values_of(path)


LAYERS = placeholder("data") + "".join(
    f'node {{ name: "conv{n}" op: "Conv2D" input: "{source}" input: "conv{n}/kernel" }}\n'
    for n, source in enumerate(["data", "conv0", "conv1"])
)


def write_weights(path):
    constants = "".join(f'node {{ name: "conv{n}/kernel" op: "Const" }}' for n in range(3))
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(read_text(constants).proto.SerializeToString())


def test_a_companion_is_found_by_content_or_by_the_setting(tmp_path):
    (text := tmp_path / "net.pbtxt").write_text(LAYERS)
    (tmp_path / "net.pb").write_bytes(read_text(placeholder("unrelated")).proto.SerializeToString())
    assert [(p.code, p.severity) for p in check(read_path(text))] == [("missing-companion", "info")]
    write_weights(tmp_path / "elsewhere" / "w.pb")
    assert check(read_path(text, "elsewhere/w.pb")) == []
    write_weights(tmp_path / "frozen.pb")
    assert (read_path(text).companion.path.name, check(read_path(text))) == ("frozen.pb", [])


@pytest.mark.parametrize("with_companion", [True, False])
def test_a_misspelt_layer_is_an_error_with_or_without_the_companion(with_companion, tmp_path):
    (tmp_path / "net.pbtxt").write_text(LAYERS.replace('input: "conv1" ', 'input: "cnov1" '))
    if with_companion:
        write_weights(tmp_path / "frozen.pb")
    assert [p.code for p in check(read_path(tmp_path / "net.pbtxt")) if p.severity == "error"] == [
        "unknown-input"
    ]


def test_one_misspelt_weight_in_a_whole_graph_is_an_error(tmp_path):
    text = placeholder("x", 1, 4) + placeholder("weights", 4, 4) + node("y", "MatMul", "x", "weights")
    (tmp_path / "net.pb").write_bytes(read_text(text).proto.SerializeToString())
    (tmp_path / "net.pbtxt").write_text(text.replace('input: "weights"', 'input: "wieghts"'))
    assert [p.code for p in check(read_path(tmp_path / "net.pbtxt"))] == ["unknown-input"]
