"""MediaPipe, as a dialect. Its schema is not shipped, so only the fields that shape a graph are known."""

import re
from collections.abc import Iterator, Mapping

from graphdot.caching import lazy
from graphdot.dialects.base import Dialect
from graphdot.dialects.mediapipe.reader import SIDE_PACKET, read_mediapipe
from graphdot.dialects.naming import NameRule, Naming
from graphdot.dialects.text_form import SchemalessForm, TextForm
from graphdot.ir.faults import SyntaxFault
from graphdot.protobuf.build import string_value
from graphdot.protobuf.completion import BOOLEANS, CompletionRules
from graphdot.protobuf.schemaless import FieldList
from graphdot.protobuf.tree import Field
from graphdot.text.wording import quoted

_STREAMS = "input_stream output_stream input_side_packet output_side_packet"
_HANDLERS = "input_stream_handler{ output_stream_handler{ profiler_config{"
_STREAM = re.compile(r"(?:[A-Z_][A-Z0-9_]*:|(?:[A-Z_][A-Z0-9_]*)?:[0-9]+:)?[a-z_][a-z0-9_]*")


def _check_stream(field: Field) -> Iterator[SyntaxFault]:
    is_stream = field.name in _STREAMS.split() and field.kind == "string" and field.closed
    if is_stream and not _STREAM.fullmatch(written := string_value(field)):
        forms = "name, TAG:name or TAG:index:name, with the tag in upper case and the name in lower case"
        yield SyntaxFault(field.content, f"{quoted(written)} must be written {forms}")


_FIELDS = FieldList(
    {
        "": f"""node{{ {_STREAMS} type package max_queue_size num_threads executor{{ options{{ graph_options{{
            packet_generator{{ packet_factory{{ status_handler{{ report_deadlock runtime_info{{
            {_HANDLERS}""",
        "node": f"""name calculator {_STREAMS} options{{ node_options{{ option_value executor
            input_stream_info{{ source_layer buffer_size_hint max_in_flight external_input {_HANDLERS}""",
        "input_stream_info": "tag_index back_edge",
    },
    strings=frozenset({*_STREAMS.split(), "name", "calculator", "tag_index"}),
    check_value=_check_stream,
)
_RULES = CompletionRules(
    wanted={("node", "input_stream"): "input", ("", "output_stream"): "input"},
    node_fields=["node"],
    constants={"back_edge": BOOLEANS},
    tagged=["input_stream", "output_stream"],
    fields=_FIELDS,
)
_STREAM_NAME = NameRule(r"[a-z_][a-z0-9_]*", "lower-case ASCII letters, digits and _, with no digit first")


class Mediapipe(Dialect):
    @lazy
    def text_forms(self) -> Mapping[str, TextForm]:
        return {"graph": SchemalessForm(read_mediapipe, _RULES)}


DIALECT = Mediapipe(
    naming=Naming({"value": _STREAM_NAME}, symbol_prefix=SIDE_PACKET), calls_by_position=False
)
