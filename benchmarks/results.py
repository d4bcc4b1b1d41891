"""One row of the benchmark's table, and the timing that goes into it."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

import psutil

from tests.support.client import running_server

# Every figure is the median of this many runs, unless its row says otherwise.
RUNS = 3


@dataclass(frozen=True)
class Row:
    work: str
    ours: float
    peer_name: str = ""
    peer: float | None = None
    # The least that `peer / ours` should be, or else the most that `ours` should be.
    speedup: float | None = None
    at_most: float | None = None
    unit: str = "s"

    def __str__(self) -> str:
        ratio = self.peer / self.ours if self.peer else None
        target, met = "", None
        if self.speedup and ratio:
            target, met = f"{self.speedup:g}×", ratio >= self.speedup
        elif self.at_most:
            target, met = f"≤ {self._figure(self.at_most)}", self.ours <= self.at_most
        cells = [
            self.work,
            self._figure(self.ours),
            f"{self.peer_name} {self._figure(self.peer)}" if self.peer else self.peer_name,
            f"{ratio:,.{int(ratio < 20)}f}×" if ratio else "",
            target + {True: ", met", False: ", **missed**", None: ""}[met],
        ]
        return f"| {' | '.join(cells)} |"

    def _figure(self, value: float) -> str:
        if self.unit == "s":
            return f"{value * 1000:.{int(value < 0.02)}f} ms" if value < 1 else f"{value:.1f} s"
        return f"{value:.1f}×" if self.unit == "×" else f"{value:,.0f} {self.unit}"


async def timed(work: Awaitable[Any]) -> float:
    start = time.perf_counter()
    await work
    return time.perf_counter() - start


@asynccontextmanager
async def idle_server() -> AsyncIterator[Any]:
    """A server that has started, and seen no file."""
    async with running_server() as client:
        await asyncio.sleep(1.5)
        yield client


def resident_megabytes(pid: int, *, children: bool = True) -> float:
    total = 0
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        for process in (parent, *(parent.children(recursive=True) if children else ())):
            with suppress(psutil.Error):
                total += process.memory_info().rss
    return total / 1e6
