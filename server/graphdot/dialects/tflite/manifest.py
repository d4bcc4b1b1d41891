"""Which files are TensorFlow Lite's."""

from typing import BinaryIO

from graphdot.dialects.manifest import BinaryClue, Format, Manifest, TextClue

# It follows the offset of the root table.
IDENTIFIER = b"TFL3"
# The field that opens the text of a model.
TEXT_HEADER = "tflite"


def _has_identifier(file: BinaryIO, size: int) -> bool:
    file.seek(4)
    return file.read(len(IDENTIFIER)) == IDENTIFIER


MANIFEST = Manifest(
    "TensorFlow Lite",
    formats=[
        Format(
            "tflite",
            "A [TensorFlow Lite (LiteRT)](tflite.md) model: subgraphs, signatures and quantization",
            "binary, and the text that `graphdot text` prints",
            "text",
        )
    ],
    binary=[BinaryClue("flatbuffer", _has_identifier)],
    text=[TextClue("text", telling=[f"{TEXT_HEADER}{{", "subgraph{operator{"])],
    runtime="litert",
    binary_patterns=["*.tflite"],
)
