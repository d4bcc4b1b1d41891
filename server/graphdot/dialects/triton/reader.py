"""Triton model configurations: an ensemble is a graph of its steps, and any other model a single node."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from graphdot.dialects.steps import Step, StreamEnd, name_marks, read_options
from graphdot.ir.graph import Model
from graphdot.ir.members import GraphBody, Mark, Member, Ref, Segment
from graphdot.ir.stated import StatedValue
from graphdot.ir.types import Dim, ValueType
from graphdot.protobuf.build import string_value
from graphdot.protobuf.schemaless import scalar, scalar_text
from graphdot.protobuf.tokens import parse_integer
from graphdot.protobuf.tree import Field, select
from graphdot.text.span import Span

_RENAMED_DTYPES = {"fp16": "float16", "fp32": "float32", "fp64": "float64", "bf16": "bfloat16"}


@dataclass(frozen=True, eq=False)
class Configuration(GraphBody):
    """The graph, with the settings around it."""

    fields: Sequence[Field] = ()


def read_triton(fields: Sequence[Field]) -> Model:
    # A template stands for a real batch size; only 0, or none at all, turns batching off.
    batched = scalar_text(fields, "max_batch_size") not in ("", "0")
    inputs = _tensors(fields, "input")
    outputs = _tensors(fields, "output")
    schedules = select(fields, "ensemble_scheduling")
    if schedules:
        steps = [_step(step) for schedule in schedules for step in schedule.all("step")]
    else:
        # A single model may give an output the name of an input.
        taken = {stream.symbol for _, stream in inputs}
        outputs = [
            (t, replace(s, symbol=f"{s.name} (output)") if s.symbol in taken else s) for t, s in outputs
        ]
        steps = [_single_model(fields, [stream for _, stream in inputs], [stream for _, stream in outputs])]
    members: list[Member] = [*steps]
    for tensor, s in inputs:
        marks = [Mark("name", s.span)]
        members.append(
            StatedValue(
                "input", s.name, _type(tensor, batched), defines=s.symbol, extent=tensor.extent, marks=marks
            )
        )
    for tensor, s in outputs:
        marks = [Mark("input", s.span)]
        reads = (s.name, Ref(s.symbol))
        members.append(
            StatedValue(
                "output", s.name, _type(tensor, batched), reads=reads, extent=tensor.extent, marks=marks
            )
        )
    body = Configuration(scalar_text(fields, "name"), "main", [(Segment(members), 0)], fields=fields)
    return Model("triton", "triton", [body])


def _step(step: Field) -> Step:
    def mapped(name: str) -> list[StreamEnd]:
        pairs = (
            (scalar_text(entry.children, "key"), scalar(entry.children, "value")) for entry in step.all(name)
        )
        return [_stream(value, key) for key, value in pairs if value]

    fields = step.children
    options = read_options([f for f in fields if f.name not in ("model_name", "input_map", "output_map")])
    model = scalar_text(fields, "model_name")
    return Step(
        "",
        model,
        step.extent,
        mapped("input_map"),
        mapped("output_map"),
        options,
        name_marks(fields, "", "model_name"),
        forbids_unread=True,
        op_field="model_name",
    )


def _single_model(fields: Sequence[Field], reads: list[StreamEnd], writes: list[StreamEnd]) -> Step:
    op_field = "platform" if scalar(fields, "platform") else "backend"
    options = read_options(
        [field for field in fields if field.name not in ("name", op_field, "input", "output")]
    )
    extent = Span(fields[0].name_span.start, fields[-1].span.end)
    op = scalar_text(fields, op_field) or "model"
    return Step(
        scalar_text(fields, "name"), op, extent, reads, writes, options, name_marks(fields, "name", op_field)
    )


def _tensors(fields: Sequence[Field], name: str) -> list[tuple[Field, StreamEnd]]:
    named = ((tensor, scalar(tensor.children, "name")) for tensor in select(fields, name))
    return [(tensor, _stream(string, "")) for tensor, string in named if string]


def _stream(string: Field, formal: str) -> StreamEnd:
    name = string_value(string)
    return StreamEnd(name, name, name, formal, string.content)


def _type(tensor: Field, batched: bool) -> ValueType:
    written = scalar_text(tensor.children, "data_type")
    dtype = written.removeprefix("TYPE_").lower() if written.startswith("TYPE_") else None
    dims = [_dim(field) for field in tensor.children if field.name == "dims" and field.kind != "missing"]
    batch = ["batch"] if batched else []
    return ValueType(_RENAMED_DTYPES.get(dtype or "", dtype), (*batch, *dims) if dims else None)


def _dim(field: Field) -> Dim:
    size = parse_integer(field.text)
    return size if size is not None and size >= 0 else None
