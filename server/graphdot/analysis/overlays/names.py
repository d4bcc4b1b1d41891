"""Finds the member that a name from outside stands for."""

import re
from collections.abc import Collection, Sequence

from graphdot.ir.graph import Graph
from graphdot.ir.members import Member, Node
from graphdot.ir.overlay import Place

# An optimizer names what it makes after a node or a tensor, with words of its own before or after that.
_KERNEL_PREFIX = re.compile(r"fused[ _]|InsertedPrecisionFreeCast_")
_KERNEL_SUFFIX = re.compile(
    r"(_nchwc|_bn|_mul|_token_\d+|_quant|_nhwc|/duplicated|[/_ ]?[A-Z][A-Za-z]*(Fusion|Transformer)/?|/)$"
)


class NameIndex:
    """A node's name comes before a tensor's, and an earlier graph before a later one."""

    def __init__(self, graphs: Sequence[Graph]) -> None:
        self._members: dict[str, Member] = {}
        self._graphs: dict[Member, Graph] = {}
        for graph in reversed(graphs):
            self._members |= graph.definitions
            self._members |= {node.name: node for node in reversed(graph.nodes) if node.name}
            self._graphs |= dict.fromkeys(graph.wiring.members, graph)
        self._main = graphs[0]
        self._computing: list[Node] = [node for node in self._main.nodes if not node.constant]

    @property
    def known(self) -> Collection[str]:
        return self._members.keys()

    def place(self, member: Member) -> Place:
        return self._graphs[member].id, member.label

    def graph_of(self, member: Member) -> Graph:
        return self._graphs[member]

    def of_name(self, name: str) -> Member | None:
        """That of a node or a tensor. `x:0` finds `x`."""
        return self._members.get(name) or self._members.get(self._main.model.parse_ref(name).symbol)

    def of_tensor(self, name: str) -> Member | None:
        return self._main.definition(self._main.model.parse_ref(name).symbol)

    def of_kernel(self, name: str) -> Member | None:
        prefix = _KERNEL_PREFIX.match(name)
        name = name[prefix.end() :] if prefix and name not in self._members else name
        while name not in self._members and (suffix := _KERNEL_SUFFIX.search(name)):
            name = name[: suffix.start()]
        return self._members.get(name)

    def of_nameless(self, name: str) -> Member | None:
        """ONNX Runtime calls a nameless node by its op, and its place among all but the constants."""
        op, _, place = name.rpartition("_")
        if not (place.isascii() and place.isdigit()):
            return None
        nodes = self._computing
        node = nodes[int(place)] if int(place) < len(nodes) else None
        return node if node and node.op == op and not node.name else None
