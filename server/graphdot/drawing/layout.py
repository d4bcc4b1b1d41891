"""Turns DOT into a picture, in a worker, and remembers the latest."""

import hashlib
import threading

from graphdot.caching import Memo
from graphdot.cancel import NEVER, CancelToken
from graphdot.workers.supervisor import Worker

# Room for some dozens of pictures, so that closing a group again, or undoing an edit, costs no layout.
_CACHE_BYTES = 32 << 20

# Most layouts end sooner than a new process starts.
_worker = Worker("Graphviz", "graphdot.drawing.layout_worker", patience=0.25)
# A memo holds up to twice its limit.
_pictures: Memo[bytes] = Memo(_CACHE_BYTES // 2, lambda key, picture: len(picture))
_lock = threading.Lock()


def lay_out(dot: str, format: str, *, deadline: float, cancel: CancelToken = NEVER) -> bytes:
    """Raises `WorkerTimeout` after `deadline` seconds of layout."""
    key = hashlib.sha256(dot.encode()).digest(), format
    with _lock:
        known = _pictures.get(key)
    if known is not None:
        return known
    picture: bytes = _worker.call("lay_out", dot, format, deadline=deadline, cancel=cancel)
    with _lock:
        return _pictures.put(key, picture)


def warm_up() -> None:
    """Starts the worker, and returns at once."""
    _worker.warm_up()
