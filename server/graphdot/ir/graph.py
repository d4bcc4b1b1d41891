"""One graph of one version of a model: its names and its queries."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from graphdot.caching import lazy
from graphdot.errors import NodeNotFound
from graphdot.ir.body import GraphBody, GraphKind
from graphdot.ir.members import Declared, Member, Node, Ref
from graphdot.ir.signature import OpSignature
from graphdot.ir.spans import GraphSpans
from graphdot.ir.types import UNKNOWN, ValueType
from graphdot.ir.wiring import Wiring
from graphdot.text.wording import numbered

if TYPE_CHECKING:
    from graphdot.ir.model import Model

NodeLike = Node | str | int

# After this many look-ups in one version, merging the segments' indexes is cheaper than probing them.
_PROBES_BEFORE_MERGING = 200


class Value(NamedTuple):
    """One output of a node, or a declared value. `graph` is the one that defines it."""

    graph: Graph
    producer: Member
    port: int

    @property
    def name(self) -> str:
        return self.producer.output_name(self.port)

    @property
    def symbol(self) -> str:
        """What inputs call it, less any port: the `x` of `x:1`."""
        return self.producer.defines[self.port if len(self.producer.defines) > 1 else 0]


class Graph(GraphSpans):
    """A main graph, a function or a subgraph.

    `resolve`, `users` and `span` stay cheap on a version that was just edited. The queries, and anything
    that goes through `wiring`, look at the whole graph once per version.
    """

    parent: Graph | None

    def __init__(
        self, model: Model, body: GraphBody, id: str, parent: Graph | None = None, owner: Node | None = None
    ) -> None:
        self.model = model
        self.body = body
        # Unique in the model, and stable across edits elsewhere. The first main graph's is empty.
        self.id = id
        # The graph that lists this function, or that holds `owner`, the node with this subgraph.
        self.parent = parent
        self.owner = owner
        self._probes = 0

    def __repr__(self) -> str:
        return f"<Graph {self.name!r} ({self.kind}), {len(self)} nodes>"

    def __len__(self) -> int:
        return sum(len(segment.nodes) for segment, _ in self.body.segments)

    def __bool__(self) -> bool:
        return True

    @property
    def name(self) -> str:
        return self.body.name

    @property
    def kind(self) -> GraphKind:
        return self.body.kind

    @lazy
    def nodes(self) -> tuple[Node, ...]:
        """In file order."""
        return tuple(node for segment, _ in self.body.segments for node in segment.nodes)

    @lazy
    def declared(self) -> tuple[Declared, ...]:
        return tuple(member for segment, _ in self.body.segments for member in segment.declared)

    @lazy
    def inputs(self) -> tuple[Declared, ...]:
        """The values that a caller supplies. An input with an initializer is a weight instead."""
        weights = {member.name for member in self.initializers}
        return tuple(member for member in self._interface("input") if member.name not in weights)

    @lazy
    def outputs(self) -> tuple[Declared, ...]:
        order = {member.name: index for index, member in enumerate(self._interface("result"))}
        return tuple(sorted(self._interface("output"), key=lambda member: order.get(member.name, len(order))))

    @lazy
    def initializers(self) -> tuple[Declared, ...]:
        return tuple(member for member in self.declared if member.role == "initializer")

    @lazy
    def signatures(self) -> tuple[str, ...]:
        """The names of a SavedModel's signatures, the one for serving first."""
        names = {member.signature for member in self.declared} - {""}
        return tuple(sorted(names, key=lambda name: (name != "serving_default", name.startswith("__"), name)))

    @lazy
    def proto(self) -> Any:
        """Its protobuf message without large tensors; None for a dialect that has no schema here."""
        return self.body.build_proto()

    # Queries

    def node(self, name_or_index: NodeLike) -> Node:
        """`x`, `x:1` and `^x` all find `x`. The name of a tensor finds the node that computes it."""
        return self.nodes[self.index(name_or_index)]

    def index(self, name: NodeLike) -> int:
        if isinstance(name, int):
            if not 0 <= name < len(self.nodes):
                raise NodeNotFound(f"no node at index {name}: the graph has {len(self.nodes)} nodes")
            return name
        found: Member | None = name if isinstance(name, Node) else self._named.get(name)
        if found is None and isinstance(name, str):
            found = self.definitions.get(self.model.parse_ref(name).symbol)
        if not isinstance(found, Node) or found not in self.wiring.position:
            raise NodeNotFound(f"no node named {name.label if isinstance(name, Node) else name!r}")
        return self.wiring.position[found]

    def consumers(self, node_or_tensor: NodeLike | Declared | Value) -> list[Node]:
        """In file order. A node's include its control dependents; a tensor's (`x:0`) only its readers."""
        wiring, wanted = self.wiring, node_or_tensor
        if isinstance(wanted, Declared):
            wanted = wanted.inputs[0] if wanted.inputs else Value(self, wanted, 0)
        if isinstance(wanted, str) and wanted not in self._named:
            ref = self.model.parse_ref(wanted)
            value = None if ref.control else self.resolve(ref)
            wanted = value if value and value.graph is self else wanted
        if isinstance(wanted, Value):
            edges = wiring.outgoing[wiring.position[wanted.producer]]
            edges = [edge for edge in edges if edge.port == wanted.port and edge.kind != "control"]
        else:
            edges = wiring.outgoing[self.index(wanted)]
        return self._nodes_at({edge.target for edge in edges})

    def input_nodes(self, exclude: Collection[str] = ("Const",)) -> list[Node]:
        """The nodes without inputs, less those whose op type is in `exclude`."""
        excluded = {exclude} if isinstance(exclude, str) else set(exclude)
        return [node for node in self.nodes if not any(node.uses) and node.op not in excluded]

    def output_nodes(self) -> list[Node]:
        """The nodes that no node consumes."""
        count = len(self.nodes)
        pairs = zip(self.nodes, self.wiring.outgoing, strict=False)
        return [node for node, edges in pairs if all(edge.target >= count for edge in edges)]

    def topological_order(self, reverse: bool = False) -> list[Node]:
        """Producers first. Raises `InvalidGraph`, naming the nodes, on a cycle that is not a legal loop."""
        order = [self.nodes[index] for index in self.wiring.strict_order() if index < len(self.nodes)]
        return order[::-1] if reverse else order

    def ancestors(self, node: NodeLike) -> list[Node]:
        """All that `node` depends on, in file order, without itself."""
        start = self.index(node)
        return self._nodes_at(self.wiring.reachable([start], upstream=True) - {start})

    def descendants(self, node: NodeLike) -> list[Node]:
        start = self.index(node)
        return self._nodes_at(self.wiring.reachable([start]) - {start})

    def reaches(self, a: NodeLike, b: NodeLike) -> bool:
        """Whether a path leads from `a` to `b`. A node reaches itself."""
        return self.index(b) in self.wiring.reachable([self.index(a)])

    @lazy
    def wiring(self) -> Wiring:
        # The nodes come first, so a node's position is its index in the graph.
        members = [*self.nodes, *self.declared]
        return Wiring(members, self.definitions, lambda producer, ref: producer.port(ref, self))

    # Names

    @property
    def outer(self) -> Graph | None:
        """Where a name that this graph lacks is looked for: around a subgraph, or in a companion file."""
        if self.kind == "main" and self.model.companion:
            return self.model.companion.main
        return self.parent if self.kind == "subgraph" else None

    @lazy
    def definitions(self) -> Mapping[str, Member]:
        """The first member of this graph to define each symbol. An initializer goes before its input."""
        merged: dict[str, Member] = {}
        for segment, _ in reversed(self.body.segments):
            merged.update(segment.definitions)
        for weight in self.initializers:
            if _is_input(merged.get(weight.name)):
                merged[weight.name] = weight
        return merged

    def definition(self, symbol: str) -> Member | None:
        self._probes += 1
        if self._probes > _PROBES_BEFORE_MERGING:
            return self.definitions.get(symbol)
        for segment in self.body.naming(symbol):
            if found := segment.definitions.get(symbol):
                declared = self.declarations(symbol) if _is_input(found) else ()
                return next((member for member in declared if member.role == "initializer"), found)
        return None

    def resolve(self, ref: Ref) -> Value | None:
        graph: Graph | None = self
        while graph:
            if producer := graph.definition(ref.symbol):
                return Value(graph, producer, producer.port(ref, graph))
            graph = graph.outer
        return None

    def users(self, symbol: str) -> Iterator[Member]:
        """The members of this graph that read `symbol`, themselves or in a subgraph, in file order."""
        for segment in self.body.naming(symbol):
            if symbol in segment.used:
                yield from (member for member in segment.members if symbol in member.uses)

    def declarations(self, name: str) -> Sequence[Declared]:
        """The annotations, outputs and initializers that state a type for the value `name`."""
        self._probes += 1
        if self._probes > _PROBES_BEFORE_MERGING:
            return self._typed.get(name, ())
        return [member for segment in self.body.naming(name) for member in segment.typed.get(name, ())]

    def annotated_type(self, name: str) -> ValueType:
        stated = UNKNOWN
        for member in self.declarations(name):
            stated = stated.refined(member.type)
        return stated

    # Other graphs

    @property
    def root(self) -> Graph:
        """The main graph that this one belongs to."""
        graph = self
        while graph.parent:
            graph = graph.parent
        return graph

    @lazy
    def functions(self) -> tuple[Graph, ...]:
        prefix = f"{self.id}/" if self.id else ""
        ids = numbered([prefix + (body.call_name or "function") for body in self.body.functions])
        return tuple(
            Graph(self.model, body, id, self) for body, id in zip(self.body.functions, ids, strict=True)
        )

    def function(self, call_name: str) -> Graph | None:
        return self.root._callable.get(call_name)

    @lazy
    def signature(self) -> OpSignature | None:
        """A function's, as its callers see it."""
        return self.body.build_signature()

    @lazy
    def subgraphs(self) -> Mapping[Node, Sequence[tuple[str, Graph]]]:
        """For each node that has subgraphs, each of them with its attribute's name."""
        owners = [node for segment, _ in self.body.segments for node in segment.owners]
        prefix = f"{self.id}/" if self.id else ""
        ids = iter(numbered([f"{prefix}{node.label}.{name}" for node in owners for name, _ in node.bodies]))
        return {
            node: [(name, Graph(self.model, body, next(ids), self, node)) for name, body in node.bodies]
            for node in owners
        }

    def subgraphs_of(self, node: Node) -> Sequence[tuple[str, Graph]]:
        return self.subgraphs[node] if node.bodies else ()

    def version(self, domain: str) -> int | None:
        """The ONNX opset of `domain` or, under "", the version of TensorFlow's producer."""
        own = self.body.versions.get(domain)
        return self.parent.version(domain) if own is None and self.parent else own

    # Identity

    @lazy
    def keys(self) -> Mapping[Member, str]:
        """For each member, a string that is unique in the model and survives edits elsewhere."""
        members = [*self.nodes, *self.declared]
        names = [f"{self.id}|node|{next(filter(None, node.defines), node.label)}" for node in self.nodes]
        names += [f"{self.id}|{member.role}|{member.signature}|{member.name}" for member in self.declared]
        return dict(zip(members, numbered(names), strict=True))

    @lazy
    def by_key(self) -> Mapping[str, Member]:
        return {key: member for member, key in self.keys.items()}

    @lazy
    def _named(self) -> dict[str, Node]:
        return {node.name: node for node in reversed(self.nodes) if node.name}

    @lazy
    def _callable(self) -> dict[str, Graph]:
        return {graph.body.call_name: graph for graph in reversed(self.functions) if graph.body.call_name}

    @lazy
    def _typed(self) -> dict[str, list[Declared]]:
        merged: dict[str, list[Declared]] = {}
        for segment, _ in self.body.segments:
            for name, members in segment.typed.items():
                merged.setdefault(name, []).extend(members)
        return merged

    def _interface(self, role: str) -> list[Declared]:
        signature = self.signatures[0] if self.signatures else ""
        return [member for member in self.declared if member.role == role and member.signature == signature]

    def _nodes_at(self, positions: Collection[int]) -> list[Node]:
        return [self.nodes[index] for index in sorted(positions) if index < len(self.nodes)]


def _is_input(member: Member | None) -> bool:
    return isinstance(member, Declared) and member.role == "input"
