"""From a node to the Python that made it, and back, in VS Code."""

import re
import shutil

import onnx
import pytest
from playwright.sync_api import expect

from tests.support.files import ROOT

SOURCE = (ROOT / "examples" / "decoder.py").read_text(encoding="utf-8")


@pytest.fixture
def project(window):
    """Each test has the only `decoder.py` of the workspace."""
    yield window.folder / "linked"
    window.close_editors()
    shutil.rmtree(window.folder / "linked")


def open_decoder(window, name, source=SOURCE):
    window.write("linked/decoder.py", source)
    model = window.write(f"linked/{name}.onnx", (ROOT / "examples" / "decoder.onnx").read_bytes())
    return model, window.preview(model).settled()


def line_with(window, text):
    return window.text.locator(".view-line", has_text=text)


def test_a_node_leads_to_its_line_and_a_line_to_its_nodes(window, project):
    model, preview = open_decoder(window, "both_ways", "# Two more\n# lines.\n" + SOURCE)
    preview.go_to("node_log_softmax")
    source = preview.details.get_by_role("region", name="Source")
    expect(source).to_contain_text("decoder.py:46")
    expect(source).to_contain_text("line 44 at the export")
    preview.button("Go to Source").click()
    expect(window.active_tab).to_contain_text("decoder.py")
    expect(window.cursor).to_contain_text("Ln 46")
    expect(preview.selected).to_be_in_viewport()
    expect(line_with(window, "log_softmax")).to_contain_text("batch×length×100")
    expect(preview.details.get_by_role("heading", level=2)).to_have_text("node_log_softmax")

    line_with(window, "self.embed(tokens)").click(position={"x": 90, "y": 8})
    expect(preview.selected).to_contain_text("Embedding")
    window.command("Show or Focus Hover")
    expect(window.hover_card).to_contain_text("3,200 parameters")
    window.page.keyboard.press("Escape")
    line_with(window, "log_softmax").click(position={"x": 90, "y": 8})
    expect(preview.frame.locator(".of-line")).to_have_count(2)

    exported = onnx.load(model)
    for value in [*exported.graph.input, *exported.graph.output, *exported.graph.value_info]:
        for dim in value.type.tensor_type.shape.dim:
            if dim.dim_param == "length":
                dim.dim_param = "steps"
    onnx.save(exported, model)
    expect(line_with(window, "log_softmax")).to_contain_text("batch×steps×100")

    window.configure({"graphdot.source.annotate": False})
    expect(line_with(window, "log_softmax")).not_to_contain_text("×")
    window.configure({})
    expect(line_with(window, "log_softmax")).to_contain_text("×100")
    window.page.locator(".tab", has_text=model.name).click(button="middle")
    expect(line_with(window, "log_softmax")).not_to_contain_text("×")


def test_it_asks_which_file_and_says_when_a_line_has_changed(window, project):
    changed = SOURCE.replace("log_softmax", "softmax")
    window.write("linked/copy/decoder.py", changed)
    _, preview = open_decoder(window, "asking", changed)
    preview.go_to("node_log_softmax")
    window.command("GraphDot: Go to Source")
    expect(window.quick_input).to_have_attribute("placeholder", re.compile("Which file"))
    # VS Code gives the preview the focus back a moment after the palette closes, at times after this opens.
    preview.canvas.focus()
    expect(window.quick_input).not_to_be_focused()
    window.pick("linked/copy/decoder.py")
    expect(window.notification("has changed since the export")).to_contain_text("line 44")
    window.clear_notifications()
    preview.go_to("node_embedding").button("Go to Source").click()
    expect(window.cursor).to_contain_text("Ln 41")
    expect(line_with(window, "self.embed(tokens)")).to_contain_text("batch×length×32")
    expect(line_with(window, "torch.softmax")).not_to_contain_text("×")


def test_a_closed_file_is_read_anew_though_vs_code_missed_its_change(window, project):
    window.configure({"files.watcherExclude": {"**/linked/**": True}})
    for source, line in [(SOURCE, 44), ("# Two more\n# lines.\n" + SOURCE, 46)]:
        _, preview = open_decoder(window, f"unwatched_{line}", source)
        expect(preview.go_to("node_log_softmax").details).to_contain_text(f"decoder.py:{line}")
        preview.button("Go to Source").click()
        expect(window.cursor).to_contain_text(f"Ln {line}")
        window.close_editors()
