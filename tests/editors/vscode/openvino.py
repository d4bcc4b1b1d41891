"""An OpenVINO model's XML in VS Code, beside other XML."""

from playwright.sync_api import expect

from tests.dialects.openvino.support import MADE
from tests.support.window import position_of


def test_a_models_xml_is_code_and_other_xml_is_left_alone(window):
    language = window.page.locator('[id="status.editor.mode"]')
    window.open(window.write("pom.xml", "<project><net version='11'/></project>"))
    expect(language).to_contain_text("XML")

    text = (MADE / "convnet.xml").read_text()
    window.write("ov_convnet.bin", (MADE / "convnet.bin").read_bytes())
    model = window.write("ov_convnet.xml", text)
    # The editor counts columns as it shows them.
    text = text.expandtabs(4)
    window.open(model)
    expect(language).to_contain_text("OpenVINO IR")
    preview = window.preview(model).settled()
    expect(window.hover(*position_of(text, 'name="st|em/conv"'))).to_contain_text("?×4×8×8")
    expect(preview.selected).to_contain_text("Convolution")
    window.page.keyboard.press("Escape")
    window.go_to(*position_of(text, '<edge from-layer="|0"'))
    window.type("99")
    window.save()
    expect(preview.box("stem/conv")).to_contain_text("no layer has the id '990'")
