"""A quantized TensorFlow Lite model in VS Code, held to what LiteRT says of it."""

import pytest
from ai_edge_litert.interpreter import Interpreter
from playwright.sync_api import expect

from tests.support.files import shared

WEIGHT = "model/conv2d_1/Conv2D"


def resnet(name="resnet8_quant.tflite"):
    return (shared("models") / "tflite" / name).read_bytes()


def litert_tensor(name):
    interpreter = Interpreter(model_content=resnet())
    details = next(tensor for tensor in interpreter.get_tensor_details() if tensor["name"] == name)
    return interpreter, details


@pytest.fixture
def lite_model(window, request):
    # The explorer holds only the rows in sight, so the name sorts before those of earlier tests.
    return window.write(f"0_{request.node.name}.tflite", resnet())


@pytest.fixture
def lite_preview(window, lite_model):
    window.click_in_explorer(lite_model.name)
    return window.preview_of(lite_model).settled()


def test_tflite_opens_on_a_click_and_follows_the_file(window, lite_model, lite_preview):
    expect(lite_preview.box("input_1_int8")).to_contain_text("i8 ?×32×32×3")
    window.write("converted.tmp", resnet("resnet8.tflite")).replace(lite_model)
    expect(lite_preview.box("input_1")).to_contain_text("f32 ?×32×32×3")
    lite_model.write_bytes(resnet()[:1000])
    expect(lite_preview.banners).to_contain_text("last good picture")


def test_tflite_details_show_quantization_and_dequantized_values(window, lite_preview):
    lite_preview.search("op:CONV_2D").nth(1).click()
    expect(lite_preview.details).to_contain_text("16 scales along axis 0")
    expect(lite_preview.details).to_contain_text("zero point -128")

    lite_preview.details.get_by_role("button", name=WEIGHT, exact=True).click()
    lite_preview.button("Read the first values").click()
    rows = lite_preview.details.get_by_role("row")
    expect(rows.first.locator("th")).to_have_text(["Stored", "Dequantized"])
    stored, real = zip(*(map(float, row.split()) for row in rows.all_inner_texts()[1:]), strict=True)
    interpreter, weight = litert_tensor(WEIGHT)
    expected = interpreter.get_tensor(weight["index"]).flat[:64]
    assert list(stored) == list(expected)
    assert real == pytest.approx(expected * weight["quantization_parameters"]["scales"][0], rel=1e-4)


def test_tflite_opens_as_text_with_hover(window, lite_model):
    window.choose_from_explorer(lite_model.name, "Open as Text")
    expect(window.text).to_contain_text("tflite {")
    window.wait_for_server()
    window.find("AVERAGE_POOL_2D")
    window.command("Show or Focus Hover")
    expect(window.hover_card).to_contain_text("AVERAGE_POOL_2D")
    window.page.keyboard.press("Escape")
    window.find("Identity_int8")
    window.command("Show or Focus Hover")
    scale, zero_point = litert_tensor("Identity_int8")[1]["quantization"]
    expect(window.hover_card).to_contain_text(f"scale {scale:.7g}, zero point {zero_point}")


def test_tflite_extracts_to_tflite(window, lite_model, lite_preview):
    lite_preview.search("op:AVERAGE_POOL_2D").first.click()
    lite_preview.button("Extract…").click()
    target = lite_model.with_stem(f"{lite_model.stem}_part")
    window.accept_path(target)
    expect(window.notification(f"1 node to {target.name}")).to_be_visible()
    window.clear_notifications()
    part = Interpreter(model_path=str(target))
    part.allocate_tensors()
    assert list(part.get_output_details()[0]["shape"]) == [1, 1, 1, 64]


def test_tflite_compares_with_its_float_form_and_exports_that(window, lite_model, lite_preview):
    old = window.write("float.tflite", resnet("resnet8.tflite"))
    window.command("GraphDot: Compare with…")
    window.choose_file(old)
    changes = window.preview_of(lite_model, "Changes in").drawn()
    expect(changes.frame.locator(".breadcrumbs")).to_contain_text("changed")
    changes.search("op:CONV_2D").nth(1).click()
    expect(changes.details.get_by_role("region", name="Changes")).to_contain_text("int8")

    changes.button("Export").click()
    changes.button("Export as SVG…").click()
    target = lite_model.with_suffix(".svg")
    window.accept_path(target)
    window.until(target.exists)
    assert "CONV_2D" in target.read_text(encoding="utf-8")
