"""The signatures of ONNX's and ONNX Runtime's ops at each opset, from the shipped tables."""

import functools
import json
import re
from importlib.resources import files
from typing import TypedDict

from graphdot.dialects.onnx.schema import message_type
from graphdot.dialects.onnx.values import attribute_kind, numpy_name, read_attribute
from graphdot.ir.signature import AttributeSpec, OpSignature, Parameter


class _Entry(TypedDict):
    """One version of one op, as scripts/generate_data.py writes it."""

    domain: str
    name: str
    since: int
    deprecated: bool
    closed: bool
    # Each with its name, its type or type variable, and "single", "optional" or "variadic".
    inputs: list[tuple[str, str, str]]
    outputs: list[tuple[str, str, str]]
    input_range: tuple[int, int]
    # Each with its type's number, whether it is required, and its default as a message in hexadecimal.
    attributes: dict[str, tuple[int, bool, str]]
    constraints: dict[str, str]


def canonical_domain(domain: str) -> str:
    return "" if domain == "ai.onnx" else domain


def op_names(domain: str, opset: int | None) -> list[str]:
    """The ops that a model with this opset can use."""
    selected = (_selected(domain, name, opset) for own, name in _table() if own == domain)
    return [entry["name"] for entry in selected if entry and not entry["deprecated"]]


@functools.lru_cache(maxsize=4096)
def find_signature(domain: str, op: str, opset: int | None) -> OpSignature | None:
    """The version of an op that `opset` selects; without one, the newest."""
    entry = _selected(domain, op, opset)
    return _signature(entry) if entry else None


def removed_in(domain: str, op: str, opset: int | None) -> int | None:
    """The opset that removed an op, if `opset` is that one or later and has not brought the op back."""
    entry = _selected(domain, op, opset)
    return entry["since"] if entry and entry["deprecated"] and opset is not None else None


def first_opset(domain: str, op: str) -> int | None:
    return next((entry["since"] for entry in _table().get((domain, op), ())), None)


@functools.cache
def newest_opset(domain: str) -> int:
    return max((versions[-1]["since"] for (own, _), versions in _table().items() if own == domain), default=0)


def _selected(domain: str, op: str, opset: int | None) -> _Entry | None:
    versions = reversed(_table().get((domain, op), ()))
    return next((entry for entry in versions if opset is None or entry["since"] <= opset), None)


@functools.cache
def _table() -> dict[tuple[str, str], list[_Entry]]:
    """Each op's versions, oldest first. Where both tables have a version, the runtime's is selected."""
    entries: list[_Entry] = []
    for name in ("ops.json", "runtime_ops.json"):
        entries += json.loads(files(__package__).joinpath(name).read_bytes())
    table: dict[tuple[str, str], list[_Entry]] = {}
    for entry in sorted(entries, key=lambda entry: (entry["name"], entry["since"])):
        table.setdefault((entry["domain"], entry["name"]), []).append(entry)
    return table


def _signature(entry: _Entry) -> OpSignature:
    constraints = {
        name: tuple(map(_type_name, types.split())) for name, types in entry["constraints"].items()
    }

    def parameter(name: str, of_type: str, option: str) -> Parameter:
        dtype, variable = (None, of_type) if of_type in constraints else (_type_name(of_type), "")
        return Parameter(name, dtype, variable, optional=option == "optional", variadic=option == "variadic")

    fewest, most = entry["input_range"]
    return OpSignature(
        entry["name"],
        tuple(parameter(*formal) for formal in entry["inputs"]),
        tuple(parameter(*formal) for formal in entry["outputs"]),
        {name: _attribute(name, *spec) for name, spec in entry["attributes"].items()},
        constraints,
        entry["domain"],
        entry["since"],
        (fewest, most),
        closed=entry["closed"],
    )


def _attribute(name: str, type_number: int, required: bool, default_hex: str) -> AttributeSpec:
    default = read_attribute(message_type("onnx.AttributeProto").new.FromString(bytes.fromhex(default_hex)))
    return AttributeSpec(
        name, attribute_kind(type_number), required, None if default.kind == "none" else default
    )


def _type_name(text: str) -> str:
    """`seq(float32)` for `seq(tensor(float))`."""
    return re.sub(r"\btensor\((\w+)\)", lambda match: numpy_name(match[1]), text)
