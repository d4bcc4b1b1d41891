"""The program that every worker process runs: `python child.py MODULE`.

It answers each request by calling a function of MODULE; the first names none, and only imports it. It may run
in another interpreter than the server's, where GraphDot is not installed, so it and MODULE use only the
standard library, their one heavy dependency, and Python 3.9's syntax. Messages hold built-in types only.
"""

from __future__ import annotations

import contextlib
import ctypes
import faulthandler
import importlib
import os
import pickle
import signal
import sys
import time
import types

_PR_SET_PDEATHSIG = 1
# The supervisor enforces the deadline. This margin only matters once the supervisor is gone.
_ORPHAN_GRACE_SECONDS = 2.0


def main(module_name: str) -> None:
    _end_with_parent()
    # Libraries print to standard output, so the replies get a descriptor of their own.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    _expose_package()
    from graphdot.workers.steps import STEPS, Abandoned

    def send(status: str, value: object) -> None:
        pickle.dump((status, value), replies, protocol=4)
        replies.flush()

    def is_wanted() -> bool:
        # Asking spares a thread that listens, beside which importing NumPy would hang on Windows.
        send("asking", None)
        try:
            return bool(pickle.load(sys.stdin.buffer))
        except EOFError:
            os._exit(0)

    STEPS.announce = lambda step: send("step", step)
    STEPS.is_wanted = is_wanted
    while True:
        try:
            function, arguments, deadline, STEPS.fatal = pickle.load(sys.stdin.buffer)
        except EOFError:
            os._exit(0)
        STEPS.asked_at = time.monotonic()
        # This watchdog needs no interpreter lock, which Graphviz holds for as long as it runs.
        faulthandler.dump_traceback_later(deadline + _ORPHAN_GRACE_SECONDS, exit=True)
        try:
            module = importlib.import_module(module_name)
            status, value = "ok", getattr(module, function)(*arguments) if function else None
        except Abandoned:
            status, value = "abandoned", None
        except Exception as error:
            status = (
                "missing"
                if isinstance(error, ImportError)
                else "os"
                if isinstance(error, OSError)
                else "error"
            )
            value = f"{type(error).__name__}: {error}"
        faulthandler.cancel_dump_traceback_later()
        send(status, value)


def _end_with_parent() -> None:
    # The supervisor decides when a worker stops, also after Ctrl-C in a terminal.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":
        with contextlib.suppress(OSError, AttributeError):
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _expose_package() -> None:
    """Makes `graphdot.*` importable without its `__init__`, and without the packages installed beside it."""
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(here)]
    package = types.ModuleType("graphdot")
    package.__path__ = [os.path.dirname(here)]
    sys.modules["graphdot"] = package


if __name__ == "__main__":
    main(sys.argv[1])
