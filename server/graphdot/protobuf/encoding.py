"""Turns the pieces of a model into binary protobuf or text, with its weights put back as it goes."""

import io
from collections.abc import Iterator

from google.protobuf import json_format, text_format

from graphdot.errors import InvalidOption
from graphdot.protobuf import wire
from graphdot.protobuf.payloads import binary_stream, with_text_payload
from graphdot.protobuf.pieces import Piece
from graphdot.protobuf.schema import OMITTED_NUMBER, MessageType, Proto, message_type
from graphdot.storage.streams import Stream

ByteRun = bytes | Stream

# Protobuf's parsers refuse a larger message.
MAX_MESSAGE_BYTES = (1 << 31) - 1


class Encoder:
    # Bytes without one of these hold no tensor that lies elsewhere. The first is the tag of `omitted`.
    markers: tuple[bytes, ...] = (wire.delimiter(OMITTED_NUMBER, 0)[:-1],)

    def binary(self, piece: Piece) -> list[ByteRun]:
        runs = self._own(piece)
        for name, child in piece.children:
            inner = self.binary(child)
            runs += [wire.delimiter(piece.message.DESCRIPTOR.fields_by_name[name].number, length(inner))]
            runs += inner
        return runs

    def text(self, piece: Piece, indent: int = 0) -> Iterator[bytes]:
        """One node or weight at a time, between the message's own fields as protobuf would order them."""
        before = _decoded(piece, self._own(piece))
        after = type(before)()
        if piece.children:
            first = before.DESCRIPTOR.fields_by_name[piece.children[0][0]].number
            after.CopyFrom(before)
            for field, _ in before.ListFields():
                (before if field.number > first else after).ClearField(field.name)
        yield text_format.MessageToString(before, indent=indent).encode()
        for name, child in piece.children:
            yield f"{' ' * indent}{name} {{\n".encode()
            yield from self.text(child, indent + 2)
            yield f"{' ' * indent}}}\n".encode()
        yield text_format.MessageToString(after, indent=indent).encode()

    def json(self, piece: Piece) -> Iterator[bytes]:
        message = _decoded(piece, self.binary(piece))
        yield json_format.MessageToJson(message, preserving_proto_field_name=True).encode()

    def tensor(self, piece: Piece, tensor: Proto, of_type: MessageType) -> list[ByteRun]:
        """The message with its elements. It may change `tensor`."""
        model = piece.graph.model
        if not tensor.HasField("omitted"):
            return [tensor.SerializeToString()]
        if model.text:
            return [with_text_payload(piece.graph, piece.member, tensor).SerializeToString()]
        stream, name = binary_stream(model, tensor.omitted), tensor.omitted.field
        tensor.ClearField("omitted")
        data = tensor.SerializeToString()
        if name == wire.TAGGED:
            return [data, stream]
        # Writers order fields by their numbers, so a tensor that was not changed keeps all its bytes.
        number = of_type.fields[name].number
        later = (
            entry.start for entry in wire.entries(io.BytesIO(data), 0, len(data)) if entry.number > number
        )
        place = next(later, len(data))
        return [data[:place] + wire.delimiter(number, stream.length), stream, data[place:]]

    def _own(self, piece: Piece) -> list[ByteRun]:
        of_type = message_type(piece.message.DESCRIPTOR.full_name)
        return self._restored(piece, piece.message.SerializeToString(deterministic=True), of_type)

    def _restored(self, piece: Piece, data: bytes, of_type: MessageType) -> list[ByteRun]:
        """The parsers have limited how deep this goes."""
        if not any(marker in data for marker in self.markers):
            return [data]
        if of_type.payload:
            return self.tensor(piece, of_type.new.FromString(data), of_type)
        runs: list[ByteRun] = []
        for entry in wire.entries(io.BytesIO(data), 0, len(data)):
            field = of_type.numbered.get(entry.number)
            if field and entry.wire_type == wire.DELIMITED and (child := of_type.child(field.name)):
                inner = self._restored(piece, data[entry.value_start : entry.end], child)
                runs += [wire.delimiter(entry.number, length(inner)), *inner]
            else:
                runs.append(data[entry.start : entry.end])
        return runs


def length(runs: list[ByteRun]) -> int:
    return sum(len(run) if isinstance(run, bytes) else run.length for run in runs)


def chunks(runs: list[ByteRun]) -> Iterator[bytes]:
    for run in runs:
        yield from (run,) if isinstance(run, bytes) else run.chunks()


def check_size(runs: list[ByteRun]) -> None:
    if length(runs) > MAX_MESSAGE_BYTES:
        raise InvalidOption("the file would be over 2 GB, which protobuf cannot load")


def _decoded(piece: Piece, runs: list[ByteRun]) -> Proto:
    check_size(runs)
    return type(piece.message).FromString(b"".join(chunks(runs)))
