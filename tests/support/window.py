"""Works a VS Code window as a user does, with the keyboard and the mouse."""

import itertools
import json
import re
import time
import uuid

from playwright.sync_api import TimeoutError as TimedOut
from playwright.sync_api import expect

from tests.support.preview import Preview

# Seconds to wait for anything. Only a failing test waits this long, so it allows for a loaded machine.
PATIENCE = 60
# After this long, a step that another can interrupt is begun again.
_ATTEMPT_MS = 10_000
# Enough to scroll the explorer from one end to the other.
_WHEEL_TURNS = 25
# An editor that is still opening takes the focus, which closes the quick open box. A key or a click
# that is on its way then lands in that editor. In the page, nothing comes between looking and acting.
_TYPE_AND_CHOOSE = """([text, label]) => {
  const input = document.querySelector(".quick-input-box input");
  if (!input.offsetParent) return "closed";
  if (input.value !== text) {
    input.value = text;
    input.dispatchEvent(new Event("input"));
    return false;
  }
  const rows = [...document.querySelectorAll(".quick-input-list .label-name")];
  const row = rows.find(row => row.offsetParent && new RegExp(label).test(row.textContent));
  row?.click();
  return row && "chosen";
}"""


class Window:
    def __init__(self, page, folder):
        self.page = page
        self.folder = folder
        self.status = page.locator('[id="graphdot.graphdot.status"]')
        self.cursor = page.locator('[id="status.editor.selection"]')
        self.text = page.locator(".editor-instance .view-lines:visible")
        self.hover_card = page.locator(".monaco-editor .monaco-hover:visible")
        self.notifications = page.locator(".notifications-toasts .notification-list-item")
        self.active_tab = page.locator(".editor-group-container.active .tab.active")
        self.quick_input = page.locator(".quick-input-box input")
        self._settings = {}
        # What the browser refused, such as a breach of the webview's content security policy.
        self.console_errors = []
        page.on("console", lambda said: said.type == "error" and self.console_errors.append(said.text))

    def notification(self, text):
        return self.notifications.filter(has_text=text)

    def clear_notifications(self):
        self.command("Notifications: Clear All Notifications")

    def wait_for_server(self, state="ready", timeout=PATIENCE):
        """A hover that is asked before the server is up is not asked again."""
        ends = re.compile(f"GraphDot: ({state}|failed)")
        expect(self.status).to_have_attribute("aria-label", ends, timeout=timeout * 1000)
        assert state in self.status.get_attribute("aria-label"), self.notifications.all_inner_texts()

    def until(self, condition, timeout=PATIENCE):
        """Waits for what a locator cannot express, and gives the condition's value."""
        deadline = time.monotonic() + timeout
        while not (value := condition()):
            assert time.monotonic() < deadline, f"still false after {timeout} s"
            self.page.wait_for_timeout(50)
        return value

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def configure(self, settings):
        """Replaces the workspace's settings, and waits until they count."""
        if settings != self._settings:
            title = uuid.uuid4().hex
            self.write(".vscode/settings.json", json.dumps({**settings, "window.title": title}))
            expect(self.page).to_have_title(re.compile(title))
        self._settings = settings

    def command(self, title):
        self._quick_open(">" + title, _exactly(title))

    def pick(self, label):
        """Chooses from the quick pick that is open."""
        rows = self.page.locator(".quick-input-list .label-name:visible")
        rows.filter(has_text=re.compile(_exactly(label))).first.click()
        self._park_pointer()

    def open(self, path):
        self._quick_open(str(path), _exactly(path.name))
        expect(self.active_tab).to_contain_text(path.name)

    def preview(self, path):
        """Opens a file and its preview, and waits for the picture."""
        self.open(path)
        if path.suffix not in (".onnx", ".pb"):
            self.command("GraphDot: Preview")
        return self.preview_of(path).drawn()

    def preview_of(self, path, kind="Graph of"):
        """The preview of a file, once its page is on show."""

        def find():
            for view in self.page.locator("iframe.webview.ready:visible").all():
                inner = view.content_frame.frame_locator("#active-frame")
                if inner.get_by_role("application", name=f"{kind} {path.name}.").count():
                    return self.page.frame_locator(f'iframe[name="{view.get_attribute("name")}"]')
            return None

        return Preview(self.page, self.until(find).frame_locator("#active-frame"))

    def click_in_explorer(self, name, button="left"):
        entries = self.page.locator(".explorer-folders-view")
        entry = entries.get_by_role("treeitem", name=name, exact=True)
        if not entry.count():
            # A window that has just opened does not watch its folder yet.
            entries.hover()
            self.page.get_by_role("button", name="Refresh Explorer").click()
        # Only the rows on show exist, so the list is scrolled up and down until this one does.
        turns = itertools.cycle([-1] * _WHEEL_TURNS + [1] * _WHEEL_TURNS)

        def clicked():
            try:
                entry.click(button=button, trial=True, timeout=200)
            except TimedOut:
                entries.hover()
                self.page.mouse.wheel(0, 500 * next(turns))
                return False
            entry.click(button=button)
            return True

        self.until(clicked)

    def accept_path(self, path):
        """Waits for a save dialog that proposes `path`, and takes it."""
        expect(self.quick_input).to_have_value(str(path))
        self.page.locator(".quick-input-widget").get_by_role("button", name="OK").click()

    def choose_file(self, path):
        """In an open dialog. It is typed, since a long list shows only its first files."""
        expect(self.quick_input).to_have_value(f"{path.parent}/")
        self.quick_input.fill(str(path))
        expect(self.page.locator(".quick-input-list .monaco-list-row.focused")).to_contain_text(path.name)
        self.quick_input.press("Enter")

    def find(self, text):
        """Selects the next `text` in the editor that has the focus."""
        self.page.keyboard.press("ControlOrMeta+f")
        self.page.keyboard.insert_text(text)
        expect(self.cursor).to_contain_text(f"({len(text)} selected)")
        self.page.keyboard.press("Escape")

    def explorer_menu(self, name):
        """Opens the context menu of an entry in the explorer, and gives its items."""
        self.click_in_explorer(name, "right")
        items = self.page.locator(".monaco-menu .action-item")
        expect(items.first).to_be_visible()
        return items

    def choose_from_explorer(self, name, title):
        def offered():
            # An open menu does not change, and a new folder's entries come a moment after the folder.
            self.page.keyboard.press("Escape")
            item = self.explorer_menu(name).filter(has_text=re.compile(f"^{title}"))
            return item if item.count() else None

        item = self.until(offered)
        # A menu ignores clicks in its first moments, but not keys.
        item.hover()
        expect(item).to_have_class(re.compile("focused"))
        self.page.keyboard.press("Enter")

    def go_to(self, line, column=1):
        """Puts the cursor there, in the first group's text. Both count from 1."""
        self.page.locator(".editor-group-container .tab.active").first.click()
        self._quick_open(f":{line}:{column}", f"line {line}")
        expect(self.cursor).to_contain_text(f"Ln {line}, Col {column}")

    def hover(self, line, column):
        self.go_to(line, column)
        self.command("Show or Focus Hover")
        return self.hover_card

    def type(self, text):
        self.page.keyboard.insert_text(text)
        expect(self.active_tab).to_have_class(re.compile("dirty"))

    def save(self):
        self.page.keyboard.press("ControlOrMeta+s")
        expect(self.active_tab).not_to_have_class(re.compile("dirty"))

    def reload(self):
        with self.page.expect_navigation():
            self.command("Developer: Reload Window")
        expect(self.page.locator(".monaco-workbench .statusbar")).to_be_visible()

    def close_editors(self):
        self.page.keyboard.press("Escape")
        unsaved = self.page.locator(".tab.dirty")
        while left := unsaved.count():
            unsaved.first.click()
            self.command("View: Revert and Close Editor")
            expect(unsaved).to_have_count(left - 1)
        self.command("View: Close All Editor Groups")
        expect(self.page.locator(".editor-group-container .tab")).to_have_count(0)

    def _park_pointer(self):
        """Left where it is, it would bring up a tooltip that covers something."""
        self.page.mouse.move(0, 0)

    def _quick_open(self, text, label):
        """Types `text` in the quick open box, and chooses the first row that matches the pattern `label`."""

        def chosen():
            try:
                if not self.quick_input.is_visible():
                    self.page.locator(".command-center-center").click(timeout=_ATTEMPT_MS)
                    self._park_pointer()
                    self.quick_input.wait_for(timeout=_ATTEMPT_MS)
                outcome = self.page.wait_for_function(
                    _TYPE_AND_CHOOSE, arg=[text, label], timeout=_ATTEMPT_MS, polling=20
                )
            except TimedOut:
                # Without the box, the key would reach a preview and clear its selection.
                if self.quick_input.is_visible():
                    self.page.keyboard.press("Escape")
                return False
            return outcome.json_value() == "chosen"

        self.until(chosen)


def _exactly(text):
    return f"^{re.escape(text)}$"


def position_of(text, marked):
    """The line and column, from 1, of the `|` in `marked`, which without it is a part of `text`."""
    before = text[: text.index(marked.replace("|", "")) + marked.index("|")]
    return before.count("\n") + 1, len(before) - before.rfind("\n")
