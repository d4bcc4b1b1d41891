"""The cost of a node, a scope or a model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypedDict

from graphdot.analysis.costs.dimensions import Dimensions
from graphdot.ir.count import Count


class Formulas(NamedTuple):
    """A cost for any value of the free sizes."""

    flops: Count | None
    activation_bytes: Count | None
    # The nodes that have no sizes even as formulas, by op type.
    sizeless: Mapping[str, int]
    dimensions: Dimensions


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
    formulas: Formulas | None = field(default=None, compare=False, repr=False)

    @property
    def flops_formula(self) -> str | None:
        """An expression in the model's named dimensions that Python can evaluate."""
        return formula_text(self.formulas and self.formulas.flops)

    @property
    def sizeless(self) -> Mapping[str, int]:
        """Those of `unsized` that `flops_formula` leaves out too, and that no `dims` would size."""
        return self.formulas.sizeless if self.formulas else self.unsized

    @property
    def formula_is_partial(self) -> bool:
        """Whether `flops_formula` is only a lower bound."""
        return bool(self.uncounted or self.sizeless)

    @property
    def is_partial(self) -> bool:
        """Whether `flops` is only a lower bound."""
        return bool(self.uncounted or self.unsized)


class CostJson(TypedDict):
    parameters: int | None
    weightBytes: int | None
    activationBytes: int | None
    flops: int | None
    flopsIsLowerBound: bool
    flopsFormula: str | None
    flopsFormulaIsLowerBound: bool


def formula_text(count: Count | None) -> str | None:
    return None if count is None else str(count)


def cost_json(cost: Cost) -> CostJson:
    formula = cost.flops_formula
    return {
        "parameters": cost.parameters,
        "weightBytes": cost.weight_bytes,
        "activationBytes": cost.activation_bytes,
        "flops": cost.flops,
        "flopsIsLowerBound": cost.flops is not None and cost.is_partial,
        "flopsFormula": formula,
        "flopsFormulaIsLowerBound": formula is not None and cost.formula_is_partial,
    }
