"""Works a GraphDot preview inside a VS Code window."""

import json

from playwright.sync_api import expect


class Preview:
    def __init__(self, page, frame):
        self.page = page
        self.frame = frame
        self.canvas = frame.get_by_role("application")
        self.boxes = frame.locator(".node.box")
        self.selected = frame.locator(".box.selected")
        self.details = frame.get_by_role("complementary", name="Details")
        self.banners = frame.locator(".banners")
        self.placeholder = frame.locator(".placeholder")
        self.zoom = frame.get_by_title("Zoom to 100%")

    def drawn(self):
        """Waits until there is a picture, and no newer one is being laid out."""
        expect(self.canvas).to_have_attribute("aria-busy", "false")
        return self

    def settled(self):
        """Also waits for inferred shapes, which change the sizes of boxes."""
        self.drawn()
        expect(self.frame.locator(".pending")).to_be_hidden()
        return self.drawn()

    def box(self, label):
        """An op, a value or a closed group."""
        return self.frame.locator(f".node.box:not(.stub)[data-label={json.dumps(label, ensure_ascii=False)}]")

    def open_group(self, label):
        return self.frame.locator(f".cluster.box[data-label={json.dumps(label, ensure_ascii=False)}]")

    def labels(self):
        return self.boxes.evaluate_all("boxes => boxes.map(box => box.dataset.label)")

    def button(self, name):
        return self.frame.get_by_role("button", name=name, exact=True)

    def place(self, box):
        """The middle of a box's top edge, in pixels from the canvas's corner."""
        expect(box).to_have_count(1)
        # This finds and measures in one step, so no new picture can come in between.
        return box.evaluate_all(
            """([box]) => {
                const [own, canvas] = [box, box.closest('.canvas')].map(one => one.getBoundingClientRect());
                return [own.x + own.width / 2 - canvas.x, own.y - canvas.y];
            }"""
        )

    def drag(self, dx, dy):
        area = self.canvas.bounding_box()
        x, y = area["x"] + area["width"] / 2, area["y"] + area["height"] / 2
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        self.page.mouse.move(x + dx, y + dy, steps=3)
        self.page.mouse.up()

    def search(self, query):
        """Gives the hits."""
        self.frame.get_by_role("combobox", name="Search the model").fill(query)
        return self.frame.get_by_role("listbox").get_by_role("option")

    def go_to(self, name):
        self.search(name).filter(has_text=name).first.click()
        expect(self.details.get_by_role("heading", level=2)).to_have_text(name)
        return self.drawn()

    def set_option(self, label, value):
        self.button("View options").click()
        self.frame.get_by_role("dialog").get_by_role("combobox", name=label, exact=True).select_option(value)
        self.drawn().button("View options").click()
