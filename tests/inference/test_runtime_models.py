"""Whole models that ONNX Runtime is tested with, or that its tools write."""

import random

import numpy as np
import onnx
import pytest
from onnxruntime import quantization
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, RuntimeException
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

from benchmarks.shape_coverage import agreement_with_runs
from graphdot.analysis.analyse import analyse
from graphdot.analysis.checks.run import check
from graphdot.inference.pins import Pins
from graphdot.reading.read import read_message, read_path
from tests.support.files import case, shared
from tests.support.runtime import ones, session, unknown_in_a_run, with_every_output

FAILURES = (Fail, InvalidArgument, RuntimeException)
SIZES = ({"N": 2, "H": 8}, {"N": 3, "H": 13})


def test_its_test_models(inferrer):
    folder = shared("onnxruntime")
    tensors, problems = agreement_with_runs(inferrer, folder)
    assert tensors["wrong"] == 0
    assert tensors["exact"] >= 0.99 * tensors.total() > 0
    assert [p.message for found in problems.values() for p in found if p.code == "unknown-op"] == []
    # Some load, and cannot run.
    for name in (name for name, found in problems.items() if any(p.severity == "error" for p in found)):
        model = onnx.load(folder / name)
        named = {dim.dim_param: 1 for value in model.graph.input for dim in value.type.tensor_type.shape.dim}
        runner = session(model)
        with pytest.raises(FAILURES):
            runner.run(None, ones(model, named))


@pytest.mark.parametrize(
    ("name", "pins", "tensor", "described"),
    [
        ("classifier_quantized.onnx", {}, "p_quantized", "1×4×1×1"),
        ("nbits.onnx", {}, "y", "float32 batch×seq×32"),
        ("gqa.onnx", {}, "qk", "float32 1×4×3×3"),
        ("gqa.onnx", {}, "nk", "float32 1×2×3×16"),
        ("resize_scale_dynamic.onnx", {"x": "1,1,10,10"}, "r", "float32 1×1×7×7"),
    ],
)
def test_cases(inferrer, name, pins, tensor, described):
    analysis = analyse(read_path(case(name)), pins=Pins.parse(pins, {}), inferrer=inferrer)
    value = analysis.model.main.resolve(analysis.model.parse_ref(tensor))
    assert (
        analysis.output_types(analysis.model.main, value.producer)[value.port].describe().endswith(described)
    )
    assert list(analysis.problems) == []


