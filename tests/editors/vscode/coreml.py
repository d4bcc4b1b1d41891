"""Core ML models in VS Code."""

import shutil

from playwright.sync_api import expect

from tests.dialects.coreml.support import MODELS, WEIGHTS


def test_an_mlmodel_opens_on_a_click_and_follows_its_file(window):
    model = window.write("pets.mlmodel", (MODELS / "classifier.mlmodel").read_bytes())
    window.click_in_explorer(model.name)
    preview = window.preview_of(model).settled()
    preview.box("dense").click()
    expect(preview.details).to_contain_text("transposed weight")
    model.write_bytes((MODELS / "table.mlmodel").read_bytes())
    expect(preview.box("dense")).to_contain_text("3-bit palette")


def test_a_package_is_a_model_and_follows_its_weights(window):
    package = shutil.copytree(MODELS / "functions.mlpackage", window.folder / "llm.mlpackage")
    window.choose_from_explorer(package.name, "Preview")
    preview = window.preview_of(package).settled()
    expect(preview.box("cache")).to_contain_text("state of f16 1×16×8")
    (package / WEIGHTS).unlink()
    expect(preview.frame.locator("svg").get_by_text("which is missing").first).to_be_attached()
    # coremltools saves a package by removing the folder and making it anew.
    shutil.rmtree(package)
    shutil.copytree(MODELS / "pipeline.mlpackage", package)
    expect(preview.box("hidden")).to_contain_text("2×6")
    window.choose_from_explorer(package.name, "Open as Text")
    expect(window.text).to_contain_text("mlProgram")
