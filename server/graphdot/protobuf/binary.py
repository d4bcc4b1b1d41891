"""Reads a model from binary protobuf."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import BinaryIO

from google.protobuf.message import EncodeError

from graphdot.errors import UnreadableFile
from graphdot.ir.graph import Model
from graphdot.protobuf import wire
from graphdot.protobuf.containers import Container, Decoded, Located
from graphdot.protobuf.schema import Proto, message_type
from graphdot.storage.sources import MemorySource, Source

# A dialect's readers, by the full name of the message that each takes.
Readers = Mapping[str, Callable[[Container], Model]]


def read_message(source: Source, type_name: str, readers: Readers) -> Model:
    of_type = message_type(type_name)
    return read_decoded(source, lambda file, size: wire.read_without_weights(file, 0, size, of_type), readers)


def read_decoded(source: Source, decode: Callable[[BinaryIO, int], Proto], readers: Readers) -> Model:
    """`decode` takes the file and its size, and gives the message without its weights."""
    message = decoded(source, decode)
    model = readers[message.DESCRIPTOR.full_name](Decoded(Located(message)))
    return replace(model, build_proto=lambda: message, source=source)


def decoded(source: Source, decode: Callable[[BinaryIO, int], Proto]) -> Proto:
    with source.open() as file:
        try:
            return decode(file, file.seek(0, 2))
        except wire.Truncated as error:
            raise UnreadableFile(f"the file is cut short ({error}); download or export it again") from None
        except wire.Malformed as error:
            raise UnreadableFile(f"the file is damaged ({error}); download or export it again") from None


def model_of(message: Proto, readers: Readers, *, like: Model) -> Model:
    """Of a changed copy of a model's message. Its weights and its other files are those of `like`."""
    model = readers[message.DESCRIPTOR.full_name](Decoded(Located(message)))
    shared = {"path": like.path, "source": like.source, "files": like.files, "companion": like.companion}
    return replace(model, build_proto=lambda: message, **shared)  # type: ignore[arg-type]


def serialized(message: Proto) -> Source:
    """For a message in memory, whose weights then stay in this one copy."""
    try:
        return MemorySource(message.SerializeToString())
    except EncodeError as error:
        raise UnreadableFile(
            f"protobuf cannot write this message ({error}); save it and open the file"
        ) from None
