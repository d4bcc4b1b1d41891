"""Costs as a person reads them."""

from collections.abc import Iterator, Mapping

from graphdot.analysis.costs.cost import Cost
from graphdot.analysis.costs.short_form import short_form
from graphdot.analysis.costs.units import format_bytes, format_count
from graphdot.ir.count import Symbolic
from graphdot.text.wording import counted


def cost_rows(cost: Cost) -> Iterator[tuple[str, str]]:
    """Those of its figures that are known."""
    if cost.parameters is not None:
        yield "parameters", f"{cost.parameters:,}"
        yield "weights", format_bytes(cost.weight_bytes)
    if cost.activation_bytes is not None:
        yield "activations", format_bytes(cost.activation_bytes)
    formulas = cost.formulas
    if formulas and cost.activation_bytes is None and isinstance(formulas.activation_bytes, Symbolic):
        yield "activation bytes", short_form(formulas.activation_bytes, formulas.dimensions)
    if formulas and isinstance(formulas.flops, Symbolic):
        yield "FLOPs formula", f"{'at least ' * cost.formula_is_partial}{formulas.flops}"
    if cost.flops is not None:
        yield "FLOPs", f"{'at least ' * cost.is_partial}{cost.flops:,}"


def cost_notes(cost: Cost) -> Iterator[str]:
    """What the figures assume and leave out."""
    if cost.batch_assumed and (cost.flops is not None or cost.activation_bytes is not None):
        yield "The unknown batch dimension counts as 1."
    if cost.uncounted:
        yield f"No cost rule, so not in the FLOPs: {_list_ops(cost.uncounted)}."
    if cost.sizeless:
        yield f"Sizes not known, so not in the FLOPs: {_list_ops(cost.sizeless)}."
    if free := sum(cost.unsized.values()) - sum(cost.sizeless.values()):
        yield f"Free sizes decide the FLOPs of {counted(free, 'node')}, so they have a formula but no number."


def flops_text(cost: Cost) -> str:
    """`≥ 7.7 G FLOPs at batch 1`; `14.2 M·batch·seq FLOPs`; empty for none, or if not known."""
    if formula := _short_formula(cost):
        return f"{formula} FLOPs"
    if not cost.flops:
        return ""
    return f"{'≥ ' * cost.is_partial}{format_count(cost.flops)} FLOPs{' at batch 1' * cost.batch_assumed}"


def flops_figure(cost: Cost) -> str:
    """For a column that is to add up: the whole number, or else the formula. `?` if it is not known."""
    if formula := _short_formula(cost):
        return formula
    return "?" if cost.flops is None else f"{'≥ ' * cost.is_partial}{cost.flops:,}" if cost.flops else ""


def _short_formula(cost: Cost) -> str:
    """Only where it tells more than the number does."""
    formulas = cost.formulas
    if not (formulas and isinstance(formulas.flops, Symbolic) and cost.unsized != cost.sizeless):
        return ""
    text = short_form(formulas.flops, formulas.dimensions)
    return f"≥ {text.removeprefix('≈ ')}" if cost.formula_is_partial else text


def parameters_text(cost: Cost) -> str:
    return f"{format_count(cost.parameters)} params" if cost.parameters else ""


def _list_ops(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{op} ×{count:,}" if count > 1 else op for op, count in sorted(counts.items()))
