"""Costs as a person reads them."""

from collections.abc import Iterable, Iterator, Mapping

from graphdot.analysis.costs.cost import Cost


def cost_rows(cost: Cost) -> Iterator[tuple[str, str]]:
    """Those of its figures that are known."""
    if cost.parameters is not None:
        yield "parameters", f"{cost.parameters:,}"
        yield "weights", format_bytes(cost.weight_bytes)
    if cost.activation_bytes is not None:
        yield "activations", format_bytes(cost.activation_bytes)
    if cost.flops is not None:
        yield "FLOPs", f"{'at least ' * cost.is_partial}{cost.flops:,}"


def cost_notes(cost: Cost) -> Iterator[str]:
    """What the figures assume and leave out."""
    if cost.batch_assumed:
        yield "The unknown batch dimension counts as 1."
    if cost.uncounted:
        yield f"No cost rule, so not in the FLOPs: {_list_ops(cost.uncounted)}."
    if cost.unsized:
        yield f"Sizes not known, so not in the FLOPs: {_list_ops(cost.unsized)}."


def flops_text(cost: Cost) -> str:
    """`≥ 7.7 G FLOPs at batch 1`; empty for none, or if not known."""
    if not cost.flops:
        return ""
    return f"{'≥ ' * cost.is_partial}{format_count(cost.flops)} FLOPs{' at batch 1' * cost.batch_assumed}"


def parameters_text(cost: Cost) -> str:
    return f"{format_count(cost.parameters)} params" if cost.parameters else ""


def format_count(count: float) -> str:
    """`25.6 M`."""
    return _scaled(count, 1000, ("", " K", " M", " G", " T"))


def format_bytes(count: int | None) -> str:
    return "" if count is None else _scaled(count, 1024, (" B", " KiB", " MiB", " GiB", " TiB"))


def _list_ops(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{op} ×{count:,}" if count > 1 else op for op, count in sorted(counts.items()))


def _scaled(count: float, base: int, units: Iterable[str]) -> str:
    *smaller, largest = units
    for unit in smaller:
        if count < 999.5:
            return f"{count:.3g}{unit}"
        count /= base
    return f"{count:.3g}{largest}"
