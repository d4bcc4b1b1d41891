"""What runs beside TensorFlow, under the rules in workers/child.py.

To be measured, a graph runs a stretch of nodes at a time, each fed with what the earlier ones gave.
"""

from __future__ import annotations

import re
from collections import Counter
from typing import Any

import numpy as np
import tensorflow as tf

from graphdot.dialects.tensorflow.running.program import Program
from graphdot.runtimes.messages import Fault, Job, Kernel, Measured, Packed, Profiled
from graphdot.runtimes.worker.recorder import Live, Recorder
from graphdot.runtimes.worker.transport import announce, joined, medians, repeated, unpacked

# A stretch grows or shrinks so that its tensors take about this much.
_STRETCH_BYTES = 1 << 28
_FIRST_STRETCH = 8
_LONGEST_STRETCH = 1024
_PROFILED_SECONDS = 0.5
_NAMED_NODE = re.compile(r"\{\{node (\S+?)\}\}|[Nn]ode '(.+?)'")


def version() -> str:
    return f"tensorflow {tf.__version__}"


def measure(program: Program, job: Job) -> Measured:
    recorder = Recorder(job)
    try:
        graph = _imported(program)
    except (ValueError, tf.errors.OpError) as error:
        return recorder.result(_fault(error))
    config = tf.compat.v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = tf.compat.v1.OptimizerOptions.L0
    with tf.compat.v1.Session(graph=graph, config=config) as session:
        return recorder.result(_Stretches(session, program, job, recorder).run())


def profile(program: Program, feeds: dict[str, Packed], folder: str) -> Profiled:
    announce(0, 1, None)
    fed = {name: unpacked(packed) for name, packed in feeds.items()}
    options = tf.compat.v1.RunOptions(output_partition_graphs=True)
    # A full trace would also start the profilers of devices.
    options.trace_level = tf.compat.v1.RunOptions.SOFTWARE_TRACE
    optimized: dict[str, tuple[str, list[str]]] = {}

    def run() -> dict[str, float]:
        metadata = tf.compat.v1.RunMetadata()
        session.run(program["outputs"], fed, options, metadata)
        for node in (node for part in metadata.partition_graphs for node in part.node):
            optimized[node.name] = node.op, [name if ":" in name else f"{name}:0" for name in node.input]
        options.output_partition_graphs = False
        return _seconds(metadata)

    try:
        with tf.compat.v1.Session(graph=_imported(program)) as session:
            run()
            times = medians(repeated(run, _PROFILED_SECONDS))
    except (ValueError, tf.errors.OpError) as error:
        return {"kernels": [], "fault": _fault(error)}
    kernels: list[Kernel] = [
        {"name": name, "op": op, "seconds": times[name], "inputs": inputs, "outputs": [f"{name}:0"]}
        for name, (op, inputs) in optimized.items()
        if name in times and op not in ("Const", "NoOp", "_Arg", "_Retval")
    ]
    return {"kernels": kernels, "fault": None}


def _seconds(metadata: Any) -> dict[str, float]:
    """By node. One in a loop is listed for each turn."""
    times = Counter[str]()
    for stats in (stats for device in metadata.step_stats.dev_stats for stats in device.node_stats):
        times[stats.node_name] += stats.all_end_rel_nanos
    return {name: nanoseconds / 1e9 for name, nanoseconds in times.items()}


