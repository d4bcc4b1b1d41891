"""Reads a binary model, or says what else the bytes seem to be."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import BinaryIO

from graphdot.errors import UnreadableFile
from graphdot.formats.containers import Decoded, Located
from graphdot.formats.readers import READERS
from graphdot.formats.tensorflow import events
from graphdot.ir.model import Model
from graphdot.syntax import wire
from graphdot.syntax.schema import message_type

# Almost any bytes decode as almost any message, so a format is only believed once the way to its first
# node, given here as field numbers, ends in something that reads as an op type.
_WAYS_TO_AN_OP: dict[str, list[tuple[int, ...]]] = {
    "onnx.ModelProto": [(7, 1, 4), (25, 7, 4)],
    "tensorflow.SavedModel": [(2, 2, 1, 2)],
    "tensorflow.MetaGraphDef": [(2, 1, 2)],
    "tensorflow.GraphDef": [(1, 2), (2, 1, 1, 1)],
    "onnx.GraphProto": [(1, 4)],
}
_OP_TYPE = re.compile(rb"[A-Za-z_][\w.:>/ -]{0,300}")
_FIELDS_PROBED = 64

_OTHER_FORMATS = [
    (
        rb"PK\x03\x04",
        "a ZIP archive, such as a PyTorch or Keras file; unpack it, or export the model to ONNX",
    ),
    (rb"\x1f\x8b", "a gzip archive; unpack it first"),
    (rb"\x89HDF", "an HDF5 file, such as a Keras .h5; export it as a SavedModel"),
    (rb".{4}TFL3", "a TensorFlow Lite model; open the model that it was converted from"),
    (rb".{4}ORTM", "an ONNX Runtime .ort file; open the .onnx that it was converted from"),
    (rb"GGUF|.{8}\{\"", "weights without a graph; export the model to ONNX"),
    (rb"\x80[\x02-\x05]", "a Python pickle; export the model to ONNX"),
    (rb"\xff\xfe|\xfe\xff", "text in UTF-16; save it as UTF-8"),
]


def read_binary(open_bytes: Callable[[], BinaryIO], type_name: str | None = None) -> Model:
    """`type_name` is given where the message's type is known beforehand."""
    with open_bytes() as file:
        head = file.read(64)
        size = file.seek(0, 2)
        logged = not type_name and events.is_event_file(head)
        try:
            if logged:
                message = events.read_logged_graph(file, size)
            else:
                of_type = message_type(type_name or _identify(file, size, head))
                message = wire.read_without_weights(file, 0, size, of_type)
        except wire.Truncated as error:
            raise UnreadableFile(f"the file is cut short ({error}); download or export it again") from None
        except wire.Malformed as error:
            raise UnreadableFile(f"the file is damaged ({error}); download or export it again") from None
    model = READERS[message.DESCRIPTOR.full_name](Decoded(Located(message)))
    return replace(
        model,
        format="tf-events" if logged else model.format,
        build_proto=lambda: message,
        open_bytes=open_bytes,
    )


def _identify(file: BinaryIO, size: int, head: bytes) -> str:
    for type_name, ways in _WAYS_TO_AN_OP.items():
        if any(_leads_to_op(file, 0, size, way) for way in ways):
            return type_name
    for signature, description in _OTHER_FORMATS:
        if re.match(signature, head, re.S):
            raise UnreadableFile(f"it is not a graph, but {description}")
    fields: list[wire.Entry] = []
    with suppress(wire.Malformed):
        fields.extend(islice(wire.entries(file, 0, size), _FIELDS_PROBED))
    layout = {(entry.number, entry.wire_type) for entry in fields}
    # A model may have no nodes at all, and only pass its inputs on.
    if layout >= {(1, wire.VARINT), (7, wire.DELIMITED)} and (
        fields[-1].end > size or (8, wire.DELIMITED) in layout
    ):
        return "onnx.ModelProto"
    if fields and fields[-1].end > size and layout & {(1, wire.VARINT), (1, wire.DELIMITED)}:
        raise UnreadableFile(
            "the file is cut short before its first node, or is no model; download or export it again"
        )
    if fields and fields[-1].end == size:
        what = (
            "a single ONNX tensor" if layout >= {(2, wire.VARINT), (9, wire.DELIMITED)} else "something else"
        )
        raise UnreadableFile(
            f"it is protobuf that holds {what}, not a graph; open the .onnx, frozen .pb or saved_model.pb"
        )
    raise UnreadableFile(
        "it is not a graph in any format that GraphDot reads; open a TensorFlow or ONNX model"
    )


def _leads_to_op(file: BinaryIO, start: int, end: int, way: tuple[int, ...]) -> bool:
    if not way:
        return end - start <= 300 and bool(_OP_TYPE.fullmatch(wire.read_bytes(file, start, end)))
    with suppress(wire.Malformed):
        # A node may have any number of inputs before its op type, and a graph as many weights before a node.
        fields = islice(wire.entries(file, start, end), _FIELDS_PROBED * 1000)
        wanted = (entry for entry in fields if entry.number == way[0] and entry.wire_type == wire.DELIMITED)
        return any(_leads_to_op(file, e.value_start, min(e.end, end), way[1:]) for e in islice(wanted, 3))
    return False
