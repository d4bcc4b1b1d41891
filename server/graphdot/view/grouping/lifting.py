"""Lifts shared work out of the module that happened to need it first.

An exporter keeps one of several equal ops, such as each block's activation of the same embedding. Left in the
first block, it would make that block seem to feed all the others.
"""

import os

from graphdot.ir.members import Member, Node
from graphdot.view.grouping.bundles import is_interface
from graphdot.view.grouping.flow import Flow

Scope = tuple[str, ...]

# Shared work of more ops than this stays where it is.
_MAX_OPS = 8


def lifted(flow: Flow, scopes: dict[int, Scope]) -> dict[int, Scope]:
    """The new scope of each op that moves."""
    moved: dict[int, Scope] = {}
    for at in flow.order:
        own, readers = scopes[at], flow.readers[at]
        if len(readers) < 2 or not own or all(scopes[reader][: len(own)] == own for reader in readers):
            continue
        readers = [reader for reader in readers if _is_step(flow.members[reader])]
        outer = tuple(os.path.commonprefix([own, *(scopes[reader] for reader in readers)]))  # noqa: RUF071
        module = own[: len(outer) + 1]
        inside = [reader for reader in readers if scopes[reader][: len(module)] == module]
        if outer != own and inside and _is_shared(flow, at, inside):
            moved |= dict.fromkeys(_preparation(flow, scopes, at, module), outer)
    return moved


def _is_step(member: Member) -> bool:
    """Of the forward pass."""
    return isinstance(member, Node) and not (is_interface(member) or member.is_gradient)


def _is_shared(flow: Flow, at: int, inside: list[int]) -> bool:
    """Whether others use it just as its own module does, or it only casts what they all are given."""
    uses = {flow.members[reader].what for reader in inside}
    alike = [
        reader for reader in flow.readers[at] if reader not in inside and flow.members[reader].what in uses
    ]
    return len(alike) > 1 or flow.infos[at].category == "shape"


def _preparation(flow: Flow, scopes: dict[int, Scope], last: int, module: Scope) -> list[int]:
    """The ops of a module that lead up to `last`; none if a layer or a weight is among them."""
    found = [last]
    for at in found:
        if len(found) > _MAX_OPS or flow.is_layer(at) or flow.folding.has_weight(at):
            return []
        inner = (source for source in flow.sources[at] if scopes[source][: len(module)] == module)
        found += [source for source in dict.fromkeys(inner) if source not in found]
    return found
