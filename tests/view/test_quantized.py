"""Quantization shows on edges and weights. The models are quantized by ONNX Runtime's own tool."""

import itertools

import numpy as np
import onnx
import pytest
from onnxruntime import quantization

from graphdot.analysis.analyse import analyse
from graphdot.drawing.themes import THEMES
from graphdot.reading.read import read_path
from tests.support.networks import Network
from tests.support.pictures import Parsed

OCHRE = THEMES["light"].categories["quantization"]


class Samples(quantization.CalibrationDataReader):
    def __init__(self):
        self._left = [{"x": np.random.default_rng(0).normal(size=(2, 8)).astype(np.float32)}]

    def get_next(self):
        return self._left.pop() if self._left else None


def quantized(folder, how, **options):
    net = Network("none")
    x = net.op("MatMul", [net.input("x", ["batch", 8]), net.weight((8, 16))], name="first")
    x = net.op("Erf", [x], name="between")
    x = net.op("MatMul", [x, net.weight((16, 4))], name="second")
    net.output(net.op("MatMul", [x, net.weight((4, 2))], name="third", output="y"))
    onnx.save(net.proto(), folder / "float.onnx")
    paths = folder / "float.onnx", folder / "quantized.onnx"
    if how == "dynamic":
        quantization.quantize_dynamic(*paths, **options)
    else:
        quantization.quantize_static(*paths, Samples(), quant_format=quantization.QuantFormat[how], **options)
    return analyse(read_path(paths[1]))


def plain(label):
    return label.removesuffix("_quant")


def in_floats(picture):
    return [plain(label) for label in picture.labels("op") if "in floats" in picture.lines(label)]


@pytest.mark.parametrize("how", ["QDQ", "QOperator", "dynamic"])
def test_quantizers_have_no_boxes_and_the_flow_is_the_float_models(tmp_path, how):
    picture = Parsed(quantized(tmp_path, how))
    edges = {(plain(source), plain(target)): look for (source, target), look in picture.edges().items()}
    chain = ["x", "first", "between", "second", "third", "y"]
    assert set(edges) == set(itertools.pairwise(chain))
    assert edges["second", "third"]["color"] == OCHRE
    (first,) = [label for label in picture.labels("op") if plain(label) == "first"]
    assert any(line.endswith("i8 8×16") for line in picture.lines(first))


@pytest.mark.parametrize(
    ("how", "excluded", "expected"),
    [
        ("QOperator", [], ["between"]),
        ("QOperator", ["third"], ["between", "third"]),
        ("QDQ", ["third"], ["third"]),
        ("dynamic", [], []),
        ("dynamic", ["second"], ["second"]),
    ],
)
def test_what_falls_back_to_floats_stands_out(tmp_path, how, excluded, expected):
    assert sorted(in_floats(Parsed(quantized(tmp_path, how, nodes_to_exclude=excluded)))) == expected


def test_a_float_model_marks_nothing(tmp_path):
    quantized(tmp_path, "dynamic")
    picture = Parsed(analyse(read_path(tmp_path / "float.onnx")))
    assert not in_floats(picture)
    assert OCHRE not in picture.drawing.dot


def test_a_quantizer_can_be_unfolded(tmp_path):
    analysis = quantized(tmp_path, "QDQ")
    graph = analysis.model.main
    pair = [node for node in graph.nodes if node.name in ("x_QuantizeLinear", "x_DequantizeLinear")]
    revealed = Parsed(analysis, reveal=[graph.keys[pair[0]]])
    assert {("x", "x_QuantizeLinear"), ("x_QuantizeLinear", "first")} <= set(revealed.edges())
    assert {node.name for node in pair} <= set(Parsed(analysis, collapse="none").labels("op"))


def test_a_quantized_embedding_does_not_make_dynamic_quantization_static(tmp_path):
    net = Network("none")
    x = net.op("Gather", [net.weight((20, 8)), net.input("x", [3], onnx.TensorProto.INT64)])
    x = net.op("Erf", [x])
    net.output(net.op("MatMul", [x, net.weight((8, 4))]))
    onnx.save(net.proto(), tmp_path / "float.onnx")
    quantization.quantize_dynamic(tmp_path / "float.onnx", tmp_path / "quantized.onnx")
    analysis = analyse(read_path(tmp_path / "quantized.onnx"))
    assert "DequantizeLinear" in {node.op for node in analysis.model.main.nodes}
    assert "in floats" not in Parsed(analysis).drawing.dot
