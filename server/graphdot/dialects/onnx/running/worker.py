"""What runs beside ONNX Runtime, under the rules in workers/child.py.

To be measured, each node runs as a model of its own. No more is then alive than in a plain run, a failure
has one node to land on, and a half-precision tensor is rounded as it would be on a GPU.
"""

from __future__ import annotations

import json
import math
import os
import re
from collections import Counter
from typing import Any

import onnxruntime

from graphdot.dialects.onnx.running.program import Program, Step
from graphdot.dialects.onnx.running.worker_values import GRAPH, INPUT, OUTPUT, Values, enclosed, field
from graphdot.runtimes.messages import Chunk, Fault, Job, Kernel, Measured, Packed, Profiled
from graphdot.runtimes.worker.recorder import Live, Recorder
from graphdot.runtimes.worker.transport import announce, joined, length, medians, repeated

# Starting threads takes longer than a node that reads less than this.
_WORTH_THREADS = 1 << 17
_PROFILED_SECONDS = 0.5
_KERNEL_SUFFIX = "_kernel_time"
_PREAMBLE = re.compile(
    r"\[ONNXRuntimeError\] : \d+ : \w+ : |Non-zero status code returned while running .*? Status Message: "
)
# A place in the runtime's source, with the function's signature and any condition that failed.
_SOURCE_PLACE = re.compile(
    r"\S+\.(?:cc|h):\d+ (?:(?:[^()]*\((?:[^()]|\([^()]*\))*\)(?: const)?(?: \[with [^]]*\])? )?"
    r"(?:.*? was false\. (?=\S))?)"
)


def version() -> str:
    return f"onnxruntime {onnxruntime.__version__}"


def measure(program: Program, job: Job) -> Measured:
    values, recorder, steps = Values(program["element_types"]), Recorder(job), program["steps"]
    live = Live(name for step in steps for name in step["reads"])
    for name, packed in job["feeds"].items():
        value = values.fed(packed)
        values.record(recorder, name, value, value.data_type())
        live.put(name, (value, value.data_type()))
    try:
        # What is wrong with the header is no node's fault.
        ends = [values.declaration(role, "x", "tensor(float)") for role in (INPUT, OUTPUT)]
        _session(program, [field(2, "header"), *ends], [], _plain_options(program, 0))
    except Exception as error:
        return recorder.result((None, _cause(error)))
    for done, step in enumerate(steps):
        announce(done, len(steps), step["position"])
        try:
            results = _run(program, step, values, {name: live.values[name] for name in step["reads"]})
        except Exception as error:
            return recorder.result((step["position"], _cause(error)))
        live.release(step["reads"])
        for name, result in results.items():
            values.record(recorder, name, *result)
            live.put(name, result)
        del results
    return recorder.result()


def profile(program: Program, feeds: dict[str, Packed], folder: str) -> Profiled:
    """Of the whole model, optimized as it is by default. The optimized graph is left in the folder."""
    announce(0, 1, None)
    options = _options(program)
    options.enable_profiling = True
    options.profile_file_prefix = os.path.join(folder, "profile")
    options.optimized_model_filepath = os.path.join(folder, "optimized.onnx")
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", "weights")
    # A second run would take the memory of the first all over again, in one piece.
    options.enable_mem_pattern = False
    graph = [chunk for step in program["steps"] for chunk in step["node"]]
    graph += [chunk for name in program["initializers"] for chunk in program["constants"][name]]
    values = Values(program["element_types"])
    fed = {name: values.fed(packed) for name, packed in feeds.items()}
    try:
        every_function = list(range(len(program["functions"])))
        session = _session(program, [*graph, *program["interface"]], every_function, options)
        runs = len(repeated(lambda: len(session.run_with_ort_values(None, fed)), _PROFILED_SECONDS))
    except Exception as error:
        return {"kernels": [], "fault": _fault_of_whole(error)}
    with open(session.end_profiling(), encoding="utf-8", errors="replace") as file:
        return {"kernels": _kernels(_events(file.read()), runs), "fault": None}


def _run(
    program: Program, step: Step, values: Values, reads: dict[str, tuple[Any, str]]
) -> dict[str, tuple[Any, str]]:
    """Each output with its type."""
    if not step["writes"]:
        return {}
    fed = {name: value for name, (value, _) in reads.items() if value.has_value()}
    shapes = {name: value.shape() for name, value in fed.items() if value.is_tensor()}
    body = [field(2, "step"), *(c for name in step["constants"] for c in program["constants"][name])]
    body += step["node"]
    options = _plain_options(program, sum(map(math.prod, shapes.values())) + length(body) // 4)

    def load(*, stating_all: bool) -> Any:
        ends = [
            values.declaration(INPUT, name, of_type, shapes.get(name) if stating_all else None)
            for name, (_, of_type) in reads.items()
        ]
        ends += [values.declaration(OUTPUT, name, n * stating_all) for name, n in step["writes"].items()]
        return _session(program, [*body, *ends], step["functions"], options)

    try:
        # Given shapes, the runtime would also refuse a branch that is not taken.
        session = load(stating_all=False)
    except Exception:
        # Some ops need ranks to be spelt out as functions, and some cannot tell their outputs' types.
        session = load(stating_all=True)
    outputs = session.get_outputs()
    results = session.run_with_ort_values([output.name for output in outputs], fed)
    return {output.name: (value, output.type) for output, value in zip(outputs, results)}


def _options(program: Program) -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    if program["folder"]:
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", program["folder"]
        )
    return options


def _plain_options(program: Program, elements: int) -> Any:
    options = _options(program)
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # An arena would be kept for as long as any of its outputs.
    options.enable_cpu_mem_arena = False
    options.intra_op_num_threads = int(elements < _WORTH_THREADS)
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return options


def _session(program: Program, graph: list[Chunk], functions: list[int], options: Any) -> Any:
    chunks = [program["header"], *enclosed(GRAPH, graph)]
    chunks += [chunk for index in functions for chunk in program["functions"][index]]
    return onnxruntime.InferenceSession(joined(chunks), options, providers=["CPUExecutionProvider"])


def _events(text: str) -> list[Any]:
    """Older versions write the names of nodes as they are, so that an odd one spoils its line."""
    events = []
    for line in text.splitlines():
        try:
            events.append(json.loads(line.rstrip(", "), strict=False))
        except ValueError:
            continue
    return events


def _kernels(events: list[Any], runs: int) -> list[Kernel]:
    """The median time of each in the last so many runs. A run's own event follows those of its kernels."""
    each_run: list[dict[tuple[str, str], float]] = []
    current = Counter[tuple[str, str]]()
    for event in events:
        if event["cat"] == "Node" and event["name"].endswith(_KERNEL_SUFFIX):
            current[event["name"][: -len(_KERNEL_SUFFIX)], event["args"]["op_name"]] += event["dur"]
        elif event["name"] == "model_run":
            each_run.append(dict(current))
            current.clear()
    times = medians(each_run[-runs:] or [dict(current)])
    return [
        {"name": name, "op": op, "seconds": microseconds / 1e6, "inputs": [], "outputs": []}
        for (name, op), microseconds in times.items()
    ]


def _fault_of_whole(error: Exception) -> Fault:
    named = re.search(r"Name:'(.*?)' Status|Node \((.*?)\) |Node:(\S+) |in node \((.*?)\)", str(error))
    return (next(filter(None, named.groups()), None) if named else None), _cause(error)


def _cause(error: Exception) -> str:
    return _SOURCE_PLACE.sub("", _PREAMBLE.sub("", " ".join(str(error).split())))
