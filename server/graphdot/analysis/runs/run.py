"""Runs a model, alone or against another: the one way in for the server, the command line and Python."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from graphdot.analysis.runs.births import first_birth, kinds_in
from graphdot.analysis.runs.counterparts import Counterparts, counterparts
from graphdot.analysis.runs.divergence import differences, first_divergence, paired, usual_tolerance
from graphdot.analysis.runs.feeds import Feeds, packed
from graphdot.analysis.runs.given import Inputs, dtype_of
from graphdot.analysis.runs.result import BirthJson, RunJson, TensorJson
from graphdot.analysis.runs.safety import runner_for
from graphdot.analysis.runs.session import LimitPassed, Progress, Session, Supervision
from graphdot.analysis.runs.settings import RunSettings
from graphdot.analysis.runs.timing import node_times
from graphdot.cancel import NEVER, CancelToken
from graphdot.errors import Cancelled, GraphDotError, InvalidOption
from graphdot.ir.graph import Model
from graphdot.runtimes.host import Host, RuntimeMissing
from graphdot.runtimes.messages import Job, Measured, Summary
from graphdot.runtimes.runner import Port, Runner
from graphdot.text.wording import counted, quoted

if TYPE_CHECKING:
    from graphdot.ir.elements import Array

# A smaller share of the time that leads to no node is not worth a note.
_NOTABLE_SHARE = 0.05


class _Attempt(NamedTuple):
    arrays: dict[Port, Array]
    own: Measured
    other: Measured | None


def run_model(
    model: Model,
    inputs: Inputs,
    against: Model | None,
    settings: RunSettings,
    cancel: CancelToken = NEVER,
    progress: Progress | None = None,
) -> RunJson:
    """Blocks. A fault of the model's is in the result; anything that keeps it from being run is raised."""
    expiry = time.monotonic() + settings.deadline
    supervision = Supervision(settings.deadline, expiry, cancel, progress or (lambda title, share: None))
    runner = runner_for(model, cancel)
    with _of_other(against):
        other = runner_for(against, cancel) if against else None
    feeds = Feeds(runner, other, inputs, settings.pins, settings.seed)
    choices = feeds.choices()
    arrays = next(choices)
    feeds.for_other(arrays)
    with ExitStack() as stack:
        # It is removed only after the workers have ended.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="graphdot-run-")))
        hosts = {each.runtime.module: _host(each, settings) for each in (runner, other) if each}
        for host in hosts.values():
            stack.enter_context(host).warm_up()
        own = Session(runner, hosts[runner.runtime.module], supervision)
        with _of_other(against):
            theirs = Session(other, hosts[other.runtime.module], supervision) if other else None
        run = _Run(own, theirs, feeds, folder, cancel)
        attempt = run.attempt(arrays)
        # It may be the sizes that were made up which the model does not take.
        with suppress(LimitPassed, InvalidOption):
            for arrays in choices if _has_failed(attempt) else ():
                if not _has_failed(again := run.attempt(arrays)):
                    attempt = again
                    break
        result = run.result(attempt, settings.tolerance)
        if settings.times and not result["failure"]:
            run.add_times(result, attempt.arrays)
        return result


