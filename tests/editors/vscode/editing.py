"""Editing a binary model in a real VS Code, from its picture and in its text."""

import re

import onnx
import pytest
from playwright.sync_api import expect

from tests.support.edited import classifier
from tests.support.models import floats, run_onnx

DIRTY = re.compile("dirty")


@pytest.fixture
def binary(window, request):
    model = classifier()
    model.graph.node[0].metadata_props.add(key="stack_trace", value='File "net.py", line 1\n' * 30)
    return window.write(f"{request.node.name[5:24]}.onnx", model.SerializeToString())


def choose(preview, label, title):
    preview.settled().box(label).click(button="right")
    preview.frame.get_by_role("menuitem", name=title, exact=True).click()


def answer(window, text, was=None):
    expect(window.quick_input).to_have_value(re.compile(".*") if was is None else was)
    window.quick_input.fill(text)
    window.quick_input.press("Enter")


def all_saved(window):
    expect(window.page.locator(".tab.dirty")).to_have_count(0)


def test_the_menu_edits_a_binary_and_undo_outlasts_a_save(window, binary):
    original, preview = binary.read_bytes(), window.preview(binary)
    choose(preview, "x", "Change Shape…")
    answer(window, "batch,3,4,4", was="1,3,4,4")
    expect(preview.box("y")).to_contain_text("batch×20")
    expect(window.active_tab).to_have_class(DIRTY)
    window.clear_notifications()
    choose(preview, "act", "Edit Attribute…")
    window.pick("alpha")
    answer(window, "0.5", was="0.25")
    expect(preview.box("act")).to_contain_text("0.5")
    choose(preview, "mix", "Remove")
    expect(preview.box("mix")).to_have_count(0)
    assert binary.read_bytes() == original
    window.save()
    all_saved(window)
    assert run_onnx(binary, {"x": floats(3, 3, 4, 4)})[0].shape == (3, 20)
    assert "w3" not in [tensor.name for tensor in onnx.load(binary).graph.initializer]

    window.command("Undo")
    expect(preview.box("mix")).to_be_visible()
    window.save()
    all_saved(window)
    assert onnx.load(binary).graph.initializer[4] == classifier().graph.initializer[4]
    window.command("Undo")
    expect(preview.box("act")).to_contain_text("0.25")
    window.command("Redo")
    expect(preview.box("act")).to_contain_text("0.5")
    all_saved(window)


def test_revert_and_save_as_leave_the_binary_alone(window, binary):
    original, preview = binary.read_bytes(), window.preview(binary)
    choose(preview, "act", "Mark as Output")
    expect(preview.box("r")).to_be_visible()
    window.command("File: Revert File")
    expect(preview.box("r")).to_have_count(0)
    all_saved(window)

    choose(preview, "x", "Rename…")
    answer(window, "image", was="x")
    expect(preview.box("image")).to_be_visible()
    window.command("File: Save As...")
    answer(window, str(copy := binary.with_name("a copy.onnx")), was=str(binary))
    expect(window.preview_of(copy).box("image")).to_be_visible()
    all_saved(window)
    assert binary.read_bytes() == original and run_onnx(copy, {"image": floats(1, 3, 4, 4)})


def test_the_text_of_a_binary_is_typed_in_and_nothing_is_lost(window, binary):
    original = binary.read_bytes()
    window.choose_from_explorer(binary.name, "Open as Text")
    expect(window.text).to_contain_text("metadata_props {")
    expect(window.text).not_to_contain_text("net.py")
    window.find("LeakyRelu")
    window.type('Elu"')
    window.page.keyboard.press("ControlOrMeta+s")
    expect(window.notification("of the text has an error")).to_be_visible()
    assert binary.read_bytes() == original
    window.page.keyboard.press("Backspace")
    window.clear_notifications()

    binary.write_bytes(original)
    window.command("File: Save")
    question = window.notification("The content of the file is newer")
    expect(question).to_be_visible()
    assert binary.read_bytes() == original
    question.get_by_role("button", name="Overwrite").click()
    all_saved(window)
    assert onnx.load(binary).graph.node[1].op_type == "Elu"

    window.command("File: Save As...")
    proposed = re.compile(r"\.onnx\.pbtxt$")
    answer(window, str(binary.with_name("second.onnx.pbtxt")), was=proposed)
    expect(window.active_tab).to_contain_text("second.onnx")
    assert binary.with_name("second.onnx").read_bytes() == binary.read_bytes()


def test_unsaved_edits_outlast_a_reload(window, code_server, binary):
    choose(window.preview(binary), "dropout", "Remove")
    expect(window.page.locator(".tab.dirty")).to_have_count(2)
    # In a browser, VS Code cannot hold a reload back until its backups are written.
    backups = code_server.home / "data" / "User" / "Backups"
    window.until(
        lambda: sum(binary.name.encode() in p.read_bytes() for p in backups.rglob("*") if p.is_file()) == 2
    )
    window.reload()
    preview = window.preview_of(binary)
    expect(preview.box("act")).to_be_visible()
    expect(preview.box("dropout")).to_have_count(0)
    expect(window.active_tab).to_have_class(DIRTY)
    window.command("File: Save")
    all_saved(window)
    assert len(onnx.load(binary).graph.node) == 7


def test_the_menu_edits_the_text_of_a_text_model(window):
    text = '<ir_version: 9, opset_import: ["" : 18]>\n'
    text += "g (float[1,4] x) => (float[1,4] y) {\n  y = Neg (x) # mine\n}\n"
    path = window.write("menu.onnxtxt", text)
    preview = window.preview(path)
    choose(preview, "x", "Change Shape…")
    answer(window, "n,4", was="1,4")
    expect(window.text).to_contain_text("(float[n,4] y)")
    expect(preview.box("x")).to_contain_text("n×4")
    window.go_to(1)
    window.save()
    assert path.read_text() == text.replace("[1,", "[n,")
