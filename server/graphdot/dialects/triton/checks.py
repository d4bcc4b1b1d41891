"""The rules by which Triton refuses to load a model, as far as its own configuration can show them."""

import re
from collections.abc import Iterator, Sequence

from graphdot.cancel import CancelToken
from graphdot.dialects.triton.reader import Configuration
from graphdot.ir.graph import Graph, Model
from graphdot.ir.problems import Problem, Severity, problem_at
from graphdot.protobuf.schemaless import scalar, scalar_text
from graphdot.protobuf.tokens import parse_integer
from graphdot.protobuf.tree import Field, select, walk
from graphdot.text.span import Span
from graphdot.text.wording import quoted

_ENSEMBLE = "ensemble"
_NOT_IN_AN_ENSEMBLE = (
    "instance_group",
    "optimization",
    "model_warmup",
    "dynamic_batching",
    "sequence_batching",
)
_TENSORRT_ONLY = ("is_shape_tensor", "is_non_linear_format_io")
_MESSAGES = ("input", "output", "ensemble_scheduling", "step", "input_map", "output_map")
_TRUE = ("true", "True", "t", "1")
_ANY_SIZE = -1

# Where a rule is broken, and how.
Breach = tuple[Span, str]


def check_configuration(model: Model, cancel: CancelToken) -> Iterator[Problem]:
    graph = model.main
    assert isinstance(graph.body, Configuration)
    fields = graph.body.fields
    schedules = select(fields, "ensemble_scheduling")
    steps = [step for schedule in schedules for step in schedule.all("step")]
    tensors = [*select(fields, "input"), *select(fields, "output")]
    breaches = [*_check_batch_size(fields), *(breach for t in tensors for breach in _check_dims(t))]
    if schedules:
        breaches += _check_ensemble_settings(fields, tensors)
        breaches += _check_own_name(fields, steps)
    if not _has_templated_fields(model, fields):
        omissions = list(_check_completeness(fields, schedules, steps, tensors))
        breaches += omissions
        if schedules and not omissions:
            yield from _check_data_flow(graph, steps)
    for span, message in breaches:
        yield _problem(graph, span, message)


def _problem(graph: Graph, span: Span, message: str, severity: Severity = "error") -> Problem:
    found = graph.model.member_at(span.start)
    return Problem("bad-config", severity, message, span, graph, found and found[1])


def _has_templated_fields(model: Model, fields: Sequence[Field]) -> bool:
    """Whether a `${…}` stands for whole fields or messages, which may be those that seem to be missing."""
    in_values = sum(field.text.count("${") for field in walk(fields) if field.name not in _MESSAGES)
    return re.sub(r"#[^\r\n]*", "", str(model.text)).count("${") > in_values


def _check_batch_size(fields: Sequence[Field]) -> Iterator[Breach]:
    size = scalar(fields, "max_batch_size")
    if size and (parse_integer(size.text) or 0) < 0:
        yield size.span, "'max_batch_size' cannot be negative; 0 turns batching off"


def _check_dims(tensor: Field) -> Iterator[Breach]:
    dims = tensor.all("dims", "word")
    reshape = tensor.last("reshape")
    shape = reshape.all("shape", "word") if reshape else []
    sizes = {field: parse_integer(field.text) for field in (*dims, *shape)}
    bad = [field for field, size in sizes.items() if size is not None and size < 1 and size != _ANY_SIZE]
    for field in bad:
        yield field.span, f"a dimension must be at least 1, or {_ANY_SIZE} for any size"
    templated = any(f.kind == "template" for f in walk(tensor.children) if f.name in ("dims", "shape"))
    if bad or templated or not dims or None in sizes.values():
        return
    layout = scalar(tensor.children, "format")
    if layout and layout.text in ("FORMAT_NHWC", "FORMAT_NCHW") and len(dims) != 3:
        yield layout.span, f"{layout.text} needs 3 dims, but this input has {len(dims)}"
    before, after = ([sizes[field] or 0 for field in side] for side in (dims, shape))
    if reshape and _fixed_runs(before) != _fixed_runs(after):
        yield reshape.name_span, f"dims {before} cannot be reshaped to {after}: their sizes differ"


def _fixed_runs(sizes: Sequence[int]) -> list[int]:
    """The number of elements before, between and after the free dimensions. A reshape must keep each."""
    runs = [1]
    for size in sizes:
        if size == _ANY_SIZE:
            runs.append(1)
        else:
            runs[-1] *= size
    return runs


