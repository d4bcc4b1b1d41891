"""Whether a runtime would load a model. The installed runtime is asked, in a worker, and runs nothing."""

from collections.abc import Collection
from dataclasses import replace
from itertools import islice

from graphdot.analysis.checks.run import in_file_order
from graphdot.cancel import NEVER, CancelToken
from graphdot.dialects.registry import MANIFESTS, dialect_of
from graphdot.errors import InvalidOption
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Model
from graphdot.ir.problems import Problem
from graphdot.limits import MAX_PROBLEMS
from graphdot.runtimes.host import Host

RUNTIMES = sorted(manifest.runtime for manifest in MANIFESTS.values() if manifest.runtime)
# They say that a node may be refused. The runtime's answer takes their place.
_DOUBTS = ("unknown-op", "missing-opset", "missing-external-data")


def validate_runtimes(names: Collection[str]) -> frozenset[str]:
    for name in names:
        if name not in RUNTIMES:
            raise InvalidOption(f"unknown runtime {name!r}; choose from {', '.join(RUNTIMES)}")
    return frozenset(names)


def is_for(model: Model, runtimes: Collection[str]) -> bool:
    return MANIFESTS[model.dialect].runtime in runtimes


class LoadChecker:
    """Keeps a worker for each runtime from one model to the next."""

    def __init__(self, python: str | None = None) -> None:
        self._python = python
        self._hosts: dict[str, Host] = {}

    def checked(self, analysis: Analysis, runtimes: Collection[str], cancel: CancelToken = NEVER) -> Analysis:
        """With an error for each reason to refuse it. Raises `RuntimeMissing` or a `WorkerError`."""
        model = analysis.model
        check = dialect_of(model).load_check if is_for(model, runtimes) else None
        if check is None:
            message = f"{' or '.join(sorted(runtimes))} does not load a model in the format {model.format}"
            return replace(
                analysis, problems=[*analysis.problems, Problem("runtime-refusal", "error", message)]
            )
        faults = [problem for problem in analysis.problems if problem.severity == "error"]
        # The runtime would only say the same of every node.
        if any(p.code == "syntax" or (p.code == "missing-opset" and not p.member) for p in faults):
            return analysis
        if model.dialect not in self._hosts:
            self._hosts[model.dialect] = Host(check.runtime, self._python)
        found = islice(check.refusals(analysis, self._hosts[model.dialect], cancel), MAX_PROBLEMS)
        # A fault of the model is told better by the check that found it.
        faulty = {problem.member for problem in faults} - {None}
        refusals = [p for p in found if p.code != "runtime-refusal" or p.member not in faulty]
        refused = {problem.member for problem in refusals}
        kept = [
            p
            for p in analysis.problems
            if p.severity == "error" or p.code not in _DOUBTS or p.member not in refused
        ]
        return replace(analysis, problems=in_file_order([*kept, *refusals]))

    def close(self) -> None:
        for host in self._hosts.values():
            host.close()
