"""The Python API that runs a model. Like `api`, it imports what it needs on first use."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from graphdot.api import Picture, load, render
from graphdot.ir.graph import Model
from graphdot.limits import RUN_SECONDS

if TYPE_CHECKING:
    from graphdot.analysis.runs.given import Inputs
    from graphdot.analysis.runs.result import RunJson


def run(
    source: object,
    inputs: Inputs = (),
    *,
    against: object = None,
    input_shapes: Mapping[str, str | Sequence[int | None]] | None = None,
    dims: Mapping[str, int] | None = None,
    seed: int = 0,
    tolerance: float | None = None,
    times: bool = True,
    deadline: float = RUN_SECONDS,
    max_memory: int | str | None = None,
    python: str | os.PathLike[str] | None = None,
    progress: Callable[[str, float], None] | None = None,
) -> RunResult:
    """Runs a model, or anything that `load` takes, in a worker. docs/running.md explains the arguments.

    `inputs` are arrays or paths by name, or paths alone. The others are made up.
    """
    from graphdot.analysis.runs.run import run_model
    from graphdot.analysis.runs.settings import RunSettings
    from graphdot.inference.pins import Pins

    settings = RunSettings(
        pins=Pins.parse(input_shapes or {}, dims or {}),
        seed=seed,
        times=times,
        tolerance=tolerance,
        deadline=deadline,
        max_memory=max_memory,
        python=os.fspath(python) if python else None,
    )
    model, other = load(source), None if against is None else load(against)
    return RunResult(model, run_model(model, inputs, other, settings, progress=progress))


class RunResult:
    """What `run` gives. It has the fields of `graphdot run --json`, and prints as that command does."""

    def __init__(self, model: Model, result: RunJson) -> None:
        self._model = model
        self._result = result
        self.runtime = result["runtime"]
        self.inputs = result["inputs"]
        self.outputs = result["outputs"]
        self.tensors = result["tensors"]
        self.nodes = result["nodes"]
        self.seconds = result["seconds"]
        self.first_non_finite = result["firstNonFinite"]
        self.failure = result["failure"]
        self.first_divergence = result["firstDivergence"]
        self.against = result["against"]
        self.notes = result["notes"]

    @property
    def ok(self) -> bool:
        """Whether it ran to its end, with finite outputs, and did not part from the other model."""
        from graphdot.analysis.runs.result import has_findings

        return not has_findings(self._result)

    def __repr__(self) -> str:
        from graphdot.analysis.runs.wording import findings

        found = [f"{code} at {node!r}" if node else code for code, node, _ in findings(self._result)]
        return f"<RunResult of {len(self.tensors):,} tensors: {', '.join(found) or 'ok'}>"

    def __str__(self) -> str:
        from graphdot.analysis.runs.listing import run_lines

        return "\n".join(line for _, line in run_lines(self._result))

    def json(self) -> RunJson:
        return copy.deepcopy(self._result)

    def render(self, **options: Any) -> Picture:
        """The model with these results on it. `measure` chooses what colours it."""
        return render(self._model, node_data=self._result, **options)
