"""The variables of a SavedModel. Their index is a LevelDB table that says where in which shard each lies."""

import io
from collections.abc import Iterator, Mapping

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from graphdot.dialects.base import Variable
from graphdot.dialects.tensorflow.saved_model import checkpoint_files
from graphdot.dialects.tensorflow.schema import message_type
from graphdot.dialects.tensorflow.values import dtype_name, read_shape
from graphdot.errors import UnreadableFile
from graphdot.ir.graph import Model
from graphdot.ir.tensor_data import RawData
from graphdot.ir.types import ValueType
from graphdot.storage.streams import Stream

_MAGIC = bytes.fromhex("57fb808b247547db")
_FOOTER_BYTES = 48
_CHECKSUM_BYTES = 4
_OBJECT_GRAPH = "_CHECKPOINTABLE_OBJECT_GRAPH"
_VALUE_SUFFIX = "/.ATTRIBUTES/VARIABLE_VALUE"
# The fields of BundleEntryProto.
_DTYPE, _SHAPE, _SHARD, _OFFSET, _SIZE, _SLICES = 1, 2, 3, 4, 5, 7


def read_variables(model: Model) -> list[Variable]:
    files = checkpoint_files(model)
    index = next((file for file in files if file.path.suffix == ".index"), None)
    if index is None:
        raise UnreadableFile("the checkpoint has no index")
    shards = {file.path.name.partition("-of-")[0]: Stream.whole(file) for file in files}
    try:
        table = _table(b"".join(Stream.whole(index).chunks()))
        # The empty key is the header's.
        entries = {key.decode(errors="replace"): _data(value, shards) for key, value in table if key}
        objects = entries.pop(_OBJECT_GRAPH, None)
        names = dict(_names(objects.stream)) if objects else {}
    except (DecodeError, LookupError, TypeError, ValueError):
        raise UnreadableFile("the checkpoint is damaged or incomplete") from None
    return [
        Variable(key, names.get(key) or key.removesuffix(_VALUE_SUFFIX), data)
        for key, data in entries.items()
    ]


def _data(entry: bytes, shards: Mapping[str, Stream]) -> RawData:
    numbers = {field: next(iter(_numbers(entry, field)), 0) for field in (_DTYPE, _SHARD, _OFFSET, _SIZE)}
    if _messages(entry, _SLICES):
        raise UnreadableFile("the checkpoint holds variables in slices")
    shape = message_type("tensorflow.TensorShapeProto").new.FromString(b"".join(_messages(entry, _SHAPE)))
    stream = shards[f"variables.data-{numbers[_SHARD]:05}"].part(numbers[_OFFSET], numbers[_SIZE])
    if stream.length < numbers[_SIZE]:
        raise ValueError
    return RawData(ValueType(dtype_name(numbers[_DTYPE]), read_shape(shape)), stream)


def _names(stream: Stream) -> Iterator[tuple[str, str]]:
    """Each key with its variable's name, from a TrackableObjectGraph that is stored as one string."""
    file = io.BytesIO(stream.read(stream.length))
    _varint(file)
    for node in _messages(file.read()[_CHECKSUM_BYTES:], 1):
        for attribute in _messages(node, 2):
            name, key = (b"".join(_messages(attribute, field)).decode(errors="replace") for field in (2, 3))
            yield key, name


def _table(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    if not data.endswith(_MAGIC):
        raise ValueError
    footer = io.BytesIO(data[-_FOOTER_BYTES:])
    # The first block is of filters, and TensorFlow writes none.
    _varint(footer)
    _varint(footer)
    for _, handle in _block(data, footer):
        yield from _block(data, io.BytesIO(handle))


def _block(data: bytes, handle: io.BytesIO) -> Iterator[tuple[bytes, bytes]]:
    """A key says how much of the one before it shares. A list of places to restart from ends the block."""
    start = _varint(handle)
    end = start + _varint(handle)
    if data[end]:
        raise UnreadableFile("the checkpoint's index is compressed")
    restarts = int.from_bytes(data[end - 4 : end], "little")
    records = data[start : end - 4 * (restarts + 1)]
    file, key = io.BytesIO(records), b""
    while file.tell() < len(records):
        shared, added, length = (_varint(file) for _ in range(3))
        key = key[:shared] + file.read(added)
        yield key, file.read(length)


def _varint(file: io.BytesIO) -> int:
    value = 0
    for shift in range(0, 56, 7):
        byte = file.read(1)[0]
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value
    raise ValueError


def _messages(message: bytes, number: int) -> list[bytes]:
    return [value for value in _field(message, number) if isinstance(value, bytes)]


def _numbers(message: bytes, number: int) -> list[int]:
    return [value for value in _field(message, number) if isinstance(value, int)]


def _field(message: bytes, number: int) -> list[object]:
    """The shipped schema has only what graphs are made of, so these messages are read by field number."""
    fields = UnknownFieldSet(Empty.FromString(message))
    return [fields[at].data for at in range(len(fields)) if fields[at].field_number == number]
