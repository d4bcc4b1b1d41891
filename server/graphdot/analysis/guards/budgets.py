"""Holds a model's totals to their limits."""

from collections.abc import Iterator

from graphdot.analysis.costs.model import cost_model_of
from graphdot.analysis.costs.summary import Costs
from graphdot.analysis.costs.wording import cost_notes
from graphdot.analysis.guards.rules import Guards
from graphdot.inference.inputs import open_dimensions
from graphdot.ir.analysis import Analysis
from graphdot.ir.problems import Problem


def over_budget(analysis: Analysis, guards: Guards) -> Iterator[Problem]:
    """A total that is only a lower bound fails too, since nothing shows it to be within its limit."""
    if (guards.max_parameters, guards.max_bytes, guards.max_flops) == (None, None, None):
        return
    total = Costs(cost_model_of(analysis)).total
    unsized = "the size of a weight is not known"
    messages = [
        _verdict("parameters", total.parameters, guards.max_parameters, unsized * (total.parameters is None)),
        _verdict(
            "bytes of weights", total.weight_bytes, guards.max_bytes, unsized * (total.weight_bytes is None)
        ),
    ]
    if guards.max_flops is not None:
        doubt = ""
        if total.flops is None or total.is_partial:
            free = ", ".join(open_dimensions(analysis)) if total.unsized else ""
            advice = f"Pin {free}." if free else "Pin the inputs' shapes." * bool(total.unsized)
            doubt = " ".join([*cost_notes(total), advice]).strip() or "its ops have no rules"
        what = "FLOPs at batch 1" if total.batch_assumed else "FLOPs"
        messages.append(_verdict(what, total.flops, guards.max_flops, doubt))
    yield from (Problem("over-budget", "error", message) for message in messages if message)


def _verdict(what: str, amount: int | None, limit: int | None, doubt: str) -> str:
    """`doubt` is why the amount is no more than a lower bound, if it is."""
    if limit is None:
        return ""
    if amount is not None and amount > limit:
        return f"the model has {'at least ' * bool(doubt)}{amount:,} {what}, and the limit is {limit:,}"
    if not doubt:
        return ""
    known = f"at least {amount:,} {what}" if amount else f"an unknown number of {what}"
    return f"the model has {known}, so it may be over the limit of {limit:,}: {doubt}"
