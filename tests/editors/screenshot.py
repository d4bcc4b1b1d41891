"""Takes screenshots in a real VS Code: `python -m tests.editors.screenshot [manual|tour]`."""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from tests.editors.vscode.analysis import edited
from tests.support.code_server import CodeServer
from tests.support.editors import ROOT, packaged_extension
from tests.support.git import commit
from tests.support.window import position_of

SETTINGS = {
    "breadcrumbs.enabled": False,
    "editor.lightbulb.enabled": "off",
    "editor.occurrencesHighlight": "off",
    "editor.stickyScroll.enabled": False,
    "workbench.activityBar.location": "hidden",
    "workbench.colorTheme": "Default Dark Modern",
}
TOUR = ROOT / "vscode-client" / "media" / "tour"
MISSPELT = """<opset_import: ["": 18]>
net (
  float[N,1,28,28] x,
  float[8,1,3,3] w
) => (y) {
  c = Conv (x, w)
  relu = Relu (c)
  y = Flatten (rleu)
}
"""


def main(sets):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(ROOT / "examples", Path(scratch) / "examples"))
        editor = CodeServer(Path(scratch) / "profile", sys.executable, SETTINGS).install(packaged_extension())
        with editor:
            if "manual" in sets:
                with editor.window(folder, size=(1200, 760), scale=1.5) as window:
                    window.command("View: Toggle Primary Side Bar Visibility")
                    text_and_preview(window)
                    shapes_in_python(window)
            if "tour" in sets:
                # The walkthrough shows them some 500 pixels wide, so a larger window would not be legible.
                with editor.window(folder, size=(800, 640)) as window:
                    window.command("View: Toggle Primary Side Bar Visibility")
                    commit(folder)
                    window.write("convnet.onnx", edited())
                    for theme in ("light", "dark"):
                        tour(window, theme)


def tour(window, theme):
    def take(name):
        window.page.mouse.move(0, 0)
        window.page.locator(".part.editor").screenshot(path=TOUR / f"{name}-{theme}.png")
        window.close_editors()

    window.configure(
        {
            "workbench.colorTheme": f"Default {theme.title()} Modern",
            "graphdot.preview.minimap": False,
            "editor.hover.above": False,
            "editor.lineNumbers": "off",
            "editor.wordWrap": "on",
        }
    )
    preview = window.preview(window.folder / "decoder.onnx").settled()
    preview.go_to("node_embedding").search("")
    preview.canvas.focus()
    preview.drag(-70, 0)
    take("picture")

    size = window.page.viewport_size
    window.page.set_viewport_size({**size, "width": 960})
    window.preview(window.write("net.onnxtxt", MISSPELT)).settled()
    expect(window.hover(*position_of(MISSPELT, "rl|eu"))).to_contain_text("did you mean")
    take("text")
    window.page.set_viewport_size(size)

    model = window.folder / "convnet.onnx"
    window.preview(model)
    window.command("GraphDot: Compare with Git HEAD")
    expect(window.preview_of(model, "Changes in").drawn().frame.locator(".review")).to_contain_text("Tanh")
    take("changes")


def text_and_preview(window):
    model = window.folder / "convnet.pbtxt"
    preview = window.preview(model).settled()
    hover = window.hover(*position_of(model.read_text(), 'name: "stem/Con|v2D"'))
    expect(hover).to_contain_text("28×28×8")
    expect(preview.selected).to_be_in_viewport()
    window.page.screenshot(path=ROOT / "docs" / "images" / "editor.png")
    window.close_editors()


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
    main(sys.argv[1:] or ["manual", "tour"])
