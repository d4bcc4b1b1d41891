"""Parts a training graph into its forward pass and all that stands beside it."""

from collections import Counter
from enum import IntEnum

from graphdot.ir.members import Node
from graphdot.ir.op_info import OpInfo
from graphdot.view.grouping.bundles import is_input
from graphdot.view.grouping.flow import Flow


class Stage(IntEnum):
    """No edge leads to an earlier stage, so they make no cycle."""

    FORWARD = 0
    GRADIENTS = 1
    OPTIMIZER = 2
    INITIALIZERS = 3
    SUMMARIES = 4
    SAVERS = 5


def stages(flow: Flow, positions: list[int]) -> dict[int, Stage]:
    """Of those that are no part of the forward pass. Empty if nothing of that would be left."""
    infos = set(flow.infos)
    if not any(info.is_training or info.is_bookkeeping or info.assigns for info in infos):
        return {}
    gradients = {at for at in positions if isinstance(node := flow.members[at], Node) and node.is_gradient}
    # What depends on the model's inputs.
    fed: set[int] = set()
    stage: dict[int, Stage] = {}
    for at in positions:
        sources = flow.sources[at]
        if is_input(flow.members[at]) or flow.is_layer(at) or not fed.isdisjoint(sources):
            fed.add(at)
        own = _own_stage(flow.infos[at], is_fed=at in fed, trains=bool(gradients))
        if flow.infos[at].is_barrier and not sources and _waits_for_initializers(flow, at):
            own = Stage.INITIALIZERS
        own = max(own, Stage.GRADIENTS) if at in gradients else own
        if found := max([own, *(stage.get(source, Stage.FORWARD) for source in sources)]):
            stage[at] = found
    _add_helpers(flow, positions, stage, fed, gradients)
    forward = [at for at in positions if at not in stage]
    has_layers = any(map(flow.is_layer, positions))
    return stage if any(flow.is_layer(at) if has_layers else flow.sources[at] for at in forward) else {}


def _own_stage(info: OpInfo, *, is_fed: bool, trains: bool) -> Stage:
    if info.is_bookkeeping:
        return Stage.SUMMARIES if info.summarizes else Stage.SAVERS
    if info.applies_gradient or (info.assigns and trains and not info.initializes):
        return Stage.OPTIMIZER
    return Stage.INITIALIZERS if info.initializes and not is_fed else Stage.FORWARD


def _waits_for_initializers(flow: Flow, at: int) -> bool:
    """These are folded into their variables, and so are no part of the flow."""
    edges = flow.folding.graph.wiring.incoming[at]
    return any(flow.infos[edge.source].initializes for edge in edges)


def _add_helpers(
    flow: Flow, positions: list[int], stage: dict[int, Stage], fed: set[int], gradients: set[int]
) -> None:
    """What only serves a later stage goes with it: a learning rate, a file's name, an update's arithmetic."""
    names = {at: flow.members[at].name for at in positions}
    # For each outermost scope, by how many its ops beside the forward pass outnumber the others.
    lead = Counter[str]()
    for at in positions:
        lead[names[at].partition("/")[0]] += 1 if at in stage else -1

    def is_helper(at: int, of: Stage) -> bool:
        if is_input(flow.members[at]):
            return of == Stage.SAVERS
        scope = names[at].rpartition("/")[0]
        is_near = bool(scope) and all(
            names[reader].rpartition("/")[0] == scope for reader in flow.readers[at]
        )
        is_update = is_near and flow.infos[at].category == "arithmetic"
        return at not in fed or is_update or lead[names[at].partition("/")[0]] > 0

    for at in reversed(positions):
        own = stage.get(at, Stage.FORWARD)
        earliest = min((stage.get(reader, Stage.FORWARD) for reader in flow.readers[at]), default=None)
        if own == Stage.GRADIENTS and at not in gradients:
            stage[at] = Stage.OPTIMIZER if earliest is None else min(earliest, Stage.OPTIMIZER)
        elif own == Stage.FORWARD and earliest and is_helper(at, earliest):
            stage[at] = earliest
