"""One child process, and the threads that serve its pipes."""

import contextlib
import logging
import os
import pickle
import queue
import subprocess
import threading
import time
from collections import deque
from collections.abc import Mapping
from typing import IO, Any

logger = logging.getLogger(__name__)

# The statuses for SIGHUP, SIGKILL and SIGTERM, none of which a crash gives.
_ENDED_FROM_OUTSIDE = (-1, -9, -15)


class Process:
    """Callers use its two queues, and so never block on a pipe."""

    def __init__(self, title: str, command: list[str], environment: Mapping[str, str]) -> None:
        self.requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self.replies: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self.ended = False
        # The step that it has announced and not finished, and since when.
        self.step: tuple[bytes, float] | None = None
        self._title = title
        self._popen: subprocess.Popen[bytes] | None = None
        self._last_words: deque[str] = deque(maxlen=1)
        started = threading.Event()
        # Linux ties a child's life to the thread that started it, so that thread must be the lasting one.
        threading.Thread(target=self._run, args=(command, environment, started), daemon=True).start()
        started.wait()

    @property
    def pid(self) -> int | None:
        return self._popen.pid if self._popen else None

    def stop(self) -> None:
        """Ends it on purpose, so that a call that is under way fails and is not tried again."""
        self.replies.put(("error", "it was stopped"))
        self._kill()

    def _kill(self) -> None:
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
                status, value = pickle.load(popen.stdout)
                if status == "step":
                    self.step = value and (value, time.monotonic())
                else:
                    self.replies.put((status, value))
        self.ended = True
        self.requests.put(None)
        # Its pipe closes a moment before its status is there, and killing it would hide that status.
        with contextlib.suppress(subprocess.TimeoutExpired):
            popen.wait(timeout=1)
        self._kill()
        log.join(timeout=1)
        if popen.returncode in _ENDED_FROM_OUTSIDE:
            self.replies.put(("killed", "its process was ended from outside, perhaps for lack of memory"))
            return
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
