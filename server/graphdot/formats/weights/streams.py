"""Streams the contents of tensors that reading left where they lie."""

from collections.abc import Callable, Iterator
from typing import BinaryIO, NamedTuple

from google.protobuf import text_format

from graphdot.errors import UnreadableFile
from graphdot.formats.files import is_lfs_pointer
from graphdot.formats.weights.locations import external_file
from graphdot.ir.attributes import Payload
from graphdot.ir.graph import Graph
from graphdot.ir.members import Member
from graphdot.ir.model import Model
from graphdot.storage.versions import FileVersion
from graphdot.syntax import wire
from graphdot.syntax.schema import Proto

# A multiple of every element's width, so that no chunk ends within one.
CHUNK_BYTES = 1 << 20


class Stream(NamedTuple):
    """Bytes that are read only when they are wanted, a chunk at a time."""

    open: Callable[[], BinaryIO]
    offset: int
    length: int

    def read(self, most: int) -> bytes:
        return b"".join(self._replace(length=min(most, self.length)).chunks())

    def chunks(self) -> Iterator[bytes]:
        end = self.offset + self.length
        try:
            with self.open() as file:
                for start in range(self.offset, end, CHUNK_BYTES):
                    yield wire.read_bytes(file, start, min(start + CHUNK_BYTES, end))
        except wire.Truncated:
            raise UnreadableFile("a file ends within a weight; it is cut short, or has changed") from None
        except OSError as error:
            raise UnreadableFile(f"the weights cannot be read: {error.strerror}") from None


def file_stream(file: FileVersion, offset: int = 0, length: int = -1) -> Stream:
    file.check()
    return Stream(file.open, offset, file.path.stat().st_size - offset if length < 0 else length)


def external_stream(model: Model, payload: Payload) -> Stream:
    path = external_file(model, payload.location)
    if path:
        model.files.of(path).check()
    if path is None or not path.is_file():
        raise UnreadableFile(f"weights are in {payload.location!r}, which is not in the model's folder")
    if is_lfs_pointer(path):
        raise UnreadableFile(f"{payload.location!r} is a Git LFS pointer; fetch it with `git lfs pull`")
    if payload.offset + max(payload.length, 0) > path.stat().st_size:
        raise UnreadableFile(f"{payload.location!r} is too short for the weights that it should hold")
    return file_stream(model.files.of(path), payload.offset, payload.length)


def binary_stream(model: Model, omitted: Proto | Payload) -> Stream:
    """The bytes that a binary model's `omitted` field points to."""
    assert model.open_bytes
    return Stream(model.open_bytes, omitted.offset, omitted.length)


def with_text_payload(graph: Graph, member: Member | None, tensor: Proto) -> Proto:
    """A copy of a tensor of `member`, with the elements that parsing a text passed over."""
    text, omitted, whole = graph.model.text, tensor.omitted, type(tensor)()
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
