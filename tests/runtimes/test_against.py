"""A model against its changed, optimized, half-precision and quantized copies."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper
from onnxruntime import quantization
from onnxruntime.transformers.float16 import convert_float_to_float16

import graphdot
from tests.support.models import floats, renamed_onnx, run_onnx
from tests.support.runs import model_of, run_json

LAYERS = """g (float[1, 3, 16, 16] x) => (float[1, 8, 10, 10] y) {
  [conv1] a = Conv(x, w1) [norm] n = BatchNormalization(a, scale, shift, shift, scale) [relu1] b = Relu(n)
  [conv2] c = Conv(b, w2) [relu2] d = Relu(c) [mul] t = Mul(d, factor) [conv3] y = Conv(t, w3) }"""


def layers(factor=2):
    weights = {
        "w1": floats(8, 3, 3, 3),
        "w2": floats(8, 8, 3, 3, seed=1) / 8,
        "w3": floats(8, 8, 3, 3, seed=2) / 8,
    }
    return model_of(LAYERS, **weights, scale=abs(floats(8)) + 1, shift=floats(8), factor=np.float32(factor))


@pytest.fixture
def original(tmp_path):
    onnx.save(layers(), tmp_path / "float.onnx")
    return tmp_path / "float.onnx"


def optimized(path, level):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel(level)
    options.optimized_model_filepath = str(path.with_name("optimized.onnx"))
    onnxruntime.InferenceSession(path, options)
    return path.with_name("optimized.onnx")


def quantized(path, form):
    class Samples(quantization.CalibrationDataReader):
        left = iter(np.random.default_rng(0).random((20, 1, 3, 16, 16), np.float32))

        def get_next(self):
            return next(({"x": sample} for sample in self.left), None)

    target, unsigned = path.with_name("quantized.onnx"), quantization.QuantType.QUInt8
    quantization.quantize_static(
        optimized(path, 1), target, Samples(), form, activation_type=unsigned, weight_type=unsigned
    )
    return onnx.load(target)


def test_the_first_divergence_is_found_whatever_the_names(capsys, original, tmp_path):
    onnx.save(renamed_onnx(layers(3), seed=0, reuse=False), tmp_path / "other.onnx")
    x = floats(1, 3, 16, 16)
    np.save(tmp_path / "x.npy", x)
    status, run = run_json(
        capsys, original, "--against", tmp_path / "other.onnx", "--input", tmp_path / "x.npy"
    )
    (t,) = run_onnx(layers(), {"x": x}, ["t"])
    found = run["firstDivergence"]
    assert (status, found["node"], found["tensor"], run["against"]["ranking"]) == (1, "mul", "t", ["mul"])
    assert [found["maxError"], found["cosine"], found["relativeError"]] == pytest.approx(
        [t.max() / 2, 1, 1 / 3], 1e-4
    )
    assert graphdot.run(original, against=tmp_path / "other.onnx", tolerance=0.5, times=False).ok


def test_an_optimized_copy_agrees_either_way_round(original):
    fused = optimized(original, 2)
    for own, other, tensors in ((original, fused, {"b", "d", "y"}), (fused, original, {"b", "d", "y"})):
        run = graphdot.run(own, against=other, times=False)
        assert run.ok and tensors <= {each["tensor"] for each in run.against["tensors"]}
        assert max(each["relativeError"] for each in run.against["tensors"]) < 1e-5


def test_half_precision_passes_until_it_overflows():
    run = graphdot.run(layers(), against=convert_float_to_float16(layers()), times=False)
    assert run.ok and 1e-5 < run.against["tensors"][-1]["relativeError"] < 1e-2
    run = graphdot.run(
        convert_float_to_float16(layers(1e4), max_finite_val=6e4),
        {"x": np.float16(floats(1, 3, 16, 16) * 9)},
        against=layers(1e4),
        times=False,
    )
    assert run.first_non_finite["node"] == run.first_divergence["node"] == "mul"


@pytest.mark.parametrize("form", list(quantization.QuantFormat))
def test_the_node_with_a_bad_scale_ranks_first(original, form):
    model = quantized(original, form)
    sound = graphdot.run(model, against=original, times=False)
    assert sound.ok and any(
        sound.tensors[each["tensor"]]["dtype"] == "uint8" for each in sound.against["tensors"]
    )
    scale = next(each for each in model.graph.initializer if each.name in ("c_scale", "d_scale"))
    scale.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(scale) / np.float32(8), scale.name))
    culprit = "d_QuantizeLinear" if form == quantization.QuantFormat.QDQ else "conv2_quant"
    for own, other, node in ((model, original, culprit), (original, model, "conv2")):
        run = graphdot.run(own, against=other, times=False)
        assert run.first_divergence["node"] == run.against["ranking"][0] == node


def test_outputs_of_other_shapes_diverge_and_a_failing_other_is_named(tmp_path):
    graph = "g (float[2, 3] x) => (float[?, ?] y) { [reshape] y = Reshape(x, s) }"
    tall, wide, broken = (model_of(graph, s=np.int64(shape)) for shape in ([6, 1], [1, 6], [5, 5]))
    assert graphdot.run(tall, against=wide, times=False).first_divergence["otherShape"] == [1, 6]
    with pytest.raises(graphdot.GraphDotError, match="the other model fails at 'reshape'"):
        graphdot.run(tall, against=broken)
