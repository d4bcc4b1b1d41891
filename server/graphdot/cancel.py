"""Cooperative cancellation of work that runs in another thread."""

from graphdot.errors import Cancelled


class CancelToken:
    """Set by whoever no longer wants a result, and polled by the code that computes it."""

    __slots__ = ("cancelled",)

    def __init__(self) -> None:
        self.cancelled = False

    def cancel(self) -> None:
        self.cancelled = True

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled("the work was cancelled")


# The default for callers that always wait. Nothing may cancel it.
NEVER = CancelToken()
