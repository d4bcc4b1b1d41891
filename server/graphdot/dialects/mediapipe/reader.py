"""MediaPipe calculator graphs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from graphdot.dialects.steps import Step, StreamEnd, name_marks, read_options
from graphdot.ir.graph import Model
from graphdot.ir.members import GraphBody, Mark, Member, Ref, Segment
from graphdot.ir.stated import StatedValue
from graphdot.protobuf.build import string_value
from graphdot.protobuf.schemaless import scalar_text
from graphdot.protobuf.tree import Field, select
from graphdot.text.span import Span

# Side packets and streams have separate names, and no stream's can hold a space.
SIDE_PACKET = "side packet "
_OP_FIELDS = {
    "node": "calculator",
    "packet_generator": "packet_generator",
    "status_handler": "status_handler",
}
_SIDE_INPUTS = ("input_side_packet", "external_input")
_SIDE_OUTPUTS = ("output_side_packet", "external_output")
_WIRING = {
    "name",
    "input_stream",
    "output_stream",
    "input_stream_info",
    *_SIDE_INPUTS,
    *_SIDE_OUTPUTS,
    *_OP_FIELDS.values(),
}


def read_mediapipe(fields: Sequence[Field]) -> Model:
    steps = [_step(field) for field in fields if field.name in _OP_FIELDS and field.kind == "message"]
    inputs: list[Member] = [
        StatedValue("input", s.name, defines=s.symbol, extent=string.extent, marks=[Mark("name", s.span)])
        for string, s in _streams(fields, "input_stream", *_SIDE_INPUTS)
    ]
    outputs: list[Member] = [
        StatedValue(
            "output",
            s.name,
            reads=(s.written, Ref(s.symbol)),
            extent=string.extent,
            marks=[Mark("input", s.span)],
        )
        for string, s in _streams(fields, "output_stream", *_SIDE_OUTPUTS)
    ]
    # The application may supply any side packet without the graph declaring it.
    defined = {symbol for member in (*inputs, *steps) for symbol in member.defines}
    supplied = {s.symbol: s.name for step in steps for s in step.reads if s.symbol.startswith(SIDE_PACKET)}
    inputs += [
        StatedValue("input", name, defines=symbol)
        for symbol, name in supplied.items()
        if symbol not in defined
    ]
    body = GraphBody(scalar_text(fields, "type"), "main", [(Segment([*inputs, *steps, *outputs]), 0)])
    return Model("mediapipe", "mediapipe", [body], parse_ref=lambda text: Ref(text.rpartition(":")[2]))


def _step(node: Field) -> Step:
    fields, op_field = node.children, _OP_FIELDS[node.name]
    back_edges = {
        _tag_and_index(scalar_text(info.children, "tag_index"))
        for info in select(fields, "input_stream_info")
        if scalar_text(info.children, "back_edge") in ("true", "True", "t", "1")
    }
    reads = []
    untagged: Counter[str] = Counter()
    for _, stream in _streams(fields, "input_stream"):
        tag, index = _tag_and_index(stream.formal) if stream.formal else ("", str(untagged[""]))
        untagged[tag] += 1
        reads.append(replace(stream, back_edge=(tag, index) in back_edges))
    return Step(
        scalar_text(fields, "name"),
        scalar_text(fields, op_field),
        node.extent,
        reads + [stream for _, stream in _streams(fields, *_SIDE_INPUTS)],
        [stream for _, stream in _streams(fields, "output_stream", *_SIDE_OUTPUTS)],
        read_options([field for field in fields if field.name not in _WIRING]),
        name_marks(fields, "name", op_field),
        maybe_subgraph="Calculator" not in scalar_text(fields, op_field),
        op_field=op_field,
    )


def _streams(fields: Sequence[Field], *names: str) -> list[tuple[Field, StreamEnd]]:
    """Each is written `name`, `TAG:name` or `TAG:index:name`."""
    streams = []
    for string in (string for name in names for string in select(fields, name, "string")):
        written = string_value(string)
        formal, _, name = written.rpartition(":")
        symbol = name if string.name.endswith("_stream") or not name else SIDE_PACKET + name
        span = Span(string.content.start + string.text.rfind(":") + 1, string.content.end)
        streams.append((string, StreamEnd(written, symbol, name, formal, span)))
    return streams


def _tag_and_index(text: str) -> tuple[str, str]:
    tag, _, index = text.partition(":")
    return tag, index or "0"
