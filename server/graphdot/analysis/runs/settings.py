"""What a user may say about a run."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from graphdot.analysis.guards.rules import amount
from graphdot.errors import InvalidOption
from graphdot.inference.pins import NO_PINS, Pins
from graphdot.limits import RUN_SECONDS

_LONGEST_DEADLINE = 7 * 86_400


@dataclass(frozen=True)
class RunSettings:
    pins: Pins = NO_PINS
    seed: int = 0
    # Whether to make the second run, which is profiled.
    times: bool = True
    # The relative error past which two models diverge; by default, as their precision suggests.
    tolerance: float | None = None
    deadline: float = RUN_SECONDS
    # As `4GB`, or in bytes; by default, half of the machine's.
    max_memory: int | str | None = None
    # The interpreter that has the runtimes, and others for those of an extra of their own.
    python: str | None = None
    pythons: Mapping[str, str | None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.seed, int) or self.seed < 0:
            raise InvalidOption(f"bad seed {self.seed!r}: give a whole number, 0 or more")
        if not _is_within(self.deadline, 0.001, _LONGEST_DEADLINE):
            raise InvalidOption(f"bad deadline {self.deadline!r}: give seconds, from 0.001 to a week's")
        if self.tolerance is not None and not _is_within(self.tolerance, 0, math.inf):
            raise InvalidOption(f"bad tolerance {self.tolerance!r}: give a relative error, 0 or more")
        _ = self.memory_bytes

    @property
    def memory_bytes(self) -> int | None:
        try:
            return None if self.max_memory in (None, "") else max(amount(self.max_memory, in_bytes=True), 1)
        except ValueError as error:
            raise InvalidOption(f"bad memory limit {self.max_memory!r}: give {error}") from None


def _is_within(value: object, low: float, high: float) -> bool:
    return isinstance(value, int | float) and low <= value <= high
