"""Tensors whose contents lie in other files."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from graphdot.caching import kept_on
from graphdot.errors import UnreadableFile
from graphdot.ir.attributes import Payload, Tensor, item_kind
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Member, Node, Segment
from graphdot.storage.paths import beside, is_lfs_pointer
from graphdot.storage.streams import Stream


def external_tensors(
    model: Model, *, in_any_op: bool = False
) -> dict[str, list[tuple[Graph, Member, Payload]]]:
    """The tensors that lie at each location. Looking into other ops than Constant means parsing them all."""
    found: dict[str, list[tuple[Graph, Member, Payload]]] = {}
    for graph in model.graphs:
        segments = [segment for segment, _ in graph.body.segments if segment.may_set("data_location")]
        for search in (_in_initializers, _in_nodes if in_any_op else _in_constants):
            for segment in segments:
                for member, payload in kept_on(segment, search):
                    found.setdefault(payload.location, []).append((graph, member, payload))
    return found


def external_files(model: Model, *, in_any_op: bool = False) -> list[Path]:
    paths = (external_file(model, location) for location in external_tensors(model, in_any_op=in_any_op))
    return [path for path in paths if path]


def external_file(model: Model, location: str) -> Path | None:
    """Where `location` leads, whether or not a file is there; None if that is outside the model's folder."""
    return beside(model.path, location) if model.path else None


def external_stream(model: Model, payload: Payload) -> Stream:
    path = external_file(model, payload.location)
    if path:
        model.files.of(path).check()
    if path is None or not path.is_file():
        raise UnreadableFile(f"weights are in {payload.location!r}, which is not in the model's folder")
    if is_lfs_pointer(path):
        raise UnreadableFile(f"{payload.location!r} is a Git LFS pointer; fetch it with `git lfs pull`")
    file = Stream.whole(model.files.of(path))
    if payload.offset + max(payload.length, 0) > file.length:
        raise UnreadableFile(f"{payload.location!r} is too short for the weights that it should hold")
    return file.part(payload.offset, file.length if payload.length < 0 else payload.length)


def _in_initializers(segment: Segment) -> list[tuple[Member, Payload]]:
    return _external(member for member in segment.declared if member.role == "initializer")


def _in_constants(segment: Segment) -> list[tuple[Member, Payload]]:
    return _external(node for node in segment.nodes if node.op == "Constant")


def _in_nodes(segment: Segment) -> list[tuple[Member, Payload]]:
    return _external(segment.nodes)


def _external(members: Iterable[Member]) -> list[tuple[Member, Payload]]:
    held = ((member, tensor.payload) for member in members for tensor in _tensors_of(member))
    return [(member, payload) for member, payload in held if payload and payload.location]


def _tensors_of(member: Member) -> Iterator[Tensor]:
    """Those that it holds itself, not in a subgraph."""
    if isinstance(member, Node):
        for attribute in member.attributes.values():
            yield from attribute.items if item_kind(attribute.kind) == "tensor" else ()
    elif member.constant:
        yield member.constant
