"""The table of weights and a weight's histogram, in a real VS Code."""

import numpy as np
import onnx
from onnx import helper
from playwright.sync_api import expect

from tests.support.editors import ROOT
from tests.support.models import floats, onnx_model


def suspect_model(scale=1):
    broken = floats(16, 16, seed=1)
    broken[3, 4] = np.nan
    first = floats(64, 16) * scale
    weights = {"first": first, "broken": broken, "gain": floats(16) * 1e6, "spare": first}
    nodes = [
        helper.make_node("MatMul", ["x", "first"], ["a"], "project"),
        helper.make_node("MatMul", ["a", "broken"], ["b"], "mix"),
        helper.make_node("Mul", ["b", "gain"], ["y"], "amplify"),
    ]
    return onnx_model(nodes, {"x": [1, 64]}, {"y": [1, 16]}, weights).SerializeToString()


def test_the_table_of_weights_sorts_and_leads_to_a_histogram(window):
    path = window.write("suspect.onnx", suspect_model())
    preview = window.preview(path).settled()
    preview.button("Weights").click()
    table = preview.frame.get_by_role("dialog", name="Weights")
    names = table.locator("td.name")
    expect(names).to_have_text(["broken", "gain", "spare", "first"])
    expect(table.locator("td.notes")).to_contain_text(["1 NaN", "float16", "unused; same as first", ""])
    window.page.screenshot(path=ROOT / ".cache" / "screenshots" / "weights.png")
    table.get_by_role("button", name="Size").click()
    expect(names).to_have_text(["first", "spare", "broken", "gain"])
    table.get_by_role("button", name="Size").click()
    expect(names).to_have_text(["gain", "broken", "first", "spare"])
    table.get_by_role("button", name="first").click()
    expect(table).to_be_hidden()
    expect(preview.selected).to_have_attribute("data-label", "first")
    histogram = preview.details.get_by_role("img", name="Histogram")
    expect(histogram).to_have_accessible_name(f"Histogram from {floats(64, 16).min():.4g} to 3.066")
    window.page.screenshot(path=ROOT / ".cache" / "screenshots" / "histogram.png")
    path.write_bytes(suspect_model(scale=2))
    expect(histogram).to_have_accessible_name(f"Histogram from {2 * floats(64, 16).min():.4g} to 6.132")


def test_reading_weights_shows_progress_and_can_be_cancelled(window):
    model = onnx_model([helper.make_node("Add", ["x", "w"], ["y"])], {"x": [1]}, {"y": None})
    size = 1 << 36
    weight = model.graph.initializer.add(name="w", data_type=onnx.TensorProto.FLOAT, dims=[size // 4])
    weight.data_location = onnx.TensorProto.EXTERNAL
    weight.external_data.add(key="location", value="vast.data")
    # Most file systems do not store these zeros.
    with window.write("vast.data", b"").open("r+b") as file:
        file.truncate(size)
    preview = window.preview(window.write("vast.onnx", model.SerializeToString())).settled()
    preview.button("Weights").click()
    table = preview.frame.get_by_role("dialog", name="Weights")
    expect(table.locator("progress:not([value='0'])")).to_be_visible()
    table.get_by_role("button", name="Cancel").click()
    expect(table).to_be_hidden()
    (window.folder / "vast.data").unlink()
