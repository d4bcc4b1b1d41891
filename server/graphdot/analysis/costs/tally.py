"""The work of many nodes, summed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from graphdot.analysis.costs.work import Work
from graphdot.ir.count import Count, largest, total
from graphdot.ir.size_algebra import TooComplex


class Share(NamedTuple):
    """What one node adds to a tally. A constant or a variable has no work."""

    op: str
    work: Work | None = None
    has_rule: bool = True
    is_layer: bool = False
    # Whether it only prepares a weight, so that its output is no activation.
    is_constant: bool = False


@dataclass
class Tally:
    """The counters are by op type. Formulas are only collected, since summing them is slow."""

    nodes: Counter[str] = field(default_factory=Counter)
    flops: Counter[str] = field(default_factory=Counter)
    uncounted: Counter[str] = field(default_factory=Counter)
    unsized: Counter[str] = field(default_factory=Counter)
    activation_bytes: int | None = 0
    batch_assumed: bool = False
    # Whether a layer is among the unsized.
    lacks_layer: bool = False

    # How many nodes of each op type have each formula.
    flop_terms: Counter[tuple[str, Count]] = field(default_factory=Counter)
    byte_terms: Counter[Count] | None = field(default_factory=Counter)
    # Those of the unsized that have no formula either.
    sizeless: Counter[str] = field(default_factory=Counter)
    # Whether a layer has no formula, or any node has only a number.
    lacks_formula: bool = False

    def add(self, other: "Tally", times: int = 1, turns: Count | None = None) -> None:
        """`turns` is `times` for any batch, where that makes a difference."""
        if not (times or turns):
            return
        turns = times if turns is None else turns
        for own, added in zip(self._counters(), other._counters(), strict=True):
            own.update({op: count * times for op, count in added.items()})
        for (op, formula), count in other.flop_terms.items():
            self.flop_terms[op, _repeated(formula, turns)] += count
        self._add_number(other.activation_bytes and other.activation_bytes * times)
        if self.byte_terms is None or other.byte_terms is None:
            self.byte_terms = None
        else:
            for formula, count in other.byte_terms.items():
                self.byte_terms[_repeated(formula, turns)] += count
        self.batch_assumed |= other.batch_assumed
        self.lacks_layer |= other.lacks_layer
        self.lacks_formula |= other.lacks_formula

    def add_share(self, share: Share, times: int) -> None:
        op, work = share.op, share.work
        self.nodes[op] += times
        if work is None:
            return
        self.batch_assumed |= work.batch_assumed
        if not share.has_rule:
            self.uncounted[op] += times
        elif work.flops != 0 or work.flops_formula != 0:
            self._add_flops(share, work, times)
        if share.is_constant:
            return
        self._add_number(work.output_bytes and work.output_bytes * times)
        if work.bytes_formula is None:
            self.byte_terms = None
        elif self.byte_terms is not None:
            self.byte_terms[work.bytes_formula] += times

    @property
    def total_flops(self) -> int | None:
        """Without a layer, or with nothing but gaps, a sum would mislead even as a lower bound."""
        flops = self.flops.total()
        if self.lacks_layer:
            return None
        return flops if flops or not (self.uncounted or self.unsized) else None

    @property
    def flops_formula(self) -> Count | None:
        """None on the same grounds as `total_flops`."""
        if self.lacks_formula:
            return None
        flops = self.counted_formula()
        return flops if flops or not (self.uncounted or self.sizeless) else None

    @property
    def bytes_formula(self) -> Count | None:
        return None if self.byte_terms is None else total(self.byte_terms)

    def counted_formula(self, only: str | None = None) -> Count:
        """Of the nodes that have one, or `only` of those of one op type."""
        terms = Counter[Count]()
        for (op, formula), count in self.flop_terms.items():
            if only in (None, op):
                terms[formula] += count
        return total(terms)

    def _add_flops(self, share: Share, work: Work, times: int) -> None:
        if work.flops is None:
            self.unsized[share.op] += times
            self.lacks_layer |= share.is_layer
        else:
            self.flops[share.op] += work.flops * times
        if work.flops_formula is not None:
            self.flop_terms[share.op, work.flops_formula] += times
        elif work.flops is None:
            self.sizeless[share.op] += times
            self.lacks_formula |= share.is_layer
        else:
            self.lacks_formula = True

    def _add_number(self, count: int | None) -> None:
        known = count is not None and self.activation_bytes is not None
        self.activation_bytes = (self.activation_bytes or 0) + (count or 0) if known else None

    def _counters(self) -> tuple[Counter[str], ...]:
        return self.nodes, self.flops, self.uncounted, self.unsized, self.sizeless


def _repeated(count: Count, turns: Count) -> Count:
    return total({count: turns}) if isinstance(turns, int) and not isinstance(count, int) else count * turns


def dearest(branches: Sequence[Tally]) -> Tally:
    """Which branch that is may depend on the free sizes, and its formula then says so."""
    if len(branches) == 1:
        return branches[0]
    chosen = max(branches, key=lambda tally: (tally.total_flops is None, tally.total_flops))
    if any(branch.lacks_formula for branch in branches):
        return replace(chosen, lacks_formula=True)
    formulas = [branch.counted_formula() for branch in branches]
    try:
        most = largest(formulas)
        if chosen.total_flops is None and most in formulas:
            unknown = branches[formulas.index(most)]
            chosen = unknown if unknown.total_flops is None else chosen
        excess = most - chosen.counted_formula()
    except TooComplex:
        return replace(chosen, lacks_formula=True)
    return replace(chosen, flop_terms=chosen.flop_terms + Counter({("", excess): 1})) if excess else chosen
