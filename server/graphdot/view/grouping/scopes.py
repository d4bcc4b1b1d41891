"""The module of each box: as the file states it, tidied, and found again where an optimizer lost it."""

import os
from itertools import groupby
from typing import NamedTuple

from graphdot.view.grouping.flow import Flow
from graphdot.view.grouping.lifting import Scope, lifted
from graphdot.view.groups import MAX_SCOPE_DEPTH, joined


class Module(NamedTuple):
    # Its scope as the file spells it.
    stated_path: str
    module_class: str


class Scopes:
    def __init__(self, flow: Flow, *, lift: bool) -> None:
        self._flow = flow
        graph = flow.folding.graph
        self._nodes = nodes = graph.nodes
        stated = {at: nodes[at].scope[:MAX_SCOPE_DEPTH] if at < len(nodes) else () for at in flow.order}
        lost = [at for at in flow.order if at < len(nodes) and not (stated[at] or nodes[at].states_scope)]
        # Where most ops have no scope, guesses for a few would only scatter the rest.
        if 0 < len(lost) < sum(map(bool, stated.values())):
            self._recover(stated, lost)
        self._stated = stated = joined(graph, stated)
        tidied = {scope: without_echoes(scope) for scope in set(stated.values())}
        self.before_lifting = self.of = {at: tidied[scope] for at, scope in stated.items()}
        if lift and len(tidied) > 1 and (moved := lifted(flow, self.of)):
            self.of = self.of | moved

    def module(self, at: int, depth: int) -> Module:
        """The one that the first `depth` parts of a member's scope lead to."""
        stated = self._stated[at]
        length = next(n for n in range(depth, len(stated) + 1) if len(without_echoes(stated[:n])) == depth)
        classes = self._nodes[at].scope_classes if at < len(self._nodes) else ()
        return Module("/".join(stated[:length]), classes[length - 1] if 0 < length <= len(classes) else "")

    def _recover(self, scopes: dict[int, Scope], lost: list[int]) -> None:
        """An op goes where its weights or its bias are or, failing that, where its neighbours are."""
        flow = self._flow
        prefixes = {scope[:n] for scope in set(scopes.values()) for n in range(len(scope) + 1)}
        known = {".".join(prefix): prefix for prefix in sorted(prefixes)}
        for at in lost:
            scopes[at] = _scope_of_module(weights_module(flow, [at]), known)
            readers = flow.readers[at]
            if not scopes[at] and flow.is_layer(at) and len(readers) == 1 and self._adds_bias(readers[0]):
                scopes[at] = scopes[readers[0]]
        lost = [at for at in lost if not scopes[at]]
        before: dict[int, Scope] = {}
        for at in lost:
            nearest = max(flow.sources[at], key=flow.rank.__getitem__, default=at)
            before[at] = before.get(nearest, scopes[nearest])
        after: dict[int, Scope] = {}
        for at in reversed(lost):
            nearest = next(iter(flow.readers[at]), at)
            after[at] = after.get(nearest, scopes[nearest])
        for at in lost:
            scopes[at] = tuple(_shared_start([before[at], after[at]]))

    def _adds_bias(self, at: int) -> bool:
        flow = self._flow
        return flow.infos[at].category == "arithmetic" and flow.folding.has_weight(at)


def without_echoes(scope: Scope) -> Scope:
    """`model/model/layers.0` is `model/layers.0`."""
    return tuple(part for part, _ in groupby(scope))


def weights_module(flow: Flow, positions: list[int]) -> list[str]:
    """The path that these ops' weights share: exporters that number their ops often still name those."""
    paths = []
    for at in flow.folding.weights(positions):
        weight = flow.members[at]
        name = (*weight.defines, weight.name)[0]
        # A constant that is named after the op that made it tells nothing of who uses it.
        if weight.is_read_by_name or not weight.info.is_literal:
            paths.append(name.strip("/").replace("/", ".").split(".")[:-1])
    return _shared_start([path for path in paths if path])


def _scope_of_module(path: list[str], known: dict[str, Scope]) -> Scope:
    length = next(n for n in range(len(path), -1, -1) if ".".join(path[:n]) in known)
    rest = ".".join(path[length:])
    return known[".".join(path[:length])] + ((rest,) if rest else ())


def _shared_start(paths: list[Scope] | list[list[str]]) -> list[str]:
    return list(os.path.commonprefix(paths))  # noqa: RUF071 - it compares whole parts here
