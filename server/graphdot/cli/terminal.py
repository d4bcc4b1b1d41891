"""What the commands show on a terminal: failures, colour and progress."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from graphdot.text.wording import printable

FOUND = 1
FAILED = 2

_COLOURS = {
    "error": "31",
    "warning": "33",
    "info": "36",
    "hint": "36",
    "added": "32",
    "removed": "31",
    "bold": "1",
}
_PROGRESS_AFTER_SECONDS = 0.7
_ERASE_LINE = "\r\x1b[K"


def report_failure(path: object, cause: object) -> None:
    print(printable(f"graphdot: {path}: {cause}" if path else f"graphdot: {cause}"), file=sys.stderr)


def report_note(path: object, note: str) -> None:
    print(printable(f"graphdot: {path}: note: {note}"), file=sys.stderr)


def coloured(text: str, meaning: str) -> str:
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or not sys.stdout.isatty()
    return text if plain else f"\x1b[{_COLOURS[meaning]}m{text}\x1b[0m"


@contextmanager
def progress(message: str | Callable[[], str]) -> Iterator[None]:
    """Shows `message` and the time so far while long work runs, if a person is watching."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield
        return
    done = threading.Event()

    def tick() -> None:
        ticks = 0
        while not done.wait(_PROGRESS_AFTER_SECONDS):
            ticks += 1
            text = message() if callable(message) else message
            line = f"{printable(text)[-60:]} … {ticks * _PROGRESS_AFTER_SECONDS:.0f} s"
            print(_ERASE_LINE + line, end="", file=sys.stderr, flush=True)
        print(_ERASE_LINE * bool(ticks), end="", file=sys.stderr, flush=True)

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        done.set()
        ticker.join()
