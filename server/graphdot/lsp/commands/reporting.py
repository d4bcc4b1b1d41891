"""Tells a client how far a command is, under the token that it gave."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lsprotocol import types

from graphdot.lsp.server import Server


@contextmanager
def reporting(server: Server, token: str, title: str) -> Iterator[Callable[[str, int], None]]:
    """Gives what another thread may call with a message, which may be empty, and a percentage.

    It sends `$/progress` for each new message or higher percentage.
    """
    loop = asyncio.get_running_loop()
    reported = "", 0
    has_ended = False

    def send(value: object) -> None:
        # A cancelled thread runs on to its next checkpoint.
        if token and not has_ended:
            server.progress(types.ProgressParams(token, value))

    def report(message: str, percentage: int) -> None:
        nonlocal reported
        if message != reported[0] or percentage > reported[1]:
            reported = message, percentage
            step = types.WorkDoneProgressReport(message=message or None, percentage=percentage)
            loop.call_soon_threadsafe(send, step)

    send(types.WorkDoneProgressBegin(title, percentage=0))
    try:
        yield report
    finally:
        send(types.WorkDoneProgressEnd())
        has_ended = True
