"""Lets a worker name a step that may end its process, so that the next process can leave just that one out.

This runs in the worker, under the rules in child.py.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Collection
from typing import TypeVar

T = TypeVar("T")


class Steps:
    def __init__(self) -> None:
        # child.py sets both.
        self.fatal: Collection[bytes] = ()
        self.announce: Callable[[bytes | None], None] = lambda step: None

    def attempt(self, identity: object, work: Callable[[], T]) -> T | None:
        """None if work of this `identity`, which is compared by its repr, has ended a process before."""
        step = hashlib.blake2s(repr(identity).encode()).digest()
        if step in self.fatal:
            return None
        self.announce(step)
        try:
            return work()
        finally:
            self.announce(None)


STEPS = Steps()
