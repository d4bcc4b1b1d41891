"""Says how two paired members differ."""

from collections.abc import Hashable, Iterator, Mapping
from itertools import zip_longest
from typing import NamedTuple

from graphdot.analysis.diff.change import Reason
from graphdot.analysis.diff.deviation import Deviation
from graphdot.analysis.diff.labelled import CAPTURE, CONTROL, LabelledGraph
from graphdot.analysis.diff.matching import NONE, Matching
from graphdot.analysis.diff.stored import Stored, stored_behind
from graphdot.analysis.diff.traits import TensorDigest, without_names
from graphdot.analysis.diff.weights import WeightComparer
from graphdot.dialects.base import SpecialAttributes
from graphdot.ir.attributes import Attribute
from graphdot.ir.graph import Graph, Value
from graphdot.ir.members import Declared, Member, Node
from graphdot.ir.types import ValueType, format_shape


class _Input(NamedTuple):
    graph: Graph
    member: Member
    # None where the member has no such input.
    slot: int | None

    @property
    def symbol(self) -> str:
        return "" if self.slot is None else self.member.ref(self.slot).symbol

    @property
    def value(self) -> Value | None:
        return None if self.slot is None else self.graph.resolve(self.member.ref(self.slot))

    @property
    def written(self) -> str:
        return ("" if self.slot is None else self.member.inputs[self.slot]) or "none"


