"""The cost of a node, a scope or a model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypedDict


@dataclass(frozen=True)
class Cost:
    """None is a number that is not known."""

    parameters: int | None
    weight_bytes: int | None
    activation_bytes: int | None
    flops: int | None
    # Whether an open batch dimension was counted as 1.
    batch_assumed: bool = False
    # The nodes that `flops` leaves out, by op type: those without a rule, and those without sizes.
    uncounted: Mapping[str, int] = field(default_factory=dict)
    unsized: Mapping[str, int] = field(default_factory=dict)

    @property
    def is_partial(self) -> bool:
        """Whether `flops` is only a lower bound."""
        return bool(self.uncounted or self.unsized)


class CostJson(TypedDict):
    parameters: int | None
    weightBytes: int | None
    activationBytes: int | None
    flops: int | None


def cost_json(cost: Cost) -> CostJson:
    return {
        "parameters": cost.parameters,
        "weightBytes": cost.weight_bytes,
        "activationBytes": cost.activation_bytes,
        "flops": cost.flops,
    }
