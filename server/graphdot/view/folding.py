"""Which members of a graph get no box of their own, and which box shows each of them."""

from collections.abc import Callable, Collection, Iterable, Iterator
from enum import IntEnum

from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Declared, Member, Node
from graphdot.ir.op_info import OpInfo
from graphdot.ir.wiring import WiredEdge
from graphdot.view.quantizers import quantizers

NOWHERE = -1
# A weight is prepared by no longer a chain of ops.
_MAX_WAY = 32
_CAPTURED_VARIABLE = OpInfo("data", is_variable=True)


class Origin(IntEnum):
    """What a value depends on. An op's is the greatest of its inputs'."""

    CONSTANT = 0
    SHAPE = 1
    DATA = 2


class Folding:
    """Everything is indexed by position in the graph's wiring."""

    def __init__(self, graph: Graph, signature: str) -> None:
        """Folds only the declarations that describe another member. `fold_constants` does the rest."""
        self.graph = graph
        self.infos = [member.info for member in graph.wiring.members]
        count = len(self.infos)
        self.origin = [Origin.DATA] * count
        # The next member on the way to the box, and the end of that way. A box is its own of both.
        self.toward = list(range(count))
        self.host = self.toward
        # For a folded pass-through op, where its chain of them begins.
        self._read_from: dict[int, int] = {}
        # For each op that is folded into an edge, as a quantizer is, the edge that brings its value.
        self.passed_on: dict[int, WiredEdge] = {}
        self._fold_declarations(signature)

    def fold_constants(
        self, given: Collection[int], outer_origin: Callable[[Value], Origin], *, shapes: bool
    ) -> None:
        """`given` are the inputs for which every caller passes a constant."""
        for at, info in enumerate(self.infos):
            # A traced function takes each of its variables as an input.
            if info.is_input and _is_resource(self.graph, at):
                self.infos[at] = _CAPTURED_VARIABLE
        self._find_origins(given, outer_origin, shapes)
        unused = self._choose_hosts()
        self._fold_leftovers(unused)
        self._settle()
        wiring = self.graph.wiring
        for at in wiring.acyclic_order:
            if self.infos[at].passes_through and self.is_folded(at):
                for edge in wiring.incoming[at][:1]:
                    if edge.kind == "data" and self.is_folded(edge.source):
                        self._read_from[at] = self._read_from.get(edge.source, edge.source)

    def fold_quantizers(self) -> None:
        """After `fold_constants`. Each goes into the box that gives its value."""
        if not any(info.category == "quantization" for info in set(self.infos)):
            return
        computed = [origin == Origin.DATA for origin in self.origin]
        carriers, scales = quantizers(self.graph.wiring, self.infos, computed)
        # A graph that does nothing else would be left empty.
        if len(carriers) + len(scales) == sum(self.host[at] == at for at in range(len(self.graph.nodes))):
            return
        for at, edge in carriers.items():
            self.toward[at] = edge.source
            self.passed_on[at] = self.passed_on.get(edge.source, edge)
        for at, reader in scales.items():
            self.toward[at] = reader
        self._settle()

    def fold_returns(self) -> None:
        """A traced function hands each result through an Identity, which waits for a NoOp."""
        wiring, count = self.graph.wiring, len(self.graph.nodes)
        boxes = [at for at in range(count) if self.host[at] == at] if self.graph.kind == "function" else []
        for at in boxes:
            edges, readers = wiring.incoming[at], wiring.outgoing[at]
            is_returned = bool(readers) and all(edge.target >= count for edge in readers)
            if self.infos[at].passes_through and is_returned and edges and edges[0].kind == "data":
                first = self.passed_on.get(edges[0].source, edges[0])
                if first.source < count and not self.is_folded(first.source):
                    self.toward[at], self.passed_on[at] = edges[0].source, first
        for at in boxes:
            waiting = [edge.target for edge in wiring.outgoing[at] if edge.target < count]
            if self.infos[at].is_barrier and waiting and all(target in self.passed_on for target in waiting):
                self.toward[at] = waiting[0]
        if boxes:
            self._settle()

    def readers(self, edge: WiredEdge) -> list[int]:
        """The boxes that an edge leads to, through the ops that are folded into it."""
        targets = [edge.target]
        for target in targets:
            if target in self.passed_on:
                targets += [onward.target for onward in self.graph.wiring.outgoing[target]]
        return [target for target in targets if not self.is_folded(target)]

    def rescaled(self, position: int) -> int | None:
        """The folded op that turns a layer's integers into floats, under dynamic quantization."""
        for edge in self.graph.wiring.outgoing[position][:1]:
            if edge.target in self.passed_on and self.infos[edge.target].category == "shape":
                return self.graph.wiring.outgoing[edge.target][0].target
        return None

    def way(self, position: int) -> Iterator[int]:
        """From a folded value back to what it is made of, by each op's first input."""
        for _ in range(_MAX_WAY):
            if self.origin[position] == Origin.DATA or self.infos[position].reads_shape:
                return
            yield position
            info, edges = self.infos[position], self.graph.wiring.incoming[position]
            if info.is_stored or info.generates or not edges or edges[0].kind != "data":
                return
            position = edges[0].source

    def weight_behind(self, position: int) -> int | None:
        """The stored tensor that a folded value is made of, even if sizes shape it, as for a class token."""
        last = next(reversed(list(self.way(position))), None)
        if last is None or self.origin[last] != Origin.CONSTANT:
            return None
        info = self.infos[last]
        return last if last >= len(self.graph.nodes) or info.is_stored or info.generates else None

    def is_dequantized(self, position: int) -> bool:
        return any(self.infos[at].category == "quantization" for at in self.way(position))

    def has_weight(self, position: int) -> bool:
        """Whether an op reads a constant of more than one float."""
        behind = (self.weight_behind(edge.source) for edge in self.graph.wiring.incoming[position])
        members = [self.graph.wiring.members[at] for at in behind if at is not None]
        types = [found.element or found for member in members for found in member.stated_types(self.graph)]
        return any(found.size != 1 and found.dtype not in ("int32", "int64", "bool") for found in types)

    def is_folded(self, position: int) -> bool:
        return self.host[position] != position

    def weights(self, positions: Iterable[int]) -> list[int]:
        """The stored tensors and variables that these boxes read through folded members, each once."""
        wiring, host = self.graph.wiring, self.host
        found = []
        seen = set()
        pending = list(positions)
        while pending:
            for edge in wiring.incoming[pending.pop()]:
                source = self._read_from.get(edge.source, edge.source)
                if host[source] == source or source in seen or edge.kind == "control":
                    continue
                if source in self.passed_on:
                    continue
                seen.add(source)
                member = wiring.members[source]
                info = self.infos[source]
                if not isinstance(member, Node) or info.is_stored or info.generates:
                    if self.origin[source] == Origin.CONSTANT:
                        found.append(source)
                elif not info.reads_shape:
                    pending.append(source)
        return found

    def _fold_declarations(self, signature: str) -> None:
        graph, wiring = self.graph, self.graph.wiring
        outputs = {member.name: member for member in graph.declared if member.role == "output"}
        for member in graph.declared:
            position = wiring.position[member]
            if member.role == "output" and member.signature in ("", signature):
                continue
            owner = outputs.get(member.name) if member.role == "result" else None
            if member.defines or member.role == "annotation":
                owner = graph.definitions.get((member.defines or (member.name,))[0])  # type: ignore[assignment]
            if owner is not None and (member.role != "input" or not isinstance(owner, Node)):
                self.toward[position] = wiring.position[owner]
            elif not member.defines:
                self.toward[position] = next((edge.source for edge in wiring.incoming[position]), NOWHERE)
        self._settle()

    def _find_origins(self, given: Collection[int], outer: Callable[[Value], Origin], shapes: bool) -> None:
        graph = self.graph
        wiring = self.graph.wiring
        origin = self.origin
        stored = {member.name for member in graph.initializers}
        inherited: dict[int, list[Origin]] = {}
        for loose in wiring.dangling:
            if not loose.ref.control:
                value = self.graph.resolve(loose.ref)
                inherited.setdefault(loose.target, []).append(outer(value) if value else Origin.DATA)
        for position in wiring.acyclic_order:
            member = wiring.members[position]
            if not isinstance(member, Node):
                if member.defines and (member.name in stored or position in given):
                    origin[position] = Origin.CONSTANT
            elif (info := self.infos[position]).is_stored:
                origin[position] = Origin.CONSTANT
            elif info.reads_shape:
                origin[position] = Origin.SHAPE if shapes else Origin.DATA
            elif info.is_foldable or info.initializes:
                inputs = [origin[edge.source] for edge in wiring.incoming[position] if edge.kind != "control"]
                inputs += inherited.get(position, ())
                alone = Origin.CONSTANT if info.needs_no_input else Origin.DATA
                worst = max(inputs[:1] if info.reads_dtype else inputs, default=alone)
                # Picking from a constant by size, as a position embedding does, is a step of the model.
                if not (worst == Origin.SHAPE and info.selects and inputs[0] == Origin.CONSTANT):
                    origin[position] = worst

    def _choose_hosts(self) -> list[int]:
        """Consumers go first, so that a chain follows its last link. Gives the constants of no use."""
        unused: list[int] = []
        wiring = self.graph.wiring
        origin = self.origin
        toward = self.toward
        nodes = len(self.graph.nodes)
        # How well a member serves as the way to a box: the best feed a computation on data.
        merit = [_FEEDS_DATA] * len(self.infos)
        for position in reversed(wiring.acyclic_order):
            info = self.infos[position]
            if origin[position] == Origin.DATA:
                if info.is_bookkeeping or info.assigns:
                    merit[position] = _FEEDS_UPKEEP
                continue
            if toward[position] != position:
                continue
            best = _UNUSED
            reader = NOWHERE
            returned = False
            for edge in wiring.outgoing[position]:
                target = edge.target
                if target >= nodes or self.infos[target].is_output:
                    returned = returned or toward[target] == target
                elif edge.kind == "control" or (
                    merit[target] == _TENDS and edge.slot == 0 and info.is_variable
                ):
                    continue
                elif merit[target] > best:
                    best, reader = merit[target], target
            source = next(
                (e.source for e in wiring.incoming[position] if e.slot == 0 and e.kind == "data"), None
            )
            simple = position >= nodes or info.is_stored or info.passes_through
            if not returned and reader != NOWHERE and (simple or best > _RETURNED):
                toward[position], merit[position] = reader, best
            elif not returned and reader == NOWHERE and source is not None and self._tends(info, source):
                toward[position], merit[position] = source, _TENDS
            elif info.asserts and source is not None:
                toward[position], merit[position] = self._asserted(source), _TENDS
            elif not wiring.outgoing[position] and _is_listed_state(wiring.members[position]):
                toward[position] = NOWHERE
            else:
                merit[position] = _RETURNED if returned or best == _RETURNED else _FEEDS_CONSTANT_OP
                if merit[position] == _FEEDS_CONSTANT_OP and position < nodes:
                    unused.append(position)
        return unused

    def _fold_leftovers(self, unused: list[int]) -> None:
        """What exporters leave behind: barriers that wait only for constants, and dead constants."""
        graph = self.graph
        wiring = self.graph.wiring
        toward = self.toward
        for position, info in enumerate(self.infos):
            if info.is_barrier and (waiting := wiring.outgoing[position]):
                sources = [edge.source for edge in wiring.incoming[position]]
                if sources and all(self.origin[at] == Origin.CONSTANT and toward[at] != at for at in sources):
                    toward[position] = waiting[0].target
        if graph.kind == "function" or (unused and graph.nodes[unused[0]].may_be_leftover):
            working = (
                at for at in range(len(graph.nodes)) if self.origin[at] == Origin.DATA and toward[at] == at
            )
            if (host := next(working, None)) is not None:
                for position in unused:
                    toward[position] = host

    def _asserted(self, position: int) -> int:
        """What an assertion is about: the tensor behind the arithmetic on its sizes."""
        incoming = self.graph.wiring.incoming
        for _ in range(_MAX_WAY):
            if self.origin[position] == Origin.DATA or not incoming[position]:
                break
            position = incoming[position][0].source
        return position

    def _tends(self, info: OpInfo, source: int) -> bool:
        """Whether an op whose result nobody reads just belongs to the variable at `source`."""
        is_variable = self.infos[source].is_variable
        return is_variable and (info.initializes or info.passes_through)

    def _settle(self) -> None:
        toward = self.toward
        host: list[int | None] = [at if to == at else None for at, to in enumerate(toward)]
        for start in range(len(toward)):
            way: dict[int, None] = {}
            at = start
            while at != NOWHERE and host[at] is None:
                if at in way:
                    # A variable that is initialized from itself.
                    host[at] = toward[at] = at
                    break
                way[at] = None
                at = toward[at]
            end = NOWHERE if at == NOWHERE else host[at]
            for step in way:
                host[step] = end
        self.host = host  # type: ignore[assignment]


def _is_resource(graph: Graph, position: int) -> bool:
    return any(found.dtype == "resource" for found in graph.wiring.members[position].stated_types(graph))


def _is_listed_state(member: Member) -> bool:
    return isinstance(member, Declared) and member.is_parameter is not None


def stored_twin(graph: Graph, member: Declared) -> Declared:
    """The initializer that gives an input its value, or else the member itself."""
    return next((m for m in graph.declarations(member.name) if m.role == "initializer"), member)


_UNUSED, _FEEDS_CONSTANT_OP, _RETURNED, _TENDS, _FEEDS_UPKEEP, _FEEDS_DATA = range(6)
