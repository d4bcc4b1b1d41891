"""Running a model in a real VS Code, and colouring its picture by a table."""

import numpy as np
from playwright.sync_api import expect

from tests.support.runs import HEADER, WITH_NAN, model_of

CHAIN = """g (float[1, 8] x) => (float[1, 8] y) {
  [shift] s = Add(x, one)
  [scale] m = Mul(s, factor)
  [tanh] y = Tanh(m)
}"""


def test_a_run_leads_to_the_birth_of_a_nan_until_the_model_changes(window):
    path = window.write("nan.onnx", model_of(WITH_NAN).SerializeToString())
    preview = window.preview(path).settled()
    window.command("GraphDot: Run Model")
    preview.banners.get_by_role("button", name="log").click()
    expect(preview.selected).to_contain_text("Log")
    expect(preview.details).to_contain_text("8 not finite")

    path.write_bytes(model_of(WITH_NAN.replace("Sub", "Add")).SerializeToString())
    expect(preview.banners).to_contain_text("stale")
    preview.banners.get_by_role("button", name="Run again").click()
    expect(preview.banners).to_be_empty()
    preview.button("Run").click()
    expect(preview.frame.locator(".measured tr").first).to_be_visible()


def test_a_run_against_another_model_names_where_they_part(window):
    ours, theirs = (
        window.write(name, model_of(CHAIN, factor=np.float32(factor)).SerializeToString())
        for name, factor in (("ours.onnx", 0.1), ("theirs.onnx", 0.2))
    )
    preview = window.preview(ours).settled()
    window.command("GraphDot: Run Model Against…")
    window.choose_file(theirs)
    expect(preview.banners.get_by_role("button", name="scale")).to_be_visible()


def test_a_table_colours_the_picture_and_lists_its_nodes(window):
    path = window.write("tabled.onnx", model_of(CHAIN, factor=np.float32(1)).SerializeToString())
    table = window.write("times.csv", "node;ms\nshift;1,5\ntanh;7,25\n<b>gone</b>;3\n")
    preview = window.preview(path).settled()
    window.command("GraphDot: Colour by Node Data…")
    window.choose_file(table)
    expect(preview.box("tanh")).to_contain_text("7.25")
    expect(preview.banners).to_contain_text("<b>gone</b>")
    preview.button("Run").click()
    expect(preview.frame.locator(".measured td.name")).to_have_text(["tanh", "shift"])
    preview.button("Clear").click()
    expect(preview.box("tanh")).not_to_contain_text("7.25")


def test_the_setting_asks_the_runtime_whether_it_would_load(window):
    window.open(window.write("tan.onnxtxt", HEADER + "g (double[2] x) => (double[2] y) {\n  y = Tan(x)\n}"))
    window.wait_for_server()
    window.configure({"graphdot.diagnostics.runtimes": ["onnxruntime"]})
    expect(window.page.locator(".squiggly-error")).to_be_visible()
    expect(window.hover(3, 8)).to_contain_text("ONNX Runtime")
