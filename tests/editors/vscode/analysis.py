"""Comparing, the heat map and extracting, in a real VS Code."""

import onnx
import pytest
from playwright.sync_api import expect

from tests.support.editors import ROOT
from tests.support.git import commit, to_lfs

CONVNET = (ROOT / "examples" / "convnet.onnx").read_bytes()


def edited():
    model = onnx.ModelProto.FromString(CONVNET)
    pool = next(node for node in model.graph.node if node.name == "/pool/MaxPool")
    model.graph.node.append(onnx.helper.make_node("Tanh", [pool.input[0]], ["squashed"], "/pool/Tanh"))
    pool.input[0] = "squashed"
    return model.SerializeToString()


def test_compare_with_a_file(window):
    old, new = window.write("before.onnx", CONVNET), window.write("after.onnx", edited())
    window.preview(new)
    window.command("GraphDot: Compare with…")
    window.choose_file(old)
    changes = window.preview_of(new, "Changes in").drawn()
    expect(window.active_tab).to_contain_text("before.onnx → after.onnx")
    expect(changes.frame.locator(".breadcrumbs")).to_have_text("1 added, 1 changed")
    expect(changes.box("/stem/Conv")).to_have_count(0)
    changes.go_to("/stem/Conv")
    expect(changes.selected).to_have_attribute("data-label", "/stem/Conv")
    changes.button("Fit").click()
    changes.boxes.filter(has_text="unchanged ops").last.click()
    expect(changes.frame.locator(".cluster.box")).to_have_count(1)
    changes.go_to("/pool/MaxPool")
    expect(changes.details.get_by_role("region", name="Changes")).to_contain_text("→ squashed")
    old.write_bytes(edited())
    expect(changes.frame.locator(".breadcrumbs")).to_have_text("No differences")


def test_compare_with_git_head_through_a_link_into_lfs_and_past_a_commit(window):
    path = window.write("repository/tracked $model.onnx", CONVNET)
    link = path.with_name("latest.onnx")
    link.symlink_to(path.name)
    stored = to_lfs(path, path.parent / ".git" / "lfs")
    head = commit(path.parent)
    stored.unlink()
    path.write_bytes(edited())
    window.preview(link)
    window.command("GraphDot: Compare with Git HEAD")
    changes = window.preview_of(link, "Changes in")
    expect(changes.placeholder).to_contain_text(f"git lfs fetch origin {head[:12]} --include '{path.name}'")
    stored.write_bytes(CONVNET)
    changes.button("Try again").click()
    expect(changes.box("/pool/Tanh")).to_contain_text("+ Tanh")
    commit(path.parent)
    expect(changes.frame.locator(".breadcrumbs")).to_have_text("No differences")
    path.write_bytes(CONVNET)
    expect(changes.box("/pool/Tanh")).to_contain_text("− Tanh")


def test_the_heat_map_has_a_legend(window):
    preview = window.preview(window.write("hot.onnx", CONVNET)).settled()
    preview.set_option("Colour by", "flops")
    expect(preview.frame.locator(".legend li").first).to_contain_text("FLOPs")
    expect(preview.box("/stem/Conv")).to_contain_text("FLOPs at batch 1")
    preview.box("/stem/Conv").click()
    expect(preview.details.get_by_role("region", name="Cost")).to_contain_text("parameters")


def test_the_costs_of_the_whole_model_lead_to_the_peak(window):
    preview = window.preview(window.write("costs.onnx", CONVNET)).settled()
    preview.button("Costs").click()
    costs = preview.frame.get_by_role("dialog", name="Costs")
    expect(costs.get_by_role("region", name="Modules")).to_contain_text("Total")
    costs.get_by_role("region", name="Peak activations").get_by_role("button").first.click()
    expect(costs).to_be_hidden()
    expect(preview.selected).to_have_count(1)


@pytest.mark.parametrize("way", ["range", "focus"])
def test_extract_from_a_selection(window, way):
    preview = window.preview(window.write(f"{way}.onnx", CONVNET)).settled()
    if way == "range":
        preview.go_to("/stem/Relu").button("Extract from here").click()
        expect(preview.banners).to_contain_text("starts at /stem/Relu")
        preview.go_to("/pool/MaxPool").button("Extract…").click()
    else:
        preview.go_to("/pool/MaxPool").button("Upstream").click()
        preview.button("Extract what is shown…").click()
    target = window.folder / f"{way}_part.onnx"
    window.accept_path(target)
    expect(window.notification(f"nodes to {target.name}")).to_be_visible()
    window.clear_notifications()
    onnx.checker.check_model(target, full_check=True)
    names = [node.name for node in onnx.load(target).graph.node]
    assert (names[0], names[-1]) == ("/stem/Relu" if way == "range" else "/stem/Conv", "/pool/MaxPool")
