"""Keeps Python's cycle collector from stalling the server.

A full collection visits every object and stops every thread, which takes half a second with one large graph
open. So what survives a slow collection is set aside, and looked at again only when memory has doubled or a
file has been let go.
"""

import asyncio
import gc
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_THRESHOLDS = (20_000, 5, 5)
_SLOW_SECONDS = 0.015
# Closing many files at once costs one collection.
_RELEASE_DELAY_SECONDS = 1.0


class Collector:
    def __init__(self) -> None:
        self._started = 0.0
        self._blocks_after_sweep = 0
        self._sweep: asyncio.TimerHandle | None = None

    def install(self) -> None:
        # What start-up made stays for good. The first file would otherwise wait for a pass over all of it.
        gc.freeze()
        gc.set_threshold(*_THRESHOLDS)
        gc.callbacks.append(self._observe)
        gc.enable()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For reading a text, which makes objects by the hundred thousand and frees next to none."""
        gc.disable()
        try:
            yield
        finally:
            if gc.get_count()[0] > 2 * _THRESHOLDS[0]:
                gc.freeze()
            gc.enable()

    def sweep_soon(self) -> None:
        """For when a large structure has become garbage."""
        loop = asyncio.get_running_loop()
        self._sweep = self._sweep or loop.call_later(_RELEASE_DELAY_SECONDS, self._sweep_now)

    def tidy(self) -> None:
        """For a quiet moment, such as the end of an analysis."""
        blocks = sys.getallocatedblocks()
        self._blocks_after_sweep = self._blocks_after_sweep or blocks
        if blocks > 2 * self._blocks_after_sweep:
            self.sweep_soon()

    def _sweep_now(self) -> None:
        self._sweep = None
        self._blocks_after_sweep = 0
        gc.unfreeze()
        gc.collect()

    def _observe(self, phase: str, info: dict[str, Any]) -> None:
        if phase == "start":
            self._started = time.thread_time()
        elif time.thread_time() - self._started > _SLOW_SECONDS:
            gc.freeze()
