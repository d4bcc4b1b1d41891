"""A server whose deadlines go by a clock that only the test moves. See `StillClock` in clock.py."""

import contextlib
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil

from graphdot.workers import supervisor

FOLDER = Path(sys.argv.pop(1))
DAY = 86_400
exchange, request = supervisor.Worker._exchange, supervisor.Worker._request


def watched(worker, process, sent, deadline, cancel, watch=None):
    def look(pid, step):
        if watch:
            watch(pid, step)
        with contextlib.suppress(psutil.NoSuchProcess):
            if psutil.Process(pid).status() == psutil.STATUS_STOPPED:
                (FOLDER / str(pid)).touch()

    return exchange(worker, process, sent, deadline, cancel, look)


supervisor.Worker._exchange = watched
# A worker also ends itself after its deadline, by the real clock.
supervisor.Worker._request = lambda worker, function, arguments, _: request(worker, function, arguments, DAY)
supervisor.time = SimpleNamespace(monotonic=lambda: (FOLDER / "seconds").stat().st_size)
runpy.run_module("graphdot", run_name="__main__")
