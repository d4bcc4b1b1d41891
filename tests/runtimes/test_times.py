"""How each worker makes seconds of what its runtime's clock says."""

import json
import time
from types import SimpleNamespace


def test_onnx_runtime_s_kernels_get_their_median_without_the_first_run():
    from graphdot.dialects.onnx.running import worker

    events = []
    for microseconds in (900, 10, 50, 20):
        kernel = {"cat": "Node", "name": "a_kernel_time", "dur": microseconds, "args": {"op_name": "Relu"}}
        events += [kernel, {"cat": "Session", "name": "model_run", "dur": 1000}]
    profile = "[\n" + ",\n".join(map(json.dumps, events)) + "\n]\n"
    (found,) = worker._kernels(worker._events(profile), 3)
    assert (found["name"], found["op"], found["seconds"]) == ("a", "Relu", 20e-6)


def test_the_turns_of_a_tensorflow_node_add_up():
    import tensorflow as tf

    from graphdot.dialects.tensorflow.running import worker

    metadata = tf.compat.v1.RunMetadata()
    device = metadata.step_stats.dev_stats.add()
    for name, nanoseconds in (("a", 1000), ("b", 500), ("a", 2000)):
        device.node_stats.add(node_name=name, all_end_rel_nanos=nanoseconds)
    assert worker._seconds(metadata) == {"a": 3e-6, "b": 5e-7}


def test_litert_is_timed_around_its_invocations_but_the_first(monkeypatch):
    from graphdot.dialects.tflite.running import worker

    past, durations = [], iter([4, 1, 3, 2, 1000])
    monkeypatch.setattr(time, "perf_counter", lambda: sum(past))
    monkeypatch.setattr(worker, "_TIMED_SECONDS", 10)
    assert worker._seconds(SimpleNamespace(invoke=lambda: past.append(next(durations)))) == 2
