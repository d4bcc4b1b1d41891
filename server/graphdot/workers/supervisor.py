"""Runs functions in a child process that may hang or die without harming its caller."""

import atexit
import contextlib
import pickle
import queue
import sys
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Hashable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from graphdot.cancel import NEVER, CancelToken
from graphdot.errors import GraphDotError
from graphdot.workers.process import Process

_CHILD = Path(__file__).with_name("child.py")
_POLL_SECONDS = 0.02
# An input, or a step, is blamed once it has crashed this many processes in one call. One may be bad luck.
_CRASHES_BEFORE_BLAMING = 2
# A process that is killed from outside says nothing of its input, but the tries must end.
_KILLS_PER_CALL = 3
# How many fatal steps one call may meet. Each costs new processes.
_FATAL_STEPS_PER_CALL = 4
# Windows reports a kill like a crash, so no verdict is for good.
_BLAME_SECONDS = 600
_BLAMED_AT_MOST = 1024
# TensorFlow takes seconds to import, and far longer from a cold disk.
_START_SECONDS = 90.0

# Is told the process's id and the step that it is on, many times a second. If it raises, the process ends.
Watch = Callable[[int, bytes | None], None]


class WorkerError(GraphDotError):
    """The worker's function raised, or its process ended."""


class WorkerTimeout(WorkerError):
    """The deadline passed, and the process was ended."""


class WorkerCrash(WorkerError):
    """The process ended by itself."""


class WorkerUnavailable(WorkerError):
    """The interpreter cannot be started, or lacks a package."""


class WorkerOSError(WorkerError):
    """The system refused the worker something, such as room for a file. A smaller input would not help."""


class _Reply(NamedTuple):
    # `ok`, `error`, `os`, `missing` or `abandoned` from the child; else `ended`, `killed` or `late`.
    status: str
    value: Any
    # The step that is suspected of that.
    step: bytes | None = None


class _Blamed:
    """The inputs that have lately ended a process."""

    def __init__(self) -> None:
        self._expiries: deque[tuple[Hashable, float]] = deque(maxlen=_BLAMED_AT_MOST)

    def add(self, culprit: Hashable) -> None:
        self._expiries.append((culprit, time.monotonic() + _BLAME_SECONDS))

    def current(self) -> set[Hashable]:
        now = time.monotonic()
        return {culprit for culprit, expiry in self._expiries if expiry > now}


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
        """`patience` is how long a cancelled call may run on, before its process is ended.

        A call that comes to a checkpoint (see steps.py) stops there, and its process stays.
        """
        self.title = title
        self._command = [python or sys.executable, str(_CHILD), module]
        self._environment = environment or {}
        self._patience = patience
        self._turn = threading.Lock()
        self._process: Process | None = None
        self._fatal_calls = _Blamed()
        self._fatal_steps = _Blamed()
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

        If the process ends, a new one tries again. A step (see steps.py) that hangs, or that crashes again,
        is then left out.
        """
        return self._in_turn(lambda: self._keep_trying(function, arguments, deadline, cancel), cancel)

    def call_once(
        self, function: str, *arguments: Any, deadline: float, cancel: CancelToken, watch: Watch
    ) -> Any:
        """Like `call`, for work that is too dear to try again."""
        request = self._request(function, arguments, deadline)
        return self._in_turn(lambda: self._try(request, deadline, cancel, watch), cancel)

    def close(self) -> None:
        """Like `stop`, for a worker that will not be called again."""
        atexit.unregister(self.stop)
        self.stop()

    def _in_turn(self, attempt: Callable[[], _Reply], cancel: CancelToken) -> Any:
        while not self._turn.acquire(timeout=_POLL_SECONDS):
            cancel.check()
        try:
            status, result, _ = attempt()
        finally:
            self._turn.release()
        cancel.check()
        if status == "ok":
            return result
        if status == "late":
            raise WorkerTimeout(f"{self.title} did not finish within {result:g} s")
        failure = {"missing": WorkerUnavailable, "os": WorkerOSError, "ended": WorkerCrash}
        raise failure.get(status, WorkerError)(f"{self.title} failed: {' '.join(str(result).split())}")

    def stop(self) -> None:
        """Ends the process now. A later call starts another."""
        process, self._process = self._process, None
        if process:
            process.stop()

    def _keep_trying(self, function: str, arguments: Any, deadline: float, cancel: CancelToken) -> _Reply:
        crashes = Counter[bytes | None]()
        kills = fatal_steps = 0
        while True:
            cancel.check()
            request = self._request(function, arguments, deadline)
            if hash(request) in self._fatal_calls.current():
                raise WorkerError(f"{self.title} crashes on this input, so it was not tried again")
            reply = self._try(request, deadline, cancel)
            if not function:
                # A warm-up has no input, and the first real call tries again anyway.
                return reply
            if reply.status == "killed":
                kills += 1
                if kills < _KILLS_PER_CALL:
                    continue
            elif reply.status == "ended":
                crashes[reply.step] += 1
                if crashes.total() > _CRASHES_BEFORE_BLAMING * (_FATAL_STEPS_PER_CALL + 1):
                    return reply
                if crashes[reply.step] < _CRASHES_BEFORE_BLAMING:
                    continue
                if reply.step is None:
                    self._fatal_calls.add(hash(request))
            if reply.step is None:
                return reply
            self._fatal_steps.add(reply.step)
            fatal_steps += 1
            if fatal_steps > _FATAL_STEPS_PER_CALL:
                return reply

    def _try(
        self, request: bytes, deadline: float, cancel: CancelToken, watch: Watch | None = None
    ) -> _Reply:
        process = self._process
        if process is None or process.ended:
            process = self._process = Process(self.title, self._command, self._environment)
            # The next call needs this process too, so a cancellation leaves it to start.
            started = self._exchange(process, self._request("", (), _START_SECONDS), _START_SECONDS, NEVER)
            if started.status != "ok":
                return started
            cancel.check()
        reply = self._exchange(process, request, deadline, cancel, watch)
        if process.step is None or cancel.cancelled:
            return reply
        step, since = process.step
        # At the deadline of work that is merely long, some innocent step is under way.
        hung = reply.status == "late" and time.monotonic() - since > deadline / 2
        return reply._replace(step=step) if hung or reply.status == "ended" else reply

    def _request(self, function: str, arguments: Any, deadline: float) -> bytes:
        return pickle.dumps((function, arguments, deadline, self._fatal_steps.current()), protocol=4)

    def _exchange(
        self,
        process: Process,
        request: bytes,
        deadline: float,
        cancel: CancelToken,
        watch: Watch | None = None,
    ) -> _Reply:
        process.requests.put(request)
        expiry = time.monotonic() + deadline
        try:
            while time.monotonic() < expiry:
                if cancel.cancelled:
                    expiry = min(expiry, time.monotonic() + self._patience)
                reply = None
                with contextlib.suppress(queue.Empty):
                    reply = _Reply(*process.replies.get(timeout=_POLL_SECONDS))
                if watch and process.pid:
                    watch(process.pid, process.step[0] if process.step else None)
                if reply and reply.status != "asking":
                    return reply
                if reply:
                    process.requests.put(pickle.dumps(not cancel.cancelled, protocol=4))
        except BaseException:
            self.stop()
            raise
        self.stop()
        return _Reply("late", deadline)
