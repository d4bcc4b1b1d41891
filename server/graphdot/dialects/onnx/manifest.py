"""Which files are ONNX's."""

import re
from contextlib import suppress
from typing import BinaryIO

from graphdot.dialects.manifest import PROTOBUF_TEXT_PATTERNS, BinaryClue, Format, Manifest, TextClue
from graphdot.protobuf import wire
from graphdot.protobuf.probe import first_fields, has_op_at, layout_of

_GRAPH_OUTPUT = 12
_COMMENTS = r"(?:[\s\ufeff]++|(?:\#|//)[^\r\n]*+)*+"
_JSON = re.compile(rf'{_COMMENTS}\{{{_COMMENTS}["}}]')
_TEXTUAL = re.compile(rf'{_COMMENTS}(?:<{_COMMENTS}\w++\s*+:|(?:\w++|"[^"\n]*+")\s*+\([^{{}}]*?\)\s*+=>)')


def _is_bare_graph(file: BinaryIO, size: int) -> bool:
    """Its nodes would pass for a GraphDef's, but no GraphDef has a field with the number of its outputs."""
    if not has_op_at((1, 4))(file, size):
        return False
    with suppress(wire.Malformed):
        return any(entry.number == _GRAPH_OUTPUT for entry in wire.entries(file, 0, size))
    return False


def _is_model_without_nodes(file: BinaryIO, size: int) -> bool:
    """A model may only pass its inputs on, or be cut short before its first node."""
    fields = first_fields(file, size)
    layout = layout_of(fields)
    has_version_and_graph = layout >= {(1, wire.VARINT), (7, wire.DELIMITED)}
    return has_version_and_graph and (fields[-1].end > size or (8, wire.DELIMITED) in layout)


MANIFEST = Manifest(
    "ONNX",
    formats=[
        Format(
            "onnx",
            "A ModelProto or a bare GraphProto: subgraphs, local functions, any domain,"
            " sparse and external tensors",
            "binary, protobuf text, ONNX's textual syntax, JSON",
            "both text forms",
        )
    ],
    binary=[
        BinaryClue("onnx.ModelProto", has_op_at((7, 1, 4), (25, 7, 4))),
        BinaryClue("onnx.GraphProto", _is_bare_graph),
        BinaryClue("onnx.GraphProto", has_op_at((1, 4)), is_weak=True),
        BinaryClue("onnx.ModelProto", _is_model_without_nodes, is_weak=True),
    ],
    text=[
        TextClue("json", start=_JSON),
        TextClue("syntax", start=_TEXTUAL, suffixes=[".onnxtxt", ".onnxtext"]),
        TextClue(
            "model",
            telling=[
                "ir_version",
                "opset_import{",
                "graph{node{op_type",
                "graph{node{output",
                "graph{initializer{",
            ],
            needed=["graph"],
            allowed=["producer_name", "producer_version", "doc_string", "model_version", "domain"],
        ),
        TextClue("graph", telling=["node{op_type", "node{attribute{"]),
    ],
    runtime="onnxruntime",
    binary_patterns=["*.onnx"],
    text_patterns=[*PROTOBUF_TEXT_PATTERNS, "*.onnxtxt", "*.onnxtext"],
)
