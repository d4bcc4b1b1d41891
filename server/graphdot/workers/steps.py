"""What a worker tells its supervisor during a call: the step that it is on, and that it can stop here.

This runs in the worker, under the rules in child.py.
"""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable, Collection
from typing import TypeVar

T = TypeVar("T")

_ASKING_INTERVAL_SECONDS = 0.1


class Abandoned(BaseException):
    """Nobody wants the call's result. It is no `Exception`, so that no shape function's guard catches it."""


class Steps:
    def __init__(self) -> None:
        # child.py sets these.
        self.fatal: Collection[bytes] = ()
        self.announce: Callable[[bytes | None], None] = lambda step: None
        self.is_wanted: Callable[[], bool] = lambda: True
        self.asked_at = 0.0

    def checkpoint(self) -> None:
        """Ends a cancelled call here. The process stays, with all that it has learnt."""
        if time.monotonic() - self.asked_at > _ASKING_INTERVAL_SECONDS:
            if not self.is_wanted():
                raise Abandoned
            self.asked_at = time.monotonic()

    def attempt(self, identity: object, work: Callable[[], T]) -> T | None:
        """None if work of this `identity`, which is compared by its repr, keeps ending processes."""
        self.checkpoint()
        step = hashlib.blake2s(repr(identity).encode()).digest()
        if step in self.fatal:
            return None
        self.announce(step)
        try:
            return work()
        finally:
            self.announce(None)


STEPS = Steps()
