"""Takes docs/images/editor.png in a real VS Code: `python -m tests.editors.screenshot`."""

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


if __name__ == "__main__":
    main()
