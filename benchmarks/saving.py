"""Renaming an input of the 1.5 GB model, beside loading and saving it with ONNX.

GraphDot waits until the new file is on the disk, and `onnx.save` does not, so the peer is timed both ways.
"""

import filecmp
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Callable
from pathlib import Path

import graphdot
from benchmarks import peers
from benchmarks.results import RUNS, Row
from benchmarks.workloads import workload


async def renaming() -> AsyncIterator[Row]:
    source = workload("weights_1500mb.onnx")
    name = graphdot.load(source).main.inputs[0].name
    with tempfile.TemporaryDirectory(dir=source.parent) as folder:
        ours, theirs = Path(folder, "ours.onnx"), Path(folder, "theirs.onnx")
        seconds, _, megabytes = _measured(_with_graphdot, source, ours, name)
        peer, synced, peer_megabytes = _measured(_with_onnx, source, theirs, name)
        assert filecmp.cmp(ours, theirs, shallow=False)
        title = "Rename an input of the 1.5 GB ONNX"
        yield Row(title, seconds, "`onnx.load` and `onnx.save`", peer, speedup=3)
        yield Row("The same", seconds, "with `fsync`", synced)
        yield Row(
            "Its peak memory",
            megabytes,
            "`onnx.load` and `onnx.save`",
            peer_megabytes,
            at_most=300,
            unit="MB",
        )
        written = _killed_midway(source, ours, name)
        assert filecmp.cmp(source, ours, shallow=False), "the old file is not whole"
        yield Row(
            "The old file is whole after SIGKILL, with this much of the new one written", written, unit="MB"
        )


def _measured(rename: Callable[..., None], source: Path, target: Path, name: str) -> tuple[float, ...]:
    """The medians of the seconds, of the seconds until the file is on the disk, and of the megabytes."""
    runs = []
    for _ in range(RUNS):
        target.unlink(missing_ok=True)
        os.sync()
        runs.append(peers.apart(_timed, rename, source, target, name))
    return tuple(map(statistics.median, zip(*runs, strict=True)))


def _timed(rename: Callable[..., None], source: Path, target: Path, name: str) -> tuple[float, float, float]:
    import resource

    __import__("onnx" if rename is _with_onnx else "graphdot.analysis.edit.run")
    start = time.perf_counter()
    rename(source, target, name)
    returned = time.perf_counter()
    with target.open("rb") as file:
        os.fsync(file.fileno())
    return (
        returned - start,
        time.perf_counter() - start,
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3,
    )


def _with_graphdot(source: Path, target: Path, name: str) -> None:
    graphdot.edit(source, target, [("rename", name, "image")])


def _with_onnx(source: Path, target: Path, name: str) -> None:
    import onnx

    model = onnx.load(source)
    model.graph.input[0].name = "image"
    for node in model.graph.node:
        node.input[:] = ["image" if each == name else each for each in node.input]
    onnx.save(model, target)


def _killed_midway(source: Path, copy: Path, name: str) -> float:
    """Saves a copy in place, and kills the writer a third of the way. Gives the megabytes written by then."""
    shutil.copyfile(source, copy)
    words = ["edit", str(copy), "-o", str(copy), "--force", "--rename", name, "image"]
    with subprocess.Popen([sys.executable, "-m", "graphdot", *words]) as writer:
        written = 0
        while written < source.stat().st_size / 3:
            assert writer.poll() is None, "the writer ended before it could be killed"
            time.sleep(0.005)
            written = sum(path.stat().st_size for path in copy.parent.glob(".graphdot-*/new"))
        writer.kill()
    return written / 1e6
