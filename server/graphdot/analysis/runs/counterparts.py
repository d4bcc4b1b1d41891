"""For each tensor of a model, those of another that may hold the same numbers.

The diff pairs nodes. But where one model has folded, fused or quantized, the same numbers come out a few
nodes later, so those tensors are offered too, and the run tells which is closest.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from graphdot.analysis.diff.labelled import label_graphs
from graphdot.analysis.diff.pairing import pair_graphs
from graphdot.analysis.diff.traits import TraitReader
from graphdot.analysis.runs.feeds import paired_ports
from graphdot.cancel import CancelToken
from graphdot.dialects.registry import dialect_of
from graphdot.ir.graph import Graph, Model, Value
from graphdot.ir.members import Member, Node
from graphdot.runtimes.runner import Runner

# The most nodes that one model may have after a node which the other lacks: a cast, a scale, a bias, ...
_MAX_TAIL = 6


@dataclass
class Counterparts:
    # By tensor, the names of the other model's.
    candidates: dict[Value, list[str]] = field(default_factory=dict)
    # The tensors whose counterpart is beyond doubt. The outputs are among them.
    certain: set[Value] = field(default_factory=set)
    outputs: list[Value] = field(default_factory=list)
    # For a tensor, those after it that were offered the same candidates.
    rivals: dict[Value, list[Value]] = field(default_factory=dict)

    def offer(self, value: Value, others: list[Value]) -> None:
        names = self.candidates.setdefault(value, [])
        names += [other.name for other in others if other.name not in names]


def counterparts(own: Runner, other: Runner, cancel: CancelToken) -> Counterparts:
    """Between dialects, only of the outputs."""
    found = Counterparts()
    if own.model.dialect == other.model.dialect:
        _offer_inner(found, own.graph, other.graph, _paired_nodes(own.model, other.model, cancel))
    for theirs, port in paired_ports(own.outputs(), other.outputs()).items():
        found.candidates[port.value] = [theirs.value.name]
        found.certain.add(port.value)
        found.outputs.append(port.value)
    return found


def _paired_nodes(own: Model, other: Model, cancel: CancelToken) -> dict[Member, Member]:
    special = dialect_of(own).special_attributes
    sides = label_graphs(other, TraitReader(special), cancel), label_graphs(own, TraitReader(special), cancel)
    matching = pair_graphs(other, own, sides, cancel)[0]
    return {matching.new.members[b]: matching.old.members[a] for a, b in matching.pairs()}


def _offer_inner(found: Counterparts, graph: Graph, other: Graph, pairs: dict[Member, Member]) -> None:
    # A quantizer that stands where an activation stood is no counterpart of that.
    pairs = {a: b for a, b in pairs.items() if _quantizes(a) == _quantizes(b)}
    partners = set(pairs.values())
    paired = set(pairs)
    for value in _values(graph):
        producer = value.producer
        twins = [Value(other, pairs[producer], value.port)] if producer in pairs else []
        namesake = other.resolve(other.model.parse_ref(value.name))
        twins += [namesake] if namesake and namesake.graph is other and namesake not in twins else []
        own_tail = _tail(value, paired)
        tails = [_tail(twin, partners) for twin in twins if twin.name]
        for place, each in enumerate(own_tail if tails else ()):
            found.rivals[each] = own_tail[place + 1 :]
            # What the other model's next layer reads is the quantized value.
            offered = [twin for tail in tails for twin in tail if _is_raw(each) or not _is_raw(twin)]
            found.offer(each, offered)
        is_alone = len(own_tail) == 1 and len(tails) == 1 and len(tails[0]) == 1
        if is_alone and producer in pairs and producer.what == pairs[producer].what:
            found.certain.add(value)


def _values(graph: Graph) -> Iterator[Value]:
    for member in (*graph.inputs, *graph.nodes):
        if member.defines and not member.constant:
            values = (Value(graph, member, port) for port in range(member.output_count(graph) or 0))
            yield from (value for value in values if value.name)


def _tail(value: Value, paired: set[Member]) -> list[Value]:
    """It, and what nodes without a counterpart make of it, for as long as the way does not fork."""
    tail = [value]
    while len(tail) <= _MAX_TAIL:
        readers = _readers(tail[-1])
        # A quantized tensor may be dequantized anew for each of its readers.
        is_one = len(readers) == 1 or (readers and all(map(_quantizes, readers)))
        if not is_one or readers[0] in paired or readers[0].info.category == "layer":
            break
        tail.append(Value(value.graph, readers[0], 0))
    return tail


def _readers(value: Value) -> list[Node]:
    return [node for node in value.graph.consumers(value) if node.defines and not node.info.reads_shape]


def _is_raw(value: Value) -> bool:
    """Whether it is only there to be quantized at once, with a scale that the file states."""
    readers = _readers(value)
    is_static = len(readers) == 1 and _quantizes(readers[0]) and not readers[0].info.setting_outputs
    return (
        is_static
        and not _quantizes(value.producer)
        and all(map(_quantizes, _readers(Value(value.graph, readers[0], 0))))
    )


def _quantizes(member: Member) -> bool:
    return member.info.category == "quantization"
