"""Numbers that are equal for ops, and for groups, of the same structure."""

from graphdot.ir.graph import Value
from graphdot.ir.members import Node
from graphdot.ir.types import ValueType
from graphdot.ir.wiring import WiredEdge
from graphdot.view.calls import Calls
from graphdot.view.folding import Origin
from graphdot.view.grouping.flow import Flow, Siblings
from graphdot.view.groups import Group
from graphdot.view.request import MAX_CALL_DEPTH

# The ops whose attributes, such as a stride, make a block a different one.
_CONFIGURED = ("layer", "activation", "normalization", "pooling")
_OUTSIDE = 0


class Forms:
    def __init__(self, flow: Flow, calls: Calls, *, detailed: bool) -> None:
        """Only if `detailed` do the shapes of weights and the attributes count, which takes parsing."""
        self._flow = flow
        self._calls = calls
        self._detailed = detailed
        # False where forms are equal that are known to differ.
        self.exact = True
        self._of_op: dict[int, int] = {}
        self._sites = calls.sites(flow.folding.graph)
        self._of_attributes: dict[tuple[str, int], tuple[int, object]] = {}
        self._of_constant: dict[int, object] = {}

    def loosened(self) -> "Forms | None":
        """Forms for which the shapes of weights and the attributes make no difference."""
        if not self._detailed:
            return None
        loose = Forms(self._flow, self._calls, detailed=False)
        loose.exact = False
        return loose

    def of_children(self, siblings: Siblings) -> list[int]:
        """It notes each group's `shared_ops`, which make no difference to its form."""
        groups = sum(isinstance(child, Group) for child in siblings.children)
        forms = []
        for n, child in enumerate(siblings.children):
            if not isinstance(child, Group):
                forms.append(self._op(child))
            elif groups == 1:
                forms.append(id(child))
            else:
                forms.append(self._group(child, n, siblings))
        return forms

    def _group(self, group: Group, n: int, siblings: Siblings) -> int:
        sources = self._flow.sources
        shared = self._shared_work(group, n, siblings)
        group.shared_ops = sorted(at for at in shared if self._flow.readers[at])
        # Each op's number takes in those of all before it, so the numbers together tell the wiring.
        numbers: dict[int, int] = {}
        for at in group.positions:
            if at not in shared:
                numbers[at] = hash((self._op(at), *[numbers.get(source, _OUTSIDE) for source in sources[at]]))
        return hash(tuple(sorted(numbers.values())))

    def _shared_work(self, group: Group, n: int, siblings: Siblings) -> set[int]:
        """The ops before its first layer whose results its siblings use just as it does."""
        flow, index_at = self._flow, siblings.index_at
        early: dict[int, None] = {}
        for at in group.positions:
            if flow.is_layer(at):
                continue
            if all(source in early or index_at.get(source) != n for source in flow.sources[at]):
                early[at] = None
        # An op that is run only for its result's shape is no part of the flow.
        outgoing = flow.folding.graph.wiring.outgoing
        shared = {at for at in group.positions if not flow.readers[at] and _is_measured(flow, outgoing[at])}
        for at in reversed(early):
            inside = [reader for reader in flow.readers[at] if index_at.get(reader) == n]
            outside = [reader for reader in flow.readers[at] if index_at.get(reader, n) != n]
            uses = {flow.members[reader].what for reader in inside}
            if inside and (shared.issuperset(inside) or any(flow.members[r].what in uses for r in outside)):
                shared.add(at)
        return shared if 2 * len(shared) < len(group.positions) else set()

    def _op(self, at: int) -> int:
        member = self._flow.members[at]
        if not isinstance(member, Node):
            return hash(member.what)
        if not self._detailed:
            return hash(member.op)
        if at not in self._of_op:
            folding = self._flow.folding
            origin, edges = folding.origin, folding.graph.wiring.incoming[at]
            folded = [self._constant(edge.source) for edge in edges if origin[edge.source] != Origin.DATA]
            bodies = [tuple(self._calls.ops(site.body).items()) for site in self._sites.get(at, ())]
            settings = self._settings(member) if self._flow.infos[at].category in _CONFIGURED else 0
            self._of_op[at] = hash((member.op, self._flow.infos[at], settings, *folded, *bodies))
        return self._of_op[at]

    def _settings(self, node: Node) -> int:
        # Readers give equal nodes the same attributes, which are kept here so that the id stays theirs.
        attributes = node.attributes
        if (key := (node.op, id(attributes))) not in self._of_attributes:
            telling = node.info.telling_attributes(attributes)
            settings = sorted((name, attribute.describe()) for name, attribute in telling)
            self._of_attributes[key] = hash(tuple(settings)), attributes
        return self._of_attributes[key][0]

    def _constant(self, at: int) -> object:
        """The shape and dtype of the weight behind an input. Exporters spell sizes in too many ways."""
        if at not in self._of_constant:
            weight = self._flow.folding.weight_behind(at)
            self._of_constant[at] = None if weight is None else self._weight(weight)
        return self._of_constant[at]

    def _weight(self, at: int) -> object:
        graph, info = self._flow.folding.graph, self._flow.infos[at]
        if info.generates:
            # A model that is published without its weights makes each from a constant shape.
            sizes = [self._flow.members[edge.source].constant for edge in graph.wiring.incoming[at][:1]]
            return tuple(tuple(tensor.values or ()) for tensor in sizes if tensor)
        value: Value | None = Value(graph, self._flow.members[at], 0)
        found = ValueType()
        for _ in range(MAX_CALL_DEPTH):
            if value is None or found.shape is not None:
                break
            found = next(iter(value.producer.stated_types(value.graph)), found)
            found = (found.element or ValueType()) if found.dtype == "resource" else found
            value = self._calls.argument(value, only=False) if found.shape is None else None
        return None if found.dtype == "int64" else (found.dtype, found.shape)


def _is_measured(flow: Flow, edges: list[WiredEdge]) -> bool:
    return bool(edges) and all(flow.infos[edge.target].reads_shape for edge in edges)
