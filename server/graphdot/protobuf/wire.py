"""Reads binary protobuf from a file without loading its weights.

It seeks and reads rather than maps: a mapped file that an exporter then truncates would end the process.
"""

import functools
from collections.abc import Iterator, Sequence
from typing import BinaryIO, NamedTuple

from google.protobuf.message import DecodeError

from graphdot import limits
from graphdot.errors import UnreadableFile
from graphdot.limits import MAX_LOADED_TENSOR_BYTES, MAX_NESTING, MAX_STRUCTURE_BYTES, too_deep
from graphdot.protobuf.node_count import count_in_message
from graphdot.protobuf.schema import OMITTED_NUMBER, MessageType, Proto, message_type

VARINT, FIXED64, DELIMITED, GROUP, _GROUP_END, FIXED32 = range(6)

# In place of a field's name in `omitted`: the range holds several fields, each with its tag.
TAGGED = "elements"

_FIXED_SIZES = {FIXED64: 8, FIXED32: 4}
_LONGEST_HEADER = 20
# An attribute with more fields than this is a long list of scalars, which protobuf reads faster whole.
_FIELDS_BEFORE_COPYING = 64
# How much of a graph is read at a time, to pass over its small fields.
_WINDOW_BYTES = 1 << 16

# New bytes, or those of the file at these offsets, which are thus copied once however deep they lie.
_Run = bytes | range


class Malformed(UnreadableFile):
    """Bytes that are not protobuf's wire format, or not of the expected type."""


class Truncated(Malformed):
    """A field that claims more bytes than are left."""

    def __init__(self, missing: int) -> None:
        super().__init__(f"at least {missing:,} bytes are missing")
        self.missing = missing


class Entry(NamedTuple):
    """One field on the wire: its tag begins at `start`, and its value takes `value_start`..`end`."""

    number: int
    wire_type: int
    start: int
    value_start: int
    end: int


def entries(file: BinaryIO, start: int, end: int) -> Iterator[Entry]:
    """The fields of the message at `start`..`end`. The last may claim to end beyond it."""
    while start < end:
        entry = _whole_entry(file, start, end)
        yield entry
        start = entry.end


def read_bytes(file: BinaryIO, start: int, end: int) -> bytes:
    file.seek(start)
    data = file.read(end - start)
    if len(data) < end - start:
        raise Truncated(end - start - len(data))
    return data


def read_without_weights(file: BinaryIO, start: int, end: int, of_type: MessageType) -> Proto:
    """The message at `start`..`end`. Each large tensor has the field `omitted` in place of its elements."""
    return read_each_without_weights(file, [(start, end)], of_type)[0]


def read_each_without_weights(
    file: BinaryIO, ranges: Sequence[tuple[int, int]], of_type: MessageType
) -> list[Proto]:
    """For the parts of one model, which are held to the limits together."""
    stripper = _Stripper(file)
    stripped = [_joined(file, stripper.message(start, end, of_type, depth=0)) for start, end in ranges]
    try:
        messages = [of_type.new.FromString(data) for data in stripped]
    except DecodeError as error:
        if "depth" in str(error).lower():
            raise too_deep() from None
        raise Malformed(f"its bytes do not decode as {of_type.name}") from None
    # Small functions and subgraphs were copied whole, with their nodes uncounted.
    if sum(data.count(tag) for data in stripped for tag in _node_tags(of_type)) > limits.MAX_NODES:
        limits.check_node_count(sum(map(count_in_message, messages)))
    return messages


def delimited(number: int, value: bytes) -> bytes:
    """A length-delimited field on the wire."""
    return delimiter(number, len(value)) + value


def delimiter(number: int, length: int) -> bytes:
    """What goes before a length-delimited field's value."""
    return _encode_varint(number << 3 | DELIMITED) + _encode_varint(length)


def _node_tags(of_type: MessageType) -> set[int]:
    """Each node begins with one of these bytes."""
    numbers = (message_type(name).fields[field].number for name, field in of_type.schema.nodes.items())
    return {number << 3 | DELIMITED for number in numbers}


