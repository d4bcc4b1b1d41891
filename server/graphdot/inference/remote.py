"""An engine that has a worker process do the work, with a framework's own shape functions."""

import pickle
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from graphdot.caching import kept_on
from graphdot.cancel import CancelToken
from graphdot.inference.batch import BatchSurvey
from graphdot.inference.counts import with_count
from graphdot.inference.engine import Inference, ShapeEngine
from graphdot.inference.explain import Found, explain
from graphdot.inference.facts import contradicts
from graphdot.inference.messages import GraphSpec, InferenceReply, PlainType
from graphdot.ir.analysis import DataSize, DeclaredSize, Run
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Declared, Member, Node, Segment
from graphdot.ir.types import Shape, ValueType
from graphdot.protobuf.members import FromSource
from graphdot.workers.supervisor import Worker, WorkerError

# A cancelled request stops at its next checkpoint, and the worker keeps what it has learnt. One that does not
# get there in this time loses its process.
PATIENCE_SECONDS = 10.0
# Room for a busy machine, and for what the libraries import only when first used.
_BASE_DEADLINE_SECONDS = 30.0
# Several times the cost of a node that resembles no other.
_DEADLINE_SECONDS_PER_NODE = 0.005


class _EncodedSegment(NamedTuple):
    """An edit replaces one segment, so only that one is encoded again."""

    blob: bytes
    # Where the members that a request may mention lie in the segment.
    positions: dict[Member, int]


class RemoteEngine(ShapeEngine):
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._warmed = False
        self._closed = False

    def warm_up(self) -> None:
        if not (self._warmed or self._closed):
            self._warmed = True
            self._worker.warm_up()

    def close(self) -> None:
        self._closed = True
        self._worker.stop()

    def infer(
        self, model: Model, shapes: Mapping[Member, Shape], dims: Mapping[str, int], cancel: CancelToken
    ) -> Inference:
        graphs = [*model.graphs, *(model.companion.graphs if model.companion else ())]
        numbers = {graph: number for number, graph in enumerate(graphs)}
        specs = [self._spec(graph, numbers, shapes, cancel) for graph in graphs]
        deadline = _BASE_DEADLINE_SECONDS + _DEADLINE_SECONDS_PER_NODE * sum(map(len, graphs))
        if self._closed:
            return Inference()
        try:
            reply = self._worker.call("infer", specs, self.argument(dims), deadline=deadline, cancel=cancel)
        except WorkerError as error:
            return self.failure(error)
        # Without such a pin, it may as well be one annotation that is wrong, and those after it that hold.
        overrides = any(
            contradicts(pin, stated.shape)
            for m, pin in shapes.items()
            for stated in m.stated_types(model.main)[:1]
        )
        return _read_reply(graphs, reply if overrides else reply._replace(stale_rows=frozenset()), cancel)

    @abstractmethod
    def argument(self, dims: Mapping[str, int]) -> object:
        """What the worker's `infer` takes after the graphs."""

    @abstractmethod
    def signature(self, function: Graph) -> object:
        """For `GraphSpec.signature`."""

    def defaults(self, graph: Graph) -> Sequence[Member]:
        return ()

    def external_values(
        self, constants: Sequence[Member], model: Model, cancel: CancelToken
    ) -> dict[Member, bytes]:
        """The contents of those `constants`, all in other files, that are worth reading."""
        return {}

    def failure(self, error: WorkerError) -> Inference:
        return Inference(notes=[f"Only the shapes that the file states are shown. {error}."])

    def _spec(
        self, graph: Graph, numbers: Mapping[Graph, int], pinned: Mapping[Member, Shape], cancel: CancelToken
    ) -> GraphSpec:
        blobs, start = [], 0
        positions: dict[Member, int] = {}
        for segment, _ in graph.body.segments:
            cancel.check()
            encoded = kept_on(segment, _encode)
            blobs.append(encoded.blob)
            positions.update((member, start + at) for member, at in encoded.positions.items())
            start += len(segment.members)
        inputs = [m for m in positions if isinstance(m, Declared) and m.role == "input" and m.defines]
        # Their files may change while the segment does not, so they are read for each request.
        external = self.external_values([m for m in positions if _is_external(m)], graph.model, cancel)
        companion = graph.outer if graph.kind == "main" else None
        return GraphSpec(
            kind=graph.kind,
            call_name=graph.body.call_name,
            root=numbers[graph.root],
            companion=numbers[companion] if companion else None,
            versions=dict(_versions(graph)),
            signature=self.signature(graph) if graph.signature else None,
            segments=blobs,
            inputs=[positions[member] for member in inputs],
            outputs=[positions[member] for member in graph.outputs],
            defaults=[positions[member] for member in self.defaults(graph)],
            external={positions[member]: data for member, data in external.items()},
            pins={positions[member]: shape for member, shape in pinned.items() if member in positions},
            subgraphs={
                positions[node]: {name: numbers[subgraph] for name, subgraph in owned}
                for node, owned in graph.subgraphs.items()
            },
        )


