"""What GraphDot is measured against. Each runs in a process of its own, and imports are not timed."""

import multiprocessing
import shutil
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from benchmarks.results import RUNS
from benchmarks.stopwatch import Stopwatch

_NETRON_PATIENCE_SECONDS = 240

T = TypeVar("T")


class Attempt(NamedTuple):
    seconds: float
    # Why there was no picture by then; empty if there was one.
    failure: str = ""


def apart(function: Callable[..., T], *arguments: Any) -> T:
    # A process that this one spawned would count this one's peak memory as its own.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(function, *arguments).result()


def parse_text(path: Path, type_name: str) -> float:
    from google.protobuf import text_format

    from graphdot.dialects.registry import load
    from graphdot.protobuf.schema import message_type

    # A dialect brings its message types with it.
    load(type_name.partition(".")[0])
    text = path.read_text(encoding="utf-8")
    return _median_time(lambda: text_format.Parse(text, message_type(type_name).new()), runs=1)


def import_graph_def(path: Path) -> float:
    import tensorflow as tf
    from google.protobuf import text_format

    text = path.read_text(encoding="utf-8")

    def parse_and_import() -> None:
        with tf.Graph().as_default():
            tf.import_graph_def(text_format.Parse(text, tf.compat.v1.GraphDef()), name="")

    return _median_time(parse_and_import)


def onnx_load_megabytes(path: Path) -> float:
    import resource

    import onnx

    onnx.load(path)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def netron_draw(path: Path, runs: int) -> Attempt:
    """From loading the page to the first painted node, or to the end of a run that draws none."""
    import netron
    from playwright.sync_api import Error, TimeoutError, sync_playwright

    host, port = netron.serve(str(path), address=("127.0.0.1", 0), browse=False)
    attempts: list[Attempt] = []
    with sync_playwright() as playwright:
        # Netron's page calls outside hosts, which must not count or be reached.
        flags = [
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--disable-background-networking",
        ]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        for _ in range(runs):
            context = browser.new_context()
            context.add_cookies([{"name": "consent", "value": "1", "url": f"http://{host}:{port}"}])
            page = context.new_page()
            stopwatch = Stopwatch(page, "body.default #canvas .node")
            start = time.perf_counter()
            page.goto(f"http://{host}:{port}")
            try:
                attempts.append(Attempt(stopwatch.seconds(_NETRON_PATIENCE_SECONDS)))
            except TimeoutError:
                attempts.append(Attempt(time.perf_counter() - start, "has no picture after"))
            except Error as error:
                if "crashed" not in error.message:
                    raise
                attempts.append(Attempt(time.perf_counter() - start, "crashes after"))
            context.close()
    netron.stop()
    return sorted(attempts)[runs // 2]


def _median_time(work: Callable[[], object], runs: int = RUNS) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)
