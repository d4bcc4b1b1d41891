"""Opening and editing large text, while diagnostics and shapes keep running."""

import asyncio
import random
import re
import statistics
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any

import psutil

from benchmarks import peers
from benchmarks.results import RUNS, Row, idle_server, resident_megabytes, timed
from benchmarks.workloads import workload

_EDITS = 60
_IDLE_SECONDS = 15
_DIAGNOSED_EDITS = 9
# Longer than the server waits before it starts to analyse, so that each edit meets work in progress.
_PAUSE_SECONDS = (0.05, 0.4)
_PARSE = "`text_format.Parse`"
_OP = re.compile(r'(?:op: "|op_type: "|= )(\w*Relu)\b')
_FILES = {
    "50,000 nodes": ("scoped", "tensorflow.GraphDef"),
    "… in one function": ("function", "tensorflow.GraphDef"),
    "… as ONNX text": ("onnx", "onnx.ModelProto"),
}


@dataclass
class _Session:
    """An open document, with the lines on which to type."""

    client: Any
    name: str
    lines: list[str] = field(init=False)

    def __post_init__(self) -> None:
        self.path = workload(self.name)
        self.text = self.path.read_text(encoding="utf-8")
        self.lines = self.text.split("\n")
        self.uri = self.path.as_uri()
        self.names = [n for n, line in enumerate(self.lines) if re.match(r' *name: ".*Relu"', line)]

    async def open(self) -> float:
        start = time.perf_counter()
        self.client.open(self.uri, self.text)
        assert "Relu" in await self.hover(self.names[len(self.names) // 2])
        return time.perf_counter() - start

    async def hover(self, line: int) -> str:
        return str(await self.client.hover(self.uri, line, len(self.lines[line]) - 2))

    def replace(self, line: int, content: str) -> None:
        self.client.edit(self.uri, (line, 0), (line, len(self.lines[line])), content)
        self.lines[line] = content

    async def edit_to_hover(self, rng: random.Random) -> float:
        """Changes a node's op, which hover must then show."""
        line = self.names.pop(rng.randrange(len(self.names)))
        await asyncio.sleep(rng.uniform(*_PAUSE_SECONDS))
        start = time.perf_counter()
        self.replace(line + 1, re.sub('".*"', '"Elu"', self.lines[line + 1]))
        assert (await self.hover(line)).startswith("**Elu**")
        return time.perf_counter() - start

    async def edit_to_diagnostic(self, rng: random.Random) -> float:
        """Misspells an input, and mends it afterwards."""
        near = rng.choice(self.names)
        line = next(n for n in range(near, 0, -1) if self.lines[n].lstrip().startswith("input:"))
        right = self.lines[line]
        self.replace(line, right.replace("stage", "stgae"))
        seconds = await timed(
            self.client.diagnostics(self.uri, lambda found: any(d["code"] == "unknown-input" for d in found))
        )
        self.replace(line, right)
        await self.client.diagnostics(self.uri, lambda found: not found)
        return seconds


async def editing() -> AsyncIterator[Row]:
    for title, (stem, type_name) in _FILES.items():
        # In turns, since a shared machine's speed drifts.
        name = f"{stem}_50k.pbtxt"
        turns = [
            (peers.apart(peers.parse_text, workload(name), type_name), (await _open(name))[0])
            for _ in range(RUNS)
        ]
        parse, opening = map(statistics.median, zip(*turns, strict=True))
        yield Row(f"{title}: open → first hover", opening, _PARSE, parse, 25)
        hovers, diagnostics = await _type_in(name)
        small = statistics.median((await _type_in(f"{stem}_5k.pbtxt"))[0])
        yield Row(f"{title}: edit → hover, median", statistics.median(hovers), _PARSE, parse, 500)
        yield Row(f"{title}: edit → hover, p95", statistics.quantiles(hovers, n=20)[-1], _PARSE, parse, 100)
        yield Row(
            f"{title}: that median ÷ that of 5,000 nodes",
            statistics.median(hovers) / small,
            at_most=3,
            unit="×",
        )
        yield Row(f"{title}: edit → structural diagnostic", statistics.median(diagnostics), _PARSE, parse, 20)


async def other_layouts() -> AsyncIterator[Row]:
    for title, name in [
        ("as one list", "list_{}.pbtxt"),
        ("in a branch of an If", "branch_{}.pbtxt"),
        ("as `.onnxtxt`", "syntax_{}.onnxtxt"),
    ]:
        (_, small), (opening, large) = [await _change_ops(name.format(size)) for size in ("5k", "50k")]
        yield Row(f"50,000 nodes {title}: open → first hover", opening)
        yield Row(f"50,000 nodes {title}: edit → hover, median", large)
        yield Row("… ÷ that of 5,000 nodes", large / small, at_most=3, unit="×")


async def _change_ops(name: str) -> tuple[float, float]:
    """The time to the first hover, and the median of those after an edit."""
    rng = random.Random(0)
    async with idle_server() as client:
        session = _Session(client, name)
        found = ((n, _OP.search(line)) for n, line in enumerate(session.lines))
        (line, column), *places = rng.sample([(n, op.start(1)) for n, op in found if op], _EDITS // 2)
        start = time.perf_counter()
        client.open(session.uri, session.text)
        assert "Relu(" in await client.hover(session.uri, line, column + 1)
        opening, times = time.perf_counter() - start, []
        await client.diagnostics(session.uri)
        for line, column in places:
            await asyncio.sleep(rng.uniform(*_PAUSE_SECONDS))
            start = time.perf_counter()
            old = session.lines[line]
            session.replace(line, old[:column] + re.sub(r"\w+", "Elu", old[column:], count=1))
            assert "Elu(" in await client.hover(session.uri, line, column + 1)
            times.append(time.perf_counter() - start)
    return opening, statistics.median(times)


async def scaling() -> AsyncIterator[Row]:
    # In turns, since a shared machine's speed drifts.
    turns = [[await _open(f"scoped_{size}.pbtxt") for size in ("50k", "500k")] for _ in range(RUNS)]
    runs = list(zip(*turns, strict=True))
    for index, what in enumerate(("open → first hover", "the server's memory by then")):
        small, large = (statistics.median(run[index] for run in of_size) for of_size in runs)
        yield Row(f"500,000 nodes: {what}", large, unit=("s", "MB")[index])
        yield Row("… ÷ that of 50,000 nodes", large / small, at_most=12, unit="×")


async def shapes() -> AsyncIterator[Row]:
    peer = peers.apart(peers.import_graph_def, workload("resnet50.pbtxt"))
    async with idle_server() as client:
        session = _Session(client, "resnet50.pbtxt")
        await session.open()
        await client.changed(session.uri, "shapes")
        # The input's height changes every activation's shape: the costliest edit there is.
        line = next(n for n, text in enumerate(session.lines) if text.strip() == "size: 224")
        times = []
        for size in range(225, 225 + 32 * _DIAGNOSED_EDITS, 32):
            session.replace(line, f"size: {size}")
            times.append(await timed(client.changed(session.uri, "shapes")))
            assert f"?×{(size + 1) // 2}×112×64" in await session.hover(session.names[0])
    yield Row(
        "ResNet50 text: edit → all shapes current",
        statistics.median(times),
        "parse and `import_graph_def`",
        peer,
        1,
    )


async def idle() -> AsyncIterator[Row]:
    async with idle_server() as client:
        session = _Session(client, "resnet50.pbtxt")
        await session.open()
        await client.changed(session.uri, "shapes")
        await asyncio.sleep(2)
        server = psutil.Process(client.process.pid)
        processes = [server, *server.children()]
        before = sum(sum(process.cpu_times()[:2]) for process in processes)
        await asyncio.sleep(_IDLE_SECONDS)
        used = sum(sum(process.cpu_times()[:2]) for process in processes) - before
    yield Row("Idle with a file open: CPU time of all processes in each minute", used * 60 / _IDLE_SECONDS)


async def _open(name: str) -> tuple[float, float]:
    async with idle_server() as client:
        return await _Session(client, name).open(), resident_megabytes(client.process.pid, children=False)


async def _type_in(name: str) -> tuple[list[float], list[float]]:
    rng = random.Random(0)
    async with idle_server() as client:
        session = _Session(client, name)
        await session.open()
        hovers = [await session.edit_to_hover(rng) for _ in range(_EDITS)]
        await client.diagnostics(session.uri)
        return hovers, [await session.edit_to_diagnostic(rng) for _ in range(_DIAGNOSED_EDITS)]