def plain_type(of_type: ValueType) -> PlainType:
    return of_type.dtype, of_type.shape, of_type.element and plain_type(of_type.element)


def _value_type(plain: PlainType) -> ValueType:
    dtype, shape, element = plain
    return ValueType(dtype, shape, element and _value_type(element))


def _versions(graph: Graph) -> Iterator[tuple[str, int]]:
    """The outermost graph's come first, so that a function's own replace them."""
    chain = [graph]
    while chain[-1].parent:
        chain.append(chain[-1].parent)
    for outer in reversed(chain):
        yield from outer.body.versions.items()


def _is_external(member: Member) -> bool:
    tensor = member.constant
    return bool(tensor and tensor.payload and tensor.payload.location)


def _encode(segment: Segment) -> _EncodedSegment:
    """Each row has the fields of `MemberSpec`."""
    rows: list[tuple[object, ...]] = []
    positions: dict[Member, int] = {}
    for position, member in enumerate(segment.members):
        refs = tuple([(ref.symbol, ref.port, ref.output) for ref in member.refs if not ref.control])
        shared = (member.name, member.defines, refs, tuple(member.uses))
        if isinstance(member, Node):
            # In a text, nodes that differ only in their names share the message that holds the rest.
            message = member.record.remainder.message if isinstance(member, FromSource) else member.proto
            rows.append((message.SerializeToString(), "node", *shared, member.op, member.domain, None))
            info = member.info
            is_mentioned = bool(member.bodies) or info.is_input or (info.is_literal and _is_external(member))
        else:
            assert isinstance(member, Declared)
            weight = member.constant
            is_loaded = weight and not (weight.payload or weight.sparse)
            message = member.proto.SerializeToString() if is_loaded else b""
            rows.append((message, member.role, *shared, "", "", plain_type(member.type)))
            is_mentioned = member.role in ("input", "output") or _is_external(member)
        if is_mentioned:
            positions[member] = position
    return _EncodedSegment(pickle.dumps(rows, protocol=4), positions)


def _read_reply(graphs: Sequence[Graph], reply: InferenceReply, cancel: CancelToken) -> Inference:
    rows = [tuple(map(_value_type, row)) for row in reply.types]
    members = [[m for segment, _ in graph.body.segments for m in segment.members] for graph in graphs]

    def typed(graph: int, numbers: Sequence[int]) -> dict[Member, tuple[ValueType, ...]]:
        cancel.check()
        return {member: rows[n] for member, n in zip(members[graph], numbers, strict=False) if n}

    types: dict[Member, tuple[ValueType, ...]] = {}
    voided: set[Member] = set()
    for graph, numbers in enumerate(reply.graphs):
        types.update(typed(graph, numbers))
        if reply.stale_rows:
            voided.update(m for m, n in zip(members[graph], numbers, strict=False) if n in reply.stale_rows)
    started: list[dict[Member, list[Run]]] = [{} for _ in reply.runs]
    runs = [
        Run(graphs[run.graph], typed(run.graph, run.rows or ()), calls)
        for run, calls in zip(reply.runs, started, strict=True)
    ]
    for result, calls in zip(reply.runs, started, strict=True):
        for position, entered in result.calls.items():
            calls[members[result.graph][position]] = [
                runs[n] if repeats is None else replace(runs[n], times=repeats) for n, repeats in entered
            ]
    batch = BatchSurvey(graphs[0].model, types).batch(calls_vary=_calls_vary(runs))
    times = Counter(run.graph for run in runs)
    once = {node: inner for run in runs if times[run.graph] == 1 for node, inner in run.calls.items()}
    problems = explain(
        Found(
            graphs[f.graph],
            members[f.graph][f.position],
            f.kind,
            f.key,
            f.detail,
            list(map(_value_type, f.about)),
            f.sure,
        )
        for f in reply.faults
    )
    notes = list(reply.notes)
    if reply.exhausted:
        notes.append("Calls and loops are nested so heavily that some were not inferred.")
    data_sizes = []
    for size in reply.data_sizes:
        node = members[size.graph][size.position]
        data_sizes.append(DataSize(size.name, graphs[size.graph], node, size.aliases, size.value, size.most))
        if size.places and node in types:
            types[node] = tuple(
                found._replace(shape=with_count(found.shape, port, size.places, size.name))
                for port, found in enumerate(types[node])
            )
    return Inference(
        types,
        problems,
        notes,
        known_ops=frozenset(reply.known_ops),
        calls=once,
        batch=batch,
        data_sizes=data_sizes,
        declared_sizes=list(map(DeclaredSize._make, reply.declared_sizes)),
        voided=voided,
    )


def _calls_vary(runs: Sequence[Run]) -> bool:
    """Whether a function's shapes differ between calls, or a loop's turns are not known."""
    loops = (
        inner
        for run in runs
        for node, inner in run.calls.items()
        if isinstance(node, Node) and node.info.control == "loop"
    )
    return any(run.inferred for run in runs) or any(run.times is None for inner in loops for run in inner)
