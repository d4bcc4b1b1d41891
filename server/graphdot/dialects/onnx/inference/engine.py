"""The server's side of ONNX's shape inference."""

import contextlib
from collections.abc import Mapping, Sequence

from graphdot.cancel import CancelToken
from graphdot.dialects.onnx.external import external_stream
from graphdot.dialects.onnx.inference.followed import WIDTHS, is_small
from graphdot.dialects.onnx.nodes import call_name
from graphdot.dialects.onnx.reader import FIRST_IR_WITH_DEFAULTS, ModelBody
from graphdot.errors import UnreadableFile
from graphdot.inference.remote import PATIENCE_SECONDS, RemoteEngine
from graphdot.ir.attributes import Payload
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Member
from graphdot.storage.streams import Stream
from graphdot.workers.supervisor import Worker


class OnnxEngine(RemoteEngine):
    def __init__(self) -> None:
        super().__init__(Worker("ONNX shape inference", f"{__package__}.worker", patience=PATIENCE_SECONDS))

    def pinnable_inputs(self, graph: Graph) -> dict[str, Member]:
        return super().pinnable_inputs(graph) | {member.name: member for member in self.defaults(graph)}

    def argument(self, dims: Mapping[str, int]) -> object:
        return dict(dims)

    def signature(self, function: Graph) -> object:
        signature = function.signature
        assert signature
        domain = "" if signature.domain == "ai.onnx" else signature.domain
        overload = function.body.call_name.removeprefix(call_name(domain, signature.name, ""))[1:]
        has_defaults = any(spec.default for spec in signature.attributes.values())
        defaults = [a.SerializeToString() for a in function.proto.attribute_proto] if has_defaults else []
        return (domain, signature.name, overload), defaults

    def defaults(self, graph: Graph) -> Sequence[Member]:
        """The main graph's inputs that have an initializer, which a caller may replace."""
        if not isinstance(graph.body, ModelBody) or graph.body.ir_version < FIRST_IR_WITH_DEFAULTS:
            return []
        weights = {member.name for member in graph.initializers}
        return [member for member in graph.declared if member.role == "input" and member.name in weights]

    def external_values(
        self, constants: Sequence[Member], model: Model, cancel: CancelToken
    ) -> dict[Member, bytes]:
        """Leaves out what cannot be read, which the check of external data reports."""
        payloads = {member: payload for member in constants if (payload := _small_payload(member))}
        locations = {payload.location for payload in payloads.values()}
        files = {location: _whole_file(model, location) for location in locations}
        contents = {}
        for member, payload in payloads.items():
            cancel.check()
            file = files[payload.location]
            if file and payload.offset + payload.length <= file.length:
                with contextlib.suppress(UnreadableFile):
                    contents[member] = file.part(payload.offset, payload.length).read(payload.length)
        return contents


def _small_payload(member: Member) -> Payload | None:
    tensor = member.constant
    if not (tensor and tensor.payload) or tensor.sparse:
        return None
    dtype, size = tensor.type.dtype, tensor.type.size
    if not (dtype and size and is_small(dtype, size)):
        return None
    return tensor.payload if tensor.payload.length == size * WIDTHS[dtype] else None


def _whole_file(model: Model, location: str) -> Stream | None:
    try:
        return external_stream(model, Payload(0, -1, location=location))
    except (UnreadableFile, OSError):
        return None
