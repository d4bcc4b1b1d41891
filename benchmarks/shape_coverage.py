"""How many shapes GraphDot infers beside the frameworks' own inference, and how many planted faults it finds.

`python -m benchmarks.shape_coverage [FILE...]` prints both tables. Without files, it uses the workloads.
Given a folder of models with the shapes of real runs in its `expected.json`, it counts those that agree.
"""

import json
import random
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.workloads import workload
from graphdot.analysis.analyse import analyse
from graphdot.analysis.shapes import Inferrer
from graphdot.inference.engine import Inference
from graphdot.inference.facts import contradicts
from graphdot.ir.graph import Model
from graphdot.ir.problems import Problem
from graphdot.ir.types import Shape
from graphdot.reading.read import read_message, read_path

_WORKLOADS = ("resnet50.pb", "efficientnet_b0.pb", "minilm.onnx")
_FAULTS_OF_EACH_KIND = 25
_PLANTED = "planted_fault"
# The second input of each has one axis that must match the first input.
_WEIGHTED_OPS = ("BiasAdd", "Conv", "Conv2D", "DepthwiseConv2dNative", "Gemm", "MatMul")
# Each needs its first two inputs to be of one type.
_TYPED_OPS = (*_WEIGHTED_OPS, "Add", "AddV2", "Div", "Mul", "RealDiv", "Sub")
_SECOND_AXIS = {"BiasAdd": 0, "Conv": 1, "Conv2D": 2, "DepthwiseConv2dNative": 2}


class Planted(NamedTuple):
    """A model whose node at `index` of the main graph is sure to fail."""

    model: Model
    index: int  # type: ignore[assignment]
    code: str


class Score(NamedTuple):
    planted: int
    found: int
    other_errors: int


class Agreement(NamedTuple):
    # How many tensors are "exact", "open" or "wrong".
    tensors: Counter[str]
    # Of each model that the runtime loads, by its file's name.
    problems: dict[str, Sequence[Problem]]


def agreement_with_runs(inferrer: Inferrer, folder: Path) -> Agreement:
    found = Agreement(Counter(), {})
    for name, expected in json.loads((folder / "expected.json").read_text(encoding="utf-8")).items():
        if expected["refusal"]:
            continue
        analysis = analyse(read_path(folder / name), inferrer=inferrer)
        graph = analysis.model.main
        found.problems[name] = analysis.problems
        shapes = {
            tensor: of_type.shape
            for node in graph.nodes
            for tensor, of_type in zip(node.defines, analysis.output_types(graph, node), strict=False)
        }
        for tensor, sizes in expected.get("shapes", {}).items():
            ours, real = shapes.get(tensor), tuple(sizes)
            found.tensors["exact" if ours == real else "wrong" if contradicts(ours, real) else "open"] += 1
    return found


def plant_faults(model: Model, sound: Inference, count: int, seed: int) -> Iterator[Planted]:
    """Feeds nodes a new input in place of their second, which differs from it in one size or in its dtype."""
    rng = random.Random(seed)
    graph = model.main
    candidates: dict[str, list[tuple[int, bool, Shape]]] = {"shape-mismatch": [], "type-mismatch": []}
    for index, node in enumerate(graph.nodes):
        values = [graph.resolve(ref) for ref in node.refs[:2]] if node.op in _TYPED_OPS else []
        types = [t for v in values if v for t in sound.types.get(v.producer, ())[v.port : v.port + 1]]
        if len(types) < 2 or any(t.dtype != "float32" for t in types) or types[1].size is None:
            continue
        data, weight = types[0].shape, list(types[1].shape or ())
        candidates["type-mismatch"].append((index, False, tuple(weight)))
        if node.op in _WEIGHTED_OPS and data and len(weight) > (node.op not in _SECOND_AXIS):
            flags = {name for name, attribute in node.attributes.items() if attribute.value in (1, "NCHW")}
            axis = _SECOND_AXIS.get(node.op, -1 if flags & {"transB", "transpose_b"} else -2)
            second = node.op == "Conv" or "data_format" in flags
            matched = data[1 if second else 0 if flags & {"transA", "transpose_a"} else -1]
            if isinstance(matched, int):
                weight[axis] = matched + 1
                candidates["shape-mismatch"].append((index, True, tuple(weight)))
    for code, places in candidates.items():
        for index, is_float, shape in rng.sample(places, min(count, len(places))):
            yield Planted(_with_new_input(model, index, is_float, shape), index, code)


def score(inferrer: Inferrer, faults: Iterable[Planted]) -> Score:
    planted = found = others = 0
    for model, index, code in faults:
        errors = [(p.member, p.code) for p in inferrer.infer(model).problems if p.severity == "error"]
        hit = (model.main.nodes[index], code) in errors
        planted, found, others = planted + 1, found + hit, others + len(errors) - hit
    return Score(planted, found, others)


