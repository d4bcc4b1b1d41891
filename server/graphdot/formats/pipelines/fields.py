"""The fields of MediaPipe's and Triton's messages that shape a graph. Their schemas are not shipped."""

import re
from collections.abc import Iterator, Mapping, Sequence

from graphdot.syntax.build import string_value, unknown_word
from graphdot.syntax.faults import Fault
from graphdot.syntax.tree import Field
from graphdot.text.wording import quoted

_TYPE_NAMES = "BOOL UINT8 UINT16 UINT32 UINT64 INT8 INT16 INT32 INT64 FP16 FP32 FP64 BF16 STRING"
TRITON_TYPES = tuple(f"TYPE_{name}" for name in _TYPE_NAMES.split())

_STREAMS = "input_stream output_stream input_side_packet output_side_packet"
_HANDLERS = "input_stream_handler{ output_stream_handler{ profiler_config{"
_TENSOR = "name data_type dims reshape{ is_shape_tensor is_non_linear_format_io"
# By dialect and the field that holds the message, which is empty at the top. "{" marks a message.
_FIELDS = {
    ("mediapipe", ""): f"""node{{ {_STREAMS} type package max_queue_size num_threads executor{{ options{{
        graph_options{{ packet_generator{{ packet_factory{{ status_handler{{ report_deadlock runtime_info{{
        {_HANDLERS}""",
    ("mediapipe", "node"): f"""name calculator {_STREAMS} options{{ node_options{{ option_value executor
        input_stream_info{{ source_layer buffer_size_hint max_in_flight external_input {_HANDLERS}""",
    ("mediapipe", "input_stream_info"): "tag_index back_edge",
    ("triton", ""): """name platform backend runtime max_batch_size input{ output{ batch_input{ batch_output{
        ensemble_scheduling{ instance_group{ dynamic_batching{ sequence_batching{ parameters{ optimization{
        version_policy{ default_model_filename cc_model_filenames{ metric_tags{ response_cache{ model_warmup{
        model_operations{ model_transaction_policy{ model_repository_agents{ model_metrics{""",
    ("triton", "input"): f"{_TENSOR} format optional allow_ragged_batch",
    ("triton", "output"): f"{_TENSOR} label_filename",
    ("triton", "ensemble_scheduling"): "step{ max_inflight_requests",
    ("triton", "step"): "model_name model_version model_namespace input_map{ output_map{",
    ("triton", "input_map"): "key value",
    ("triton", "output_map"): "key value",
}
_STRINGS = {
    *_STREAMS.split(),
    "name",
    "calculator",
    "tag_index",
    "platform",
    "backend",
    "model_name",
    "key",
    "value",
}
_STREAM = re.compile(r"(?:[A-Z_][A-Z0-9_]*:|(?:[A-Z_][A-Z0-9_]*)?:[0-9]+:)?[a-z_][a-z0-9_]*")


def known_fields(dialect: str, owner: str) -> Mapping[str, bool]:
    """Each field of the message in `owner`, and whether it is a message. Empty if they are not listed."""
    return {name.rstrip("{"): name.endswith("{") for name in _FIELDS.get((dialect, owner), "").split()}


def field_faults(dialect: str, fields: Sequence[Field]) -> Iterator[Fault]:
    listed = {owner: known_fields(dialect, owner) for of, owner in _FIELDS if of == dialect}
    pending = [("", fields)]
    while pending:
        owner, children = pending.pop()
        known = listed[owner]
        # The items of a list share their name.
        strangers = {f.name_span: f.name for f in children if f.name not in known and f.name.isidentifier()}
        for span, name in strangers.items():
            yield unknown_word(span, name, known, f"a field of {owner or 'the configuration'}")
        for field in children:
            if known.get(field.name) and field.name in listed:
                pending.append((field.name, field.children))
            elif field.name in known:
                yield from _value_faults(field)


def _value_faults(field: Field) -> Iterator[Fault]:
    if "$" in field.text:
        return
    if field.name in _STRINGS and field.kind == "word":
        yield Fault(field.span, f"'{field.name}' takes a string in quotes", replacement=f'"{field.text}"')
    elif field.name in _STREAMS.split() and field.kind == "string" and field.closed:
        if not _STREAM.fullmatch(written := string_value(field)):
            forms = "name, TAG:name or TAG:index:name, with the tag in upper case and the name in lower case"
            yield Fault(field.content, f"{quoted(written)} must be written {forms}")
    elif field.name == "data_type" and field.kind == "string":
        yield Fault(field.span, "'data_type' takes a name without quotes", replacement=field.text)
    elif (
        field.name == "data_type"
        and field.text.isidentifier()
        and field.text not in (*TRITON_TYPES, "TYPE_INVALID")
    ):
        # NumPy's word for it is the usual slip, and looks more like the integer types than the right one.
        meant = field.text.replace("FLOAT", "FP")
        choices = [meant] if meant in TRITON_TYPES else TRITON_TYPES
        yield unknown_word(field.span, field.text, choices, "a data type")
