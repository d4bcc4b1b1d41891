"""Runs whole-graph work off the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from graphdot.cancel import CancelToken

T = TypeVar("T")


class Background:
    """Threads for one kind of work. Kinds get their own, so that a queue of one never holds up another."""

    def __init__(self, name: str, threads: int) -> None:
        self._threads = ThreadPoolExecutor(threads, name)

    async def run(self, work: Callable[[CancelToken], T]) -> T:
        """Cancelling the caller cancels the token, which is how the thread learns of it."""
        cancel = CancelToken()
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work, cancel)
        except asyncio.CancelledError:
            cancel.cancel()
            raise
