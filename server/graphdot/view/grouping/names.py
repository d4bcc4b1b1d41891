"""What to call the children of a group, and the groups that are made of them."""

import itertools
import re
from collections.abc import Sequence

from graphdot.ir.members import Node
from graphdot.view.grouping.bundles import is_input, is_interface
from graphdot.view.grouping.flow import Flow
from graphdot.view.grouping.scopes import Scopes, weights_module
from graphdot.view.groups import Child, Group, positions_of

# As in `dense_3`, `layer.3` and `block5c`.
_NUMBERING = re.compile(r"[_.]?\d+([a-z](?![a-z]))?")
_NUMBERED = re.compile(r"((n|node_?)?\d+)?", re.IGNORECASE)
# A longer stretch is named by its ops, without a search through all its weights.
_MAX_SEARCHED = 2000


class Names:
    def __init__(self, flow: Flow, scopes: Scopes) -> None:
        self._flow = flow
        self._scopes = scopes

    def of(self, child: Child, depth: int) -> str:
        """What its author calls it, within a group of this depth; empty if nothing."""
        if isinstance(child, Group):
            return child.label.partition("/")[0] if child.kind in ("scope", "family") else ""
        member = self._flow.members[child]
        scope = self._scopes.of[child]
        if len(scope) > depth:
            return scope_label(scope[: depth + 1], depth)
        return own_name(member) if isinstance(member, Node) else member.name

    def of_run(self, run: Sequence[Child], depth: int) -> str:
        """Its first and last part. A range can never be taken for the name of a scope."""
        ends = [self._end(run, depth, side) for side in (0, -1)]
        if not all(ends) or ends[0] == ends[1]:
            positions = [at for child in run for at in positions_of(child)]
            members = [self._flow.members[positions[side]] for side in (0, -1)]
            ends = [
                (member.short_op if isinstance(member, Node) else "") or member.what for member in members
            ]
        return " … ".join(ends)

    def of_source(self, positions: list[int]) -> str:
        """Such as `from attention_mask`, for ops that read one input and nothing else."""
        sources = {source for at in positions for source in self._flow.sources[at]}.difference(positions)
        members = [self._flow.members[at] for at in sources]
        return f"from {members[0].name}" if len(members) == 1 and is_input(members[0]) else ""

    def of_weights(self, positions: list[int]) -> str:
        """Such as `layers.3` for the weights `model.layers.3.*`."""
        path = weights_module(self._flow, positions) if len(positions) <= _MAX_SEARCHED else []
        return ".".join(path[-2:] if path and path[-1].isdigit() else path[-1:])

    def _end(self, run: Sequence[Child], depth: int, side: int) -> str:
        nearest = run[::-1][:_MAX_SEARCHED] if side else run[:_MAX_SEARCHED]
        if side and isinstance(last := run[-1], int) and len(self._flow.sources[last]) > 2:
            # Where many branches join, the author has named the block.
            nearest = [last] if len(self._scopes.of[last]) > depth else nearest
        # A layer's name tells more of where it is than an activation's.
        layers = (child for child in nearest if self._flow.has_layer(child))
        for child in itertools.chain(layers, nearest):
            if isinstance(child, Group) and child.parts and child.kind != "family":
                name = self._end(child.parts, depth, side)
            elif isinstance(child, Group) or len(self._scopes.of[child]) > depth:
                name = self.of(child, depth)
            elif is_interface(member := self._flow.members[child]):
                name = member.name
            elif self._flow.is_layer(child):
                name = self.of(child, depth) or ".".join(weights_module(self._flow, [child])[-3:])
            else:
                continue
            if name:
                return name
        return ""


def scope_label(scope: Sequence[str], depth: int) -> str:
    """The parts after the first `depth`. A member of a list is called after the list: `mlp.1`."""
    parts = list(scope[depth:])
    if depth and parts and parts[0].isdigit():
        parts[0] = f"{scope[depth - 1]}.{parts[0]}"
    return re.sub(r"/(\d+)(?=/|$)", r".\1", "/".join(parts))


def stem(name: str) -> str:
    """`layer.3` may repeat `layer.0`, but `key` does not repeat `query`."""
    return _NUMBERING.sub("", name)


def own_name(node: Node) -> str:
    """The last part of its name, unless that says no more than its type, as `Relu_3` and `n12` do."""
    name = node.given_name
    return "" if repeats_op(name, node.op) or _NUMBERED.fullmatch(name) else name


def repeats_op(name: str, op: str) -> bool:
    """Keras calls a `MaxPooling2D` `max_pooling2d_1`."""
    op = op.casefold()
    spellings = op.rstrip("0123456789_"), op.removesuffix("v2").removesuffix("v3"), f"node_{op}"
    word = name.rstrip("0123456789_").casefold()
    return word in spellings or word.replace("_", "") == spellings[0]
