"""A language model's stack of layers in VS Code."""

import pytest
from playwright.sync_api import expect

from tests.support.files import shared

STACK = "layers.0 … layers.5 ×6"


@pytest.fixture
def llama(window, request):
    model = window.write(
        f"0_{request.node.name}.onnx", (shared("models") / "pytorch/llama.onnx").read_bytes()
    )
    window.click_in_explorer(model.name)
    return window.preview_of(model).settled()


def click_title(preview, label):
    preview.button("Fit").click()
    preview.open_group(label).locator("text").first.click()
    preview.drawn()


def test_a_click_opens_a_stack_into_its_members_and_another_closes_it(llama):
    expect(llama.open_group(STACK)).to_contain_text("LlamaDecoderLayer")
    expect(llama.box("model/layers.3")).to_have_count(0)
    click_title(llama, STACK)
    expect(llama.box("model/layers.3")).to_contain_text("like layers.0")
    click_title(llama, STACK)
    expect(llama.box(STACK)).to_contain_text("7.71 K params each")


def test_search_spreads_a_stack_only_for_a_member_that_is_not_drawn(llama):
    llama.go_to("node_Softmax_248")
    expect(llama.open_group("model/layers.0/self_attn")).to_have_count(1)
    expect(llama.box("model/layers.3")).to_have_count(0)
    llama.search("op:Softmax").nth(3).click()
    expect(llama.open_group("model/layers.3/self_attn")).to_have_count(1)
    expect(llama.selected).to_be_in_viewport()


def test_one_click_shows_every_op_and_one_goes_back(llama):
    llama.button("Show every op").click()
    expect(llama.boxes.filter(has_text="Softmax")).to_have_count(6)
    llama.button("Show every op").click()
    expect(llama.open_group(STACK)).to_have_count(1)
