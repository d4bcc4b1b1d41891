"""Sizes that are computed from named ones keep a formula, which holds in real runs."""

import itertools
import random

import pytest

from tests.support.runtime import unknown_in_a_run
from tests.support.shapes import Inferred, onnx_graph

HEAD = """(float[N,3,L] x, float[P] z) => (y) <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2},
    int64[1] back = {-1}, int64[1] end = {9223372036854775807}, float half = {0.5}, float four = {4},
    int64 step = {2}, int64 origin = {0}>"""
SIZES = "s = Shape(x) n = Shape<end=1>(x) l = Shape<start=2>(x) p = Shape(z) "
RUNS = [{"N": n, "L": length, "P": p} for n, length, p in itertools.product((1, 3), (1, 2, 5, 8), (1, 6))]


@pytest.mark.parametrize(
    ("body", "shape"),
    [
        ("y = ConstantOfShape(s)", "N×3×L"),
        ("c = Constant<value_floats=[1.0, 2.0]>() k = Shape(c) y = ConstantOfShape(k)", "2"),
        ("k = ReduceProd(s) y = ConstantOfShape(k)", "3*L*N"),
        ("k = Max(l, p) y = ConstantOfShape(k)", "max(L,P)"),
        ("m = Neg(l) h = Div(m, two) k = Neg(h) y = ConstantOfShape(k)", "L//2"),
        ("k = Mod(l, two) y = ConstantOfShape(k)", "L%2"),
        ("k = Concat<axis=0>(p, one, one, one) y = Expand(x, k)", "P×N×3×L"),
        ("k = Concat<axis=0>(p, one, two) y = Tile(x, k)", "N*P×3×2*L"),
        ("k = Concat<axis=0>(n, one, p) y = Resize(x, , , k)", "N×1×P"),
        ("k = Sub(l, one) parts = Concat<axis=0>(one, k) a, y = Split<axis=2>(x, parts)", "N×3×(L-1)"),
        ("k = Min(l, p) y, i = TopK(x, k)", "N×3×min(L,P)"),
        ("k = Squeeze(l) r = Range(origin, k, step) y = Cast<to=1>(r)", "ceil(L/2)"),
        ("f = Cast<to=1>(l) g = Mul(f, half) h = Floor(g) k = Cast<to=7>(h) y = ConstantOfShape(k)", "L//2"),
        (
            "f = Cast<to=1>(l) g = Div(f, four) h = Ceil(g) k = Cast<to=7>(h) y = ConstantOfShape(k)",
            "ceil(L/4)",
        ),
        ("k = Neg(p) y = Slice(x, k, end, two)", "N×3×min(L,P)"),
        ("k = Sub(l, one) y = Slice(x, k, end, two)", "N×3×1"),
        ("y = Slice(x, zero, end, two, two)", "N×3×ceil(L/2)"),
        ("c = Less(l, zero) k = Where(c, one, p) y = ConstantOfShape(k)", "P"),
        (
            "a = Slice(x, zero, l, two) w = Concat<axis=2>(x, x) b = Slice(w, l, end, two) y = Add(b, a)",
            "N×3×L",
        ),
        (
            """c = Greater(l, p) k = If(c) <then_branch = t () => (a) { a = Concat<axis=0>(n, l) },
            else_branch = e () => (b) { b = Concat<axis=0>(n, p) }> y = ConstantOfShape(k)""",
            "N×y_dim1",
        ),
    ],
)
def test_a_size_keeps_its_formula(inferrer, body, shape):
    model = onnx_graph(f"{HEAD} {{ {SIZES} {body} }}")
    assert Inferred(inferrer, model)["y"] == f"float32 {shape}"
    assert unknown_in_a_run(inferrer, model, *RUNS) == ({"y"} if "y_dim" in shape else set())


def test_an_unknown_integer_may_be_negative(inferrer):
    text = "(int64 k) => (y) <int64 zero = {0}, int64 one = {1}> { y = Range(k, zero, one) }"
    assert Inferred(inferrer, onnx_graph(text))["y"] == "int64 y_len"


def test_bounds_of_an_unknown_length_cost_only_the_axes_that_are_sliced(inferrer):
    text = "(float[N,3,8] x, int64[K] k) => (y) <int64[1] axes = {1}> { y = Slice(x, k, k, axes) }"
    assert Inferred(inferrer, onnx_graph(text))["y"] == "float32 N×y_dim1×8"


def test_a_scale_that_is_not_known_costs_only_its_own_axis(inferrer):
    text = "(float[N,3,8] x, float[1] k) => (y) <float[2] same = {1, 1}>"
    model = onnx_graph(text + "{ scales = Concat<axis=0>(same, k) y = Resize(x, , scales) }")
    assert Inferred(inferrer, model)["y"] == "float32 N×3×y_dim2"


def test_every_slice_of_a_named_axis_has_its_exact_length(inferrer):
    rng = random.Random(0)
    bounds = {f"k{n}": n - 4 for n in range(9)} | {"high": 2**63 - 1, "low": -(2**63)}
    steps = {"s1": 1, "s2": 2, "s3": 3, "r1": -1, "r2": -2}
    body = "".join(f"{name} = Constant<value_ints=[{n}]>() " for name, n in (bounds | steps).items())
    names = [*bounds, "l", "p", "minus"]
    body += "minus = Neg(p) y = Neg(x) " + " ".join(
        f"t{n} = Slice(x, {rng.choice(names)}, {rng.choice(names)}, two, {rng.choice(list(steps))})"
        for n in range(250)
    )
    assert unknown_in_a_run(inferrer, onnx_graph(f"{HEAD} {{ {SIZES} {body} }}"), *RUNS) == set()
