"""Gives the problems that a model's guards find."""

import functools
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from graphdot.analysis.diff.signature import signature_changes
from graphdot.analysis.guards.budgets import over_budget
from graphdot.analysis.guards.rules import Guards
from graphdot.analysis.running import running_nodes
from graphdot.cancel import NEVER, CancelToken
from graphdot.errors import InvalidOption, UnreadableFile
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Model
from graphdot.ir.problems import Problem, problem_at
from graphdot.reading.files import graph_file
from graphdot.reading.read import read_path
from graphdot.storage.versions import Stamp, stamp
from graphdot.text.wording import quoted

# More nodes of one forbidden op than this tell nothing new.
_MAX_REPORTED = 10


def guard_problems(analysis: Analysis, guards: Guards, cancel: CancelToken = NEVER) -> list[Problem]:
    """`analysis` is at the sizes of `guards.pins`. An unreadable baseline raises `InvalidOption`."""
    problems = list(_breaking_changes(guards.baseline, analysis.model)) if guards.baseline else []
    problems += over_budget(analysis, guards)
    if guards.allow_ops is not None:
        problems += _forbidden_ops(analysis.model, guards.allow_ops)
    if guards.weights:
        problems += _bad_weights(analysis.model, cancel)
    return problems


def _breaking_changes(path: Path, model: Model) -> Iterator[Problem]:
    try:
        baseline = _baseline(path, stamp(graph_file(path)))
    except UnreadableFile as error:
        raise InvalidOption(f"the baseline {path}: {error}") from None
    for change in signature_changes(baseline, model):
        if change.breaks:
            message = f"{change.text}, which breaks callers of {path.name}"
            if change.new:
                yield problem_at(change.new.graph, change.new.member, "signature-changed", message)
            else:
                yield Problem("signature-changed", "error", message)


@functools.lru_cache(maxsize=1)
def _baseline(path: Path, version: Stamp) -> Model:
    """An editor asks again after every edit."""
    return read_path(path)


def _bad_weights(model: Model, cancel: CancelToken) -> Iterator[Problem]:
    # This imports NumPy.
    from graphdot.analysis.tensors.survey import bad_weights

    causes = set()
    for found in bad_weights(model, cancel):
        stored = found.stored
        message = f"the weight {quoted(stored.name)} has {found.fault}"
        if found.unreadable:
            if found.unreadable in causes:
                continue
            causes.add(found.unreadable)
            message = f"the weight {quoted(stored.name)} cannot be checked: {found.unreadable}"
        yield problem_at(stored.graph, stored.member, "bad-weight", message)


def _forbidden_ops(model: Model, allowed: Collection[str]) -> Iterator[Problem]:
    signatures = [name for name in model.main.signatures if not name.startswith("__")]
    forbidden = [
        (graph, node)
        for graph, node in running_nodes(model, signatures)
        if node.distinct_op not in allowed and f"{node.domain}.{node.op}" not in allowed
        # A model's own function is no op of the runtime. Those inside it are.
        if not node.function(graph)
    ]
    counts = Counter(node.distinct_op for _, node in forbidden)
    seen = Counter[str]()
    for graph, node in forbidden:
        op = node.distinct_op
        seen[op] += 1
        if seen[op] <= _MAX_REPORTED:
            more = f", nor in {counts[op] - seen[op]:,} more nodes" * (seen[op] == _MAX_REPORTED < counts[op])
            yield problem_at(
                graph, node, "forbidden-op", f"the op {quoted(op)} is not allowed here{more}", "op"
            )
