"""What runs beside LiteRT, under the rules in workers/child.py.

Each operator runs as a model of its own, also to be timed, since LiteRT's Python API has no profiler.
"""

from __future__ import annotations

import re
import statistics
import time
from collections.abc import Callable
from typing import Any

import ai_edge_litert
from ai_edge_litert.interpreter import Interpreter

from graphdot.dialects.tflite.running.program import Program
from graphdot.dialects.tflite.running.worker_parts import Part, Parts
from graphdot.runtimes.messages import Fault, Job, Kernel, Measured, Packed, Profiled
from graphdot.runtimes.worker.recorder import Live, Recorder
from graphdot.runtimes.worker.transport import announce, repeated, unpacked

_TIMED_SECONDS = 0.02
_FAILED_NODE = re.compile(r"\s*Node number (\d+) \(.*?\) failed to \w+\.")
_SOURCE_PLACE = re.compile(r"\S+\.(?:cc|h):\d+ ")


def version() -> str:
    return f"litert {ai_edge_litert.__version__}"


def measure(program: Program, job: Job) -> Measured:
    recorder = Recorder(job)
    for name, packed in job["feeds"].items():
        recorder.record(name, unpacked(packed))

    def record(results: dict[int, Any]) -> None:
        for index, array in results.items():
            recorder.record(program["tensors"][index], array)

    return recorder.result(_run(program, job["feeds"], record, None))


def profile(program: Program, feeds: dict[str, Packed], folder: str) -> Profiled:
    times: dict[int, float] = {}
    fault = _run(program, feeds, lambda results: None, times)
    kernels: list[Kernel] = [
        {"name": program["operators"][at], "op": "", "seconds": seconds, "inputs": [], "outputs": []}
        for at, seconds in times.items()
    ]
    return {"kernels": kernels, "fault": fault}


def _run(
    program: Program,
    feeds: dict[str, Packed],
    record: Callable[[dict[int, Any]], None],
    times: dict[int, float] | None,
) -> Fault | None:
    parts = Parts(program)
    steps = {at: parts.one(at) for at in range(len(parts.operators)) if not parts.has_state(at)}
    live = Live(index for part in steps.values() for index in part.inputs)
    values = {index: unpacked(feeds[name]) for index, name in enumerate(program["tensors"]) if name in feeds}
    if len(steps) < len(parts.operators):
        # State cannot pass from one model to the next, so all of this one runs at once.
        announce(0, 1, None)
        try:
            results = _results(parts.whole(), _loaded(parts, parts.whole(), values))
        except (RuntimeError, ValueError) as error:
            # The operators of a subgraph are named before their caller.
            failed = _FAILED_NODE.findall(str(error))
            return (int(failed[-1]) if failed else None), _cause(error)
        record(results)
        if times is None:
            return None
        values.update(results)
    for index in list(values):
        live.put(index, values.pop(index))
    for done, (at, part) in enumerate(steps.items()):
        announce(done, len(steps), at)
        try:
            interpreter = _loaded(parts, part, live.values)
            results = _results(part, interpreter)
            if times is not None and not parts.prepares(at):
                times[at] = _seconds(interpreter)
        except (RuntimeError, ValueError) as error:
            return at, _cause(error)
        live.release(part.inputs)
        record(results)
        for index, array in results.items():
            live.put(index, array)
    return None


def _loaded(parts: Parts, part: Part, values: dict[int, Any]) -> Any:
    interpreter = Interpreter(model_content=parts.content(part))
    inputs = list(zip(interpreter.get_input_details(), (values[index] for index in part.inputs)))
    for details, array in inputs:
        if tuple(details["shape"]) != array.shape:
            interpreter.resize_tensor_input(details["index"], array.shape)
    interpreter.allocate_tensors()
    for details, array in inputs:
        # The runtime has no memory for an empty tensor.
        if array.size:
            interpreter.set_tensor(details["index"], array)
    return interpreter


def _results(part: Part, interpreter: Any) -> dict[int, Any]:
    interpreter.invoke()
    outputs = zip(part.outputs, interpreter.get_output_details())
    return {index: interpreter.get_tensor(details["index"]) for index, details in outputs}


def _seconds(interpreter: Any) -> float:
    def timed() -> float:
        start = time.perf_counter()
        interpreter.invoke()
        return time.perf_counter() - start

    return statistics.median(repeated(timed, _TIMED_SECONDS))


def _cause(error: Exception) -> str:
    """Each line of the runtime's comes twice where a delegate was tried first."""
    lines = _FAILED_NODE.split(_SOURCE_PLACE.sub("", " ".join(str(error).split())))[::2]
    return " ".join(dict.fromkeys(filter(None, map(str.strip, lines)))) or str(error)
