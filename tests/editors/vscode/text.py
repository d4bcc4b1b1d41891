"""A text model in VS Code: hover, the preview beside it, and what happens as it is edited."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.editors import ROOT
from tests.support.window import position_of

CONVNET = (ROOT / "examples" / "convnet.pbtxt").read_text()
EXTRA_NODE = 'node { name: "extra" op: "Relu" input: "pool" }\n'


@pytest.fixture
def source(window, request):
    return window.write(f"{request.node.name}.pbtxt", CONVNET)


def test_hovering_an_input_describes_its_producer(window, source):
    window.open(source)
    window.wait_for_server()
    hover = window.hover(*position_of(CONVNET, 'input: "im|age"'))
    for fact in ("Placeholder", "float32", "28×28×1", "stem/Conv2D"):
        expect(hover).to_contain_text(fact)


def test_fields_and_strings_are_highlighted(window, source):
    window.open(source)
    tokens = window.text.locator(".view-line", has_text='"image"').first.locator("span > span")
    window.until(lambda: len(set(tokens.evaluate_all("all => all.map(token => token.className)"))) >= 3)


def test_the_key_binding_and_the_title_button_open_one_preview(window, source):
    window.open(source)
    window.go_to(1)
    window.page.keyboard.press("ControlOrMeta+k")
    window.page.keyboard.press("v")
    expect(window.preview_of(source).box("image")).to_be_in_viewport()
    window.page.locator(".editor-actions").get_by_role("button", name=re.compile("^Preview")).click()
    window.go_to(2)
    expect(window.page.get_by_role("tab", name=f"Preview {source.name}")).to_have_count(1)


def test_pan_zoom_and_fit(window, source):
    preview = window.preview(source).settled()
    expect(preview.zoom).to_have_text("100%")
    x, y = preview.place(preview.box("image"))
    preview.drag(30, -50)
    window.until(lambda: preview.place(preview.box("image")) == pytest.approx([x + 30, y - 50], abs=1))
    expect(preview.selected).to_have_count(0)
    preview.button("Zoom in").click()
    expect(preview.zoom).to_have_text("125%")
    expect(preview.box("probabilities")).not_to_be_in_viewport()
    preview.button("Fit").click()
    for end in ("image", "probabilities"):
        expect(preview.box(end)).to_be_in_viewport(ratio=0.99)


def test_a_narrow_preview_keeps_all_its_tools_in_reach(window, source):
    preview, size = window.preview(source), window.page.viewport_size
    window.page.set_viewport_size({**size, "width": 900})
    try:
        window.until(lambda: preview.canvas.bounding_box()["width"] < 340)
        expect(preview.button("Export")).to_be_in_viewport(ratio=0.99)
        window.page.screenshot(path=ROOT / ".cache" / "screenshots" / "narrow.png")
    finally:
        window.page.set_viewport_size(size)


def test_the_selection_and_the_cursor_follow_each_other(window, source):
    preview = window.preview(source).settled()
    preview.box("stem/Relu").click()
    window.page.locator(".editor-group-container .tab.active").first.click()
    line, _ = position_of(CONVNET, 'name: "|stem/Relu"')
    expect(window.cursor).to_contain_text(f"Ln {line},")

    line, column = position_of(CONVNET, 'op: "Mat|Mul"')
    window.go_to(line, column)
    expect(preview.selected).to_have_attribute("data-label", "head/MatMul")
    expect(preview.selected).to_be_in_viewport()
    # The picture's selection did not come back to move the cursor to the node's name.
    expect(window.cursor).to_have_text(f"Ln {line}, Col {column}")

    window.go_to(*position_of(CONVNET, 'name: "stem/k|ernel"'))
    expect(preview.selected).to_have_attribute("data-label", "stem/Conv2D")


def test_saving_draws_again_and_keeps_the_place(window, source):
    preview = window.preview(source).settled()
    preview.button("Zoom in").click()
    window.go_to(CONVNET.count("\n") + 1)
    window.type(EXTRA_NODE)
    # Once the hover knows the node, the server has had the edit, and has told the preview of it.
    expect(window.hover(*position_of(CONVNET, 'name: "po|ol"'))).to_contain_text("extra")
    expect(preview.selected).to_have_attribute("data-label", "pool")
    expect(preview.box("extra")).to_have_count(0)
    place = preview.place(preview.box("pool"))
    window.save()
    expect(preview.box("extra")).to_have_count(1)
    expect(preview.settled().zoom).to_have_text("125%")
    assert preview.place(preview.box("pool")) == pytest.approx(place, abs=2)


def test_a_setting_draws_while_typing(window, source):
    window.configure({"graphdot.preview.renderWhileTyping": True, "graphdot.preview.rankdir": "LR"})
    preview = window.preview(source)
    window.until(lambda: preview.place(preview.box("pool"))[0] > preview.place(preview.box("image"))[0] + 300)
    window.go_to(1)
    window.type(EXTRA_NODE)
    expect(preview.box("extra")).to_have_count(1)


def test_broken_text_keeps_a_picture_and_names_the_line(window, source):
    preview = window.preview(source)
    line, column = position_of(CONVNET, '|  name: "pool"')
    window.go_to(line, column)
    window.type('  device: "unfinished\n')
    window.save()
    expect(preview.banners).to_contain_text(f"Line {line}")
    expect(preview.box("image")).to_have_count(1)

    window.page.keyboard.press("ControlOrMeta+a")
    window.type("{{{")
    window.save()
    expect(preview.banners).to_contain_text("last good picture")
    expect(preview.box("image")).to_have_count(1)


def test_an_open_text_that_changes_on_disk_is_drawn_again(window, source):
    preview = window.preview(source).settled()
    source.write_text(CONVNET + EXTRA_NODE)
    expect(preview.box("extra")).to_have_count(1)


def test_the_picture_follows_the_theme(window, source):
    outline = window.preview(source).box("pool").locator(".outline")

    def brightness():
        return sum(
            map(int, re.findall(r"\d+", outline.evaluate("shape => getComputedStyle(shape).fill") or "0"))
        )

    window.until(lambda: brightness() > 600)
    window.configure({"workbench.colorTheme": "Default Dark Modern"})
    window.until(lambda: 0 < brightness() < 250)
    window.configure({})
    window.until(lambda: brightness() > 600)


def test_the_toolbar_offers_the_options_of_the_style(window, source):
    preview = window.preview(source)
    preview.set_option("Colour by", "device")
    expect(preview.frame.locator(".legend").get_by_text("GPU:1")).to_be_visible()
    preview.set_option("Style", "scopes")
    expect(preview.box("stem/kernel/Assign")).to_have_count(1)

    preview.button("View options").click()
    expect(preview.frame.get_by_role("combobox", name="Colour by")).to_have_count(0)
    preview.frame.get_by_role("textbox", name="Collapse").fill("(")
    preview.page.keyboard.press("Enter")
    expect(preview.banners).to_contain_text("regular expression")
    expect(preview.box("stem/kernel/Assign")).to_have_count(1)


def test_names_stay_text(window):
    name = "<img src=x onerror=alert(1)>&amp;"
    source = window.write("markup.pbtxt", f'node {{ name: "{name}" op: "Placeholder" }}')
    preview = window.preview(source).go_to(name)
    expect(preview.selected).to_have_attribute("data-label", name)
    expect(preview.frame.locator("img")).to_have_count(0)
    assert not [error for error in window.console_errors if "style-src" in error or "img-src" in error]


def test_an_untitled_document_has_hover_and_a_preview(window):
    window.command("File: New Untitled Text File")
    window.command("Change Language Mode")
    window.quick_input.fill("Protobuf Text")
    window.pick("Protobuf Text")
    window.text.click()
    window.type('node { name: "x" op: "Placeholder" }')
    window.wait_for_server()
    expect(window.hover(1, 15)).to_contain_text("Placeholder")
    window.command("GraphDot: Preview")
    expect(window.preview_of(window.folder / "Untitled-1").box("x")).to_be_visible()


def test_a_text_previewed_from_the_explorer_takes_its_problems_along_when_it_closes(window):
    source = window.write("0_closed.pbtxt", CONVNET + EXTRA_NODE.replace("pool", "poool"))
    window.choose_from_explorer(source.name, "Preview")
    window.preview_of(source).drawn()
    window.command("Problems: Focus on Problems View")
    listed = window.page.locator(".markers-panel .label-name", has_text=source.name)
    expect(listed).to_be_visible()
    window.close_editors()
    expect(listed).to_be_hidden()
    window.command("View: Toggle Panel Visibility")


def test_a_text_too_large_to_sync_is_drawn_from_disk(window):
    weight = f'attr {{ key: "value" value {{ tensor {{ tensor_content: "{"w" * 51 * 1024**2}" }} }} }}'
    source = window.write("huge.pbtxt", f'{CONVNET}node {{ name: "w" op: "Const"\n{weight} }}')
    window.choose_from_explorer(source.name, "Preview")
    expect(window.preview_of(source).box("pool")).to_have_count(1)
    source.unlink()


def test_the_onnx_textual_syntax_is_tied_to_its_preview(window):
    text = '<opset_import: ["": 18]>\ng (float[2] x) => (float[2] y) {\n  t = Relu(x)\n  y = Neg(t)\n}\n'
    preview = window.preview(window.write("small.onnxtxt", text)).settled()
    preview.boxes.filter(has_text="Neg").first.dblclick()
    expect(window.cursor).to_contain_text("Ln 4,")
    expect(preview.details).to_contain_text("Neg")
