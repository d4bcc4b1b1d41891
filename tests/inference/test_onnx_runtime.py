"""Inferred shapes against those that ONNX Runtime computes, for several sizes of the input."""

import numpy as np
import onnx_ir
import onnxruntime
import pytest
from onnx import parser

from tests.support.shapes import Inferred

HEAD = """<ir_version: 9, opset_import: ["" : 18, "com.microsoft" : 1]> g (float[N,2,L] x) => (y)
<float[2,2,3] w = {1,1,1,1,1,1,1,1,1,1,1,1}, float s = {0.5}, uint8 z = {0},
 int64 two = {2}, int64 four = {4},
 int64[1] zero = {0}, int64[1] one = {1}, int64[1] last = {2}, int64[1] twenty = {20},
 uint8[2,1] u = {1,1}>"""
QUANTISED = "t = Transpose<perm=[0,2,1]>(x) q = QuantizeLinear(t, s, z) "
LENGTH = "n = Shape<start=2>(x) "

CASES = [
    ('y = com.microsoft.FusedConv<activation="Relu", pads=[2,2]>(x, w)', "float32 N×2×(L+2)"),
    ('t = Flatten(x) y = com.microsoft.FusedGemm<transB=1, activation="Relu">(t, t)', "float32 N×N"),
    (QUANTISED + "y = com.microsoft.DynamicQuantizeMatMul(t, u, s)", "float32 N×L×1"),
    (QUANTISED + "y = com.microsoft.MatMulIntegerToFloat(q, u, s, s)", "float32 N×L×1"),
    (QUANTISED + "y = com.microsoft.QLinearAdd(z, s, z, q, s, z, s, z)", "uint8 N×L×2"),
    (QUANTISED + "y = com.microsoft.QLinearSigmoid(q, s, z, s, z)", "uint8 N×L×2"),
    (QUANTISED + "f = Flatten<axis=2>(q) y = com.microsoft.QGemm(f, s, z, u, s, z)", "float32 L*N×1"),
    (QUANTISED + "f = Flatten<axis=2>(q) y = com.microsoft.QGemm(f, s, z, u, s, z, , s, z)", "uint8 L*N×1"),
    ("t = Flatten(x) y = STFT(t, two, , four)", "float32 N×(L-1)×3×2"),
    (LENGTH + "end = Sub(n, twenty) y = Slice(x, zero, end, last)", "float32 N×2×?"),
    (LENGTH + "end = Sub(n, one) y = Slice(x, zero, end, last)", "float32 N×2×(L-1)"),
    ("k = Constant<value_floats=[1.0, 1.0, 0.7]>() y = Resize(x, , k)", "float32 N×2×7*L//10"),
    ("k = Constant<value_floats=[0.33333334]>() y = Resize<axes=[2]>(x, , k)", "float32 N×2×L//3"),
    ("k = Constant<value_floats=[1.0, 2.0, 2.0]>() y = Resize(x, , k)", "float32 N×4×2*L"),
    (LENGTH + "p = Concat<axis=0>(zero, one, n, zero, zero, one) y = Pad(x, p)", "float32 N×3×(2*L+1)"),
    (LENGTH + "p = Concat<axis=0>(n, n) y = Pad(x, p, , last)", "float32 N×2×3*L"),
    # PyTorch lists pads in pairs, the last axis first, and exports the way to ONNX's order.
    (
        LENGTH + "a = Concat<axis=0>(n, one, zero, one, zero, zero) pairs = Constant<value_ints=[-1, 2]>() "
        "back = Constant<value_ints=[-1]>() start = Constant<value_ints=[-9]>() b = Reshape(a, pairs) "
        "c = Slice(b, back, start, zero, back) d = Transpose(c) e = Reshape(d, back) p = Cast<to=7>(e) "
        "y = Pad(x, p)",
        "float32 N×3×(2*L+1)",
    ),
]


@pytest.mark.parametrize(("body", "described"), CASES)
def test_shapes_agree_with_a_run(inferrer, body, described):
    model = parser.parse_model(f"{HEAD} {{ {body} }}")
    inferred = Inferred(inferrer, model)
    assert (inferred["y"], inferred.problems) == (described, [])
    (stated,) = inferred.result.types[inferred.model.main.node("y")]
    session = onnxruntime.InferenceSession(model.SerializeToString())
    for length in (6, 10, 13, 30):
        (y,) = session.run(None, {"x": np.ones((3, 2, length), "float32")})
        assert stated.dtype == y.dtype.name
        for dim, size in zip(stated.shape, y.shape, strict=True):
            known = onnx_ir.SymbolicDim(dim).evaluate({"N": 3, "L": length}) if isinstance(dim, str) else dim
            assert known in (None, size)
