"""Turns DOT into a picture, in a worker, and remembers the latest."""

import contextlib
import hashlib
import threading

from cachetools import LRUCache, cached

from graphdot.cancel import NEVER, CancelToken
from graphdot.workers.supervisor import Worker, WorkerError

# Room for some dozens of pictures, so that closing a group again, or undoing an edit, costs no layout.
_CACHE_BYTES = 32 << 20
_START_SECONDS = 60.0
# Measuring text loads the fonts, which is most of a start.
_FIRST_GRAPH = "digraph { node [fontname=Arial]; a -> b; b [label=<<b>b</b>>] }"

# Most layouts end sooner than a new process starts.
_worker = Worker("Graphviz", "graphdot.drawing.layout_worker", patience=0.25)
_cache: LRUCache[tuple[bytes, str], bytes] = LRUCache(_CACHE_BYTES, getsizeof=len)


@cached(
    _cache,
    key=lambda dot, format, **_: (hashlib.sha256(dot.encode()).digest(), format),
    lock=threading.Lock(),
)
def lay_out(dot: str, format: str, *, deadline: float, cancel: CancelToken = NEVER) -> bytes:
    """Raises `WorkerTimeout` after `deadline` seconds of layout."""
    if not _worker.is_running:
        # Apart, so that starting a process is not held against the deadline.
        _worker.call("lay_out", _FIRST_GRAPH, "svg", deadline=_START_SECONDS, cancel=cancel)
    picture: bytes = _worker.call("lay_out", dot, format, deadline=deadline, cancel=cancel)
    return picture


def warm_up() -> None:
    """Starts the worker, and returns at once."""

    def start() -> None:
        # The first real layout will report the same failure to someone who is listening.
        with contextlib.suppress(WorkerError):
            _worker.call("lay_out", _FIRST_GRAPH, "svg", deadline=_START_SECONDS)

    threading.Thread(target=start, name="Graphviz warm-up", daemon=True).start()
