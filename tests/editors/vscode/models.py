"""A binary model in VS Code: the preview as its editor, and the gestures that explore it."""

import os
import random
import re
import signal

import onnx
import pytest
from onnx import helper
from playwright.sync_api import expect

from tests.support.editors import ROOT

CONVNET = (ROOT / "examples" / "convnet.onnx").read_bytes()
RECURRENT = (ROOT / "examples" / "recurrent.onnx").read_bytes()
# A GraphDef of one Placeholder named x, and a SavedModel around it.
GRAPH_DEF = b"\n\x10\n\x01x\x12\x0bPlaceholder"
SAVED_MODEL = b"\x08\x01\x12\x1d\n\x07\x22\x05serve\x12\x12" + GRAPH_DEF


@pytest.fixture
def model(window, request):
    return window.write(f"{request.node.name}.onnx", CONVNET)


@pytest.fixture
def preview(window, model):
    return window.preview(model).settled()


def test_details_have_links_values_and_documentation(preview):
    preview.box("/stem/Conv").click()
    for fact in ("kernel_shape", "8×28×28", "convolution"):
        expect(preview.details).to_contain_text(fact)
    neighbours = preview.frame.locator(".neighbour").evaluate_all("all => all.map(box => box.dataset.label)")
    assert sorted(neighbours) == ["/stem/Relu", "image"]

    preview.details.get_by_role("button", name="stem.weight").click()
    expect(preview.selected).to_have_attribute("data-label", "stem.weight")
    preview.button("Read the first values").click()
    first = float(preview.details.locator("code").inner_text().split(",")[0])
    weight = onnx.numpy_helper.to_array(onnx.load_from_string(CONVNET).graph.initializer[0])
    assert first == pytest.approx(weight.flat[0], rel=1e-3)


def test_a_model_that_is_overwritten_is_drawn_again(window, model, preview):
    window.write("exported.tmp", RECURRENT).replace(model)
    expect(preview.box("normalize")).to_have_count(1)
    model.write_bytes(CONVNET[:1000])
    expect(preview.banners).to_contain_text("last good picture")
    expect(preview.box("normalize")).to_have_count(1)
    model.write_bytes(CONVNET)
    expect(preview.box("/stem/Conv")).to_have_count(1)
    expect(preview.banners).to_be_empty()


def test_a_frozen_graph_and_a_saved_model_folder(window):
    expect(window.preview(window.write("frozen.pb", GRAPH_DEF)).box("x")).to_be_visible()
    folder = window.write("exported/saved_model.pb", SAVED_MODEL).parent
    window.write("notes/todo.txt", "")
    window.choose_from_explorer("exported", "Preview")
    expect(window.preview_of(folder).box("x")).to_be_visible()
    expect(window.explorer_menu("notes").filter(has_text="Open as Text")).to_have_count(0)


def test_open_as_text_says_what_it_needs(window):
    window.command("GraphDot: Open as Text")
    expect(window.notification("Open a binary model first")).to_be_visible()
    window.clear_notifications()


def test_a_file_that_is_no_model_gets_a_message(window):
    pointer = window.write(
        "pointer.pb", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
    )
    window.open(pointer)
    preview = window.preview_of(pointer)
    expect(preview.placeholder).to_contain_text("Git LFS")
    preview.button("Open in the text editor").click()
    expect(window.text).to_contain_text("sha256")


def test_a_group_closes_and_opens_in_place(preview):
    place = preview.place(preview.open_group("stem"))
    preview.open_group("stem").locator("text").first.click()
    expect(preview.box("/stem/Conv")).to_have_count(0)
    assert preview.place(preview.box("stem")) == pytest.approx(place, abs=2)
    preview.box("stem").click()
    expect(preview.box("/stem/Conv")).to_be_in_viewport()
    assert preview.place(preview.open_group("stem")) == pytest.approx(place, abs=2)


def test_search_opens_the_way_to_a_hit(preview):
    preview.button("View options").click()
    preview.button("Close all").click()
    expect(preview.box("block")).to_have_count(1)
    preview.page.keyboard.press("Escape")
    expect(preview.search("op:Conv")).to_have_count(3)
    preview.go_to("/block/conv2/Conv")
    expect(preview.selected).to_have_attribute("data-label", "/block/conv2/Conv")
    expect(preview.selected).to_be_in_viewport()
    expect(preview.box("stem")).to_have_count(1)


