"""Cancellations and deadlines that come at a point in the work, however fast or busy the machine is."""

import time
from pathlib import Path
from types import SimpleNamespace

from graphdot.analysis.runs.session import Session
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


class StillClock:
    """The clock of a server that is started with `program`. A file has a byte for each second."""

    def __init__(self, folder):
        self.program = ("-P", str(Path(__file__).with_name("still_server.py")), str(folder))
        self._folder = folder
        self.advance(0)

    def advance(self, seconds):
        with (self._folder / "seconds").open("ab") as file:
            file.write(bytes(seconds))

    def waits_for(self, worker):
        """Whether the server has sent a call to this suspended process."""
        return (self._folder / str(worker.pid)).exists()


def one_second_each(monkeypatch):
    """A run is profiled as ever, but each kernel is said to take 1 s, since a quick one may get 0."""
    profile = Session.profile

    def steady(*arguments):
        profiled = profile(*arguments)
        assert all(kernel["seconds"] >= 0 for kernel in profiled["kernels"])
        return {**profiled, "kernels": [{**kernel, "seconds": 1.0} for kernel in profiled["kernels"]]}

    monkeypatch.setattr(Session, "profile", steady)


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
