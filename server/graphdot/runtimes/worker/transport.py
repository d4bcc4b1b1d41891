"""Takes a worker's arguments apart, and tells its supervisor how far it is."""

from __future__ import annotations

import importlib
import statistics
import time
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np

from graphdot.runtimes.messages import Chunk, Packed
from graphdot.workers.steps import STEPS

T = TypeVar("T")

_MOST_TIMED_RUNS = 9


def joined(chunks: Iterable[Chunk]) -> bytes:
    return b"".join(chunk if isinstance(chunk, bytes) else _read(*chunk) for chunk in chunks)


def length(chunks: Iterable[Chunk]) -> int:
    return sum(len(chunk) if isinstance(chunk, bytes) else chunk[2] for chunk in chunks)


def unpacked(packed: Packed) -> Any:
    dtype, shape, elements = packed
    if isinstance(elements, list):
        return np.array(elements, object).reshape(shape)
    return np.frombuffer(bytearray(elements), numpy_type(dtype)).reshape(shape)


def numpy_type(dtype: str) -> Any:
    """Raises `ImportError` for one that NumPy lacks, where ml_dtypes is not installed."""
    if dtype == "bool" or hasattr(np, dtype):
        return np.dtype(dtype)
    return np.dtype(getattr(importlib.import_module("ml_dtypes"), dtype))


def announce(done: int, total: int, position: int | None) -> None:
    """`position` is that of the node which is about to run, and which a crash would land on."""
    STEPS.announce(f"{done} {total} {-1 if position is None else position}".encode())


def repeated(run: Callable[[], T], seconds: float) -> list[T]:
    """The results of as many runs as fit. The first warms up, and is dropped if there are others."""
    end = time.perf_counter() + seconds
    results = [run()]
    while len(results) <= _MOST_TIMED_RUNS and time.perf_counter() < end:
        results.append(run())
    return results[1:] or results


def medians(runs: list[dict[T, float]]) -> dict[T, float]:
    return {key: statistics.median(run.get(key, 0.0) for run in runs) for key in runs[-1]}


def _read(path: str, offset: int, count: int) -> bytes:
    with open(path, "rb") as file:
        file.seek(offset)
        return file.read(count)
