"""Why a size is not known: the node where it was lost."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from graphdot.caching import kept_on
from graphdot.ir.analysis import Analysis, DataSize
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Member, Node
from graphdot.ir.size_text import names_in
from graphdot.ir.types import ValueType

# Hover asks, so the search is bounded.
_MOST_VISITS = 1500
_MOST_LOSSES = 3
# An integer tensor of up to so many elements may hold sizes.
_LONGEST_SHAPE = 16


class Loss(NamedTuple):
    graph: Graph
    member: Member
    # It follows the member's name in a sentence.
    reason: str


def has_unknown_size(of_type: ValueType) -> bool:
    """What a container holds is not asked after."""
    if of_type.shape is None:
        return of_type.element is None and of_type.dtype not in ("resource", "variant")
    return None in of_type.shape


def data_sizes_in(analysis: Analysis, types: Sequence[ValueType]) -> list[DataSize]:
    """The sizes that depend on data which these types mention."""
    sizes = (dim for of_type in types for dim in of_type.shape or () if isinstance(dim, str))
    names = {name for size in sizes for name in names_in(size)}
    return [size for size in analysis.data_sizes if size.name in names]


def losses(analysis: Analysis, graph: Graph, member: Member) -> list[Loss]:
    """The nearest places where the unknown sizes of its outputs come from."""
    if member not in analysis.inferred or not any(
        map(has_unknown_size, analysis.output_types(graph, member))
    ):
        return []
    at_one = analysis.batch.at_one
    if at_one and _is_open(at_one.inferred.get(member, ())):
        # With the batch set aside, what stays unknown has another cause.
        return _Search(replace(analysis, inferred=at_one.inferred)).back_from(graph, member)
    is_ranked = all(of_type.shape is not None for of_type in analysis.output_types(graph, member))
    is_batch = is_ranked and (member in at_one.inferred if at_one else None in analysis.batch.dims)
    if is_batch and (inputs := kept_on(analysis, _open_inputs)):
        return inputs
    return _Search(analysis).back_from(graph, member)


def _is_open(types: Sequence[ValueType]) -> bool:
    return any(map(has_unknown_size, types))


def _open_inputs(analysis: Analysis) -> list[Loss]:
    main = analysis.model.main
    reason = "is an input that leaves its batch size open; pin its shape"
    inputs = (member for member in main.inputs if member.defines)
    return [Loss(main, m, reason) for m in inputs if _is_open(analysis.output_types(main, m))][:_MOST_LOSSES]


class _Search:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._data_sizes = {size.node: size for size in analysis.data_sizes if size.value is None}

    def back_from(self, graph: Graph, start: Member) -> list[Loss]:
        found: list[Loss] = []
        seen = {start}
        pending = deque([(graph, start)])
        while pending and len(found) < _MOST_LOSSES:
            graph, member = pending.popleft()
            if len(seen) > _MOST_VISITS:
                return found or [Loss(graph, member, "has an unknown size already, from further back")]
            reason = self._own_reason(graph, member)
            sources = [] if reason else list(self._sources(graph, member))
            if not sources and (reason := reason or self._last_reason(graph, member)):
                found.append(Loss(graph, member, reason))
            for value in sources:
                if value.producer not in seen:
                    seen.add(value.producer)
                    pending.append((value.graph, value.producer))
        return found

    def _own_reason(self, graph: Graph, member: Member) -> str:
        """One that holds whatever its inputs are."""
        types = self._analysis.output_types(graph, member)
        is_unranked = any(of_type.shape is None for of_type in types)
        if size := self._data_sizes.get(member):
            return f"gives a size that depends on data; pin {size.name}"
        if not _is_open(types):
            return ""
        if not isinstance(member, Node) or member.info.is_input:
            if graph.kind != "main":
                return f"is an input of a {graph.kind}, and what it is given varies or is not known"
            lack = "without a shape" if is_unranked else "that leaves a size open"
            return f"is an input {lack}; pin its shape"
        if any(problem.severity == "error" for problem in self._analysis.problems_of(member)):
            return "has an error"
        if not member.signature(graph) and not member.function(graph) and member.info.cost is None:
            return f"has an op that is not known, {member.op}"
        return ""

    def _sources(self, graph: Graph, member: Member) -> Iterator[Value]:
        """The inputs with an unknown size, or else those whose values may be such sizes."""
        values = [
            value for value in map(graph.resolve, member.refs[:_MOST_VISITS]) if value and value.port >= 0
        ]
        values = [value for value in values if not value.producer.constant]
        unsized = [value for value in values if self._lacks_size(value)]
        yield from unsized or (value for value in values if self._reads_unknown_size(value))

    def _lacks_size(self, value: Value) -> bool:
        of_type = self._analysis.type_of(value)
        # Not every engine carries the name of such a size on to the nodes that follow.
        is_counted = value.producer in self._data_sizes and of_type.size is None
        return is_counted or has_unknown_size(of_type)

    def _reads_unknown_size(self, start: Value) -> bool:
        """Whether it is a few integers that are computed from the shape of a tensor with an unknown size."""
        pending = [start]
        seen = {start.producer}
        while pending and len(seen) < _LONGEST_SHAPE**2:
            value = pending.pop()
            of_type = self._analysis.type_of(value)
            node = value.producer
            if of_type.size is None or of_type.size > _LONGEST_SHAPE or not isinstance(node, Node):
                continue
            inputs = [given for given in node.data_inputs(value.graph) if given]
            if node.info.reads_shape:
                if any(map(self._lacks_size, inputs)):
                    return True
                continue
            pending += [given for given in inputs if given.producer not in seen]
            seen.update(given.producer for given in inputs)
        return False

    def _last_reason(self, graph: Graph, member: Member) -> str:
        """For a node whose inputs have all their sizes."""
        if not isinstance(member, Node) or not _is_open(self._analysis.output_types(graph, member)):
            return ""
        match member.info.control:
            case "loop":
                return "is a loop whose turns change a size, or whose number of turns is not known"
            case "branch":
                return "has branches whose results differ, or are not known"
            case "call":
                return "calls a function that loses it"
        if member.function(graph):
            return "calls a function that loses it"
        types = [self._analysis.type_of(value) for value in member.data_inputs(graph) if value]
        if any(isinstance(dim, str) for of_type in types for dim in of_type.shape or ()):
            return "gives a size that has no formula in the named ones; pin those"
        return "gives a size that does not follow from the shapes of its inputs"
