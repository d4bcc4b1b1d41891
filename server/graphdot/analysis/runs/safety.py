"""Refuses a model that must not be run, or cannot be."""

from graphdot.analysis.checks.run import check
from graphdot.cancel import CancelToken
from graphdot.dialects.registry import dialect_of
from graphdot.errors import InvalidGraph, Refused
from graphdot.ir.graph import Model
from graphdot.runtimes.runner import Runner
from graphdot.text.wording import first_few, printable, quoted, with_article

# With one of these there is no telling what the graph is. Any other fault is for the runtime to judge.
_FATAL_CODES = ("syntax", "missing-op", "unknown-input", "cycle")


def runner_for(model: Model, cancel: CancelToken) -> Runner:
    runner = dialect_of(model).runner(model)
    if runner is None:
        runnable = "ONNX, TensorFlow Lite and frozen TensorFlow"
        raise Refused(f"{with_article(model.format)} file cannot be run; {runnable} can")
    hazards: dict[str, str] = {}
    for node in (node for graph in model.graphs for node in graph.nodes):
        if node.op not in hazards and (hazard := runner.hazard(node)):
            hazards[node.op] = f"{printable(node.op)} {quoted(node.label)} {hazard}"
    reasons = list(filter(None, [runner.obstacle(), first_few(list(hazards.values()), 5)]))
    if reasons:
        raise Refused(f"it is not run, since {', and '.join(reasons)}")
    for problem in check(model, cancel):
        if problem.code in _FATAL_CODES and problem.severity == "error":
            where = f"{quoted(problem.member.label)}: " if problem.member else ""
            raise InvalidGraph(f"it is not run, since it has an error: {where}{problem.message}")
    return runner
