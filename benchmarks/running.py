"""Finding a planted NaN in ResNet50 at batch 32, beside a plain run and Polygraphy.

Each is a whole command, with its imports. Memory is the peak of all its processes together.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from pathlib import Path

from benchmarks.resnet import PLANTED
from benchmarks.results import RUNS, Row, resident_megabytes
from benchmarks.workloads import workload

_PLAIN_RUN = """import sys, numpy, onnxruntime
session = onnxruntime.InferenceSession(sys.argv[1])
(image,) = session.get_inputs()
session.run(None, {image.name: numpy.ones(image.shape, "float32")})
print("done")"""


async def planted_nan() -> AsyncIterator[Row]:
    model = str(workload("resnet50_nan.onnx"))
    ours = [sys.executable, "-m", "graphdot", "run", model]
    polygraphy = [str(Path(sys.executable).with_name("polygraphy")), "run", model, "--onnxrt"]
    polygraphy += ["--onnx-outputs", "mark", "all", "--validate", "--fail-fast"]
    _, plain_megabytes = _measured([sys.executable, "-c", _PLAIN_RUN, model], "done")
    peer_seconds, peer_megabytes = _measured(polygraphy, "NaN Detected")
    seconds, megabytes = _measured(ours, PLANTED)
    untimed, _ = _measured([*ours, "--no-times"], PLANTED)
    yield Row("Find a NaN in ResNet50 at batch 32", seconds, "Polygraphy", peer_seconds, speedup=1)
    yield Row("The same with `--no-times`", untimed, "Polygraphy", peer_seconds, speedup=1)
    yield Row(
        "Peak memory", megabytes, "A plain run", plain_megabytes, at_most=2 * plain_megabytes, unit="MB"
    )
    yield Row("The same", megabytes, "Polygraphy", peer_megabytes, unit="MB")


def _measured(command: list[str], expected: str) -> tuple[float, ...]:
    """The medians of the seconds and of the megabytes."""
    runs = []
    for _ in range(RUNS):
        with tempfile.TemporaryFile("w+") as output:
            start, peak = time.perf_counter(), 0.0
            with subprocess.Popen(command, stdout=output, stderr=output) as process:
                while process.poll() is None:
                    peak = max(peak, resident_megabytes(process.pid))
                    time.sleep(0.02)
            runs.append((time.perf_counter() - start, peak))
            output.seek(0)
            assert expected in (said := output.read()), said[-2000:]
    return tuple(map(statistics.median, zip(*runs, strict=True)))
