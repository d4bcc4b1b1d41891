"""Runs whole-graph work off the event loop."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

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


class Shared(Generic[T]):
    """Work that several callers await. It is cancelled with the last of them, and may start again."""

    def __init__(self, work: Callable[[], Awaitable[T]]) -> None:
        self._work = work
        self._task: asyncio.Future[T] | None = None
        self._waiting = 0

    async def result(self) -> T:
        task = self._task = self._task or asyncio.ensure_future(self._work())
        self._waiting += 1
        try:
            return await asyncio.shield(task)
        finally:
            self._waiting -= 1
            if not self._waiting and not task.done():
                task.cancel()
                self._task = None
