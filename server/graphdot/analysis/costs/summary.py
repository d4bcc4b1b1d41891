"""A whole model's costs: in total, by op type, by scope and by node."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from graphdot.analysis.costs.cache import KeyValueCache, find_cache
from graphdot.analysis.costs.cost import Cost, Formulas
from graphdot.analysis.costs.examples import flops_at_examples
from graphdot.analysis.costs.model import CostModel, Part, cost_model_of
from graphdot.analysis.costs.peak import Peak, find_peak
from graphdot.analysis.costs.resizing import with_named_batch
from graphdot.analysis.costs.tally import Tally
from graphdot.analysis.costs.wording import cost_notes
from graphdot.caching import lazy
from graphdot.ir.count import variables
from graphdot.ir.graph import Graph, NodeLike

# Deeper scopes are summed into the one around them. No model nests so deep.
_MAX_SCOPE_DEPTH = 24


@dataclass(frozen=True)
class OpCost:
    """All nodes of one op type. `flops` is None if any of them could not be counted."""

    nodes: int
    flops: int | None
    # How many have no rule, and how many have no sizes, not even as formulas.
    uncounted: int = 0
    sizeless: int = 0
    # The cost of the rest. It has only FLOPs.
    counted: Cost | None = field(default=None, compare=False, repr=False)


class Costs:
    def __init__(self, cost_model: CostModel) -> None:
        self._cost_model = cost_model
        self._main = cost_model.analysis.model.main

    def __repr__(self) -> str:
        return f"<Costs: {self.total.parameters} parameters, {self.total.flops} FLOPs>"

    @lazy
    def total(self) -> Cost:
        """Of one run: a SavedModel's first signature, or else the whole main graph."""
        return self.cost_at(self._main, self._cost_model.running(self._main))

    @lazy
    def ops(self) -> dict[str, OpCost]:
        """Dearest first. A function's ops count once for each call."""
        running = self._cost_model.running(self._main)
        tally = self._cost_model.tally(self._main, running)
        found = {op: self._op_cost(tally, op) for op in tally.nodes}
        amounts = {op: cost.counted and flops_at_examples(cost.counted).amount for op, cost in found.items()}
        return dict(sorted(found.items(), key=lambda item: (-(amounts[item[0]] or 0), -item[1].nodes)))

    @lazy
    def peak(self) -> Peak | None:
        """Where the most activations are alive, with example values for the sizes that are free."""
        return find_peak(self._cost_model)

    @property
    def peak_activation_bytes(self) -> int | None:
        """None unless every size is known. A free batch counts as 1."""
        peak = self.peak
        is_known = peak and not peak.unsized and peak.sizes.keys() <= set(self._cost_model.dimensions.batches)
        return peak.bytes if peak and is_known else None

    @lazy
    def cache(self) -> KeyValueCache | None:
        """The keys and values that it takes and returns, if it is such a model."""
        return find_cache(self._cost_model)

    @property
    def dimensions(self) -> dict[str, str | None]:
        """For each variable of the formulas, the dimension's name; None for a batch that has none."""
        formulas, cache = self.total.formulas, self.cache
        dimensions = self._cost_model.dimensions
        counts = [size for shape in dimensions.inputs.values() for size in dimensions.sizes(shape) or ()]
        found = [*counts, formulas.flops if formulas else None, cache.size if cache else None]
        return {name: dimensions.name(name) for count in found for name in variables(count)}

    @property
    def notes(self) -> list[str]:
        """What the total assumes and leaves out."""
        return list(cost_notes(self.total))

    def node(self, node: NodeLike, graph: Graph | None = None) -> Cost:
        """With the weights that it reads and the graphs that it runs."""
        graph = graph or self._main
        return self.cost_at(graph, [graph.index(node)])

    def scopes(self, graph: Graph | None = None) -> dict[str, Cost]:
        """By path, each with the scopes inside it."""
        graph = graph or self._main
        inside: dict[tuple[str, ...], list[int]] = {}
        for position, node in enumerate(graph.nodes):
            scope = node.scope[:_MAX_SCOPE_DEPTH]
            for depth in range(1, len(scope) + 1):
                inside.setdefault(scope[:depth], []).append(position)
        return {"/".join(scope): self.cost_at(graph, found) for scope, found in inside.items()}

    def cost_at(self, graph: Graph, positions: Sequence[int]) -> Cost:
        """Of the nodes at these indices together."""
        return self._with_formula(self._cost_model.cost(graph, positions), [Part((), graph, positions)])

    def work_of(self, parts: Sequence[Part]) -> Cost:
        """Without parameters."""
        return self._with_formula(self._cost_model.work_of(parts), parts)

    def _with_formula(self, cost: Cost, parts: Sequence[Part]) -> Cost:
        if cost.flops is not None and cost.flops_formula is None and self._with_named_batch:
            general = self._with_named_batch.work_of(parts)
            # Otherwise the formula would leave out nodes that the number has.
            if (general.uncounted, general.sizeless) == (cost.uncounted, cost.sizeless):
                return replace(cost, formulas=general.formulas)
        return cost

    @lazy
    def _with_named_batch(self) -> CostModel | None:
        """It takes another inference, which only a report can wait for."""
        named = with_named_batch(self._cost_model.analysis, self._cost_model.dimensions)
        return cost_model_of(named) if named else None

    def _op_cost(self, tally: Tally, op: str) -> OpCost:
        uncounted, unsized, sizeless = (
            {op: counts[op]} if op in counts else {}
            for counts in (tally.uncounted, tally.unsized, tally.sizeless)
        )
        formula = None if tally.lacks_formula and unsized == sizeless else tally.counted_formula(op)
        formulas = Formulas(formula, None, sizeless, self._cost_model.dimensions)
        counted = Cost(None, None, None, tally.flops[op], False, uncounted, unsized, formulas)
        flops = None if counted.is_partial else tally.flops[op]
        return OpCost(tally.nodes[op], flops, tally.uncounted[op], tally.sizeless[op], counted)
