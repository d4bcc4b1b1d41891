"""Finds the graph in a TensorBoard event file."""

import struct
from typing import BinaryIO

from graphdot.errors import UnreadableFile
from graphdot.syntax import wire

# A record is its length (8 bytes) and that length's checksum (4), then its data and the data's checksum (4).
_HEADER = struct.Struct("<QI")
_TRAILER_SIZE = 4
_GRAPH_FIELDS = {4: "tensorflow.GraphDef", 9: "tensorflow.MetaGraphDef"}


def is_event_file(head: bytes) -> bool:
    return len(head) >= _HEADER.size and _HEADER.unpack_from(head)[1] == _masked_crc32c(head[:8])


def find_graph(file: BinaryIO, size: int) -> tuple[str, int, int]:
    """The message type and byte range of the last graph logged. A run that is still being written is fine."""
    found = {}
    position = 0
    while position + _HEADER.size <= size:
        start = position + _HEADER.size
        end = start + _HEADER.unpack(wire.read_bytes(file, position, start))[0]
        if end > size or end == start:
            break
        try:
            for entry in wire.entries(file, start, end):
                if entry.number in _GRAPH_FIELDS and entry.wire_type == wire.DELIMITED and entry.end <= end:
                    found[entry.number] = (_GRAPH_FIELDS[entry.number], entry.value_start, entry.end)
        except wire.Malformed:
            break
        position = end + _TRAILER_SIZE
    if found:
        return found[min(found)]
    if position < size:
        raise UnreadableFile(
            "this event file is cut short before any graph; wait for the writer, or copy it again"
        )
    raise UnreadableFile(
        "this event file holds no graph; log one with tf.summary.graph or tf.summary.trace_on"
    )


def _masked_crc32c(data: bytes) -> int:
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    crc ^= 0xFFFFFFFF
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF
