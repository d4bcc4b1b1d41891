"""Costs as plain numbers, with example values for the sizes that are free."""

from collections.abc import Mapping
from typing import NamedTuple

from graphdot.analysis.costs.cost import Cost
from graphdot.ir.count import Count, Symbolic, value_at


class Estimate(NamedTuple):
    amount: int | None
    # The example of each variable that it depends on. A batch that counts as 1 alone makes none.
    sizes: Mapping[str, int] = {}


def flops_at_examples(cost: Cost) -> Estimate:
    if cost.formulas and cost.unsized != cost.sizeless:
        return _estimate(cost, cost.formulas.flops)
    return Estimate(cost.flops)


def bytes_at_examples(cost: Cost) -> Estimate:
    if cost.formulas and cost.activation_bytes is None:
        return _estimate(cost, cost.formulas.activation_bytes)
    return Estimate(cost.activation_bytes)


def _estimate(cost: Cost, count: Count | None) -> Estimate:
    if not (cost.formulas and isinstance(count, Symbolic)):
        return Estimate(count if isinstance(count, int) else None)
    sizes = cost.formulas.dimensions.examples([count])
    return Estimate(max(value_at(count, sizes), 0), sizes)
