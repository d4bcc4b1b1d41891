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

from benchmarks.results import RUNS, Row, resident_megabytes
from benchmarks.workloads import workload

PLANTED = "planted"
_BATCH = 32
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


def resnet50_with_nan() -> bytes:
    """ONNX's own weightless ResNet50, with seeded weights and a logarithm after a late convolution."""
    import numpy as np
    import onnx
    from onnx import helper, numpy_helper

    model = onnx.load(Path(onnx.__file__).parent / "backend/test/data/light/light_resnet50.onnx")
    graph, random = model.graph, np.random.default_rng(0)
    arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    image = next(value.name for value in graph.input if value.name not in arrays)
    last_convolution = [node for node in graph.node if node.op_type == "Conv"][-1].output[0]
    nodes = []
    for node in graph.node:
        if node.op_type == "ConstantOfShape":
            shape = arrays.pop(node.input[0])
            kernel = random.normal(0, shape[1:].prod() ** -0.5, shape)
            # Vectors include variances, which have to be positive.
            arrays[node.output[0]] = (kernel if len(shape) > 1 else np.ones(shape)).astype(np.float32)
            continue
        nodes.append(node)
        if node.op_type == "Reshape":
            arrays[node.input[1]] = np.array([_BATCH, -1], np.int64)
        if node.output[0] == last_convolution:
            node.output[0] = "signed"
            nodes.append(helper.make_node("Log", ["signed"], [last_convolution], PLANTED))
    ends = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [_BATCH, *sizes])]
        for name, sizes in ((image, [3, 224, 224]), (graph.output[0].name, [1000]))
    ]
    read = {name for node in nodes for name in node.input}
    weights = [numpy_helper.from_array(array, name) for name, array in arrays.items() if name in read]
    made = helper.make_graph(nodes, "resnet50", ends[0], ends[1], weights)
    return bytes(helper.make_model(made, ir_version=8, opset_imports=model.opset_import).SerializeToString())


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
