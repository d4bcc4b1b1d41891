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
_MOST_VISITS = 1000
_MOST_LOSSES = 3
# An integer tensor of up to so many elements may hold sizes.
_LONGEST_SHAPE = 16
_HANDLES = ("resource", "variant")


class Loss(NamedTuple):
    graph: Graph
    member: Member
    # It follows the member's name in a sentence.
    reason: str


def has_unknown_size(of_type: ValueType) -> bool:
    """What a container holds is not asked after."""
    if of_type.shape is None:
        return of_type.element is None and of_type.dtype not in _HANDLES
    return None in of_type.shape


def data_sizes_in(analysis: Analysis, types: Sequence[ValueType]) -> list[DataSize]:
    """The sizes that depend on data which these types mention."""
    sizes = (dim for of_type in types for dim in of_type.shape or () if isinstance(dim, str))
    names = {name for size in sizes for name in names_in(size)}
    return [size for size in analysis.data_sizes if size.name in names]


def losses(analysis: Analysis, graph: Graph, member: Member) -> list[Loss]:
    """The nearest places where the unknown sizes of its outputs come from."""
    if not analysis.inferred or not any(map(has_unknown_size, analysis.output_types(graph, member))):
        return []
    at_one = analysis.batch.at_one
    if at_one and any(map(has_unknown_size, at_one.inferred.get(member, ()))):
        # With the batch set aside, what stays unknown has another cause.
        return _Search(kept_on(analysis, _at_batch_one)).back_from(graph, member)
    is_ranked = all(of_type.shape is not None for of_type in analysis.output_types(graph, member))
    is_batch = is_ranked and (member in at_one.inferred if at_one else None in analysis.batch.dims)
    if is_batch and analysis.batch.unnamed_in:
        reason = "is an input that leaves its batch size open; pin its shape"
        return [
            Loss(analysis.model.main, given, reason) for given in analysis.batch.unnamed_in[:_MOST_LOSSES]
        ]
    return _Search(analysis).back_from(graph, member)


def _at_batch_one(analysis: Analysis) -> Analysis:
    assert analysis.batch.at_one
    return replace(analysis, inferred=analysis.batch.at_one.inferred)


def _is_open(types: Sequence[ValueType]) -> bool:
    """What a container holds counts here, since that is what is read from it."""
    held = (of_type.element or of_type for of_type in types)
    return any(of_type.dtype in _HANDLES or has_unknown_size(of_type) for of_type in held)


def _callers(analysis: Analysis) -> dict[Graph, list[tuple[Graph, Node]]]:
    """For each graph that is run, the nodes that do it."""
    inner = {node: run.graph for runs in analysis.calls.values() for run in runs for node in run.calls}
    callers: dict[Graph, list[tuple[Graph, Node]]] = {}
    for node, runs in analysis.calls.items():
        assert isinstance(node, Node)
        for run in runs:
            callers.setdefault(run.graph, []).append((inner.get(node, analysis.model.main), node))
    return callers


class _Search:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._data_sizes = {size.node: size for size in analysis.data_sizes if size.value is None}

    def back_from(self, graph: Graph, start: Member) -> list[Loss]:
        found: list[Loss] = []
        seen = {start}
        pending = deque([(graph, start)])
        # The furthest node at which a tensor with all its sizes meets one without.
        meeting = None
        while pending and len(found) < _MOST_LOSSES:
            graph, member = pending.popleft()
            if len(seen) > _MOST_VISITS:
                return found or [Loss(graph, member, "has an unknown size already, from further back")]
            reason = self._own_reason(graph, member)
            sources = [] if reason else self._sources(graph, member)
            if not sources and (reason := reason or self._last_reason(graph, member)):
                found.append(Loss(graph, member, reason))
            if len(sources) < len(member.refs):
                meeting = Loss(graph, member, "is in a loop whose turns change a size")
            for value in sources:
                if value.producer not in seen:
                    seen.add(value.producer)
                    pending.append((value.graph, value.producer))
        # A search that ends without a cause has gone round a loop.
        return found or ([meeting] if meeting else [])

    def _own_reason(self, graph: Graph, member: Member) -> str:
        """One that holds whatever its inputs are."""
        types = self._analysis.output_types(graph, member)
        if size := self._data_sizes.get(member):
            return f"gives a size that depends on data; pin {size.name}"
        if types and not _is_open(types):
            return ""
        if not isinstance(member, Node) or member.info.is_input:
            if graph.kind != "main":
                return ""
            if any(of_type.dtype in _HANDLES for of_type in types):
                return "is an input that does not say what it holds"
            is_unranked = any(of_type.shape is None for of_type in types)
            lack = "without a shape" if is_unranked else "that leaves a size open"
            return f"is an input {lack}; pin its shape"
        if any(problem.severity == "error" for problem in self._analysis.problems_of(member)):
            return "has an error"
        if not member.signature(graph) and not member.function(graph) and member.info.cost is None:
            return f"has an op that is not known, {member.op}"
        return ""

    def _sources(self, graph: Graph, member: Member) -> list[Value]:
        """The values that its unknown sizes may come from."""
        if not isinstance(member, Node):
            return list(filter(self._lacks_size, self._arguments(graph, member)))
        if results := list(filter(self._lacks_size, self._results(member))):
            return results
        refs = (ref for ref in member.refs[:_MOST_VISITS] if not ref.control)
        values = [value for value in map(graph.resolve, refs) if value and not value.producer.constant]
        return list(filter(self._lacks_size, values)) or list(filter(self._reads_unknown_size, values))

    def _arguments(self, graph: Graph, member: Member) -> Iterator[Value]:
        """What each caller passes for an input. A condition, which is not passed on, comes first."""
        if member not in graph.inputs:
            return
        from_end = graph.inputs.index(member) - len(graph.inputs)
        for outer, node in kept_on(self._analysis, _callers).get(graph, ()):
            given = node.data_inputs(outer)
            if -from_end <= len(given) and (value := given[from_end]):
                yield value

    def _results(self, node: Node) -> Iterator[Value]:
        """Of the function or the branches that it runs."""
        for run in self._analysis.calls.get(node, ()) if node.info.control != "loop" else ():
            refs = (ref for result in run.graph.outputs for ref in result.refs)
            yield from filter(None, map(run.graph.resolve, refs))

    def _lacks_size(self, value: Value) -> bool:
        of_type = self._analysis.type_of(value)
        # Not every engine carries the name of such a size on to the nodes that follow.
        is_counted = value.producer in self._data_sizes and of_type.size is None
        return is_counted or _is_open([of_type])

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
        if not _is_open(self._analysis.output_types(graph, member)):
            return ""
        if not isinstance(member, Node) or member.info.is_input:
            if graph in kept_on(self._analysis, _callers):
                return f"is an input of a {graph.kind}, and is given more than one size"
            return f"is an input of a {graph.kind} that does not state its size"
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