class _Tags(NamedTuple):
    """Of the length-delimited fields of one message type."""

    # Those whose messages may hold a tensor, or be one.
    nesting: frozenset[int]
    # That of its nodes, with a node's own; 0 and None if it has no nodes.
    node: int
    in_node: "_Tags | None"


@functools.cache
def _tags(of_type: MessageType) -> _Tags:
    tags = {name: field.number << 3 | DELIMITED for name, field in of_type.fields.items()}
    children = {name: child for name in tags if (child := of_type.child(name))}
    nesting = frozenset(tags[name] for name, child in children.items() if child.may_hold_tensor)
    name = of_type.node_field
    return _Tags(nesting, tags[name], _tags(children[name])) if name else _Tags(nesting, 0, None)


def _skip_weightless(data: bytes, position: int, end: int, tags: _Tags) -> tuple[int, int]:
    """The start of the first field that may hold a weight or is unusual, and the number of nodes before it.

    A usual field has a tag of one byte and a length of one or two. An exporter's stack traces make each
    node larger than a small tensor, so a large node is passed over if all its own fields are.
    """
    nesting, node_tag, in_node = tags
    nodes = 0
    while position + 2 <= end:
        tag = data[position]
        size = data[position + 1]
        value = position + 2
        if tag & 0x87 != DELIMITED or tag == DELIMITED:
            break
        if size >= 0x80:
            if value == end or data[value] >= 0x80:
                break
            size += (data[value] - 1) << 7
            value += 1
        after = value + size
        if after > end:
            break
        if size > MAX_LOADED_TENSOR_BYTES and tag in nesting:
            is_weightless = (
                tag == node_tag and in_node and _skip_weightless(data, value, after, in_node)[0] == after
            )
            if not is_weightless:
                break
        nodes += tag == node_tag
        position = after
    return position, nodes


class _Stripper:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._nodes = 0
        self._kept = 0
        self._window = b""
        self._window_start = 0

    def message(self, start: int, end: int, of_type: MessageType, depth: int) -> list[_Run]:
        if depth > MAX_NESTING:
            raise too_deep()
        parts: list[_Run] = []
        payload: list[Entry] = []
        # Neighbouring fields that stay as they are get copied in one read.
        copied = start
        node_number = of_type.fields[of_type.node_field].number if of_type.node_field else None
        fields = self._graph_entries(start, end, of_type) if node_number else entries(self._file, start, end)
        for count, entry in enumerate(fields):
            if entry.end > end:
                if not depth:
                    raise Truncated(entry.end - end)
                raise Malformed(f"the field at byte {entry.start:,} runs past the message that holds it")
            if entry.number == node_number and entry.wire_type == DELIMITED:
                self._nodes += 1
                limits.check_node_count(self._nodes)
            large = entry.end - entry.value_start > MAX_LOADED_TENSOR_BYTES
            if not (large or of_type.payload):
                if count > _FIELDS_BEFORE_COPYING and of_type.name in ("AttributeProto", "ListValue"):
                    break
                continue
            # Neither schema has a group, so one is an unknown field whatever its number.
            field = of_type.numbered.get(entry.number) if entry.wire_type != GROUP else None
            if field and field.name in of_type.payload:
                parts.append(self._copy(copied, entry.start))
                payload[1:] = [entry]
                copied = entry.end
            elif large and field and (child := of_type.child(field.name)):
                parts.append(self._copy(copied, entry.start))
                inner = self.message(entry.value_start, entry.end, child, depth + 1)
                parts += [delimiter(entry.number, sum(map(len, inner))), *inner]
                copied = entry.end
        parts.append(self._copy(copied, end))
        if payload:
            parts.append(self._payload(payload[0], payload[-1], of_type))
        return parts

    def _graph_entries(self, start: int, end: int, of_type: MessageType) -> Iterator[Entry]:
        """Like `entries`, but it passes over most of the fields that hold no weight, and counts the nodes."""
        while (start := self._past_weightless(start, end, of_type)) < end:
            entry = _whole_entry(self._file, start, end)
            yield entry
            start = entry.end

    def _past_weightless(self, start: int, end: int, of_type: MessageType) -> int:
        if not 0 <= start - self._window_start < len(self._window):
            self._file.seek(start)
            self._window = self._file.read(_WINDOW_BYTES)
            self._window_start = start
        base = self._window_start
        stop = min(end - base, len(self._window))
        position, nodes = _skip_weightless(self._window, start - base, stop, _tags(of_type))
        self._nodes += nodes
        limits.check_node_count(self._nodes)
        return base + position

    def _payload(self, first: Entry, last: Entry, of_type: MessageType) -> _Run:
        if last.end - first.value_start <= MAX_LOADED_TENSOR_BYTES:
            return self._copy(first.start, last.end)
        # One packed run is given as its bare values; several fields as they stand, tags and all.
        bare = first is last and first.wire_type == DELIMITED
        start, name = (
            (first.value_start, of_type.numbered[first.number].name) if bare else (first.start, TAGGED)
        )
        omitted = message_type("graphdot.Omitted").new(offset=start, length=last.end - start, field=name)
        return delimited(OMITTED_NUMBER, omitted.SerializeToString())

    def _copy(self, start: int, end: int) -> range:
        self._kept += end - start
        if self._kept > MAX_STRUCTURE_BYTES:
            raise limits.structure_too_large()
        return range(start, end)


