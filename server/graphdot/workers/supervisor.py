"""Runs functions in a child process that may hang or die without harming its caller."""

import atexit
import contextlib
import logging
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

from graphdot.cancel import NEVER, CancelToken
from graphdot.errors import GraphDotError

logger = logging.getLogger(__name__)

_CHILD = Path(__file__).with_name("child.py")
_POLL_SECONDS = 0.02
# Input that ended a worker this often is refused from then on. Once may have been bad luck.
_CRASHES_BEFORE_REFUSING = 2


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
        self._process: _Process | None = None
        self._crashes: dict[int, int] = {}
        atexit.register(self.stop)

    @property
    def is_running(self) -> bool:
        process = self._process
        return process is not None and not process.ended

    def call(self, function: str, *arguments: Any, deadline: float, cancel: CancelToken = NEVER) -> Any:
        """Calls `function` of the worker's module. `deadline` is in seconds, from when its turn comes."""
        request = pickle.dumps((function, arguments, deadline), protocol=4)
        while not self._turn.acquire(timeout=_POLL_SECONDS):
            cancel.check()
        try:
            cancel.check()
            if self._crashes.get(hash(request), 0) >= _CRASHES_BEFORE_REFUSING:
                raise WorkerError(f"{self.title} crashes on this input, so it was not tried again")
            status, result = self._exchange(request, deadline, cancel)
        finally:
            self._turn.release()
        cancel.check()
        if status == "ok":
            return result
        failure = WorkerUnavailable if status == "missing" else WorkerError
        raise failure(f"{self.title} failed: {' '.join(str(result).split())}")

    def stop(self) -> None:
        """Ends the process now. A later call starts another."""
        process, self._process = self._process, None
        if process:
            process.kill()

    def _exchange(self, request: bytes, deadline: float, cancel: CancelToken) -> tuple[str, Any]:
        if self._process is None or not self.is_running:
            self._process = _Process(self.title, self._command, self._environment)
        process = self._process
        process.requests.put(request)
        expiry = time.monotonic() + deadline
        cancelled = False
        try:
            while time.monotonic() < expiry:
                if cancel.cancelled and not cancelled:
                    cancelled, expiry = True, min(expiry, time.monotonic() + self._patience)
                with contextlib.suppress(queue.Empty):
                    reply = process.replies.get(timeout=_POLL_SECONDS)
                    break
            else:
                cancel.check()
                raise WorkerTimeout(f"{self.title} did not finish within {deadline:g} s")
        except BaseException:
            self.stop()
            raise
        if reply[0] == "ended":
            self._crashes[hash(request)] = self._crashes.get(hash(request), 0) + 1
        return reply


class _Process:
    """A child and the threads that serve its pipes, so that no caller ever blocks on one."""

    def __init__(self, title: str, command: list[str], environment: Mapping[str, str]) -> None:
        self.requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self.replies: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self.ended = False
        self._title = title
        self._popen: subprocess.Popen[bytes] | None = None
        self._last_words: deque[str] = deque(maxlen=1)
        started = threading.Event()
        # Linux ties a child's life to the thread that started it, so that thread must be the lasting one.
        threading.Thread(target=self._run, args=(command, environment, started), daemon=True).start()
        started.wait()

    def kill(self) -> None:
        if self._popen:
            self._popen.kill()
            self._popen.wait()

    def _run(self, command: list[str], environment: Mapping[str, str], started: threading.Event) -> None:
        pipe = subprocess.PIPE
        try:
            popen = self._popen = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=pipe, env={**os.environ, **environment}
            )
        except OSError as error:
            self.ended = True
            self.replies.put(("missing", f"cannot start {command[0]}: {error.strerror}"))
            return
        finally:
            started.set()
        assert popen.stdin and popen.stdout and popen.stderr
        threading.Thread(target=self._send, args=(popen.stdin,), daemon=True).start()
        log = threading.Thread(target=self._log, args=(popen.stderr,), daemon=True)
        log.start()
        with popen.stdout, contextlib.suppress(EOFError, pickle.UnpicklingError, OSError, ValueError):
            while True:
                self.replies.put(pickle.load(popen.stdout))
        self.ended = True
        self.requests.put(None)
        self.kill()
        log.join(timeout=1)
        cause = "".join(f": {line}" for line in self._last_words)
        self.replies.put(("ended", f"its process ended with status {popen.returncode}{cause}"))

    def _send(self, stdin: IO[bytes]) -> None:
        with contextlib.suppress(OSError), stdin:
            while (request := self.requests.get()) is not None:
                self._last_words.clear()
                stdin.write(request)
                stdin.flush()

    def _log(self, stderr: IO[bytes]) -> None:
        with stderr:
            for raw in stderr:
                if line := raw.decode(errors="replace").strip():
                    self._last_words.append(line[:300])
                    logger.debug("%s: %s", self._title, line)
