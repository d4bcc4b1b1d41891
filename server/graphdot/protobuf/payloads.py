"""Fetches the fields of a tensor that reading left where they lie."""

from google.protobuf import text_format

from graphdot.errors import UnreadableFile
from graphdot.ir.graph import Graph, Model
from graphdot.ir.members import Member
from graphdot.protobuf.schema import Proto
from graphdot.storage.streams import Stream


def binary_stream(model: Model, omitted: Proto) -> Stream:
    """The bytes that a binary model's `omitted` field points to."""
    assert model.source
    return Stream(model.source, omitted.offset, omitted.length)


def with_text_payload(graph: Graph, member: Member | None, tensor: Proto) -> Proto:
    """A copy of a tensor of `member`, with the elements that parsing a text passed over."""
    text = graph.model.text
    omitted = tensor.omitted
    whole = type(tensor)()
    # Of several strings, only the place of the last long one is known.
    shape = tensor.dims if hasattr(tensor, "dims") else [dim.size for dim in tensor.tensor_shape.dim]
    if not text or not member or (omitted.field.startswith("string") and any(size > 1 for size in shape)):
        raise UnreadableFile("a large tensor is in a place where it cannot be read back; use the binary form")
    start = graph.origin(member) + omitted.offset
    written = text.slice(start, start + omitted.length)
    if not written.startswith(omitted.field):
        written = f"{omitted.field}: {written}" if written[0] in "\"'" else f"{omitted.field}: [{written}]"
    try:
        text_format.Merge(written, whole)
    except text_format.ParseError as error:
        cause = str(error).rpartition("': ")[2][:100]
        raise UnreadableFile(f"the values of {member.label!r} cannot be read: {cause}") from None
    whole.MergeFrom(tensor)
    whole.ClearField("omitted")
    return whole
