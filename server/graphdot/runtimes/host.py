"""Hosts a runtime in a worker: in this interpreter, or in one that the user names."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from graphdot.cancel import NEVER, CancelToken
from graphdot.errors import GraphDotError
from graphdot.limits import RUN_SECONDS
from graphdot.workers.supervisor import Worker, WorkerUnavailable


@dataclass(frozen=True)
class Runtime:
    title: str
    # What pip calls it, and the extra of GraphDot that brings it.
    package: str
    extra: str
    # The worker's module, which imports the runtime and keeps to the rules in workers/child.py.
    module: str
    environment: Mapping[str, str] = field(default_factory=dict)


class RuntimeMissing(GraphDotError):
    """The interpreter does not have the runtime."""

    def __init__(self, runtime: Runtime, python: str | None, cause: str) -> None:
        advice = (
            f"install {runtime.package} for {python}, or name another interpreter"
            if python
            else f"install GraphDot's extra `{runtime.extra}` (or `pip install {runtime.package}`),"
            " or name an interpreter that has it"
        )
        super().__init__(f"this needs {runtime.title} ({cause}); {advice}")
        self.runtime = runtime


class OutOfMemory(GraphDotError):
    """The worker passed its limit, and was ended."""


class Host:
    """One worker, which ends with the `with` block or with `close`."""

    def __init__(self, runtime: Runtime, python: str | None = None, max_memory: int | None = None) -> None:
        """`max_memory` is in bytes of resident memory; by default, half of the machine's."""
        self.runtime = runtime
        # What the worker last announced in the latest call (see workers/steps.py), also after a crash.
        self.step: bytes | None = None
        self._python = python
        self._max_memory = max_memory
        self._worker = Worker(runtime.title, runtime.module, python=python, environment=runtime.environment)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def warm_up(self) -> None:
        self._worker.warm_up()

    def close(self) -> None:
        self._worker.close()

    def call(
        self,
        function: str,
        *arguments: Any,
        deadline: float = RUN_SECONDS,
        cancel: CancelToken = NEVER,
        on_step: Callable[[bytes], None] | None = None,
    ) -> Any:
        """Calls a function of the runtime's module, once. After a crash, the next call has a new process.

        Raises `RuntimeMissing`, `OutOfMemory`, `Cancelled`, or a `WorkerError`.
        """
        import psutil

        limit = self._max_memory or psutil.virtual_memory().total // 2
        self.step = None

        def watch(pid: int, step: bytes | None) -> None:
            if step != self.step:
                self.step = step
                if step and on_step:
                    on_step(step)
            if _resident_bytes(pid) > limit:
                raise OutOfMemory(f"{self.runtime.title} passed the memory limit of {limit / 1e9:.3g} GB")

        try:
            return self._worker.call_once(function, *arguments, deadline=deadline, cancel=cancel, watch=watch)
        except WorkerUnavailable as error:
            raise RuntimeMissing(self.runtime, self._python, str(error).partition(" failed: ")[2]) from None


def _resident_bytes(pid: int) -> int:
    import psutil

    try:
        process = psutil.Process(pid)
        # On Windows, a virtual environment's interpreter only starts the real one.
        family = [process, *process.children()] if psutil.WINDOWS else [process]
        return sum(member.memory_info().rss for member in family)
    except psutil.Error:
        return 0
