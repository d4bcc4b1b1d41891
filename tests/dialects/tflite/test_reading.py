"""What is read from a file, against LiteRT's own account of it."""

import io
import json
import subprocess
import sys
import zipfile
from collections import Counter

import numpy as np
import pytest

import graphdot
from tests.dialects.tflite import building
from tests.dialects.tflite.building import ModelBuilder, command, computed_tensors, inspected, real, table
from tests.support.files import ROOT, shared

REAL = [
    "audio_preprocessor_int8.tflite",
    "basic_pitch.tflite",
    "face_detector_edgetpu.tflite",
    "keyword_scrambled.tflite",
    "mobilenet_v2_from_pytorch.tflite",
    "multi_add_flex.bin",
    "nested_while.bin",
    "person_detect.tflite",
    "resnet8.tflite",
    "resnet8_quant.tflite",
    "sparse_tensor.bin",
    "trained_lstm_int8.tflite",
    "two_signatures.tflite",
]


def python(code, *arguments):
    done = subprocess.run([sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()[-1]


@pytest.mark.parametrize("name", REAL)
def test_a_real_file_is_what_its_own_library_says(name, capsys):
    expected = json.loads((shared("models") / "expected.json").read_text("utf-8"))[f"tflite/{name}"]
    found = inspected(capsys, real(name))
    assert found["format"] == expected["format"]
    assert Counter(node["op"] for graph in found["graphs"] for node in graph["nodes"]) == expected["ops"]
    tensors = computed_tensors(found["graphs"][0])
    assert {tensor: tensors[tensor]["shape"] for tensor in expected["shapes"]} == expected["shapes"]
    assert {problem.code for problem in graphdot.check(real(name), shapes=True)} <= {"unknown-op"}


@pytest.mark.parametrize("source", [*REAL, *building.RUNNABLE])
def test_the_text_reads_back_as_the_same_graph(source, tmp_path, capsys):
    path = real(source) if isinstance(source, str) else source().save(tmp_path / "m.tflite")
    text = tmp_path / "m.txt"
    text.write_text(command(capsys, "text", path)[1], "utf-8")
    assert not graphdot.diff(path, text)
    assert inspected(capsys, text)["graphs"] == inspected(capsys, path)["graphs"]


@pytest.mark.parametrize(
    "name", ["resnet8_quant.tflite", "trained_lstm_int8.tflite", "keyword_scrambled.tflite"]
)
def test_quantization_is_litert_s(name, capsys):
    graph = inspected(capsys, real(name))["graphs"][0]
    tensors = computed_tensors(graph) | {t["name"]: t for t in graph["inputs"] + graph["initializers"]}
    listed = {building.name_of(d): d for d in building.interpreter(real(name)).get_tensor_details()}
    assert any("quantization" in tensor for tensor in tensors.values())
    for tensor_name, tensor in tensors.items():
        expected = listed[tensor_name]["quantization_parameters"]
        found = tensor.get("quantization", {"scale": [], "zeroPoint": [], "axis": None})
        np.testing.assert_array_equal(np.float32(found["scale"]), expected["scales"])
        assert found["zeroPoint"] == list(expected["zero_points"])
        assert found["axis"] == (expected["quantized_dimension"] if len(expected["scales"]) > 1 else None)


def test_options_are_attributes_and_a_joined_name_gives_the_scope(tmp_path):
    graph = graphdot.load(building.convnet().save(tmp_path / "m.tflite")).main
    convolution = graph.nodes[0]
    assert (convolution.name, convolution.scope) == ("net/conv/Conv2D", ("net", "conv"))
    assert convolution.attributes["fused_activation_function"].value == "RELU"
    assert convolution.attributes["padding"].value == "VALID"
    assert graph.node("net/dense/MatMul").inputs == ("net/flat", "net/dense/kernel", "")


@pytest.mark.parametrize(
    ("tensor", "node"),
    [
        ("m/b/Relu;m/b/BiasAdd;m/other/Conv2D;m/b/Conv2D1", "m/b/Conv2D1"),
        ("m/b/BiasAdd;convolution;", "m/b/BiasAdd"),
        ("BiasAdd;convolution;1", "convolution"),
    ],
)
def test_the_part_of_a_joined_name_that_names_the_op(tensor, node, tmp_path):
    builder = building.convnet()
    builder.model.subgraphs[0].tensors[3].name = tensor
    assert graphdot.load(builder.save(tmp_path / "m.tflite")).main.nodes[0].name == node


def test_unnamed_and_variable_tensors(tmp_path):
    graph = graphdot.load(building.recurrent().save(tmp_path / "m.tflite")).main
    assert graph.nodes[0].inputs == ("tensor_3", "tensor_0", "tensor_1", "tensor_2", "tensor_4")
    assert [member.name for member in graph.initializers if member.what == "variable"] == ["tensor_4"]


def test_a_sparse_tensor_has_its_dense_shape():
    (tensor,) = graphdot.load(real("sparse_tensor.bin")).main.initializers
    assert tensor.constant.sparse and tensor.shape == (4, 4)


def test_custom_options(tmp_path):
    builder = ModelBuilder()
    g = builder.subgraph("main")
    custom = {"size": 3, "rate": 0.5, "mode": "fast", "axes": [1, 2], "inner": {"on": True}}
    first = g.op("Mine", [g.input("x", [1])], [g.tensor("y", [1])], custom=custom)
    g.returns(g.op("Compiled", [first], [g.tensor("z", [1])], custom=b"\xff" * 9))
    mine, compiled = graphdot.load(builder.save(tmp_path / "m.tflite")).main.nodes
    values = {name: attribute.value for name, attribute in mine.attributes.items()}
    assert values == {"size": 3, "rate": 0.5, "mode": "fast", "axes": (1, 2), "inner.on": True}
    assert compiled.attributes["custom_options"].value.values == (255,) * 9


def test_a_flex_op_has_tensorflow_s_attributes():
    node = graphdot.load(real("multi_add_flex.bin")).main.nodes[0]
    assert (node.op, node.attributes["T"].value) == ("FlexAddV2", "float32")


def test_a_delegate_s_program_is_not_printed(capsys):
    text = command(capsys, "text", real("face_detector_edgetpu.tflite"))[1]
    assert 'custom_op: "edgetpu-custom-op"' in text and len(text) < 10_000


def test_appended_files_are_listed(tmp_path):
    builder = building.convnet()
    builder.model.metadata = [table("Metadata", name="TFLITE_METADATA", buffer=builder.buffer(b"M001"))]
    file = io.BytesIO(builder.pack())
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("labels.txt", "cat\ndog")
    (tmp_path / "m.tflite").write_bytes(file.getvalue())
    model = graphdot.load(tmp_path / "m.tflite")
    assert model.metadata["Appended files"] == "labels.txt" and len(model.main) == 4


def test_inspect_lists_each_signature_under_its_own_names(tmp_path, capsys):
    output = command(capsys, "inspect", building.loop().save(tmp_path / "m.tflite"))[1]
    lines = [" ".join(line.split()) for line in output.splitlines()]
    assert "Signatures repeat, twice" in lines
    assert lines[lines.index("Inputs of repeat") + 1] == "start (x) float32 ?×4"
    assert lines[lines.index("Outputs of twice") + 1] == "result (twice) float32 ?"


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak of memory from /proc")
def test_buffers_past_2_gb_stay_on_disk(tmp_path):
    builder, size, start = ModelBuilder(), 5 << 28, 4096
    g = builder.subgraph("main")
    x = g.input("x", [1, 1 << 14])
    for n in range(2):
        builder.model.buffers.append(table("Buffer", offset=start + n * size, size=size))
        matrix = g.tensor(f"w{n}", [5 << 12, 1 << 14], buffer=n + 1)
        g.table.outputs.append(g.op("FULLY_CONNECTED", [x, matrix], [g.tensor(f"y{n}", [1, 5 << 12])]))
    path = builder.save(tmp_path / "large.tflite")
    with path.open("r+b") as file:
        file.truncate(start + 2 * size)
    code = """
import sys, graphdot
assert not graphdot.check(sys.argv[1], shapes=True) and graphdot.render(sys.argv[1]).dot
status = open("/proc/self/status").read()
print(graphdot.costs(sys.argv[1]).total.weight_bytes, status.split("VmHWM:")[1].split()[0])
"""
    weight_bytes, peak_kilobytes = map(int, python(code, path).split())
    assert weight_bytes == 2 * size and peak_kilobytes < 300_000


def test_it_needs_neither_tensorflow_nor_litert(tmp_path):
    code = """
import sys
sys.modules.update(tensorflow=None, ai_edge_litert=None)
from graphdot.cli.main import main
for path, output in zip(sys.argv[2:], ["y", "add"]):
    statuses = [main([name, path]) for name in ("inspect", "check", "text")]
    statuses.append(main(["extract", path, "--outputs", output, "--force", "-o", sys.argv[1]]))
    assert statuses == [0] * 4
"""
    python(
        code,
        tmp_path / "part.tflite",
        building.loop().save(tmp_path / "m.tflite"),
        real("multi_add_flex.bin"),
    )


def test_another_format_loads_only_the_manifest():
    code = """
import sys, graphdot
graphdot.render(sys.argv[1]).dot
print([name for name in sys.modules if "dialects.tflite." in name or name == "flatbuffers"])
"""
    assert python(code, ROOT / "examples" / "convnet.onnx") == "['graphdot.dialects.tflite.manifest']"


@pytest.mark.parametrize("style", ["default", "scopes", "devices", "tensors"])
def test_each_style_draws_every_op(style, tmp_path):
    svg = graphdot.render(building.convnet().save(tmp_path / "m.tflite"), style=style, collapse="none").svg
    assert all(op in svg or name in svg for op, name in [("CONV_2D", "Conv2D"), ("SOFTMAX", "scores")])
