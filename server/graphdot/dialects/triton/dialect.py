"""Triton, as a dialect. Its schema is not shipped, so only the fields that shape a graph are known."""

from collections.abc import Iterator, Mapping

from graphdot.caching import lazy
from graphdot.dialects.base import Checks, Dialect
from graphdot.dialects.text_form import SchemalessForm, TextForm
from graphdot.dialects.triton.checks import check_configuration
from graphdot.dialects.triton.reader import read_triton
from graphdot.ir.faults import SyntaxFault
from graphdot.protobuf.build import unknown_word
from graphdot.protobuf.completion import BOOLEANS, CompletionRules, Word
from graphdot.protobuf.schemaless import FieldList
from graphdot.protobuf.tree import Field

_TYPE_NAMES = "BOOL UINT8 UINT16 UINT32 UINT64 INT8 INT16 INT32 INT64 FP16 FP32 FP64 BF16 STRING"
_TYPES = tuple(f"TYPE_{name}" for name in _TYPE_NAMES.split())
_TENSOR = "name data_type dims reshape{ is_shape_tensor is_non_linear_format_io"


def _check_data_type(field: Field) -> Iterator[SyntaxFault]:
    if field.name != "data_type":
        return
    if field.kind == "string":
        yield SyntaxFault(field.span, "'data_type' takes a name without quotes", replacement=field.text)
    elif field.text.isidentifier() and field.text not in (*_TYPES, "TYPE_INVALID"):
        # NumPy's word for it is the usual slip, and looks more like the integer types than the right one.
        meant = field.text.replace("FLOAT", "FP")
        yield unknown_word(field.span, field.text, [meant] if meant in _TYPES else _TYPES, "a data type")


_FIELDS = FieldList(
    {
        "": """name platform backend runtime max_batch_size input{ output{ batch_input{ batch_output{
            ensemble_scheduling{ instance_group{ dynamic_batching{ sequence_batching{
            parameters{ optimization{
            version_policy{ default_model_filename cc_model_filenames{ metric_tags{ response_cache{
            model_warmup{ model_operations{ model_transaction_policy{ model_repository_agents{
            model_metrics{""",
        "input": f"{_TENSOR} format optional allow_ragged_batch",
        "output": f"{_TENSOR} label_filename",
        "ensemble_scheduling": "step{ max_inflight_requests",
        "step": "model_name model_version model_namespace input_map{ output_map{",
        "input_map": "key value",
        "output_map": "key value",
    },
    strings=frozenset({"name", "platform", "backend", "model_name", "key", "value"}),
    check_value=_check_data_type,
)
_RULES = CompletionRules(
    wanted={("input_map", "value"): "input"},
    node_fields=["step"],
    constants={"data_type": dict.fromkeys(_TYPES, Word()), "optional": BOOLEANS},
    fields=_FIELDS,
)


class Triton(Dialect):
    @lazy
    def text_forms(self) -> Mapping[str, TextForm]:
        return {"configuration": SchemalessForm(read_triton, _RULES)}


DIALECT = Triton(checks=Checks(of_whole_file=[check_configuration]), calls_by_position=False)
