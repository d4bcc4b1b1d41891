"""The walkthrough, which has the screenshots that the extension's page cannot show."""

import json

from playwright.sync_api import expect

from tests.support.editors import ROOT

CLIENT = ROOT / "vscode-client"


def test_the_walkthrough_that_the_page_names_shows_its_pictures(window):
    [tour] = json.loads((CLIENT / "package.json").read_text())["contributes"]["walkthroughs"]
    assert tour["title"] in (CLIENT / "README.md").read_text()
    window.command("Welcome: Open Walkthrough...")
    window.pick(tour["title"])
    for step in tour["steps"]:
        assert all((CLIENT / file).is_file() for file in step["media"]["image"].values())
        window.page.locator(".getting-started-step", has_text=step["title"]).locator(".step-title").click()
        picture = window.page.get_by_alt_text(step["media"]["altText"])
        expect(picture).to_have_js_property("complete", True)
        expect(picture).not_to_have_js_property("naturalWidth", 0)
    window.page.screenshot(path=ROOT / ".cache" / "screenshots" / "walkthrough.png")
