"""One version of a model, and its graphs with their queries.

A model lists its graphs, and each graph knows its model, so the two are defined together.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from graphdot.caching import lazy
from graphdot.cancel import CancelToken
from graphdot.errors import NodeNotFound
from graphdot.ir.faults import SyntaxFault
from graphdot.ir.members import Declared, GraphBody, GraphKind, Member, Node, Ref
from graphdot.ir.names import GraphNames
from graphdot.ir.signature import OpSignature
from graphdot.ir.spans import GraphSpans
from graphdot.ir.wiring import Wiring
from graphdot.storage.sources import Source
from graphdot.storage.versions import FileVersions
from graphdot.text.buffer import Buffer
from graphdot.text.wording import first_few, numbered

NodeLike = Node | str | int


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


class Graph(GraphNames, GraphSpans):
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
    def inputs(self) -> tuple[Declared, ...]:
        """The values that a caller supplies. An input with an initializer is a weight instead."""
        weights = {member.name for member in self.initializers}
        return tuple(member for member in self._interface("input") if member.name not in weights)

    @lazy
    def outputs(self) -> tuple[Declared, ...]:
        order = {member.name: index for index, member in enumerate(self._interface("result"))}
        return tuple(sorted(self._interface("output"), key=lambda member: order.get(member.name, len(order))))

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
        if isinstance(found, Declared):
            raise NodeNotFound(f"no node named {name!r}: that is an {found.role}, which no node computes")
        if not isinstance(found, Node) or found not in self.wiring.position:
            raise NodeNotFound(f"no node named {name.label if isinstance(name, Node) else name!r}")
        return self.wiring.position[found]

    def member(self, wanted: NodeLike | Declared) -> Node | Declared:
        """A node, an input or a weight. An output, or a signature's value, gives what it stands for."""
        found: Member | None = wanted if isinstance(wanted, Declared) else None
        if isinstance(wanted, str) and wanted not in self._named:
            found = self.definitions.get(self.model.parse_ref(wanted).symbol) or self.interface_value(wanted)
        if not isinstance(found, Declared):
            assert not isinstance(wanted, Declared)
            return self.node(wanted)
        if found not in self.wiring.position:
            raise NodeNotFound(f"{found.name!r} is a value of another graph")
        sources = self.wiring.incoming[self.wiring.position[found]]
        member = self.wiring.members[sources[0].source] if sources else found
        assert isinstance(member, Node | Declared)
        return member

    def interface_value(self, name: str) -> Declared | None:
        """The input or output that callers know by this name, in the serving signature before any other."""
        ends = (*self.inputs, *self.outputs, *(member for member in self.declared if member.signature))
        return next((end for end in ends if name == end.name or name in end.aliases), None)

    def consumers(self, node_or_tensor: NodeLike | Declared | Value) -> list[Node]:
        """In file order. A node's include its control dependents; a tensor's (`x:0`) only its readers."""
        wiring, wanted = self.wiring, node_or_tensor
        if isinstance(wanted, str) and wanted not in self._named and wanted not in self.definitions:
            wanted = self.interface_value(wanted) or wanted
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
            edges = wiring.outgoing[self._position(wanted)]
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

    def ancestors(self, node: NodeLike | Declared) -> list[Node]:
        """All that `node` depends on, in file order, without itself."""
        start = self._position(node)
        return self._nodes_at(self.wiring.reachable([start], upstream=True) - {start})

    def descendants(self, node: NodeLike | Declared) -> list[Node]:
        start = self._position(node)
        return self._nodes_at(self.wiring.reachable([start]) - {start})

    def reaches(self, a: NodeLike | Declared, b: NodeLike | Declared) -> bool:
        """Whether a path leads from `a` to `b`. A node reaches itself."""
        return self._position(b) in self.wiring.reachable([self._position(a)])

    def between(self, a: NodeLike | Declared, b: NodeLike | Declared) -> list[Node]:
        """The nodes on any path from `a` to `b`, both included, in file order."""
        after = self.wiring.reachable([self._position(a)])
        return self._nodes_at(after & self.wiring.reachable([self._position(b)], upstream=True))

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

    def resolve(self, ref: Ref) -> Value | None:
        graph: Graph | None = self
        while graph:
            if producer := graph.definition(ref.symbol):
                return Value(graph, producer, producer.port(ref, graph))
            graph = graph.outer
        return None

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

    def member_at(self, offset: int) -> tuple[Graph, Member] | None:
        """The innermost member whose text holds `offset`, here or in a subgraph."""
        member = self.own_member_at(offset)
        if member is None:
            return None
        inner = self.subgraphs_of(member) if isinstance(member, Node) else ()
        return next(filter(None, (subgraph.member_at(offset) for _, subgraph in inner)), (self, member))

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

    def _interface(self, role: str) -> list[Declared]:
        signature = self.signatures[0] if self.signatures else ""
        return [member for member in self.declared if member.role == role and member.signature == signature]

    def _position(self, wanted: NodeLike | Declared) -> int:
        return self.wiring.position[self.member(wanted)]

    def _nodes_at(self, positions: Collection[int]) -> list[Node]:
        return [self.nodes[index] for index in sorted(positions) if index < len(self.nodes)]


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A snapshot: later edits make new models and never change this one, so any thread may read it."""

    # One of the formats that its dialect lists, and that dialect's name in the registry.
    format: str
    dialect: str
    # The main graphs: one, or one for each meta graph.
    bodies: Sequence[GraphBody]
    # The file that holds the graph; for a SavedModel folder, the file inside it.
    path: Path | None = None
    # None for a binary file.
    text: Buffer | None = None
    parse_ref: Callable[[str], Ref] = Ref
    # Builds the file's protobuf message, without large tensors.
    build_proto: Callable[[], Any] = lambda: None
    # Parses all that reading left for later, and gives the `syntax` and `unknown-field` faults.
    find_syntax_problems: Callable[[CancelToken], Sequence[SyntaxFault]] = lambda cancel: ()
    # The bytes that the offsets of a binary model's payloads count in.
    source: Source | None = None
    # What its dialect keeps of the file to write parts of it.
    stored: object = None
    # Its other files, such as those of external tensors, as they were when it was read.
    files: FileVersions = field(default_factory=FileVersions)
    # Facts about the file as a whole, such as its producer.
    metadata: Mapping[str, str] = field(default_factory=dict)
    # All that it says of itself outside its graphs, such as its opsets, by name. An empty value is not set.
    read_header: Callable[[], Mapping[str, str]] = dict
    # The file that holds the weights of an OpenCV-style text graph.
    companion: Model | None = None

    def __repr__(self) -> str:
        return f"<Model {self.format} {self.path or ''}>"

    @property
    def main(self) -> Graph:
        return self.roots[0]

    @property
    def open_bytes(self) -> Callable[[], BinaryIO] | None:
        """Nothing here calls it, but it is released."""
        return self.source.open if self.source else None

    @lazy
    def roots(self) -> tuple[Graph, ...]:
        return tuple(Graph(self, body, f"meta_graph_{n}" if n else "") for n, body in enumerate(self.bodies))

    @lazy
    def graphs(self) -> tuple[Graph, ...]:
        """The main graph first, then each function and nested subgraph once."""
        found = []
        pending = list(reversed(self.roots))
        while pending:
            graph = pending.pop()
            found.append(graph)
            nested = [subgraph for owned in graph.subgraphs.values() for _, subgraph in owned]
            pending += reversed([*nested, *graph.functions])
        return tuple(found)

    @lazy
    def proto(self) -> Any:
        return self.build_proto()

    def graph(self, id_or_name: str) -> Graph:
        named = [graph for graph in self.graphs if id_or_name in (graph.id, graph.name)]
        if named:
            return min(named, key=lambda graph: graph.id != id_or_name)
        known = [graph.id for graph in self.graphs if graph.id]
        raise NodeNotFound(
            f"no graph named {id_or_name!r}; "
            + (f"choose from {first_few(known)}" if known else "it has one")
        )

    def find(self, key: str) -> tuple[Graph, Member] | None:
        """The member that has this key of `Graph.keys`."""
        for graph in self.graphs:
            if key.startswith(f"{graph.id}|") and key in graph.by_key:
                return graph, graph.by_key[key]
        return None

    def member_at(self, offset: int) -> tuple[Graph, Member] | None:
        for root in self.roots:
            for graph in (*root.functions, root):
                extent = graph.body.extent
                if (extent is None or extent.touches(offset)) and (found := graph.member_at(offset)):
                    return found
        return None
