"""Times a picture inside the browser, so that no polling from outside adds to it."""

import json
from typing import Any

# The second animation frame starts when the first has been painted.
_SCRIPT = """
if (window !== top) return;
const tell = (what) => console.log(`stopwatch ${what} ${performance.timeOrigin + performance.now()}`);
const isShown = (frame) => frame.contentDocument && frame.checkVisibility({ visibilityProperty: true });
const shows = (page) =>
  page.querySelector(SELECTOR) ||
  [...page.getElementsByTagName("iframe")].some((frame) => isShown(frame) && shows(frame.contentDocument));
let timer;
function start() {
  tell("start");
  clearInterval(timer);
  if (shows(document)) return;
  timer = setInterval(() => {
    if (!shows(document)) return;
    clearInterval(timer);
    requestAnimationFrame(() => requestAnimationFrame(() => tell("painted")));
  }, 10);
}
start();
for (const type of ["mouseup", "keydown"]) addEventListener(type, start, true);
"""


class Stopwatch:
    """From the page's start, or its latest click or key, to the first paint of what `selector` finds."""

    def __init__(self, page: Any, selector: str) -> None:
        self._page = page
        self._times: dict[str, float] = {}
        script = _SCRIPT.replace("SELECTOR", json.dumps(selector))
        page.add_init_script(f"(() => {{{script}}})()")
        page.evaluate(f"() => {{{script}}}")
        page.on("console", self._note)

    def seconds(self, patience: float) -> float:
        """Waits for the picture."""
        if "painted" not in self._times:
            self._page.wait_for_event("console", lambda _: "painted" in self._times, timeout=patience * 1000)
        return (self._times.pop("painted") - self._times["start"]) / 1000

    def _note(self, message: Any) -> None:
        if message.text.startswith("stopwatch "):
            _, what, time = message.text.split()
            self._times[what] = float(time)
