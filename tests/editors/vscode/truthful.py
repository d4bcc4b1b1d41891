"""The preview shows nothing old as new, and offers nothing that leads nowhere."""

import re
import struct

import numpy as np
import pytest
from onnx import helper
from playwright.sync_api import expect

from tests.support.editors import ROOT
from tests.support.files import shared
from tests.support.models import onnx_model
from tests.support.samples import node, placeholder


def _weighted(value):
    add = helper.make_node("Add", ["x", "w"], ["y"], "add")
    weights = {"w": np.full(40, value, np.float32)}
    return onnx_model([add], {"x": [40]}, {"y": [40]}, weights).SerializeToString()


def _export(window, preview, path, kind):
    preview.button("Export").click()
    preview.button(f"Export as {kind.upper()}…").click()
    target = path.with_suffix(f".{kind}")
    window.accept_path(target)
    window.until(target.exists)
    return target.read_bytes()


def test_what_was_read_follows_the_file_and_a_stale_picture_is_marked(window):
    path = window.write("overwritten.onnx", _weighted(1.5))
    preview = window.preview(path).settled().go_to("w")
    preview.button("Read the first values").click()
    values = preview.details.get_by_role("region", name="Values")
    expect(values).to_contain_text("1.5, 1.5")
    preview.button("Weights").click()
    least = preview.frame.get_by_role("dialog", name="Weights").locator("td.min")
    expect(least).to_have_text("1.5")
    path.write_bytes(_weighted(2.5))
    expect(values).to_contain_text("2.5, 2.5")
    expect(least).to_have_text("2.5")
    preview.button("Weights").click()

    path.write_bytes(_weighted(2.5)[:60])
    preview.button("Dismiss").click()
    expect(preview.banners).to_be_empty()
    assert b">Add<" in _export(window, preview, path, "svg")
    preview.button("Out of date").click()
    expect(preview.banners).to_contain_text("last good picture")
    path.write_bytes(_weighted(3.5))
    expect(values).to_contain_text("3.5, 3.5")
    expect(preview.button("Out of date")).to_be_hidden()


def test_an_export_is_the_picture_on_show_with_its_legend(window):
    chain = "".join(node(f"n{at + 1}", "Relu", f"n{at}") for at in range(20))
    path = window.write("exported.pbtxt", placeholder("n0", 2) + chain)
    preview = window.preview(path).settled()
    preview.set_option("Style", "tensors")
    assert struct.unpack(">I", _export(window, preview, path, "png")[20:24])[0] > 2 * 672
    preview.set_option("Style", "default")
    window.go_to(1)
    window.type(placeholder("unsaved", 2))
    svg = _export(window, preview, path, "svg")
    assert (b"<title>n0" in svg, b">activation<" in svg, b"unsaved" in svg) == (True, True, False)


def test_shapes_arrive_without_moving_a_box(window):
    path = window.write("still.onnx", (ROOT / "examples" / "convnet.onnx").read_bytes())
    preview = window.preview(path).settled()
    # Each picture is measured as it is put on show, since the first may not stay for long.
    preview.canvas.evaluate(
        """canvas => new MutationObserver(() => (window.seen ??= []).push({
            text: canvas.textContent,
            tops: [...canvas.querySelectorAll('.node.box')].map(box => box.getBoundingClientRect().y),
        })).observe(canvas.firstChild, {childList: true})"""
    )
    before = preview.boxes.evaluate_all("boxes => boxes.map(box => box.getBoundingClientRect().y)")
    path.write_bytes(path.read_bytes().replace(b"batch", b"count"))
    expect(preview.box("/stem/Relu")).to_contain_text("count×8×28×28")
    for picture in preview.canvas.evaluate("() => window.seen"):
        assert picture["tops"] == pytest.approx(before, abs=1)


def test_no_dead_end_is_offered(window):
    labels = window.write("label_map.pbtxt", 'item { id: 1 name: "cat" }\n')
    window.open(labels)
    window.command("GraphDot: Preview")
    notice = window.preview_of(labels).placeholder
    expect(notice).to_contain_text(re.compile(r"^label_map\.pbtxtIt is no graph(?!.*label_map\.pbtxt)"))
    expect(notice.get_by_role("button")).to_have_count(0)
    window.close_editors()

    program = window.write("read_only.pt2", (shared("models") / "pytorch/decoder.pt2").read_bytes())
    window.open(program)
    preview = window.preview_of(program).settled().go_to("embedding")
    expect(preview.details.get_by_role("button", name="Upstream")).to_be_visible()
    expect(preview.details.get_by_role("button", name=re.compile("Extract|Edit"))).to_have_count(0)
    preview.selected.click(button="right")
    expect(preview.frame.get_by_role("menuitem")).to_have_text(["Show Upstream", "Show Downstream"])
    window.page.keyboard.press("Escape")

    preview.button("View options").click()
    wanted = preview.frame.get_by_role("textbox", name="Filter")
    wanted.fill("(")
    wanted.press("Enter")
    expect(preview.frame.get_by_role("dialog").get_by_role("alert")).to_contain_text("regular expression")
    wanted.fill("nothing")
    wanted.press("Enter")
    expect(preview.placeholder).to_contain_text("matches the filter “nothing”")
    expect(wanted).to_be_focused()
    window.page.keyboard.press("Escape")
    preview.button("Clear the filter").click()
    expect(preview.box("tokens")).to_be_visible()
    expect(preview.banners).to_be_empty()
