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
    if format == "onnxtxt" and "..." in (tmp_path / "m").read_text("utf-8"):
        pytest.skip("an older onnx does not print these values")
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


@pytest.mark.parametrize("seed", range(8))
def test_weights_are_left_out_among_nodes_of_any_size(tmp_path, seed):
    """Long notes make a node as large as a weight, and the sizes straddle each length on the wire."""
    rng = np.random.default_rng(seed)
    sizes = [0, 1, 30, 127, 128, 255, 256, 257, 1000, 1030, 16_380, 16_390, 70_000]
    nodes = []
    for index in range(300):
        weight = numpy_helper.from_array(np.full(rng.choice(sizes[:10]), index, np.float32))
        op, attributes = ("Constant", {"value": weight}) if rng.random() < 0.3 else ("RandomNormal", {})
        nodes.append(helper.make_node(op, [], [f"y{index}"], **attributes))
        for size in rng.choice(sizes, rng.integers(3)):
            nodes[-1].metadata_props.add(key="note", value="x" * size)
    path = tmp_path / "m.onnx"
    path.write_bytes(helper.make_model(helper.make_graph(nodes, "g", [], [])).SerializeToString())
    graph = read_path(path).main
    for index, (read, written) in enumerate(zip(graph.nodes, nodes, strict=True)):
        assert [e.value for e in read.proto.metadata_props] == [e.value for e in written.metadata_props]
        assert bool(read.constant) == bool(written.attribute)
        if read.constant and (size := read.constant.type.size):
            assert bool(read.constant.payload) == (size > 256)
            assert first_values(graph, read, read.constant, 1) == (index,)


def test_only_nodes_with_equal_attributes_and_domains_share_them(tmp_path):
    settings = [{"alpha": 0.5}, {"alpha": 0.5}, {"alpha": 0.25}, {"alpha": 0.5, "domain": "own"}]
    nodes = [helper.make_node("Elu", ["x"], [f"y{n}"], **given) for n, given in enumerate(settings)]
    onnx.save(helper.make_model(helper.make_graph(nodes, "g", [], [])), tmp_path / "m.onnx")
    read = read_path(tmp_path / "m.onnx").main.nodes
    assert [node.attributes is read[0].attributes for node in read] == [True, True, False, False]
    assert [node.attributes["alpha"].value for node in read] == [0.5, 0.5, 0.25, 0.5]


def test_a_text_is_searched_for_external_files_without_making_its_nodes(tmp_path):
    weight = onnx.TensorProto(data_type=1, dims=[1], data_location=onnx.TensorProto.EXTERNAL)
    weight.external_data.add(key="location", value="w.data")
    nodes = [helper.make_node("Relu", [f"x{n}"], [f"x{n + 1}"]) for n in range(3000)]
    nodes.insert(1500, helper.make_node("Constant", [], ["w"], value=weight))
    (tmp_path / "m.pbtxt").write_text(str(helper.make_model(helper.make_graph(nodes, "g", [], []))))
    (tmp_path / "w.data").write_bytes(bytes(4))
    model = read_path(tmp_path / "m.pbtxt")
    made = [segment for segment, _ in model.main.body.segments if "members" in vars(segment)]
    assert len(made) <= 2 < len(model.main.body.segments)
    (tmp_path / "w.data").write_bytes(bytes(8))
    assert not model.files.are_current()
