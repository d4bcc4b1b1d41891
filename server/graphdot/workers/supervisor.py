"""Runs functions in a child process that may hang or die without harming its caller."""

import atexit
import contextlib
import pickle
import queue
import sys
import threading
import time
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from graphdot.cancel import NEVER, CancelToken
from graphdot.errors import GraphDotError
from graphdot.workers.process import Process

_CHILD = Path(__file__).with_name("child.py")
_POLL_SECONDS = 0.02
# Input that ended a worker this often is refused from then on. Once may have been bad luck.
_CRASHES_BEFORE_REFUSING = 2
# How many fatal steps one call may meet. Each costs a new process.
_FATAL_STEPS_PER_CALL = 4
# TensorFlow takes seconds to import, and far longer from a cold disk.
_START_SECONDS = 90.0


class WorkerError(GraphDotError):
    """The worker's function raised, or its process ended."""


class WorkerTimeout(WorkerError):
    """The deadline passed, and the process was ended."""


class WorkerUnavailable(WorkerError):
    """The interpreter cannot be started, or lacks a package."""


class Worker:
    """One child process, started on first use and again after it ends. Calls from several threads queue."""

    def __init__(
        self,
        title: str,
        module: str,
        *,
        python: str | None = None,
        environment: Mapping[str, str] | None = None,
        patience: float = 0.0,
    ) -> None:
        """`patience` is how long a cancelled call may run on, to spare a process that is slow to start."""
        self.title = title
        self._command = [python or sys.executable, str(_CHILD), module]
        self._environment = environment or {}
        self._patience = patience
        self._turn = threading.Lock()
        self._process: Process | None = None
        self._crashes = Counter[int]()
        self._fatal_steps: set[bytes] = set()
        atexit.register(self.stop)

    def warm_up(self) -> None:
        """Starts the process, and returns at once."""

        def start() -> None:
            # The first real call meets the same failure, and reports it to someone who is listening.
            with contextlib.suppress(WorkerError):
                self.call("", deadline=_START_SECONDS)

        threading.Thread(target=start, name=f"{self.title} warm-up", daemon=True).start()

    def call(self, function: str, *arguments: Any, deadline: float, cancel: CancelToken = NEVER) -> Any:
        """Calls `function` of the worker's module. `deadline` is in seconds, without the wait and the start.

        If the process crashes or hangs within a step (see steps.py), a new one tries again without that step.
        """
        while not self._turn.acquire(timeout=_POLL_SECONDS):
            cancel.check()
        try:
            for _ in range(_FATAL_STEPS_PER_CALL + 1):
                cancel.check()
                known = len(self._fatal_steps)
                status, result = self._try(function, arguments, deadline, cancel)
                if len(self._fatal_steps) == known:
                    break
        finally:
            self._turn.release()
        cancel.check()
        if status == "ok":
            return result
        if status == "late":
            raise WorkerTimeout(f"{self.title} did not finish within {result:g} s")
        failure = WorkerUnavailable if status == "missing" else WorkerError
        raise failure(f"{self.title} failed: {' '.join(str(result).split())}")

    def stop(self) -> None:
        """Ends the process now. A later call starts another."""
        process, self._process = self._process, None
        if process:
            process.kill()

    def _try(self, function: str, arguments: Any, deadline: float, cancel: CancelToken) -> tuple[str, Any]:
        request = self._request(function, arguments, deadline)
        if self._crashes[hash(request)] >= _CRASHES_BEFORE_REFUSING:
            raise WorkerError(f"{self.title} crashes on this input, so it was not tried again")
        process, reply = self._process, ("ok", None)
        if process is None or process.ended:
            process = self._process = Process(self.title, self._command, self._environment)
            reply = self._exchange(process, self._request("", (), _START_SECONDS), _START_SECONDS, cancel)
        if reply[0] == "ok":
            reply = self._exchange(process, request, deadline, cancel)
        if reply[0] == "ended":
            self._crashes[hash(request)] += 1
        # At the deadline of work that is merely long, some innocent step is under way.
        if process.step and (reply[0] == "ended" or time.monotonic() - process.step[1] > deadline / 2):
            self._fatal_steps.add(process.step[0])
        return reply

    def _request(self, function: str, arguments: Any, deadline: float) -> bytes:
        return pickle.dumps((function, arguments, deadline, self._fatal_steps), protocol=4)

    def _exchange(
        self, process: Process, request: bytes, deadline: float, cancel: CancelToken
    ) -> tuple[str, Any]:
        process.requests.put(request)
        expiry = time.monotonic() + deadline
        try:
            while time.monotonic() < expiry:
                if cancel.cancelled:
                    expiry = min(expiry, time.monotonic() + self._patience)
                with contextlib.suppress(queue.Empty):
                    return process.replies.get(timeout=_POLL_SECONDS)
        except BaseException:
            self.stop()
            raise
        self.stop()
        return "late", deadline
