"""The elements of a tensor message: raw bytes or typed fields, loaded or not, in binary or text."""

import io
import re
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from google.protobuf.message import DecodeError

from graphdot.errors import UnreadableFile
from graphdot.ir import elements
from graphdot.ir.attributes import Scalar
from graphdot.ir.graph import Graph
from graphdot.ir.members import Member
from graphdot.ir.tensor_data import TensorData
from graphdot.ir.types import dtype_bits
from graphdot.limits import MAX_LOADED_TENSOR_BYTES
from graphdot.protobuf import tokens, wire
from graphdot.protobuf.payloads import binary_stream, with_text_payload
from graphdot.protobuf.schema import MessageType, Proto, message_type
from graphdot.storage.streams import Stream

_INTEGER_CODES = {1: "B", 2: "H", 4: "I", 8: "Q"}
# TensorFlow repeats a tensor's last value to fill its shape, which a small file can make any size.
_MAX_FILLED_BYTES = 1 << 26
# No element takes more bytes on the wire than this, or more characters in text than eight times this.
_BYTES_PER_ELEMENT = 16
_NUMBER = re.compile(r"(?<![\w.])[-+]?(?:[\d.][\w.+-]*|inf\w*|nan|true|false)(?=[\s,;\]])")
_WHOLE_ESCAPES = re.compile(r'(?:[^\\"]|\\[0-7]{3}|\\x\w\w|\\[^0-7x]|\\[0-7]{1,2}(?=[^0-7]))*+')


@dataclass(frozen=True)
class MessageData(TensorData):
    message: Proto
    # They say where in a text the message lies.
    graph: Graph
    member: Member

    @property
    def _message_type(self) -> MessageType:
        return message_type(self.message.DESCRIPTOR.full_name)

    def chunks(self) -> Iterator[bytes]:
        message, is_omitted = self.message, self.message.HasField("omitted")
        if is_omitted and self.graph.model.text:
            message = with_text_payload(self.graph, self.member, message)
        elif is_omitted and self._storage(message.omitted.field) in ("bytes", "f", "d"):
            return self._filled(binary_stream(self.graph.model, message.omitted).chunks())
        elif is_omitted:
            message = self._loaded()
        data = self._packed(message)
        if not data and self.type.size != 0:
            # TensorFlow may write zeros so, but a large tensor has more likely been stripped.
            size = (self.type.size or 0) * self.element_bytes
            if self.type.dtype == "string" or size > MAX_LOADED_TENSOR_BYTES:
                raise UnreadableFile("the file leaves their values out")
            data = bytes(self.element_bytes)
        return self._filled(Stream.of(data).chunks())

    def first(self, count: int) -> tuple[Scalar, ...] | None:
        if not self.message.HasField("omitted"):
            raise UnreadableFile("the file does not hold this tensor's values, or not as numbers")
        size = count * _BYTES_PER_ELEMENT
        return self._first_in_text(size) if self.graph.model.text else self._first_on_wire(size)

    def _storage(self, field_name: str) -> str:
        """`bytes` for raw data, `f` or `d` for floats, `strings`, or else `integers`."""
        field = self._message_type.fields.get(field_name)
        if field is None:
            return "integers"
        if field.type == field.TYPE_BYTES:
            return "strings" if field_name in self._message_type.repeated else "bytes"
        return {field.TYPE_FLOAT: "f", field.TYPE_DOUBLE: "d"}.get(field.type, "integers")

    def _filled(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        width = self.element_bytes
        length = 0
        last = b""
        for chunk in chunks:
            length += len(chunk)
            last = chunk[-width:]
            yield chunk
        missing = (self.type.size or 0) * (dtype_bits(self.type.dtype) or 0) // 8 - length
        if length > width and 0 < missing <= _MAX_FILLED_BYTES:
            yield last * (missing // width)

    def _loaded(self) -> Proto:
        """Integers of varying length and strings have to be decoded, so one such tensor is loaded whole."""
        omitted = self.message.omitted
        data = binary_stream(self.graph.model, omitted).read(omitted.length)
        if omitted.field != wire.TAGGED:
            data = wire.delimited(self._message_type.fields[omitted.field].number, data)
        try:
            return self._message_type.new.FromString(data)
        except DecodeError:
            raise UnreadableFile("their values are damaged") from None

    def _packed(self, message: Proto) -> bytes:
        for descriptor, values in message.ListFields():
            if descriptor.name not in self._message_type.payload or not values:
                continue
            storage = self._storage(descriptor.name)
            if storage == "bytes":
                return bytes(values)
            if storage == "strings":
                return b"".join(wire.delimited(1, value) for value in values)
            if storage != "integers":
                return struct.pack(f"<{len(values)}{storage}", *values)
            width = min(self.element_bytes, 8)
            return struct.pack(
                f"<{len(values)}{_INTEGER_CODES[width]}", *(n % (1 << 8 * width) for n in values)
            )
        return b""

    def _first_on_wire(self, size: int) -> tuple[Scalar, ...] | None:
        omitted, of_type = self.message.omitted, self._message_type
        data = binary_stream(self.graph.model, omitted).read(size)
        storage = self._storage(omitted.field)
        if storage == "bytes":
            return elements.from_bytes(data, self.type.dtype)
        if omitted.field == wire.TAGGED:
            data = _whole_fields(data)
        else:
            # A packed run of varints must not be cut within one.
            data = data.rstrip(bytes(range(0x80, 0x100))) if storage == "integers" else data
            data = wire.delimited(of_type.fields[omitted.field].number, data)
        for descriptor, values in of_type.new.FromString(data).ListFields():
            if descriptor.name in of_type.payload:
                return elements.from_numbers(values, self.type.dtype)
        return None

    def _first_in_text(self, size: int) -> tuple[Scalar, ...] | None:
        assert self.graph.model.text
        omitted, dtype = self.message.omitted, self.type.dtype
        start = self.graph.origin(self.member) + omitted.offset
        storage = self._storage(omitted.field)
        text = self.graph.model.text.slice(start, start + min(8 * size, omitted.length))
        if storage == "bytes" and (content := _WHOLE_ESCAPES.match(text, 1)):
            with suppress(ValueError):
                return elements.from_bytes(tokens.unescape(content[0]), dtype)
            return None
        if dtype == "string":
            return None
        parse = tokens.parse_integer if storage == "integers" else tokens.parse_float
        words = _NUMBER.findall(text)
        numbers = [word == "true" if word in ("true", "false") else parse(word) for word in words]
        return elements.from_numbers([number for number in numbers if number is not None], dtype)


def _whole_fields(data: bytes) -> bytes:
    end = 0
    with suppress(wire.Malformed):
        for entry in wire.entries(io.BytesIO(data), 0, len(data)):
            end = entry.end if entry.end <= len(data) else end
    return data[:end]
