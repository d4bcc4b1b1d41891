"""Completion, inlay hints, quick fixes and rename in a real VS Code."""

from playwright.sync_api import expect

from tests.support.samples import node, placeholder
from tests.support.window import position_of

IMAGE = placeholder("image", 1, 4)
INPUT_COLUMN = node("a", "Relu", "¦").index("¦") + 1


def opened(window, name, text):
    path = window.write(name, text)
    window.open(path)
    window.wait_for_server()
    # The tab shows before the editor takes keys.
    expect(window.page.locator(".editor-instance .monaco-editor.focused")).to_be_visible()
    return path


def quick_fix(window, title):
    """Takes the first action, which must have this title and leave no error. Gives all that were offered."""
    window.command("Quick Fix...")
    actions = window.page.locator(".action-widget", has=window.page.locator(".monaco-list-row"))
    expect(actions.locator(".monaco-list-row.focused")).to_contain_text(title)
    offered = actions.inner_text()
    window.page.keyboard.press("Enter")
    expect(window.page.locator(".squiggly-error")).to_be_hidden()
    return offered


def test_typing_an_input_offers_the_values_with_their_shapes(window):
    path = opened(window, "completion.pbtxt", IMAGE + node("a", "Relu", ""))
    window.go_to(2, INPUT_COLUMN)
    window.page.keyboard.type("im")
    offered = window.page.locator(".suggest-widget .monaco-list-row.focused")
    expect(offered).to_contain_text("float32 1×4")
    window.page.keyboard.press("Tab")
    window.save()
    assert path.read_text() == IMAGE + node("a", "Relu", "image")


def test_inlay_hints_show_inferred_shapes_and_formal_names(window):
    opened(window, "hints.pbtxt", IMAGE + node("a", "Relu", "image") + node("b", "Identity", "a"))
    line = window.text.locator(".view-line", has_text="Relu")
    expect(line).to_contain_text("float32 1×4")
    expect(line).to_contain_text("features:")
    # Identity calls its input `input`, as the text does already.
    line = window.text.locator(".view-line", has_text="Identity")
    expect(line).to_contain_text("float32 1×4")
    assert line.inner_text().count("input:") == 1


def test_a_quick_fix_mends_a_misspelt_input_and_rename_follows_it(window):
    path = opened(window, "fix.pbtxt", IMAGE + node("a", "Relu", "imgae"))
    expect(window.page.locator(".squiggly-error")).to_be_visible()
    window.go_to(2, INPUT_COLUMN + 1)
    quick_fix(window, "Change to 'image'")

    window.command("Rename Symbol")
    field = window.page.locator(".rename-box input")
    expect(field).to_have_value("image")
    field.fill("pixels")
    field.press("Enter")
    expect(window.text).not_to_contain_text("image")
    window.save()
    assert path.read_text() == placeholder("pixels", 1, 4) + node("a", "Relu", "pixels")


def test_a_quick_fix_mends_the_case_of_a_choice(window):
    ones = "".join(
        f'attr {{ key: "{key}" value {{ list {{ i: [1, 1, 1, 1] }} }} }} ' for key in ("ksize", "strides")
    )
    padding = 'attr { key: "padding" value { s: "valid" } }\n'
    text = placeholder("x", 1, 4, 4, 1) + node("a", "MaxPool", "x", more=f"{ones}\n{padding}")
    path = opened(window, "choice.pbtxt", text)
    expect(window.page.locator(".squiggly-error")).to_be_visible()
    window.go_to(*position_of(text, '"va|lid"'))
    quick_fix(window, "Change to 'VALID'")
    window.save()
    assert path.read_text() == text.replace("valid", "VALID")


def test_a_missing_brace_stops_formatting_with_a_message_and_has_a_quick_fix(window):
    whole = IMAGE + 'node {\n  name: "a"\n  op: "NoOp"\n}\n' + node("b", "Relu", "image")
    path = opened(window, "brace.pbtxt", whole.replace("\n}\n", "\n"))
    expect(window.page.locator(".squiggly-error")).to_be_visible()
    window.command("Format Document")
    expect(window.notification("not formatted: mend line 2 first")).to_be_visible()
    window.clear_notifications()
    window.go_to(2, 2)
    assert "Remove" not in quick_fix(window, "Add the missing '}'")
    window.save()
    assert path.read_text() == whole


def test_an_onnxtxt_is_written_from_nothing_with_snippets(window):
    path = opened(window, "new.onnxtxt", "")
    keyboard, offered = window.page.keyboard, window.page.locator(".suggest-widget .monaco-list-row.focused")
    keyboard.type("mo")
    keyboard.press("Control+Space")
    expect(offered).to_contain_text("a header and a graph")
    for _ in range(4):
        keyboard.press("Tab")
    keyboard.type("Relu")
    keyboard.press("Control+Space")
    expect(offered).to_contain_text("a whole node")
    keyboard.press("Tab")
    # The name of the output is also the start of several ops' names.
    keyboard.type("T")
    keyboard.press("Control+Space")
    expect(window.page.locator(".suggest-widget")).to_contain_text("No suggestions")
    window.save()
    assert path.read_text().splitlines()[2].strip() == "T = Relu (X)"


def test_an_onnxtxt_offers_types_in_its_signature_and_help_with_whole_links(window):
    text = '<opset_import: ["": 18]>\ng (float[2] x, bo) => (y) {\n  y = Add(x, x)\n}\n'
    opened(window, "help.onnxtxt", text)
    window.go_to(*position_of(text, "bo|)"))
    window.page.keyboard.press("Control+Space")
    expect(window.page.locator(".suggest-widget .monaco-list-row.focused")).to_contain_text("bool")
    window.page.keyboard.press("Tab")
    window.type("[2] mask")
    link = window.hover(*position_of(text, "A|dd")).locator('a[data-href$="Broadcasting.md"]')
    expect(link).to_have_attribute("data-href", "https://github.com/onnx/onnx/blob/main/docs/Broadcasting.md")
