"""A comparison's summary and list of changes, in a real VS Code."""

from playwright.sync_api import expect

from tests.support.editors import ROOT
from tests.support.fusions import blocks


def test_the_review_leads_into_the_picture(window):
    # The list of files holds only the rows in sight, so the name sorts before those of earlier tests.
    old = window.write("00_unfused.onnx", blocks(fused=False).SerializeToString())
    new = window.write("fused.onnx", blocks(fused=True, input_name="rows").SerializeToString())
    window.preview(new)
    window.command("GraphDot: Compare with…")
    window.choose_file(old)
    changes = window.preview_of(new, "Changes in").drawn()
    review = changes.frame.get_by_role("complementary", name="Review")
    expect(review.get_by_role("region", name="Signature")).to_contain_text("input x is renamed to rows")
    expect(review.get_by_role("region", name="Summary")).to_contain_text("FLOPs")
    review.get_by_role("button", name="5 ops became Gelu ×6").click()
    expect(changes.selected).to_have_attribute("data-label", "/layer.0/Gelu")
    hits = changes.search("op:Erf")
    expect(hits).to_have_count(6)
    hits.last.click()
    expect(changes.selected).to_have_attribute("data-label", "/layer.5/Erf")
    window.page.screenshot(path=ROOT / ".cache" / "screenshots" / "review.png")