def test_tracing_shows_a_part_of_the_graph(preview):
    everything = preview.labels()
    preview.box("/stem/Relu").click()
    preview.button("Upstream").click()
    expect(preview.banners).to_contain_text("Upstream of /stem/Relu")
    assert sorted(preview.labels()) == ["/stem/Conv", "/stem/Relu", "image"]
    preview.frame.get_by_role("combobox", name="Depth").select_option("1")
    expect(preview.box("image")).to_have_count(0)
    preview.button("Show the whole graph").click()
    expect(preview.boxes).to_have_count(len(everything))

    preview.button("Upstream").click()
    expect(preview.box("/head/Gemm")).to_have_count(0)
    expect(preview.go_to("/head/Gemm").selected).to_be_in_viewport()
    expect(preview.banners).to_be_empty()


def test_the_keyboard_walks_the_graph(preview):
    preview.canvas.focus()
    for key, label in [("ArrowDown", "image"), ("ArrowDown", "/stem/Conv"), ("Backspace", "stem")]:
        preview.page.keyboard.press(key)
        expect(preview.selected).to_have_attribute("data-label", label)
    expect(preview.box("stem")).to_have_css("outline-style", "dashed")
    preview.page.keyboard.press("Enter")
    expect(preview.open_group("stem")).to_have_count(1)
    preview.page.keyboard.press("Escape")
    expect(preview.selected).to_have_count(0)

    # The second key comes before the server has described what the first one selected.
    preview.canvas.evaluate(
        "on => ['ArrowDown', ' '].forEach(key => on.dispatchEvent(new KeyboardEvent('keydown', {key})))"
    )
    expect(preview.details).to_be_visible()


def test_the_minimap_moves_the_picture(preview):
    preview.button("Zoom in").click()
    expect(preview.box("probabilities")).not_to_be_in_viewport()
    minimap = preview.frame.locator(".minimap")
    size = minimap.bounding_box()
    minimap.click(position={"x": size["width"] / 2, "y": size["height"] - 5})
    expect(preview.box("probabilities")).to_be_in_viewport()


def test_subgraphs_are_entered_and_left(window):
    preview = window.preview(window.write("recurrent.onnx", RECURRENT)).settled()
    loop = preview.frame.locator('.box[data-label="recur"]')
    was_open = "cluster" in loop.get_attribute("class")
    loop.locator("text").first.click()
    expect(preview.box("mix")).to_have_count(0 if was_open else 1)

    chooser = preview.frame.get_by_role("combobox", name="Graph")
    chooser.select_option(label=chooser.locator("option", has_text="then_branch").text_content())
    expect(preview.box("normalize")).to_have_count(0)
    expect(preview.box("halve")).to_be_in_viewport()
    crumbs = preview.frame.get_by_role("navigation").get_by_role("button")
    expect(crumbs).to_have_count(2)
    crumbs.first.click()
    expect(preview.box("normalize")).to_have_count(1)


def test_problems_are_listed_and_lead_to_their_node(window):
    broken = onnx.load_from_string(CONVNET)
    next(node for node in broken.graph.node if node.op_type == "Gemm").input[0] = "nowhere"
    preview = window.preview(window.write("broken.onnx", broken.SerializeToString())).settled()
    preview.button("Problems").click()
    preview.frame.get_by_role("dialog").get_by_role("button", name="nowhere").click()
    expect(preview.selected).to_have_attribute("data-label", "/head/Gemm")
    expect(preview.details).to_contain_text("unknown-input")


def test_export(window, model, preview):
    def export(kind, start):
        preview.button("Export").click()
        preview.button(f"Export as {kind}…").click()
        target = model.with_suffix(f".{kind.lower()}")
        window.accept_path(target)
        window.until(lambda: target.exists() and start in target.read_bytes()[:400])

    export("SVG", b"<svg")
    export("PNG", b"\x89PNG")
    export("DOT", b"digraph")

    notes = window.write(f"{model.stem}.svg", "no picture")
    preview.button("Export").click()
    preview.button("Export as SVG…").click()
    window.accept_path(notes)
    expect(window.page.locator(".quick-input-widget")).to_contain_text("already exists")
    window.page.locator(".quick-input-widget").get_by_role("button", name="OK").click()
    window.until(lambda: b"<svg" in notes.read_bytes())


