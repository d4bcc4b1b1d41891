"""Keras models in VS Code."""

from playwright.sync_api import expect

from tests.dialects.keras.support import NESTED, SEQUENTIAL


def test_keras_opens_on_a_click_and_follows_the_file(window):
    # The explorer holds only the rows in sight, so the name sorts before those of earlier tests.
    model = window.write("0_clicked.keras", NESTED.read_bytes())
    window.click_in_explorer(model.name)
    preview = window.preview_of(model).settled()
    expect(preview.box("left")).to_contain_text("f32 ?×6×3")
    preview.search("op:BatchNormalization").first.click()
    expect(preview.details).to_contain_text("moving_variance")
    window.write("saved.tmp", SEQUENTIAL.read_bytes()).replace(model)
    expect(preview.box("conv")).to_contain_text("?×6×6×4")
    model.write_bytes(NESTED.read_bytes()[:1000])
    expect(preview.banners).to_contain_text("last good picture")


def test_keras_h5_is_offered_the_preview_and_the_text(window):
    model = window.write("0_offered.h5", SEQUENTIAL.read_bytes())
    window.click_in_explorer(model.name)
    expect(window.page.get_by_text("is either binary or uses an unsupported")).to_be_visible()
    window.choose_from_explorer(model.name, "Preview")
    expect(window.preview_of(model).settled().box("conv")).to_contain_text("3×3×1×4")
    window.close_editors()

    window.choose_from_explorer(model.name, "Open as Text")
    expect(window.text).to_contain_text("keras {")
    window.wait_for_server()
    window.find("MaxPooling2D")
    window.command("Show or Focus Hover")
    expect(window.hover_card).to_contain_text("The maximum of each window")
