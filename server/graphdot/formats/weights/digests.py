"""A digest of a tensor's elements that is the same however a file stores them."""

import hashlib
import struct
from collections.abc import Iterable, Iterator

from google.protobuf.message import DecodeError

from graphdot.errors import UnreadableFile
from graphdot.formats.weights.streams import CHUNK_BYTES, binary_stream, external_stream, with_text_payload
from graphdot.ir.attributes import Tensor
from graphdot.ir.graph import Graph
from graphdot.ir.members import Member
from graphdot.ir.types import dtype_bits
from graphdot.limits import MAX_LOADED_TENSOR_BYTES
from graphdot.ops.onnx.values import read_tensor
from graphdot.syntax import wire
from graphdot.syntax.schema import PAYLOAD_FIELDS, Proto

# Fields whose bytes on the wire are the little-endian elements.
_RAW_FIELDS = frozenset(
    {"raw_data", "float_data", "double_data", "tensor_content", "float_val", "double_val", "float8_val"}
    | {"scomplex_val", "dcomplex_val"}
)
_INTEGER_CODES = {1: "B", 2: "H", 4: "I", 8: "Q"}
# TensorFlow repeats a tensor's last value to fill its shape, which a small file can make any size.
_MAX_FILLED_BYTES = 1 << 26


def content_digest(graph: Graph, member: Member, tensor: Tensor) -> bytes:
    """Raises `UnreadableFile`, saying why, if the elements are not to be had."""
    proto = tensor.proto
    if proto is None:
        return _digest([repr(tensor.values).encode()], 1)
    if tensor.sparse:
        parts = (read_tensor(part) for part in (proto.values, proto.indices))
        return b"".join(content_digest(graph, member, part) for part in parts)
    width = max((dtype_bits(tensor.type.dtype) or 8) // 8, 1)
    if tensor.payload and tensor.payload.location:
        return _digest(external_stream(graph.model, tensor.payload).chunks(), width)
    if tensor.payload and graph.model.text:
        proto = with_text_payload(graph, member, proto)
    elif tensor.payload and tensor.payload.field in _RAW_FIELDS:
        chunks = binary_stream(graph.model, proto.omitted).chunks()
        return _digest(_filled(chunks, tensor, width), width)
    elif tensor.payload:
        proto = _with_binary_payload(graph, proto)
    data = _elements(proto, width)
    if not data and tensor.type.size != 0:
        # TensorFlow may write zeros so, but a large tensor has more likely been stripped.
        if tensor.type.dtype == "string" or (tensor.type.size or 0) * width > MAX_LOADED_TENSOR_BYTES:
            raise UnreadableFile("the file leaves their values out")
        data = bytes(width)
    chunks = (data[start : start + CHUNK_BYTES] for start in range(0, len(data), CHUNK_BYTES))
    return _digest(_filled(chunks, tensor, width), width)


def stream_digest(chunks: Iterable[bytes]) -> bytes:
    return _digest(chunks, 1)


def _digest(chunks: Iterable[bytes], width: int) -> bytes:
    """That of one repeated element is the element, so that it need not be repeated to compare it."""
    digest, first, uniform = hashlib.sha256(), b"", True
    for chunk in chunks:
        first = first or chunk[:width]
        uniform = uniform and chunk == first * (len(chunk) // width)
        digest.update(chunk)
    return first if uniform else digest.digest()


def _filled(chunks: Iterable[bytes], tensor: Tensor, width: int) -> Iterator[bytes]:
    length, last = 0, b""
    for chunk in chunks:
        length, last = length + len(chunk), chunk[-width:]
        yield chunk
    missing = (tensor.type.size or 0) * (dtype_bits(tensor.type.dtype) or 0) // 8 - length
    if length > width and 0 < missing <= _MAX_FILLED_BYTES:
        yield last * (missing // width)


def _with_binary_payload(graph: Graph, tensor: Proto) -> Proto:
    """Integers of varying length and strings have to be decoded, so one such tensor is loaded whole."""
    data, name = b"".join(binary_stream(graph.model, tensor.omitted).chunks()), tensor.omitted.field
    if name != wire.TAGGED:
        data = wire.delimited(tensor.DESCRIPTOR.fields_by_name[name].number, data)
    try:
        return type(tensor).FromString(data)
    except DecodeError:
        raise UnreadableFile("their values are damaged") from None


def _elements(tensor: Proto, width: int) -> bytes:
    for descriptor, values in tensor.ListFields():
        name = descriptor.name
        if name not in PAYLOAD_FIELDS[tensor.DESCRIPTOR.full_name] or not values:
            continue
        if isinstance(values, bytes):
            return values
        if name.startswith("string"):
            return b"".join(wire.delimited(1, value) for value in values)
        if name in _RAW_FIELDS:
            return struct.pack(f"<{len(values)}{'d' if name.startswith('d') else 'f'}", *values)
        mask = (1 << 8 * min(width, 8)) - 1
        return struct.pack(f"<{len(values)}{_INTEGER_CODES[min(width, 8)]}", *(n & mask for n in values))
    return b""
