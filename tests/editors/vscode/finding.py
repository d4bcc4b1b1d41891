"""Finding one's way in the preview, by mouse and by keyboard."""

from onnx import helper
from playwright.sync_api import expect

from tests.support.editors import ROOT
from tests.support.files import corpus
from tests.support.models import onnx_model
from tests.support.signatures import two_signatures


def test_a_group_has_details_and_the_keyboard_keeps_its_place(window):
    preview = window.preview(window.write("keys.onnx", (ROOT / "examples" / "convnet.onnx").read_bytes()))
    heading, keys = preview.details.get_by_role("heading", level=2), window.page.keyboard
    preview.settled().open_group("stem").locator("text").first.click()
    expect(heading).to_have_text("stem")
    expect(preview.button("Extract…")).to_be_visible()

    preview.go_to("/stem/Conv").details.get_by_role("button", name="stem.weight").press("Enter")
    expect(heading).to_have_text("stem.weight")
    expect(preview.details).to_be_focused()
    preview.drawn().button("Read the first values").press("Enter")
    expect(preview.details.locator(".values:has(code)")).to_be_focused()

    preview.button("Nearby").press("Enter")
    depth = preview.frame.get_by_role("combobox", name="Depth")
    expect(depth).to_have_value("2")
    expect(preview.drawn().button("Nearby")).to_be_focused()
    depth.focus()
    for steps in ("3", "5"):
        count = preview.boxes.count()
        keys.press("ArrowDown")
        expect(preview.boxes).not_to_have_count(count)
        expect(depth).to_have_value(steps)
        expect(depth).to_be_focused()
    preview.button("Close details").press("Enter")
    expect(preview.canvas).to_be_focused()


def test_a_saved_model_is_searched_and_left_in_the_signature_on_show(window):
    preview = window.preview(window.write("twice/saved_model.pbtxt", two_signatures()))
    chooser = preview.frame.get_by_role("combobox", name="Graph")
    chooser.focus()
    for graph in ("signature:serving_default", "signature:embed"):
        window.page.keyboard.press("ArrowDown")
        expect(preview.drawn().box(f"{graph.partition(':')[2]}_out")).to_be_visible()
        expect(chooser).to_have_value(graph)
        expect(chooser).to_be_focused()

    expect(preview.search("squash").locator("small")).to_contain_text(["in forward", "in training"])
    assert preview.search("squash").first.inner_text().count("forward") == 1
    expect(preview.search("dense").first).to_contain_text("group")
    preview.go_to("dense")
    expect(preview.selected).to_have_attribute("data-label", "dense")

    preview.go_to("embed_call").details.get_by_role("button", name="embed_wrapper").click()
    expect(chooser).to_have_value("embed_wrapper")
    preview.go_to("inner").details.get_by_role("button", name="forward").click()
    expect(chooser).to_have_value("forward")
    expect(preview.frame.get_by_role("navigation").get_by_role("button")).to_have_text(
        ["embed", "embed_wrapper"]
    )
    for graph in ("embed_wrapper", "signature:embed"):
        # The keys go on working, though the link that had the focus is gone.
        window.page.keyboard.press("Backspace")
        expect(chooser).to_have_value(graph)


def test_the_form_for_pins_has_every_input_and_details_read_well(window):
    long = ["the_size_of_the_batch", "the_length_of_the_text", 384]
    nodes = [
        helper.make_node("Add", ["tokens", "tokens"], ["y"], "add"),
        helper.make_node("Neg", ["image"], ["negative"], "negate"),
        helper.make_node(
            "AveragePool", ["negative"], ["z"], "pool", kernel_shape=[1, 1], count_include_pad=1
        ),
    ]
    model = onnx_model(nodes, {"tokens": long, "image": [None, 3, None, None]}, {"y": None, "z": None})
    preview = window.preview(window.write("pinned.onnx", model.SerializeToString())).settled().go_to("add")
    expect(preview.details.get_by_role("region", name="Documentation")).not_to_contain_text("](")
    lines = "numbers => numbers.map(number => number.getClientRects().length)"
    assert set(preview.details.locator(".number", has_text="384").evaluate_all(lines)) == {1}

    label = preview.go_to("pool").details.locator("dt", has_text="count_include_pad")
    assert label.evaluate("dt => dt.offsetHeight < 2 * parseFloat(getComputedStyle(dt).fontSize)")

    preview.go_to("add").button("Upstream").click()
    expect(preview.box("image")).to_have_count(0)
    preview.button("Pin input shapes").click()
    form = preview.frame.get_by_role("dialog", name="Pin input shapes")
    expect(form.get_by_label("tokens")).to_have_attribute("placeholder", "1,128,384")
    expect(form.get_by_label("image")).to_have_attribute("placeholder", "1,3,224,224")
    form.get_by_label("image").fill("2,3,8,8")
    preview.button("Pin").click()
    expect(form).to_be_hidden()
    preview.button("Show the whole graph").click()
    expect(preview.box("negate")).to_contain_text("2×3×8×8")


def test_an_op_that_only_a_nested_branch_reads_leads_there(window):
    nested = window.write("nested.onnx", corpus("onnx-binary/three_layer_nested_subgraph.onnx").read_bytes())
    preview = window.preview(nested).settled().go_to("cast_9")
    expect(preview.frame.locator(".cluster.neighbour")).to_have_attribute("data-label", "graph_0__if_0")
