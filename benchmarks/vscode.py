"""The time to a painted picture in a real VS Code (code-server, in a headless Chromium)."""

import asyncio
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from benchmarks.results import RUNS, Row
from benchmarks.workloads import workload
from tests.support.code_server import CodeServer
from tests.support.editors import packaged_extension

# The first finds no server running.
_MODELS = {
    "MiniLM, cold start of the server included": "minilm.onnx",
    "frozen ResNet50": "resnet50.pb",
    "ResNet50 as 290 MB of text": "resnet50_weights.pbtxt",
}


async def painting() -> AsyncIterator[Row]:
    # Playwright runs an event loop of its own.
    runs = [await asyncio.to_thread(_paint_each) for _ in range(RUNS)]
    for title, times in zip(_MODELS, zip(*runs, strict=True), strict=True):
        yield Row(f"VS Code, open → painted: {title}", statistics.median(times))


def _paint_each() -> list[float]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        home, folder = Path(scratch, "home"), Path(scratch, "models")
        home.mkdir()
        folder.mkdir()
        paths = [Path(shutil.copy(workload(name), folder / name)) for name in _MODELS.values()]
        editor = CodeServer(home, python=sys.executable).install(packaged_extension())
        with editor, editor.window(folder) as window:
            time.sleep(3)
            assert not editor.language_servers()
            return [_paint(window, path) for path in paths]


def _paint(window: Any, path: Path) -> float:
    start = time.perf_counter()
    if path.suffix == ".pbtxt":
        window.choose_from_explorer(path.name, "Preview")
    else:
        window.click_in_explorer(path.name)
    preview = window.preview_of(path)
    window.until(preview.boxes.count)
    seconds = time.perf_counter() - start
    preview.settled()
    window.close_editors()
    return seconds
