"""Weights compared by value, and a comparison as a reviewer reads it."""

import re
from collections import Counter

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import graphdot
from graphdot.analysis.diff.compare import compare
from graphdot.drawing.diff import draw_diff
from graphdot.drawing.options import RenderOptions
from graphdot.ir.analysis import Analysis
from graphdot.view.diff.regions import arrange
from graphdot.view.diff.search import search_both
from tests.support.files import case
from tests.support.fusions import blocks
from tests.support.models import floats, onnx_model, run_onnx

W = floats(600, 600)


def dense(weights, *before, name="w"):
    nodes = [*before, helper.make_node("MatMul", ["x", name], ["y"], "dense")]
    return onnx_model(nodes, {"x": [1, 600]}, {"y": [1, 600]}, weights, opset=21)


def test_a_nan_a_rescale_and_an_overflow_read_differently():
    old, bad, scaled = dense({"w": W}), W.copy(), W * np.float32(1 + 1e-6)
    bad[-1, -1] = np.nan
    assert graphdot.diff(old, dense({"w": bad})).weights == [("w", 0, 0, 1)]
    assert graphdot.diff(old, dense({"w": scaled})).weights[0].max_error == np.abs(scaled - W).max()
    half = W.astype(np.float16)
    sound = graphdot.diff(old, dense({"w": half}))
    assert (sound.weights[0].max_error, sound.weights[0].non_finite) == (np.abs(half - W).max(), 0)
    half[3] = np.inf
    assert "! w: float32 → float16, 600 NaN or infinite values" in str(graphdot.diff(old, dense({"w": half})))


@pytest.mark.parametrize(
    ("shape", "settings"), [((), {}), ((600,), {"axis": 0}), ((600, 6), {"block_size": 100})]
)
def test_a_quantized_weight_s_error_is_that_of_the_runtime_s_values(shape, settings):
    scales = np.float32(0.04) + np.abs(floats(*shape)) / 100
    integers = np.round(W / 0.05).astype(np.int8)
    stored = {"q": integers, "s": np.float32(scales), "z": np.ones(shape, np.int8)}
    new = dense(stored, helper.make_node("DequantizeLinear", ["q", "s", "z"], ["r"], **settings), name="r")
    (real,) = run_onnx(new, {"x": floats(1, 600)}, ["r"])
    (found,) = graphdot.diff(dense({"w": W}), new).weights
    assert found.max_error == pytest.approx(np.abs(real - W).max(), rel=1e-4)


def test_a_quantized_op_is_said_to_have_become_so():
    found = graphdot.diff(case("classifier.onnx"), case("classifier_quantized.onnx"))
    stored = {
        w.name: numpy_helper.to_array(w)
        for w in onnx.load(case("classifier_quantized.onnx")).graph.initializer
    }
    assert "Conv became QLinearConv" in str(found) and "Conv became QLinearConv" in found.markdown()
    assert 0 < found.weights[0].max_error <= stored["w_scale"].max() / 2 * 1.001


def test_swapped_inputs_are_a_difference_and_come_first():
    add = [helper.make_node("Sub", ["a", "b"], ["y"])]
    found = graphdot.diff(
        *(onnx_model(add, dict.fromkeys(order, (1,)), {"y": [1]}) for order in ("ab", "ba"))
    )
    assert found and found.breaks_callers and found.json()["signature"] == found.signature
    assert str(found).startswith("Signature\n! the order of the inputs: a, b → b, a (breaks callers)")


def test_a_fusion_in_every_layer_is_said_and_drawn_once():
    models = [graphdot.load(blocks(fused=fused)) for fused in (False, True)]
    text = str(graphdot.diff(*models))
    assert "5 ops became Gelu ×6, in layer.0 … layer.5" in text and len(text.splitlines()) < 20
    assert re.search(r"ops +36 +12", text)
    comparison = compare(*models)
    closed = [unit for unit, _ in arrange(comparison, RenderOptions()).walk() if not unit.children]
    counts = Counter(change.status for unit in closed for item in unit.items for change in item.changes)
    assert counts == Counter(change.status for change in comparison.changes)
    assert "layer.1 … layer.5 ×5" in [unit.title for unit in closed]
    hits = search_both(comparison, Analysis(models[1]), "op:Erf", 100)["hits"]
    boxes = draw_diff(comparison, RenderOptions.from_python(reveal=[hits[-1]["key"]])).index()["boxes"]
    assert len(hits) == 6 and hits[-1]["key"] in [box["key"] for box in boxes]


def test_a_saved_model_s_changed_variable_is_named(tmp_path):
    tf = pytest.importorskip("tensorflow")
    module = tf.Module()
    module.kernel, module.bias = tf.Variable(floats(4, 4), name="kernel"), tf.Variable(floats(4), name="bias")
    serve = tf.function(lambda x: x @ module.kernel + module.bias).get_concrete_function(
        tf.TensorSpec([1, 4])
    )
    tf.saved_model.save(module, tmp_path / "old", serve)
    module.bias.assign_add([0, 0, 0.5, 0])
    tf.saved_model.save(module, tmp_path / "new", serve)
    found = graphdot.diff(tmp_path / "old", tmp_path / "new")
    assert (found.changed, found.renamed) == (["bias"], [])
    assert found.weights[0].max_error == pytest.approx(0.5)
