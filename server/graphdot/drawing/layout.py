"""Turns DOT into a picture, in a worker, and remembers the latest."""

import hashlib
import threading

from cachetools import LRUCache, cached

from graphdot.cancel import NEVER, CancelToken
from graphdot.workers.supervisor import Worker

# Room for some dozens of pictures, so that closing a group again, or undoing an edit, costs no layout.
_CACHE_BYTES = 32 << 20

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
    picture: bytes = _worker.call("lay_out", dot, format, deadline=deadline, cancel=cancel)
    return picture


def warm_up() -> None:
    """Starts the worker, and returns at once."""
    _worker.warm_up()