class Explainer:
    def __init__(
        self,
        matchings: Mapping[Graph, Matching],
        sides: tuple[Mapping[Graph, LabelledGraph], ...],
        special: SpecialAttributes,
        weights: WeightComparer,
    ) -> None:
        """`matchings` are by old graph."""
        self._matchings = matchings
        self._by_new_graph = {matching.new.graph: matching for matching in matchings.values()}
        self._sides = sides
        self._special = special
        self._weights = weights

    def reasons(self, matching: Matching, a: int, b: int) -> list[Reason]:
        old, new = matching.old, matching.new
        before, after = old.members[a], new.members[b]
        found = list[Reason]()
        if old.traits[a] != new.traits[b]:
            deviation = None
            if before.constant and after.constant:
                pair = Stored(old.graph, before, before.constant), Stored(new.graph, after, after.constant)
                deviation = self._weights.compare(*pair)
            found += _traits(old, a, new, b, self._special.implied, deviation)
        found += self._inputs(matching, a, b)
        if isinstance(before, Node) and isinstance(after, Node):
            found += self._calls(matching, a, b)
            found += self._colocation(matching, before, after)
            # A new value has a new shape as a matter of course.
            if not any(reason.aspect == "weights" for reason in found) or not before.constant:
                listed = self._special.stated_shapes
                found += _shapes(_stated(old.graph, before, listed), _stated(new.graph, after, listed))
        return found

    def _inputs(self, matching: Matching, a: int, b: int) -> Iterator[Reason]:
        old = matching.old
        new = matching.new
        forward = matching.forward
        before, after = old.members[a], new.members[b]
        mapped = [(slot, port, forward[other]) for slot, port, other in old.sources[a]]
        weights = old.weights.get(a, {}), new.weights.get(b, {})
        if (
            mapped == new.sources[b]
            and weights[0] == weights[1]
            and a not in old.loose
            and b not in new.loose
        ):
            return
        if isinstance(after, Declared) and _moved_by_neighbour(matching, a, b):
            return
        names = after.input_names(new.graph) if isinstance(after, Node) else ()
        is_requantized = old.traits[a].float_op != new.traits[b].float_op
        slots = [_data_slots(member, without_settings=is_requantized) for member in (before, after)]
        for position, (was, now) in enumerate(zip_longest(*slots)):
            slot = position if now is None else now
            name = names[slot] if slot < len(names) and names[slot] else f"input {slot}"
            inputs = _Input(old.graph, before, was), _Input(new.graph, after, now)
            if was in weights[0] and now in weights[1]:
                if weights[0][was] != weights[1][now]:
                    deviation = self._deviation(*inputs)
                    label = f"{name} ({after.ref(now).symbol})"
                    yield from _contents(label, name, weights[0][was], weights[1][now], deviation)
                elif weights[0] != weights[1]:
                    # Its integers may have another scale.
                    self._deviation(*inputs)
            elif change := self._rewiring(*inputs):
                yield self._rewired(name, change, *inputs)
        waited = {other for slot, _, other in mapped if slot == CONTROL}
        for slot, _, other in old.sources[a]:
            if slot == CONTROL and (CONTROL, 0, forward[other]) not in new.sources[b]:
                yield Reason("input", f"no longer waits for {old.members[other].label}")
        for slot, _, other in new.sources[b]:
            if slot == CONTROL and other not in waited:
                yield Reason("input", f"now waits for {new.members[other].label}")

    def _deviation(self, was: _Input, now: _Input) -> Deviation | None:
        before, after = stored_behind(was.value), stored_behind(now.value)
        return self._weights.compare(before, after) if before and after else None

    def _rewired(self, name: str, change: str, was: _Input, now: _Input) -> Reason:
        """A weight that comes another way, as through a dequantizer, is still compared with what it was."""
        text = f"{name}: {change}"
        before, after = stored_behind(was.value), stored_behind(now.value)
        if before and after:
            deviation = self._weights.compare(before, after, is_rewired=True)
            types = before.tensor.type, after.tensor.type
            if deviation is None and types[0] == types[1]:
                return Reason("input", text, f"{name}: another constant")
            if deviation is None or deviation.largest is None or deviation.differs:
                found = weight_reason(name, name, *types, deviation)
                return found._replace(aspect="input", text=f"{text}, {found.text.removeprefix(f'{name}: ')}")
        follows = self._is_unpaired(was.value, 0) or self._is_unpaired(now.value, 1)
        return Reason("input", text, f"{name}: comes from elsewhere", follows=follows)

    def _is_unpaired(self, value: Value | None, side: int) -> bool:
        """Whether an op gives it that only its own model has."""
        if value is None or not isinstance(value.producer, Node):
            return False
        matching = (self._by_new_graph if side else self._matchings).get(value.graph)
        at = value.graph.wiring.position[value.producer]
        return matching is not None and (matching.backward if side else matching.forward)[at] == NONE

    def _rewiring(self, was: _Input, now: _Input) -> str:
        """Empty if the two read the same value."""
        expected = self._counterpart(was.value) if was.value else was.symbol
        if expected == (now.value or now.symbol):
            return ""
        if was.written != now.written:
            return f"{was.written} → {now.written}"
        # The name has stayed, and something else defines it.
        producers = [op_of(each.value.producer) if each.value else "undefined" for each in (was, now)]
        return " → ".join(f"{now.written} ({producer})" for producer in producers)

    def _counterpart(self, value: Value) -> Value | None:
        matching = self._matchings.get(value.graph)
        at = matching.forward[value.graph.wiring.position[value.producer]] if matching else NONE
        return (
            Value(matching.new.graph, matching.new.members[at], value.port)
            if matching and at != NONE
            else None
        )

    def _calls(self, matching: Matching, a: int, b: int) -> Iterator[Reason]:
        """A change inside a function is reported there, and not again at each call."""
        bodies = (
            sorted(side.bodies.get(at, ()), key=lambda body: body[0])
            for side, at in ((matching.old, a), (matching.new, b))
        )
        for (name, was), (_, now) in zip(*bodies, strict=False):
            paired = self._matchings.get(was)
            is_copy = self._sides[0][was].exact.whole == self._sides[1][now].exact.whole
            if not (is_copy or (paired and paired.new.graph is now)):
                yield Reason("attribute" if name else "op", f"{name or 'op'}: {was.name} → {now.name}")

    def _colocation(self, matching: Matching, before: Node, after: Node) -> Iterator[Reason]:
        key = self._special.mentions
        if key not in before.attributes and key not in after.attributes:
            return
        peers: list[set[Hashable]] = []
        for side, node in ((matching.old, before), (matching.new, after)):
            found = (side.graph.definitions.get(name) for name in node.mentions)
            positions = [side.graph.wiring.position[member] for member in found if member]
            peers.append({matching.forward[at] if side is matching.old else at for at in positions})
        if peers[0] != peers[1]:
            yield Reason("attribute", f"{key}: {_shown(before, key)} → {_shown(after, key)}")


def op_of(member: Member) -> str:
    return f"{member.domain}.{member.op}" if isinstance(member, Node) and member.domain else member.what


