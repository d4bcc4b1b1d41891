"""`python -m benchmarks.analysis` gives the processor time of diff, costs and extract."""

import gc
import random
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import graphdot
from benchmarks.workloads import onnx_model, workload
from graphdot.analysis.analyse import analyse
from graphdot.analysis.costs.model import CostModel
from graphdot.analysis.extract.run import extract_named
from graphdot.drawing.options import RenderOptions
from graphdot.drawing.picture import draw


def main() -> None:
    # As the command line has it.
    gc.set_threshold(100_000)
    for nodes in (5_000, 12_500, 25_000, 50_000):
        _diff(nodes)
    _costs()
    _weights()


def _diff(nodes: int) -> None:
    """The hardest case: identical layers, all renamed and reordered, and one op inserted in the middle."""
    from onnx import helper

    old, new = onnx_model(nodes // 2), onnx_model(nodes // 2, named=False)
    middle = new.graph.node[nodes // 2]
    new.graph.node.append(helper.make_node("Abs", [middle.input[0]], ["inserted"]))
    middle.input[0] = "inserted"
    shuffled = random.Random(0).sample(list(new.graph.node), nodes + 1)
    del new.graph.node[:]
    new.graph.node.extend(shuffled)
    models = graphdot.load(old), graphdot.load(new)
    found = _timed(f"diff of {nodes:,} nodes", lambda: graphdot.diff(*models))
    assert (found.added, found.removed, len(found.changed)) == (["inserted"], [], 1)


def _costs() -> None:
    analysis = analyse(graphdot.load(workload("scoped_50k.pbtxt")))
    graph = analysis.model.main
    _timed("a picture of 50,000 nodes, as DOT", lambda: draw(analysis, RenderOptions()))
    everything = range(len(graph))
    _timed("of which their parameters", lambda: CostModel(analysis).parameters(graph, everything))
    _timed("all their costs", lambda: CostModel(analysis).cost(graph, everything))


def _weights() -> None:
    path = workload("weights_1500mb.onnx")
    analysis = analyse(graphdot.load(path))
    outputs = [analysis.model.main.outputs[0].name]
    with tempfile.TemporaryDirectory() as folder:
        tracemalloc.start()
        copy = Path(folder, "copy.onnx")
        _timed("extract of 1.5 GB", lambda: extract_named(analysis, [], outputs, copy))
        assert not _timed("diff of 1.5 GB", lambda: graphdot.diff(path, copy))
        print(f"most memory that Python held for both: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")


def _timed(what: str, work: Callable[[], Any]) -> Any:
    gc.collect()
    start = time.process_time()
    result = work()
    print(f"{what}: {time.process_time() - start:.2f} s", flush=True)
    return result


if __name__ == "__main__":
    main()
