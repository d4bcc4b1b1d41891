"""The work of many nodes, summed."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Tally:
    """The counters are by op type."""

    nodes: Counter[str] = field(default_factory=Counter)
    flops: Counter[str] = field(default_factory=Counter)
    uncounted: Counter[str] = field(default_factory=Counter)
    unsized: Counter[str] = field(default_factory=Counter)
    activation_bytes: int | None = 0
    batch_assumed: bool = False
    # Whether a layer is among the unsized.
    lacks_layer: bool = False

    def add(self, other: "Tally", times: int = 1) -> None:
        if not times:
            return
        for own, added in zip(self._counters(), other._counters(), strict=True):
            own.update({op: count * times for op, count in added.items()})
        self.add_bytes(other.activation_bytes and other.activation_bytes * times)
        self.batch_assumed |= other.batch_assumed
        self.lacks_layer |= other.lacks_layer

    def add_bytes(self, count: int | None) -> None:
        known = count is not None and self.activation_bytes is not None
        self.activation_bytes = (self.activation_bytes or 0) + (count or 0) if known else None

    @property
    def total_flops(self) -> int | None:
        """Without a layer, or with nothing but gaps, a sum would mislead even as a lower bound."""
        total = self.flops.total()
        if self.lacks_layer:
            return None
        return total if total or not (self.uncounted or self.unsized) else None

    def _counters(self) -> tuple[Counter[str], ...]:
        return self.nodes, self.flops, self.uncounted, self.unsized
