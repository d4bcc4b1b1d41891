"""Completion, inlay hints, quick fixes and rename in a real VS Code."""

from playwright.sync_api import expect

from tests.support.samples import node, placeholder

IMAGE = placeholder("image", 1, 4)
INPUT_COLUMN = node("a", "Relu", "¦").index("¦") + 1


def opened(window, name, text):
    path = window.write(name, text)
    window.open(path)
    window.wait_for_server()
    return path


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
    opened(window, "hints.pbtxt", IMAGE + node("a", "Relu", "image"))
    line = window.text.locator(".view-line", has_text="Relu")
    expect(line).to_contain_text("float32 1×4")
    expect(line).to_contain_text("features:")


def test_a_quick_fix_mends_a_misspelt_input_and_rename_follows_it(window):
    path = opened(window, "fix.pbtxt", IMAGE + node("a", "Relu", "imgae"))
    expect(window.page.locator(".squiggly-error")).to_be_visible()
    window.go_to(2, INPUT_COLUMN + 1)
    window.command("Quick Fix...")
    expect(window.page.locator(".action-widget .monaco-list-row.focused")).to_contain_text(
        "Change to 'image'"
    )
    window.page.keyboard.press("Enter")
    expect(window.page.locator(".squiggly-error")).to_be_hidden()

    window.command("Rename Symbol")
    field = window.page.locator(".rename-box input")
    expect(field).to_have_value("image")
    field.fill("pixels")
    field.press("Enter")
    expect(window.text).not_to_contain_text("image")
    window.save()
    assert path.read_text() == placeholder("pixels", 1, 4) + node("a", "Relu", "pixels")


def test_a_missing_brace_stops_formatting_with_a_message_and_has_a_quick_fix(window):
    whole = IMAGE + 'node {\n  name: "a"\n  op: "NoOp"\n}\n' + node("b", "Relu", "image")
    path = opened(window, "brace.pbtxt", whole.replace("\n}\n", "\n"))
    expect(window.page.locator(".squiggly-error")).to_be_visible()
    window.command("Format Document")
    expect(window.notification("not formatted: mend line 2 first")).to_be_visible()
    window.clear_notifications()
    window.go_to(2, 2)
    window.command("Quick Fix...")
    actions = window.page.locator(".action-widget", has=window.page.locator(".monaco-list-row"))
    expect(actions.locator(".monaco-list-row.focused")).to_contain_text("Add the missing '}'")
    expect(actions).not_to_contain_text("Remove")
    window.page.keyboard.press("Enter")
    expect(window.page.locator(".squiggly-error")).to_be_hidden()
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
