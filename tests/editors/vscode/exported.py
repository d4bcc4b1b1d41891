"""A program that torch.export saved, in VS Code."""

from playwright.sync_api import expect

from tests.dialects.torch_export.support import exported


def test_pt2_opens_on_a_click_and_as_text(window):
    # The explorer holds only the rows in sight, so the name sorts before those of earlier tests.
    model = window.write("0_exported.pt2", exported("llama_2_13").read_bytes())
    window.click_in_explorer(model.name)
    preview = window.preview_of(model).settled()
    expect(preview.box("logits")).to_contain_text("×100")
    preview.search("op:linear").first.click()
    expect(preview.details).to_contain_text("model.layers.0.self_attn.q_proj.weight")

    window.choose_from_explorer(model.name, "Open as Text")
    expect(window.text).to_contain_text("torch_export {")
    window.wait_for_server()
    window.find("aten.embedding.default")
    window.command("Show or Focus Hover")
    expect(window.hover_card).to_contain_text("Picks the rows")
    window.page.keyboard.press("Escape")
