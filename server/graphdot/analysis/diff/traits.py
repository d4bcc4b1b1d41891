"""What is compared of one member, apart from its name and its place in the graph."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from graphdot.analysis.diff.stored import Stored
from graphdot.analysis.weights import content_digest
from graphdot.dialects.base import SpecialAttributes
from graphdot.errors import FileChanged, UnreadableFile
from graphdot.ir.attributes import Attribute, Tensor
from graphdot.ir.elements import as_float32
from graphdot.ir.graph import Graph
from graphdot.ir.members import Declared, Member, Node
from graphdot.ir.types import ValueType


class TensorDigest(NamedTuple):
    """A stored tensor. The digest is None where its values cannot be read."""

    type: ValueType
    digest: bytes | None


class Traits(NamedTuple):
    op: str
    # Each in a form that is equal where the meaning is, and that leaves out the values of tensors.
    attributes: Mapping[str, Hashable]
    tensors: Mapping[str, tuple[TensorDigest, ...]]
    # Hashes of all but the tensors' values, and of everything.
    form: int
    exact: int
    is_input: bool = False
    # Where the op is a quantized one, the op that it stands for.
    float_op: str = ""


class TraitReader:
    """For one model. Each weight is read once."""

    def __init__(self, special: SpecialAttributes) -> None:
        # The shapes and the mentions are compared apart, and the names not at all.
        self._passed_over = {special.stated_shapes, special.mentions, *special.names}
        # How many tensors could not be read, by cause.
        self.unread: Counter[str] = Counter()
        # Each constant that was read. Of literals that share their attributes, that is only the first.
        self.stored: dict[Member, tuple[Stored, TensorDigest]] = {}
        self._alike: dict[Hashable, tuple[object, Traits]] = {}

    def of(self, graph: Graph, member: Member, place: int) -> Traits:
        """`place` is that of a graph's input or output among the others."""
        if isinstance(member, Declared):
            return self._declared(graph, member, place)
        assert isinstance(member, Node)
        # Nodes of a text that have the same attributes share them.
        attributes = member.attributes
        key = member.op, id(attributes)
        if key not in self._alike:
            self._alike[key] = attributes, self._node(graph, member)
        return self._alike[key][1]

    def weight(self, graph: Graph, member: Member, tensor: Tensor) -> TensorDigest:
        if member not in self.stored:
            self.stored[member] = Stored(graph, member, tensor), self._contents(graph, member, tensor)
        return self.stored[member][1]

    def _declared(self, graph: Graph, member: Declared, place: int) -> Traits:
        if member.constant:
            return _traits(member.role, {}, {"value": (self.weight(graph, member, member.constant),)})
        attributes: dict[str, Hashable] = {"type": member.type, "signature": member.signature}
        if graph.parent:
            attributes = {"type": without_names(member.type), "position": place}
        return _traits(member.role, attributes, {})._replace(is_input=member.role == "input")

    def _node(self, graph: Graph, node: Node) -> Traits:
        signature = node.signature(graph) if node.attributes else None
        specs = signature.attributes if signature else {}
        attributes: dict[str, Hashable] = {"device": node.device} if node.device else {}
        tensors = {}
        for name, attribute in node.attributes.items():
            if name in self._passed_over:
                continue
            if "tensor" in attribute.kind:
                read = self.weight if node.constant and len(attribute.items) == 1 else self._contents
                tensors[name] = tuple(read(graph, node, tensor) for tensor in attribute.items)
                continue
            meaning = _meaning(graph, attribute)
            default = specs[name].default if name in specs else None
            if default is None or meaning != _meaning(graph, default):
                attributes[name] = meaning
        op = "" if node.function(graph) else f"{node.domain}.{node.op}".lstrip(".")
        return _traits(op, attributes, tensors)._replace(is_input=node.info.is_input, float_op=node.float_op)

    def _contents(self, graph: Graph, member: Member, tensor: Tensor) -> TensorDigest:
        try:
            return TensorDigest(tensor.type, content_digest(graph, member, tensor))
        except FileChanged:
            # Passing over these values could hide the very difference that is asked about.
            raise
        except UnreadableFile as error:
            self.unread[str(error)] += 1
            return TensorDigest(tensor.type, None)


def without_names(found: ValueType) -> ValueType:
    """Inference numbers the dimensions that it cannot name, differently in each export."""
    shape = found.shape and tuple(dim if isinstance(dim, int) else None for dim in found.shape)
    return ValueType(found.dtype, shape, found.element and without_names(found.element), found.quantization)


def _traits(op: str, attributes: dict[str, Hashable], tensors: dict[str, tuple[TensorDigest, ...]]) -> Traits:
    types = frozenset((name, tuple(each.type for each in listed)) for name, listed in tensors.items())
    form = hash((op, frozenset(attributes.items()), types))
    return Traits(op, attributes, tensors, form, hash((form, frozenset(tensors.items()))))


def _meaning(graph: Graph, attribute: Attribute) -> Hashable:
    """The graphs that an attribute names or holds are compared as graphs."""
    items: Sequence[Any] = attribute.items
    if not items:
        return ()
    if "graph" in attribute.kind:
        items = [""] * len(items)
    elif "function" in attribute.kind:
        items = [("" if graph.function(f.name) else f.name, sorted(f.attributes.items())) for f in items]
    elif "float" in attribute.kind:
        # Nine digits tell any two 32-bit floats apart, and seven would not. A NaN equals itself as text.
        items = [f"{as_float32(item):.9g}" for item in items]
    # As text, because Python gives -1 and -2 the same hash.
    return attribute.kind, repr(items)
