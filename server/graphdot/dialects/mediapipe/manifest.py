"""Which files are MediaPipe's."""

from graphdot.dialects.manifest import PROTOBUF_TEXT_PATTERNS, Format, Manifest, TextClue

_TELLING = [
    "node{calculator",
    "node{input_stream",
    "node{output_stream",
    "input_stream",
    "output_stream",
    "input_side_packet",
]

MANIFEST = Manifest(
    "MediaPipe",
    formats=[
        Format("mediapipe", "A calculator graph: streams, side packets, tags and back edges", "text", "text")
    ],
    text=[TextClue("graph", telling=_TELLING)],
    text_patterns=PROTOBUF_TEXT_PATTERNS,
)
