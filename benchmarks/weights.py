"""The statistics of 1.5 GB of weights, beside reading their file.

Times are the processor's, with the file in the system's cache, where reading is at its fastest.
"""

import shutil
import statistics
import tempfile
import time
from collections.abc import AsyncIterator, Callable
from pathlib import Path

import graphdot
from benchmarks import peers
from benchmarks.results import RUNS, Row
from benchmarks.workloads import workload
from graphdot.storage.streams import CHUNK_BYTES


async def survey() -> AsyncIterator[Row]:
    uniform = workload("weights_1500mb.onnx")
    with tempfile.TemporaryDirectory(dir=uniform.parent) as folder:
        random = Path(folder, "random.onnx")
        peers.apart(_write_random_copy, uniform, random)
        for title, path in [("1.5 GB ONNX", uniform), ("the same with random values", random)]:
            ours, reading, megabytes = peers.apart(_measure, path)
            yield Row(f"Statistics of all weights: {title}", ours, "Reading the file", reading, speedup=0.5)
            yield Row("Their peak memory", megabytes, at_most=400, unit="MB")


def _write_random_copy(source: Path, target: Path) -> None:
    """The workload repeats one value, which spares the counting of zeros."""
    import numpy as np

    shutil.copyfile(source, target)
    rng = np.random.default_rng(0)
    with target.open("r+b") as file:
        for weight in graphdot.load(source).main.initializers:
            assert weight.constant and weight.constant.payload
            file.seek(weight.constant.payload.offset)
            file.write(rng.standard_normal(weight.constant.payload.length // 4, np.float32).data)


def _measure(path: Path) -> tuple[float, float, float]:
    import resource

    def read() -> None:
        with path.open("rb") as file:
            while file.read(CHUNK_BYTES):
                pass

    # This fills the cache, and does the imports.
    assert all(weight.max is not None for weight in graphdot.weights(path))
    runs = [(_processor_time(lambda: graphdot.weights(path)), _processor_time(read)) for _ in range(RUNS)]
    ours, reading = map(statistics.median, zip(*runs, strict=True))
    return ours, reading, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def _processor_time(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start
