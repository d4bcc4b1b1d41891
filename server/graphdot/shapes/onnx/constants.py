"""The server's side of ONNX's constants: those in external files, and those that are only defaults."""

import contextlib
from collections.abc import Mapping

from graphdot.cancel import CancelToken
from graphdot.errors import UnreadableFile
from graphdot.formats.weights.streams import Stream, external_stream
from graphdot.ir.attributes import Payload
from graphdot.ir.graph import Graph
from graphdot.ir.members import Declared, Member, Node
from graphdot.ir.model import Model
from graphdot.shapes.onnx.followed import WIDTHS, is_small

# Before this version of the format, every initializer had to be listed as an input.
_FIRST_IR_WITH_DEFAULTS = 4


def inputs_with_defaults(graph: Graph) -> list[Declared]:
    """The main graph's inputs that have an initializer, which a caller may replace."""
    if graph.kind != "main" or not graph.initializers:
        return []
    weights = {member.name for member in graph.initializers}
    listed = [member for member in graph.declared if member.role == "input" and member.name in weights]
    if listed and int(graph.model.read_header().get("ir_version") or 0) < _FIRST_IR_WITH_DEFAULTS:
        return []
    return listed


def small_external_payload(member: Member) -> Payload | None:
    """Where the values of an initializer or a Constant lie, if they are in another file and worth reading."""
    if isinstance(member, Node) and member.op != "Constant":
        return None
    tensor = member.constant
    if not (tensor and tensor.payload and tensor.payload.location) or tensor.sparse:
        return None
    dtype, size = tensor.type.dtype, tensor.type.size
    if not (dtype and size and is_small(dtype, size)):
        return None
    length = size * WIDTHS[dtype]
    is_misstated = tensor.payload.length > 0 and tensor.payload.length != length
    return None if is_misstated else tensor.payload._replace(length=length)


def read_external(model: Model, payloads: Mapping[int, Payload], cancel: CancelToken) -> dict[int, bytes]:
    """Leaves out what cannot be read, which the check of external data reports."""
    locations = {payload.location for payload in payloads.values()}
    files = {location: _whole_file(model, location) for location in locations}
    contents = {}
    for position, payload in payloads.items():
        cancel.check()
        file = files[payload.location]
        if file and payload.offset + payload.length <= file.length:
            with contextlib.suppress(UnreadableFile):
                contents[position] = file._replace(offset=payload.offset).read(payload.length)
    return contents


def _whole_file(model: Model, location: str) -> Stream | None:
    try:
        return external_stream(model, Payload(0, -1, location=location))
    except (UnreadableFile, OSError):
        return None
