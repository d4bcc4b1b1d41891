"""How far apart two weights are, and how that reads."""

from typing import NamedTuple

from graphdot.text.wording import counted


class Deviation(NamedTuple):
    # Among the elements that are finite in both. None if the two cannot be laid over each other.
    largest: float | None
    # The norm of the errors over that of the old values.
    relative: float | None
    non_finite: int = 0
    old_non_finite: int = 0
    # How many elements are not finite on one side, and are something else on the other.
    unlike: int = 0

    @property
    def is_alarming(self) -> bool:
        """Whether it has NaNs or infinities that it did not have. A mask keeps its own."""
        return self.non_finite > self.old_non_finite or bool(self.unlike and self.non_finite)

    @property
    def differs(self) -> bool:
        return bool(self.largest or self.unlike or self.is_alarming)

    def describe(self) -> str:
        """`3 NaN or infinite values, error up to 0.0041 (0.38%)`; empty if it has nothing to tell."""
        parts = []
        if self.is_alarming:
            parts.append(counted(self.non_finite, "NaN or infinite value"))
        elif self.unlike:
            parts.append(f"{counted(self.unlike, 'value')} no longer NaN or infinite")
        if self.largest:
            parts.append(f"error up to {self.largest:.2g}{_share(self.relative)}")
        return ", ".join(parts)


def _share(relative: float | None) -> str:
    if relative is None:
        return ""
    return f" ({relative:.0%})" if 0.1 <= relative < 10 else f" ({100 * relative:.2g}%)"
