"""From a click to the painted picture in a real VS Code (code-server in Chromium), beside Netron."""

import asyncio
import os
import statistics
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from benchmarks import peers
from benchmarks.results import RUNS, Row
from benchmarks.stopwatch import Stopwatch
from benchmarks.workloads import ROOT, workload
from tests.support.code_server import CodeServer
from tests.support.editors import packaged_extension

# Each with the lead over Netron that a running server should have, and its turns. Short times vary most.
_MODELS = {
    "MiniLM": ("minilm.onnx", 4, 7),
    "frozen ResNet50": ("resnet50.pb", 10, RUNS),
    "1.5 GB ONNX": ("weights_1500mb.onnx", 10, RUNS),
}
_COLD_LEAD = 2
# For the editor to finish what it was doing, as it has when a person gets to the next click.
_SETTLING_SECONDS = 3
_PATIENCE_SECONDS = 60


async def painting() -> AsyncIterator[Row]:
    for title, (name, lead, count) in _MODELS.items():
        path = workload(name)
        # In turns, since a shared machine's speed drifts. Playwright runs an event loop of its own.
        turns = [
            (*await asyncio.to_thread(_cold_and_warm, path), peers.apart(peers.netron_draw, path, 1).seconds)
            for _ in range(count)
        ]
        cold, warm, netron = map(statistics.median, zip(*turns, strict=True))
        yield Row(f"Click → painted, no server yet: {title}", cold, "Netron", netron, _COLD_LEAD)
        yield Row(f"Click → painted, server running: {title}", warm, "Netron", netron, lead)


def _cold_and_warm(model: Path) -> tuple[float, float]:
    with tempfile.TemporaryDirectory(dir=ROOT / ".cache", ignore_cleanup_errors=True) as scratch:
        home, folder = Path(scratch, "home"), Path(scratch, "models")
        home.mkdir()
        folder.mkdir()
        path, other = folder / model.name, folder / "convnet.onnx"
        os.link(model, path)
        other.write_bytes((ROOT / "examples" / other.name).read_bytes())
        editor = CodeServer(home, python=sys.executable).install(packaged_extension())
        with editor, editor.window(folder) as window:
            stopwatch = Stopwatch(window.page, ".node.box")
            assert not editor.language_servers()
            cold = _paint(window, stopwatch, path)
            # A new server has seen neither the model nor its layout.
            window.command("GraphDot: Restart Language Server")
            _paint(window, stopwatch, other)
            return cold, _paint(window, stopwatch, path)


def _paint(window: Any, stopwatch: Stopwatch, path: Path) -> float:
    time.sleep(_SETTLING_SECONDS)
    window.click_in_explorer(path.name)
    seconds = stopwatch.seconds(_PATIENCE_SECONDS)
    window.preview_of(path).settled()
    window.close_editors()
    return seconds