def _traits(
    old: LabelledGraph,
    a: int,
    new: LabelledGraph,
    b: int,
    implied: Mapping[str, Attribute],
    deviation: Deviation | None,
) -> Iterator[Reason]:
    """`deviation` is that of two constants."""
    was = old.traits[a]
    now = new.traits[b]
    before = old.members[a]
    after = new.members[b]
    if was.op != now.op:
        yield Reason("op", f"op: {op_of(before)} → {op_of(after)}", f"op: {before.what} → {after.what}")
    for name in sorted({*was.attributes, *now.attributes, *was.tensors, *now.tensors}):
        tensors = was.tensors.get(name, ()), now.tensors.get(name, ())
        if len(tensors[0]) == len(tensors[1]) > 0:
            for x, y in zip(*tensors, strict=True):
                for reason in _contents(name, name, x, y, deviation):
                    shown = _shown(before, name), _shown(after, name)
                    is_small = shown[0] != shown[1] and "…" not in "".join(shown) and "=" in shown[0]
                    yield reason._replace(text=f"{name}: {shown[0]} → {shown[1]}") if is_small else reason
        elif was.attributes.get(name) != now.attributes.get(name) or tensors[0] != tensors[1]:
            unset = implied[name].describe() if name in implied else None
            shown = (
                _shown(before, name, was.attributes.get(name, unset)),
                _shown(after, name, now.attributes.get(name, unset)),
            )
            text = f"{name}: {shown[0]} → {shown[1]}" if shown[0] != shown[1] else f"{name} differs"
            yield Reason("shape" if name in ("type", "shape") else "attribute", text)


def _shown(member: Member, name: str, meaning: object = None) -> str:
    if isinstance(member, Node) and name in member.attributes:
        return member.attributes[name].describe(60)
    if isinstance(meaning, ValueType):
        return meaning.describe() or "no type"
    return "not set" if meaning in (None, "") else str(meaning)


def _contents(
    label: str, name: str, was: TensorDigest, now: TensorDigest, deviation: Deviation | None
) -> Iterator[Reason]:
    if was.type != now.type or (was.digest != now.digest and None not in (was.digest, now.digest)):
        yield weight_reason(label, name, was.type, now.type, deviation)


def weight_reason(
    label: str, name: str, was: ValueType, now: ValueType, deviation: Deviation | None
) -> Reason:
    """`label` is the input's `name` together with the weight's."""
    if was == now:
        change = short = "contents differ"
    elif was.describe() == now.describe():
        change, short = _quantization_change(was, now), "quantization differs"
    else:
        change = f"{was.describe()} → {now.describe()}"
        short = _type_change(was, now)
    error = f", {deviation.describe()}" if deviation and deviation.differs else ""
    return Reason("weights", f"{label}: {change}{error}", f"{name}: {short}", deviation)


def _type_change(was: ValueType, now: ValueType) -> str:
    """Another dtype is what tells, and it repeats from layer to layer whatever their sizes."""
    if was.dtype != now.dtype:
        return f"{was.dtype} → {now.dtype}"
    return f"{format_shape(was.shape)} → {format_shape(now.shape)}"


def _stated(graph: Graph, node: Node, attribute: str) -> list[ValueType]:
    listed = node.attributes.get(attribute)
    if listed and listed.kind == "list(shape)":
        return [ValueType(None, shape) for shape in listed.value]
    return list(node.declared_types(graph))


def _shapes(before: list[ValueType], after: list[ValueType]) -> Iterator[Reason]:
    """Annotations are optional, so only what both files state can differ."""
    for was, now in zip(before, after, strict=False):
        if was == now:
            continue
        a = without_names(was)
        b = without_names(now)
        if (None not in (a.shape, b.shape) and a.shape != b.shape) or (
            a.dtype and b.dtype and a.dtype != b.dtype
        ):
            what = "type" if a.shape == b.shape else "shape"
            yield Reason(
                "shape",
                f"declared {what}: {was.describe()} → {now.describe()}",
                f"output: {_type_change(was, now)}",
            )
        elif was.quantization != now.quantization:
            yield Reason("shape", _quantization_change(was, now), "quantization differs")


def _quantization_change(was: ValueType, now: ValueType) -> str:
    before, after = (each.quantization.describe() if each.quantization else "none" for each in (was, now))
    return f"quantization: {before} → {after}" if before != after else "quantization differs"


def _moved_by_neighbour(matching: Matching, a: int, b: int) -> bool:
    """An output that now comes from an added node, or came from a removed one, says nothing new."""
    olds = [matching.forward[other] for slot, _, other in matching.old.sources[a] if slot != CAPTURE]
    news = [matching.backward[other] for slot, _, other in matching.new.sources[b] if slot != CAPTURE]
    return NONE in olds or NONE in news


def _data_slots(member: Member, *, without_settings: bool) -> list[int]:
    """A quantized op's operands line up with its float form's once its scales are left out."""
    passed_over = member.info.settings if without_settings else ()
    return [slot for slot, ref in enumerate(member.refs) if not (ref.control or slot in passed_over)]