def print_agreement(folder: Path) -> None:
    inferrer = Inferrer()
    tensors, problems = agreement_with_runs(inferrer, folder)
    inferrer.close()
    faulted = sum(any(problem.severity == "error" for problem in found) for found in problems.values())
    exact = f"{tensors['exact']:,} ({tensors['exact'] / tensors.total():.1%})"
    row = (len(problems), f"{tensors.total():,}", exact, tensors["open"], tensors["wrong"], faulted)
    print(
        "| Models | Tensors | Exact | Not wholly known | Wrong | Models with an error |",
        "|---" * 6 + "|",
        sep="\n",
    )
    print("|", " | ".join(map(str, row)), "|")


def main(paths: Sequence[Path]) -> None:
    inferrer = Inferrer()
    print(
        "| Model | Tensors | GraphDot: rank | all sizes | Framework: rank | all sizes |",
        "|---" * 6 + "|",
        sep="\n",
    )
    scores = []
    for path in paths:
        model = read_path(path)
        result = inferrer.infer(model)
        ours = [t.shape for node in model.main.nodes for t in result.types.get(node, ())]
        theirs = _onnx_shapes(path) if model.dialect == "onnx" else _tensorflow_shapes(model)
        total = max(len(ours), len(theirs), 1)
        print(f"| {path.name} | {total:,} | {_shares(ours, total)} | {_shares(theirs, total)} |")
        scores.append(score(inferrer, plant_faults(model, result, _FAULTS_OF_EACH_KIND, seed=0)))
    print("\n| Model | Faults planted | Found | Other errors |", "|---" * 4 + "|", sep="\n")
    for path, result_of_planting in zip(paths, scores, strict=True):
        print(f"| {path.name} |", " | ".join(map(str, result_of_planting)), "|")
    inferrer.close()


def _with_new_input(model: Model, index: int, is_float: bool, shape: Shape) -> Model:
    whole = model.proto if model.dialect == "onnx" else model.main.proto
    message = type(whole).FromString(whole.SerializeToString())
    # Both schemas number float32 as 1. Int32 is 6 in ONNX and 3 in TensorFlow.
    if model.dialect == "onnx":
        message.graph.node[index].input[1] = _PLANTED
        tensor = message.graph.input.add(name=_PLANTED).type.tensor_type
        tensor.elem_type = 1 if is_float else 6
        tensor.shape.SetInParent()
        for size in shape:
            tensor.shape.dim.add(dim_value=size)
    else:
        message.node[index].input[1] = _PLANTED
        placeholder = message.node.add(name=_PLANTED, op="Placeholder")
        placeholder.attr["dtype"].type = 1 if is_float else 3
        for size in shape:
            placeholder.attr["shape"].shape.dim.add(size=size)
    return read_message(message)


def _shares(shapes: Sequence[Shape | None], total: int) -> str:
    ranked = [shape for shape in shapes if shape is not None]
    return f"{len(ranked) / total:.0%} | {sum(None not in shape for shape in ranked) / total:.0%}"


def _tensorflow_shapes(model: Model) -> list[Shape | None]:
    import tensorflow as tf

    definition = tf.compat.v1.GraphDef.FromString(model.main.proto.SerializeToString())
    with tf.Graph().as_default() as graph:
        try:
            tf.import_graph_def(definition, name="")
        except (ValueError, tf.errors.OpError):
            return []
    outputs = [output for op in graph.get_operations() for output in op.outputs]
    return [None if output.shape.rank is None else tuple(output.shape.as_list()) for output in outputs]


def _onnx_shapes(path: Path) -> list[Shape | None]:
    import onnx

    def read(dim: Any) -> int | str | None:
        # ONNX invents `unk__N` for a size that it does not know.
        named = dim.dim_param if dim.dim_param and not dim.dim_param.startswith("unk__") else None
        return dim.dim_value if dim.HasField("dim_value") else named

    graph = onnx.shape_inference.infer_shapes(onnx.load(path), data_prop=True).graph
    tensors = {value.name: value.type.tensor_type for value in (*graph.value_info, *graph.output)}
    shapes = {name: tuple(map(read, t.shape.dim)) for name, t in tensors.items() if t.HasField("shape")}
    return [shapes.get(name) for node in graph.node for name in node.output if name]


if __name__ == "__main__":
    given = [Path(argument) for argument in sys.argv[1:]]
    if len(given) == 1 and (given[0] / "expected.json").is_file():
        print_agreement(given[0])
    else:
        main(given or [workload(name) for name in _WORKLOADS])
