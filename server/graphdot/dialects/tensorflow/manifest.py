"""Which files are TensorFlow's."""

import struct
from typing import BinaryIO

from graphdot.dialects.manifest import PROTOBUF_TEXT_PATTERNS, BinaryClue, Format, Manifest, TextClue
from graphdot.protobuf.probe import has_op_at

SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")
EVENTS = "events"
# A record is its length (8 bytes) and that length's checksum (4), then its data and their checksum (4).
RECORD_HEADER = struct.Struct("<QI")


def masked_crc32c(data: bytes) -> int:
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    crc ^= 0xFFFFFFFF
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def _is_event_file(file: BinaryIO, size: int) -> bool:
    file.seek(0)
    head = file.read(RECORD_HEADER.size)
    return len(head) == RECORD_HEADER.size and RECORD_HEADER.unpack(head)[1] == masked_crc32c(head[:8])


MANIFEST = Manifest(
    "TensorFlow",
    formats=[
        Format("tf-graphdef", "A TensorFlow GraphDef, with its function library", "binary, text", "text"),
        Format("tf-metagraph", "A MetaGraphDef (`.meta`)", "binary, text", "text"),
        Format(
            "tf-savedmodel",
            "A SavedModel, as a folder or its `saved_model.pb(txt)`: every meta graph, and the signatures",
            "binary, text",
            "text",
        ),
        Format(
            "tf-events",
            "The graph in a [TensorBoard event file](#event-files), even one still being written",
            "binary",
        ),
    ],
    binary=[
        BinaryClue(EVENTS, _is_event_file, is_log=True),
        BinaryClue("tensorflow.SavedModel", has_op_at((2, 2, 1, 2))),
        BinaryClue("tensorflow.MetaGraphDef", has_op_at((2, 1, 2))),
        BinaryClue("tensorflow.GraphDef", has_op_at((1, 2), (2, 1, 1, 1))),
    ],
    text=[
        TextClue("tensorflow.SavedModel", telling=["meta_graphs{", "saved_model_schema_version"]),
        TextClue(
            "tensorflow.MetaGraphDef",
            telling=[
                "meta_info_def{",
                "graph_def{node{",
                "graph_def{library{",
                "signature_def{value{",
                "collection_def{value{",
            ],
        ),
        TextClue(
            "tensorflow.GraphDef",
            telling=["node{op", "node{attr{", "node{device", "library{function{", "versions{producer"],
            needed=["node", "library", "versions"],
            allowed=["version", "debug_info"],
            is_default=True,
        ),
    ],
    folder_files=SAVED_MODEL_FILES,
    binary_patterns=["*.pb", "*.meta", "*.tfevents.*"],
    rare_patterns=["*.meta", "*.tfevents.*"],
    # A SavedModel's fingerprint.pb is no graph.
    shared_patterns=["*.pb"],
    text_patterns=PROTOBUF_TEXT_PATTERNS,
)
