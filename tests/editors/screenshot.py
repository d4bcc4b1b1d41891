"""Takes editor.png and source.png of docs/images in a real VS Code: `python -m tests.editors.screenshot`."""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from tests.support.code_server import CodeServer
from tests.support.editors import ROOT, packaged_extension
from tests.support.window import position_of

SETTINGS = {
    "breadcrumbs.enabled": False,
    "editor.lightbulb.enabled": "off",
    "editor.occurrencesHighlight": "off",
    "editor.stickyScroll.enabled": False,
    "workbench.activityBar.location": "hidden",
    "workbench.colorTheme": "Default Dark Modern",
}


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(ROOT / "examples", Path(scratch) / "examples"))
        model = folder / "convnet.pbtxt"
        editor = CodeServer(Path(scratch) / "profile", sys.executable, SETTINGS).install(packaged_extension())
        with editor, editor.window(folder, size=(1200, 760), scale=1.5) as window:
            window.command("View: Toggle Primary Side Bar Visibility")
            preview = window.preview(model).settled()
            hover = window.hover(*position_of(model.read_text(), 'name: "stem/Con|v2D"'))
            expect(hover).to_contain_text("28×28×8")
            expect(preview.selected).to_be_in_viewport()
            window.page.screenshot(path=ROOT / "docs" / "images" / "editor.png")
            window.close_editors()
            shapes_in_python(window)


def shapes_in_python(window):
    window.page.set_viewport_size({"width": 1560, "height": 800})
    preview = window.preview(window.folder / "decoder.onnx").settled()
    preview.go_to("node_embedding").button("Go to Source").click()
    expect(window.active_tab).to_contain_text("decoder.py")
    preview.button("Close details").click()
    preview.search("")
    window.page.mouse.move(window.page.locator(".editor-group-container").last.bounding_box()["x"], 400)
    window.page.mouse.down()
    window.page.mouse.move(500, 400, steps=3)
    window.page.mouse.up()
    window.page.mouse.move(900, 400)
    for _ in range(4):
        window.page.mouse.wheel(0, -120)
    window.text.locator(".view-line", has_text="self.mlp(self.between").click(position={"x": 170, "y": 8})
    window.command("Show or Focus Hover")
    expect(window.hover_card).to_contain_text("FLOPs")
    expect(preview.frame.locator(".of-line").first).to_be_in_viewport()
    window.page.screenshot(path=ROOT / "docs" / "images" / "source.png")


if __name__ == "__main__":
    main()
