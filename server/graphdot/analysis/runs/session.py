"""One model in its runtime's worker: measured, and then profiled."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graphdot.analysis.runs.result import FailureJson
from graphdot.caching import lazy
from graphdot.cancel import CancelToken
from graphdot.errors import FileChanged, GraphDotError
from graphdot.ir.graph import Value
from graphdot.runtimes.host import Host, OutOfMemory
from graphdot.runtimes.messages import Fault, Job, Measured, Packed, Profiled, Scales
from graphdot.runtimes.runner import Runner
from graphdot.storage.versions import FileVersion
from graphdot.text.wording import cut, quoted
from graphdot.workers.supervisor import WorkerCrash, WorkerTimeout

# Takes what is being done, and the share of that which is done.
Progress = Callable[[str, float], None]

_LONGEST_MESSAGE = 1000


class LimitPassed(GraphDotError):
    """A run took more time or memory than it was allowed."""


@dataclass(frozen=True)
class Supervision:
    # The whole run's seconds, and the time by `time.monotonic` at which they are over.
    seconds: float
    expiry: float
    cancel: CancelToken
    progress: Progress


class Session:
    def __init__(self, runner: Runner, host: Host, supervision: Supervision) -> None:
        self.runner = runner
        self._host = host
        self._supervision = supervision
        self._program = runner.program()

    @lazy
    def runtime(self) -> str:
        """Its name and version."""
        return str(self._call(f"Starting {self._host.runtime.title}", "version"))

    def measure(self, title: str, job: Job) -> Measured:
        try:
            measured: Measured = self._call(title, "measure", self._program, job)
        except WorkerCrash as crash:
            return {"tensors": {}, "distances": {}, "fault": self._fault(crash)}
        return measured

    def profile(self, feeds: dict[str, Packed], folder: Path) -> Profiled:
        try:
            profiled: Profiled = self._call("Timing", "profile", self._program, feeds, str(folder))
        except WorkerCrash as crash:
            return {"kernels": [], "fault": self._fault(crash)}
        return {**profiled, "kernels": self.runner.completed(profiled["kernels"], folder)}

    def scales(self, values: list[Value]) -> dict[str, Scales]:
        found = ((value.name, self.runner.quantization(value)) for value in values)
        return {
            name: (each.scales, each.zero_points, each.axis) for name, each in found if each and each.scales
        }

    def failure(self, fault: Fault) -> FailureJson:
        where, message = fault
        nodes = self.runner.graph.nodes
        if isinstance(where, str):
            where = next((at for at, node in enumerate(nodes) if node.label == where), None)
        node = nodes[where].label if where is not None and where < len(nodes) else None
        return {"node": node, "message": cut(message, _LONGEST_MESSAGE)}

    def _call(self, title: str, function: str, *arguments: object) -> Any:
        supervision = self._supervision

        def report(step: bytes) -> None:
            done, total, _ = map(int, step.split())
            supervision.progress(title, done / total)

        supervision.progress(title, 0)
        left = max(supervision.expiry - time.monotonic(), 0)
        try:
            return self._host.call(
                function, *arguments, deadline=left, cancel=supervision.cancel, on_step=report
            )
        except (WorkerTimeout, OutOfMemory) as error:
            is_late = isinstance(error, WorkerTimeout)
            cause = f"the run passed its deadline of {supervision.seconds:g} s" if is_late else str(error)
            position = self._position()
            where = "" if position is None else f" at {quoted(self.runner.graph.nodes[position].label)}"
            raise LimitPassed(f"{cause}{where}; give smaller inputs, or raise that limit") from None
        finally:
            self._check_files()

    def _check_files(self) -> None:
        """The worker reads the weights itself, so it may have read those of a later version."""
        model = self.runner.model
        if isinstance(model.source, FileVersion):
            model.source.check()
        if not model.files.are_current():
            raise FileChanged("its weights have changed since the model was loaded; run it again")

    def _position(self) -> int | None:
        position = int(self._host.step.split()[2]) if self._host.step else -1
        return position if position >= 0 else None

    def _fault(self, crash: WorkerCrash) -> Fault:
        return self._position(), str(crash).replace(" failed: ", " crashed: ", 1)
