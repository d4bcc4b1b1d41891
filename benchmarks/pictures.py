"""From a request to an SVG, beside Netron; and the memory that a large model takes."""

import asyncio
import statistics
import time
from collections.abc import AsyncIterator
from pathlib import Path

from benchmarks import peers
from benchmarks.coreml_package import SPEC
from benchmarks.results import RUNS, Row, idle_server, resident_megabytes, timed
from benchmarks.workloads import ROOT, workload

_KERAS = ROOT.parent / "shared" / "corpus" / "tf-text" / "keras_imagenet_main_graph_mode.pbtxt"
_SAMPLE_SECONDS = 0.02


async def first_pictures() -> AsyncIterator[Row]:
    # Netron needs about a minute for each of the last two, so it draws those once.
    for title, path, speedup, netron_runs in [
        ("MiniLM", workload("minilm.onnx"), 5, RUNS),
        ("frozen ResNet50", workload("resnet50.pb"), 10, RUNS),
        ("1.5 GB ONNX", workload("weights_1500mb.onnx"), 10, RUNS),
        ("Keras training graph", _KERAS, 10, 1),
        ("50,000 nodes", workload("scoped_50k.pbtxt"), 10, 1),
    ]:
        if path.exists():
            yield await _beside_netron(title, path, speedup, netron_runs)


async def language_model() -> AsyncIterator[Row]:
    yield await _beside_netron("language model of 80 layers", workload("llm80.onnx"), 20, netron_runs=1)


async def tflite() -> AsyncIterator[Row]:
    yield await _beside_netron("ResNet50 as TensorFlow Lite", workload("resnet50.tflite"), 10)
    yield await _beside_netron("1.5 GB TensorFlow Lite", workload("weights_1500mb.tflite"), 10)
    # Netron draws nothing of this one within its time limit.
    large = workload("weights_2500mb.tflite")
    ours = statistics.median([await _first_svg(large) for _ in range(RUNS)])
    yield Row("First SVG: 2.5 GB TensorFlow Lite", ours)
    peak = await _peak_megabytes(large, "×2048")
    yield Row(
        "2.5 GB TensorFlow Lite with shapes: peak memory of all processes", peak, at_most=300, unit="MB"
    )


async def torch_export() -> AsyncIterator[Row]:
    path = workload("weights_1500mb.pt2")
    peak = await _peak_megabytes(path, "×2048")
    yield Row("1.5 GB .pt2 with shapes: peak memory of all processes", peak, at_most=300, unit="MB")
    yield await _beside_netron("1.5 GB .pt2", path, 10, netron_runs=1)


async def other_formats() -> AsyncIterator[Row]:
    for title, path in [
        ("`.keras`", workload("resnet50.keras")),
        ("Keras `.h5`", workload("resnet50.h5")),
        ("`.mlpackage`", workload("resnet50.mlpackage") / SPEC),
        ("OpenVINO", next(workload("resnet50_openvino").glob("*.xml"))),
    ]:
        yield await _beside_netron(f"ResNet50 as {title}", path, 10)


async def inline_weights() -> AsyncIterator[Row]:
    path = workload("resnet50_weights.pbtxt")
    ours = statistics.median([await _first_svg(path) for _ in range(RUNS)])
    yield Row(f"First SVG: ResNet50 as {path.stat().st_size / 1e6:.0f} MB of text, from disk", ours)


async def redrawing() -> AsyncIterator[Row]:
    path = workload("resnet50.pbtxt")
    netron, failure = peers.apart(peers.netron_draw, path, RUNS)
    assert not failure, failure
    lines = path.read_text(encoding="utf-8").split("\n")
    line = next(n for n, text in enumerate(lines) if text.strip() == "size: 224")
    saves, openings = [], []
    async with idle_server() as client:
        uri = client.open(path)
        await client.changed(uri, "shapes")
        drawn = await client.render(uri, "svg")
        closed = [box["key"] for box in drawn["boxes"] if box["open"] is False]
        for run, key in enumerate(closed[:7]):
            openings.append(await timed(client.render(uri, "svg", open=[key])))
            client.edit(uri, (line, 0), (line + 1, 0), f"size: {256 + 32 * run}\n")
            # A person saves a moment after typing, by which time the shapes are in.
            await client.changed(uri, "shapes")
            start = time.perf_counter()
            client.save(uri)
            await client.changed(uri, "saved")
            assert f"×{256 + 32 * run}×" in (await client.render(uri, "svg"))["content"]
            saves.append(time.perf_counter() - start)
            await client.render(uri, "svg")
    yield Row("ResNet50 text: save → new SVG", statistics.median(saves), "Netron reloading", netron, 10)
    yield Row("ResNet50 text: open one group", statistics.median(openings), "Netron reloading", netron, 10)


async def memory() -> AsyncIterator[Row]:
    path = workload("weights_1500mb.onnx")
    peak = await _peak_megabytes(path, "batch×2048")
    peer = peers.apart(peers.onnx_load_megabytes, path)
    yield Row(
        "1.5 GB ONNX with shapes: peak memory of all processes",
        peak,
        "`onnx.load`",
        peer,
        at_most=400,
        unit="MB",
    )


async def _peak_megabytes(path: Path, shape: str) -> float:
    """While it is drawn with all its shapes, of which `shape` must be one."""
    peak = 0.0
    async with idle_server() as client:
        drawing = asyncio.ensure_future(client.render(path.as_uri(), "svg", shapes="wait"))
        while not drawing.done():
            await asyncio.sleep(_SAMPLE_SECONDS)
            peak = max(peak, resident_megabytes(client.process.pid))
        assert shape in drawing.result()["content"]
    return peak


async def _beside_netron(title: str, path: Path, speedup: float, netron_runs: int = RUNS) -> Row:
    ours = statistics.median([await _first_svg(path) for _ in range(RUNS)])
    # Where Netron draws nothing, the ratio is a lower bound.
    netron, failure = peers.apart(peers.netron_draw, path, netron_runs)
    return Row(f"First SVG: {title}", ours, f"Netron {failure}".strip(), netron, speedup)


async def _first_svg(path: Path) -> float:
    async with idle_server() as client:
        return await timed(client.render(path.as_uri(), "svg"))
