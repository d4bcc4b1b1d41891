"""Cancellations and deadlines that come at a point in the work, however fast or busy the machine is."""

import time
from types import SimpleNamespace

from graphdot.cancel import CancelToken
from graphdot.errors import Cancelled
from graphdot.workers import supervisor

# A deadline that only `expire_at_step` reaches.
LONG = 600


class CancelledOnceSent(CancelToken):
    """It passes every `check` until a worker has the call, which is when the supervisor reads `cancelled`."""

    def __init__(self):
        self._sent = False

    @property
    def cancelled(self):
        self._sent = True
        return True

    def check(self):
        if self._sent:
            raise Cancelled("the work was cancelled")


def expire_at_step(monkeypatch, is_endless):
    """Puts the supervisor's clock forward by `LONG`, once, when a worker is at a step that `is_endless`."""
    exchange, ahead = supervisor.Worker._exchange, 0

    def watched(worker, process, request, deadline, cancel, watch=None):
        def look(pid, step):
            nonlocal ahead
            if watch:
                watch(pid, step)
            if step is not None and is_endless(step):
                ahead = LONG

        return exchange(worker, process, request, deadline, cancel, look)

    monkeypatch.setattr(supervisor.Worker, "_exchange", watched)
    monkeypatch.setattr(supervisor, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + ahead))