def _joined(file: BinaryIO, runs: Sequence[_Run]) -> bytes:
    parts = [run if isinstance(run, bytes) else read_bytes(file, run.start, run.stop) for run in runs if run]
    return b"".join(parts)


def _whole_entry(file: BinaryIO, start: int, end: int) -> Entry:
    entry = _entry(file, start, end)
    if entry.wire_type == _GROUP_END:
        raise _not_a_field(start)
    return entry._replace(end=_group_end(file, entry, end)) if entry.wire_type == GROUP else entry


def _entry(file: BinaryIO, start: int, end: int) -> Entry:
    """The field at `start`. Each of the two tags around a group counts as one, without a value."""
    file.seek(start)
    header = file.read(min(_LONGEST_HEADER, end - start))
    tag, used = _varint(header, 0)
    number, wire_type = tag >> 3, tag & 7
    if wire_type == DELIMITED:
        size, used = _varint(header, used)
    elif wire_type == VARINT:
        size = _varint(header, used)[1] - used
    else:
        size = _FIXED_SIZES.get(wire_type, 0)
    if not number or wire_type > FIXED32:
        raise _not_a_field(start)
    return Entry(number, wire_type, start, start + used, start + used + size)


def _group_end(file: BinaryIO, group: Entry, end: int) -> int:
    """A group has no length, and runs up to the closing tag with its number. Past `end` without one."""
    open_numbers, position = [group.number], group.value_start
    while open_numbers and position < end:
        entry = _entry(file, position, end)
        if entry.wire_type == GROUP:
            open_numbers.append(entry.number)
        elif entry.wire_type == _GROUP_END and open_numbers.pop() != entry.number:
            raise _not_a_field(position)
        if len(open_numbers) > MAX_NESTING:
            raise too_deep()
        position = entry.end
    return position + len(open_numbers)


def _not_a_field(position: int) -> Malformed:
    return Malformed(f"byte {position:,} does not start a protobuf field")


def _varint(data: bytes, position: int) -> tuple[int, int]:
    # Nearly every tag and most lengths take one byte.
    if position < len(data) and data[position] < 0x80:
        return data[position], position + 1
    value = 0
    for shift, byte in enumerate(data[position : position + 10]):
        value |= (byte & 0x7F) << (7 * shift)
        if byte < 0x80:
            return value, position + shift + 1
    raise Truncated(1) if len(data) < position + 10 else Malformed("a number in it is longer than ten bytes")


def _encode_varint(value: int) -> bytes:
    encoded = bytearray()
    while value > 0x7F:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])