class _Stretches:
    def __init__(self, session: Any, program: Program, job: Job, recorder: Recorder) -> None:
        self._session = session
        self._recorder = recorder
        self._followed = job["compare"] if job["follow"] else {}
        self._feeds = {name: unpacked(packed) for name, packed in job["feeds"].items()}
        self._steps = [(at, session.graph.get_operation_by_name(name)) for at, name in program["steps"]]
        # What a loop reads is never released, since its nodes are no steps.
        self._live = Live(tensor.name for op in session.graph.get_operations() for tensor in op.inputs)
        # The tensors of branches that were not taken.
        self._dead: set[str] = set()

    def run(self) -> Fault | None:
        done, size = 0, _FIRST_STRETCH
        while done < len(self._steps):
            stretch = self._steps[done : done + size]
            # A tensor that takes other values must do so before anything reads it.
            ends = (
                n + 1
                for n, (_, op) in enumerate(stretch)
                if any(t.name in self._followed for t in op.outputs)
            )
            stretch = stretch[: next(ends, None)]
            announce(done, len(self._steps), stretch[0][0] if len(stretch) == 1 else None)
            try:
                taken = self._run([op for _, op in stretch])
            except (ValueError, tf.errors.OpError) as error:
                if len(stretch) > 1:
                    size = len(stretch) // 2
                    continue
                return _fault(error)[0] or stretch[0][0], _fault(error)[1]
            done += len(stretch)
            size = max(1, min(2 * size, _LONGEST_STRETCH, size * _STRETCH_BYTES // max(taken, 1)))
        return None

    def _run(self, ops: list[Any]) -> int:
        """Gives the bytes that it fetched."""
        wanted = []
        for op in ops:
            dead = [tensor.name in self._dead for tensor in op.inputs]
            if dead and (all(dead) if op.type in ("Merge", "RefMerge") else any(dead)):
                self._dead.update(tensor.name for tensor in op.outputs)
            else:
                # An op without outputs, such as an assertion, is run for what it does.
                wanted += [t for t in op.outputs if t.dtype.is_numpy_compatible] if op.outputs else [op]
        try:
            results = list(zip(wanted, self._fetch(wanted)))
        except tf.errors.InvalidArgumentError as error:
            if len(ops) > 1 or not _is_dead(error):
                raise
            results = self._fetch_living(wanted)
        taken = 0
        for tensor, result in results:
            if isinstance(tensor, tf.Operation):
                continue
            array = np.asarray(result)
            taken += array.nbytes
            # A quantized type is a record of one field.
            self._recorder.record(tensor.name, array[array.dtype.names[0]] if array.dtype.names else array)
            if tensor.op.type != "Const" and not _switches(tensor.op):
                self._live.put(tensor.name, array)
        for op in ops:
            # What cannot be fed is computed again, from its inputs.
            if not _switches(op) and all(tensor.dtype.is_numpy_compatible for tensor in op.outputs):
                self._live.release(tensor.name for tensor in op.inputs)
        return taken

    def _fetch(self, wanted: list[Any]) -> list[Any]:
        return list(self._session.run(wanted, {**self._live.values, **self._feeds})) if wanted else []

    def _fetch_living(self, wanted: list[Any]) -> list[tuple[Any, Any]]:
        results = []
        for tensor in wanted:
            try:
                results.append((tensor, self._fetch([tensor])[0]))
            except tf.errors.InvalidArgumentError as error:
                if not _is_dead(error):
                    raise
                self._dead.add(tensor.name)
        return results


def _switches(op: Any) -> bool:
    """Feeding one of its outputs would bring the other branch to life."""
    return op.type in ("Switch", "RefSwitch")


def _is_dead(error: Any) -> bool:
    return "does not have value" in error.message


def _imported(program: Program) -> Any:
    graph_def = tf.compat.v1.GraphDef.FromString(joined(program["graph"]))
    functions = graph_def.library.function
    # A device's name may hold the address of another machine.
    for node in [*graph_def.node, *(node for function in functions for node in function.node_def)]:
        node.ClearField("device")
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(graph_def, name="")
    return graph


def _fault(error: Exception) -> Fault:
    text = str(getattr(error, "message", error))
    named = _NAMED_NODE.findall(text)
    node_def = getattr(error, "node_def", None)
    name = node_def.name if node_def else "".join(named[-1]) if named else None
    # Around the cause are a trace of where the graph was imported, and the node in full.
    lines = [line for line in text.split("Original stack trace")[0].splitlines() if line.strip()]
    told = [
        line for line in lines if not re.match(r"\s|Graph execution error|Detected at node|Node: '", line)
    ]
    return name, re.sub(r" for '\{\{node .*\)'", "", " ".join(told or lines))