def network():
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["" : 21]>
        g (float[N,16,H,8] x, int64[N] ids) => (float[N,32] y) {
            a = Conv<pads=[1,1,1,1]>(x, filters) b = Relu(a) c = Add(b, x) d = Sigmoid(c) e = Mul(c, d)
            f = Concat<axis=1>(e, b) g = MaxPool<kernel_shape=[2,2], strides=[2,2], ceil_mode=1>(f)
            h = AveragePool<kernel_shape=[2,2]>(g) i = LeakyRelu(h) j = GlobalAveragePool(i) k = Flatten(j)
            l = Gemm(k, dense, bias) m = Gather(table, ids) n = Add(l, m) o = MatMul(n, last)
            p = Add(o, shift) y = Softmax(p) }""")
    shapes = {"filters": (16, 16, 3, 3), "dense": (32, 32), "last": (32, 32), "table": (4, 32)}
    shapes |= {"bias": (32,), "shift": (32,)}
    rng = np.random.default_rng(0)
    for name, shape in shapes.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(rng.random(shape, np.float32), name))
    return model


class Samples(quantization.CalibrationDataReader):
    def __init__(self):
        self._feeds = iter([ones(network(), SIZES[0])])

    def get_next(self):
        return next(self._feeds, None)


def quantised(how, folder):
    source, target = folder / "source.onnx", folder / "quantised.onnx"
    onnx.save(network(), source)
    if how == "nbits":
        quantizer = MatMulNBitsQuantizer(network(), block_size=16, op_types_to_quantize=("MatMul", "Gather"))
        quantizer.process()
        return quantizer.model.model
    if how == "dynamic":
        quantization.quantize_dynamic(source, target, weight_type=quantization.QuantType.QUInt8)
    else:
        form, unsigned = quantization.QuantFormat[how], quantization.QuantType.QUInt8
        quantization.quantize_static(source, target, Samples(), form, activation_type=unsigned)
    return onnx.load(target)


@pytest.mark.parametrize("how", ["", "QOperator", "QDQ", "dynamic", "nbits"])
def test_what_the_quantizer_and_the_optimizer_write(inferrer, tmp_path, how):
    models = [quantised(how, tmp_path) if how else network()]
    for level in (2, 99):
        session(models[0], level, save_to=tmp_path / "optimised.onnx")
        models.append(onnx.load(tmp_path / "optimised.onnx"))
    assert any(node.domain for node in models[-1].graph.node)
    for model in models:
        assert list(check(read_message(model))) == []
        assert unknown_in_a_run(inferrer, model, *SIZES) == set()


def constant(name, dtype, value):
    if isinstance(value, list):
        return f"{name} = Constant<value = {dtype}[{len(value)}] {{{str(value)[1:-1]}}}>() "
    return f"{name} = Constant<value = {dtype} {{{value}}}>() "


def window(rng, kernel):
    padding = f"pads=[{rng.randrange(kernel)},{rng.randrange(kernel)}]"
    padding = rng.choice(
        [padding, padding, 'auto_pad="VALID"', 'auto_pad="SAME_UPPER"', 'auto_pad="SAME_LOWER"']
    )
    return (
        f"kernel_shape=[{kernel}], strides=[{rng.randint(1, 4)}], dilations=[{rng.randint(1, 2)}], {padding}"
    )


def pooling(rng):
    op = rng.choice(["MaxPool", "AveragePool", "LpPool"])
    return f"y = {op}<{window(rng, rng.randint(1, 4))}, ceil_mode={rng.randint(0, 1)}>(x)"


def convolution(rng):
    kernel = rng.randint(1, 4)
    op = rng.choice(["Conv<", "ConvTranspose<", "ConvTranspose<output_padding=[1], "])
    weights = constant("s", "int64", [2, 2, kernel]) + "w = ConstantOfShape(s) "
    return weights + f"y = {op}{window(rng, kernel)}>(x, w)"


def resizing(rng):
    return constant("s", "float", [1, 1, rng.randint(3, 29) / 10]) + "y = Resize(x, , s)"


def counting(rng):
    start, limit, step = rng.randint(0, 9) / 10, rng.randint(10, 39) / 10, rng.choice([0.1, 0.2, 0.7])
    bounds = constant("a", "float", start) + constant("b", "float", limit) + constant("c", "float", step)
    return bounds + "y = Range(a, b, c)"


def slicing(rng):
    end = rng.choice([rng.randint(-12, 12), 2**31 - 1, 2**63 - 1, 1 - 2**63])
    parts = {"a": rng.randint(-12, 12), "b": end, "c": 2, "d": rng.choice([1, 2, -1, -2])}
    return "".join(constant(name, "int64", [n]) for name, n in parts.items()) + "y = Slice(x, a, b, c, d)"


@pytest.mark.parametrize("body", [pooling, convolution, resizing, counting, slicing])
def test_sizes_are_the_kernels(inferrer, body):
    rng, ran = random.Random(0), 0
    for _ in range(100):
        head = f'<ir_version: 10, opset_import: ["" : {rng.choice([19, 22])}]> g (float[1,2,L] x) => ()'
        model, sizes = (
            onnx.parser.parse_model(f"{head} {{ {body(rng)} }}"),
            {"L": rng.choice([7, 10, 12, 20])},
        )
        try:
            session(with_every_output(model)).run(None, ones(model, sizes))
        except FAILURES:
            continue
        ran += 1
        assert unknown_in_a_run(inferrer, model, sizes, pinned=True) == set()
        unknown = unknown_in_a_run(inferrer, model, sizes)
        assert not unknown or body in (resizing, slicing)
    assert ran > 50