def _check_ensemble_settings(fields: Sequence[Field], tensors: Sequence[Field]) -> Iterator[Breach]:
    platform = scalar(fields, "platform")
    backend = scalar(fields, "backend")
    if platform and platform.text != _ENSEMBLE and "$" not in platform.text:
        yield platform.content, f"a model with ensemble_scheduling must have the platform '{_ENSEMBLE}'"
    if backend and backend.text and "$" not in backend.text:
        yield backend.name_span, f"an ensemble has no backend, only the platform '{_ENSEMBLE}'"
    for name in _NOT_IN_AN_ENSEMBLE:
        for field in select(fields, name)[:1]:
            yield field.name_span, f"an ensemble cannot have '{name}'; set it in the models of its steps"
    batched = scalar_text(fields, "max_batch_size") not in ("", "0")
    for field in (field for tensor in tensors for field in tensor.children):
        if field.name in _TENSORRT_ONLY and field.text in _TRUE:
            yield field.name_span, f"'{field.name}' is only for TensorRT models"
        elif field.name == "reshape" and not batched and not _has(field, "shape"):
            yield field.name_span, "without batching, a tensor cannot be reshaped to a scalar"


def _check_own_name(fields: Sequence[Field], steps: Sequence[Field]) -> Iterator[Breach]:
    own = scalar_text(fields, "name")
    for step in steps:
        called = scalar(step.children, "model_name")
        if own and called and called.text == own and not _has(step, "model_namespace"):
            yield called.content, "an ensemble cannot be one of its own steps"


def _check_completeness(
    fields: Sequence[Field], schedules: Sequence[Field], steps: Sequence[Field], tensors: Sequence[Field]
) -> Iterator[Breach]:
    """A backend may fill in what a single model's configuration leaves out. An ensemble has none."""
    platform = scalar(fields, "platform")
    if not schedules:
        if platform and platform.text == _ENSEMBLE:
            yield platform.content, "an ensemble needs 'ensemble_scheduling'"
        return
    if not platform and not scalar_text(fields, "backend"):
        yield schedules[0].name_span, f'a model with ensemble_scheduling needs platform: "{_ENSEMBLE}"'
    if not steps:
        yield schedules[0].name_span, "an ensemble needs at least one 'step'"
    for step in steps:
        yield from _lacks(step, "model_name", ("input_map", "output_map"))
    for tensor in tensors:
        yield from _lacks(tensor, "name", ("name", "data_type", "dims"))


def _lacks(message: Field, name_field: str, required: Sequence[str]) -> Iterator[Breach]:
    name = scalar(message.children, name_field)
    span = name.content if name else Span(message.span.start, message.span.start + 1)
    if missing := [quoted(field) for field in required if not _has(message, field)]:
        yield span, f"this {message.name} of an ensemble needs {' and '.join(missing)}"


def _has(message: Field, name: str) -> bool:
    """Protobuf takes an empty list, an empty string and an enum's first value as not given."""
    given = (field for field in message.children if field.name == name and field.kind != "missing")
    return any(field.kind == "message" or field.text not in ("", "TYPE_INVALID") for field in given)


def _check_data_flow(graph: Graph, steps: Sequence[Field]) -> Iterator[Problem]:
    names = [name for member in (*graph.nodes, *graph.declared) for name in (*member.defines, *member.inputs)]
    # A misspelt name leaves the right one unused, and has its own error. A template may be any name.
    if graph.body.captured or any("$" in name for name in names):
        return
    read = {name for node in graph.nodes for name in node.inputs}
    for member in graph.inputs:
        if member.name not in read:
            yield problem_at(graph, member, "bad-config", f"no step reads the input {quoted(member.name)}")
    outputs = {member.name for member in graph.outputs}
    replaced = [
        entry for step in steps for side in ("input_map", "output_map") for entry in _replaced(step, side)
    ]
    entries = (entry for step in steps for entry in step.all("input_map") if entry not in replaced)
    needed = outputs | {scalar_text(entry.children, "value") for entry in entries}
    dropped = set()
    for entry in replaced:
        key, name = _key_and_value(entry)
        dropped.add(name)
        message = f"the key {quoted(key)} comes again in this {entry.name}, so Triton drops this entry"
        harmless = (name in needed) == (entry.name == "input_map")
        yield _problem(graph, entry.content, message, "warning" if harmless else "error")
    for node in graph.nodes:
        for port, name in enumerate(node.defines):
            if name not in needed and name not in dropped:
                message = f"{quoted(name)} is neither read by a step nor an output, which Triton refuses"
                yield problem_at(graph, node, "bad-config", message, "output", port)


def _replaced(step: Field, side: str) -> list[Field]:
    """The entries of a map that a later one with the same key and another value replaces."""
    pairs = {entry: _key_and_value(entry) for entry in step.all(side)}
    last = dict(pairs.values())
    return [entry for entry, (key, value) in pairs.items() if last[key] != value]


def _key_and_value(entry: Field) -> tuple[str, str]:
    return scalar_text(entry.children, "key"), scalar_text(entry.children, "value")