class _Run:
    def __init__(
        self, own: Session, other: Session | None, feeds: Feeds, folder: Path, cancel: CancelToken
    ) -> None:
        self._own, self._other, self._feeds, self._folder = own, other, feeds, folder
        self._pairs = counterparts(own.runner, other.runner, cancel) if other else Counterparts()
        if other and not self._pairs.candidates:
            raise InvalidOption("the two models have no output or other tensor in common")
        names = dict.fromkeys(name for names in self._pairs.candidates.values() for name in names)
        self._files = {name: str(folder / f"{number}.npy") for number, name in enumerate(names)}
        self._runtimes = [session.runtime for session in (own, other) if session]

    def attempt(self, arrays: dict[Port, Array]) -> _Attempt:
        """The other model runs first, and leaves its tensors on disk for this one to be held against."""
        own, other, candidates = self._own, self._other, self._pairs.candidates
        job = _job(arrays)
        if other is None:
            return _Attempt(arrays, own.measure("Running", job), None)
        files = self._files
        for path in files.values():
            Path(path).unlink(missing_ok=True)
        graph = other.runner.graph
        kept = [value for name in files if (value := graph.resolve(graph.model.parse_ref(name)))]
        feeds = packed(self._feeds.for_other(arrays))
        with _of_other(other.runner.model):
            theirs = other.measure(
                "Running the other model",
                {**job, "feeds": feeds, "scales": other.scales(kept), "keep": files},
            )
        job["scales"] = own.scales(list(candidates))
        job["compare"] = {value.name: [files[name] for name in names] for value, names in candidates.items()}
        job["any_layout"] = own.runner.model.dialect != other.runner.model.dialect
        return _Attempt(arrays, own.measure("Running", job), theirs)

    def result(self, attempt: _Attempt, tolerance: float | None) -> RunJson:
        runner, tensors, fault = self._own.runner, attempt.own["tensors"], attempt.own["fault"]
        birth = _birth(runner, tensors)
        result: RunJson = {
            "path": str(runner.model.path or ""),
            "runtime": self._runtimes[0],
            "inputs": {
                port.name: {
                    "dtype": dtype_of(array),
                    "shape": list(array.shape),
                    "given": port in self._feeds.given,
                }
                for port, array in attempt.arrays.items()
            },
            "outputs": [port.value.name for port in runner.outputs()],
            "tensors": {name: _tensor_json(summary) for name, summary in tensors.items()},
            "nodes": {},
            "seconds": None,
            "firstNonFinite": birth,
            "failure": self._own.failure(fault) if fault else None,
            "firstDivergence": None,
            "against": None,
            "notes": runner.notes(),
        }
        if not birth and (
            lost := [name for name, each in tensors.items() if {"NaN", "inf"} & {*kinds_in(each)}]
        ):
            result["notes"].append(
                f"A NaN or +inf that reaches no output is in {counted(len(lost), 'tensor')},"
                f" first in {quoted(lost[0])}."
            )
        if attempt.other:
            self._compare(result, attempt, tolerance)
        return result

    def add_times(self, result: RunJson, arrays: Mapping[Port, Array]) -> None:
        try:
            profiled = self._own.profile(packed(arrays), self._folder)
        except LimitPassed as error:
            result["notes"].append(f"There are no times, since {error}.")
            return
        if profiled["fault"]:
            result["failure"] = self._own.failure(profiled["fault"])
            return
        result["nodes"], untraced = node_times(self._own.runner.graph, profiled["kernels"])
        total = result["seconds"] = sum(kernel["seconds"] for kernel in profiled["kernels"])
        if untraced > _NOTABLE_SHARE * total:
            result["notes"].append(
                f"{untraced / total:.0%} of the time went to kernels that lead to no node."
            )

    def _compare(self, result: RunJson, attempt: _Attempt, tolerance: float | None) -> None:
        own, theirs = attempt.own, attempt.other
        assert self._other and theirs
        runner, other = self._own.runner, self._other.runner
        if theirs["fault"] and not own["fault"]:
            failure = self._other.failure(theirs["fault"])
            where = f" at {quoted(failure['node'])}" if failure["node"] else ""
            raise GraphDotError(f"{_name(other.model)} fails{where}: {failure['message']}")
        if tolerance is None:
            tolerance = usual_tolerance({runner: own, other: theirs})
        pairs = paired(runner.graph, self._pairs, own, theirs, tolerance)
        followed = None
        if not own["fault"] and any(
            pair.error for value, pair in pairs.items() if value not in self._pairs.outputs
        ):
            job = _job(attempt.arrays)
            job["scales"], job["follow"] = self._own.scales(list(pairs)), True
            job["compare"] = {value.name: [self._files[pair.other]] for value, pair in pairs.items()}
            followed = self._own.measure("Finding the error that each node adds", job)
        listed = differences(runner.graph, pairs, followed)
        ranked = sorted((each for each in listed if each["addedError"]), key=lambda each: -each["addedError"])
        result["against"] = {
            "path": str(other.model.path or ""),
            "runtime": self._runtimes[1],
            "tolerance": tolerance,
            "tensors": listed,
            "ranking": list(dict.fromkeys(each["node"] for each in ranked)),
        }
        result["firstDivergence"] = first_divergence(listed, result["outputs"], tolerance)
        compared = {each["tensor"] for each in listed}
        if not own["fault"] and (left := [name for name in result["outputs"] if name not in compared]):
            result["notes"].append(f"Not compared: {counted(len(left), 'output')}, first {quoted(left[0])}.")
        if birth := _birth(other, theirs["tensors"]):
            result["notes"].append(f"In the other model, {birth['kind']} is born at {quoted(birth['node'])}.")


def _job(arrays: Mapping[Port, Array]) -> Job:
    return {
        "feeds": packed(arrays),
        "scales": {},
        "keep": {},
        "compare": {},
        "any_layout": False,
        "follow": False,
    }


def _host(runner: Runner, settings: RunSettings) -> Host:
    python = settings.pythons.get(runner.runtime.extra) or settings.python
    return Host(runner.runtime, python, settings.memory_bytes)


def _has_failed(attempt: _Attempt) -> bool:
    return bool(attempt.own["fault"] or (attempt.other and attempt.other["fault"]))


@contextmanager
def _of_other(model: Model | None) -> Iterator[None]:
    """Says that an error is the other model's."""
    try:
        yield
    except (Cancelled, RuntimeMissing):
        raise
    except GraphDotError as error:
        error.args = (f"{_name(model)}: {error}",)
        raise


def _name(model: Model | None) -> str:
    return model.path.name if model and model.path else "the other model"


def _birth(runner: Runner, tensors: Mapping[str, Summary]) -> BirthJson | None:
    birth = first_birth(runner.graph, tensors, [port.value for port in runner.outputs()])
    if birth is None:
        return None
    source = birth.source.name if birth.source else None
    return {
        "node": birth.value.producer.label,
        "tensor": birth.value.name,
        "kind": birth.kind,
        "source": source,
    }


def _tensor_json(summary: Summary) -> TensorJson:
    return {
        "dtype": summary["dtype"],
        "shape": summary["shape"],
        "min": summary["min"],
        "max": summary["max"],
        "mean": summary["mean"],
        "nonFinite": summary["nans"] + summary["positive_infinities"] + summary["negative_infinities"],
    }