def test_open_as_text_has_hover_and_follows_the_file(window, model, preview):
    window.page.locator(".editor-actions").get_by_role("button", name="Open as Text").click()
    expect(window.text).to_contain_text("graph {")
    window.find("stem/Conv")
    window.command("Show or Focus Hover")
    expect(window.hover_card).to_contain_text("kernel_shape")
    window.go_to(1)
    model.write_bytes(RECURRENT)
    expect(window.text).to_contain_text("Loop")


def test_pins_and_the_picture_come_back_after_a_crash(window, code_server, preview):
    preview.button("Pin input shapes").click()
    preview.frame.get_by_label("image", exact=True).fill("1,2")
    preview.button("Pin").click()
    expect(preview.frame.get_by_role("alert")).to_contain_text("rank 4")
    preview.frame.get_by_label("image", exact=True).fill("")
    preview.frame.get_by_label("Dimensions").fill("batch=7")
    preview.button("Pin").click()
    expect(preview.box("/stem/Relu")).to_contain_text("7×8×28×28")

    preview.settled().box("/stem/Relu").evaluate("box => box.classList.add('before-crash')")
    [server] = code_server.language_servers()
    os.kill(server, signal.SIGKILL)
    expect(preview.frame.locator(".before-crash")).to_have_count(0)
    expect(preview.box("/stem/Relu")).to_contain_text("7×8×28×28")
    window.wait_for_server()


def test_the_view_survives_a_tab_switch_and_a_reload(window, model, preview):
    preview.open_group("stem").locator("text").first.click()
    expect(preview.box("stem")).to_have_count(1)
    preview.button("Zoom in").click()
    preview.box("/pool/MaxPool").click()
    expect(preview.details).to_be_visible()

    def switch_to(path):
        window.page.get_by_role("tab", name=re.compile(f"^{path.name}")).click()
        expect(window.active_tab).to_contain_text(path.name)

    def check(again):
        expect(again.settled().selected).to_have_attribute("data-label", "/pool/MaxPool")
        expect(again.details).to_contain_text("strides")
        expect(again.box("stem")).to_have_count(1)
        expect(again.zoom).to_have_text("125%")
        assert again.place(again.selected) == pytest.approx(place, abs=2)

    text = window.write("beside.onnxtxt", '<opset_import: ["": 18]> g (float x) => (y) { y = Neg(x) }')
    window.preview(text)
    switch_to(model)
    # The editor is narrower now, so the picture has moved to keep the selection in sight.
    narrow = window.preview_of(model).settled()
    window.until(lambda: narrow.place(narrow.selected)[0] < narrow.canvas.bounding_box()["width"] - 50)
    place = narrow.place(narrow.selected)
    window.open(text)
    switch_to(model)
    check(window.preview_of(model))
    window.reload()
    check(window.preview_of(model))
    expect(window.preview_of(text).box("x")).to_be_visible()


def test_a_slow_layout_can_be_cancelled(window):
    # Each node reads two earlier ones at random, which makes more crossings than Graphviz can soon undo.
    pick = random.Random(0).randrange
    nodes = [
        helper.make_node("Add", [f"v{pick(i)}", f"v{pick(i)}"], [f"v{i}"], f"g{i // 40}/n{i}")
        for i in range(1, 1500)
    ]
    first = helper.make_tensor_value_info("v0", onnx.TensorProto.FLOAT, [1])
    tangle = helper.make_model(helper.make_graph(nodes, "tangle", [first], []))
    window.configure({"graphdot.preview.options": {"shapes": "off", "deadline": 600, "collapse": "all"}})
    preview = window.preview(window.write("tangle.onnx", tangle.SerializeToString()))
    preview.button("View options").click()
    expect(preview.frame.get_by_role("textbox", name="Collapse")).to_have_value("all")
    before = preview.drawn().labels()
    preview.button("Open all").click()
    preview.button("Cancel").click()
    assert preview.drawn().labels() == before
    preview.button("View options").click()
    expect(preview.frame.get_by_role("textbox", name="Collapse")).to_have_value("all")
