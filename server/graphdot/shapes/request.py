"""Describes a model for a worker. An edit replaces one segment, so only that one is encoded again."""

import pickle
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from graphdot.cancel import CancelToken
from graphdot.formats.members import FromSource
from graphdot.formats.onnx.nodes import call_name
from graphdot.ir.attributes import Payload
from graphdot.ir.body import Segment
from graphdot.ir.graph import Graph
from graphdot.ir.members import Declared, Member, Node
from graphdot.ir.model import Model
from graphdot.ir.signature import Parameter
from graphdot.ir.types import Shape, ValueType
from graphdot.shapes.onnx.constants import inputs_with_defaults, read_external, small_external_payload


class Request(NamedTuple):
    graphs: Sequence[Graph]
    # One for each graph, in the form that program.py reads.
    specs: list[dict[str, Any]]


class _Encoded(NamedTuple):
    blob: bytes
    # Where the members that a spec may mention lie in the segment.
    positions: dict[Member, int]
    # By position. Their files may change while the segment does not, so they are read for each request.
    external: dict[int, Payload]


_encoded: WeakKeyDictionary[Segment, _Encoded] = WeakKeyDictionary()


def describe(model: Model, pinned: Mapping[Member, Shape], cancel: CancelToken) -> Request:
    graphs = [*model.graphs, *(model.companion.graphs if model.companion else ())]
    index = {graph: number for number, graph in enumerate(graphs)}
    return Request(graphs, [_spec(graph, index, pinned, cancel) for graph in graphs])


def members_of(graph: Graph) -> list[Member]:
    """In the order that a worker's positions count."""
    return [member for segment, _ in graph.body.segments for member in segment.members]


def _spec(
    graph: Graph, index: Mapping[Graph, int], pinned: Mapping[Member, Shape], cancel: CancelToken
) -> dict[str, Any]:
    blobs, start = [], 0
    positions: dict[Member, int] = {}
    external: dict[int, Payload] = {}
    for segment, _ in graph.body.segments:
        encoded = _encoded.get(segment) or _encoded.setdefault(segment, _encode(segment, cancel))
        blobs.append(encoded.blob)
        positions.update((member, start + at) for member, at in encoded.positions.items())
        external.update((start + at, payload) for at, payload in encoded.external.items())
        start += len(segment.members)
    inputs = [m for m in positions if isinstance(m, Declared) and m.role == "input" and m.defines]
    companion = graph.outer if graph.kind == "main" else None
    return {
        "kind": graph.kind,
        "call_name": graph.body.call_name,
        "root": index[graph.root],
        "companion": companion and index[companion],
        "versions": dict(_versions(graph)),
        "signature": _signature(graph),
        "segments": blobs,
        "inputs": [positions[member] for member in inputs],
        "defaults": [positions[member] for member in inputs_with_defaults(graph)],
        "external": read_external(graph.model, external, cancel),
        "outputs": [positions[member] for member in graph.outputs],
        "pins": {positions[member]: shape for member, shape in pinned.items() if member in positions},
        "subgraphs": {
            positions[node]: {name: index[subgraph] for name, subgraph in owned}
            for node, owned in graph.subgraphs.items()
        },
    }


def _versions(graph: Graph) -> Iterator[tuple[str, int]]:
    """The outermost graph's come first, so that a function's own replace them."""
    chain = [graph]
    while chain[-1].parent:
        chain.append(chain[-1].parent)
    for outer in reversed(chain):
        yield from outer.body.versions.items()


def _signature(graph: Graph) -> Any:
    signature = graph.signature
    if signature is None:
        return None
    if graph.model.dialect == "tensorflow":
        stated = [_plain(p.stated._replace(dtype=p.dtype)) for p in signature.inputs]
        inputs, outputs = (list(map(_argument, side)) for side in (signature.inputs, signature.outputs))
        return inputs, outputs, list(signature.attributes), stated
    domain = "" if signature.domain == "ai.onnx" else signature.domain
    overload = graph.body.call_name.removeprefix(call_name(domain, signature.name, ""))[1:]
    has_defaults = any(spec.default for spec in signature.attributes.values())
    defaults = [a.SerializeToString() for a in graph.proto.attribute_proto] if has_defaults else []
    return (domain, signature.name, overload), defaults


def _argument(parameter: Parameter) -> tuple[str, str | None, str, str]:
    listed = parameter.type_variable == parameter.count_attribute
    return (
        parameter.name,
        parameter.dtype,
        "" if listed else parameter.type_variable,
        parameter.count_attribute,
    )


def _encode(segment: Segment, cancel: CancelToken) -> _Encoded:
    rows: list[tuple[Any, ...]] = []
    positions: dict[Member, int] = {}
    external: dict[int, Payload] = {}
    for position, member in enumerate(segment.members):
        cancel.check()
        refs = tuple([(ref.symbol, ref.port, ref.output) for ref in member.refs if not ref.control])
        shared = (member.name, member.defines, refs, tuple(member.uses))
        if isinstance(member, Node):
            # In a text, nodes that differ only in their names share the message that holds the rest.
            message = member.source.remainder.message if isinstance(member, FromSource) else member.proto
            rows.append((message.SerializeToString(), "node", *shared, member.op, member.domain, None))
            mentioned = bool(member.bodies) or member.op.startswith("Placeholder")
        else:
            assert isinstance(member, Declared)
            weight = member.constant
            payload = (
                member.proto.SerializeToString() if weight and not (weight.payload or weight.sparse) else b""
            )
            rows.append((payload, member.role, *shared, "", "", _plain(member.type)))
            mentioned = member.role in ("input", "output")
        if mentioned:
            positions[member] = position
        if place := small_external_payload(member):
            external[position] = place
    return _Encoded(pickle.dumps(rows, protocol=4), positions, external)


def _plain(of_type: ValueType) -> Any:
    return of_type.dtype, of_type.shape, of_type.element and _plain(of_type.element)
