"""The signatures of ONNX's ops at each opset, from the shipped table."""

import functools
import json
import re
from importlib.resources import files
from typing import Any

from graphdot.ir.signature import AttributeSpec, OpSignature, Parameter
from graphdot.ops.onnx.values import attribute_kind, numpy_name, read_attribute
from graphdot.syntax.schema import message_type


def canonical_domain(domain: str) -> str:
    return "" if domain == "ai.onnx" else domain


def op_names(domain: str, opset: int | None) -> list[str]:
    return [name for own, name in _table() if own == domain and find_signature(domain, name, opset)]


@functools.lru_cache(maxsize=4096)
def find_signature(domain: str, op: str, opset: int | None) -> OpSignature | None:
    """The version of an op that `opset` selects; without one, the newest."""
    versions = [entry for entry in _table().get((domain, op), ()) if opset is None or entry["since"] <= opset]
    return _signature(versions[-1]) if versions else None


def first_opset(domain: str, op: str) -> int | None:
    return next((entry["since"] for entry in _table().get((domain, op), ())), None)


@functools.cache
def newest_opset(domain: str) -> int:
    return max((versions[-1]["since"] for (own, _), versions in _table().items() if own == domain), default=0)


@functools.cache
def _table() -> dict[tuple[str, str], list[dict[str, Any]]]:
    table: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for entry in json.loads(files(__package__).joinpath("ops.json").read_bytes()):
        table.setdefault((entry["domain"], entry["name"]), []).append(entry)
    return table


def _signature(entry: dict[str, Any]) -> OpSignature:
    constraints = {
        name: tuple(map(_type_name, types.split())) for name, types in entry["constraints"].items()
    }

    def parameter(name: str, of_type: str, option: str) -> Parameter:
        dtype, variable = (None, of_type) if of_type in constraints else (_type_name(of_type), "")
        return Parameter(name, dtype, variable, optional=option == "optional", variadic=option == "variadic")

    return OpSignature(
        entry["name"],
        tuple(parameter(*formal) for formal in entry["inputs"]),
        tuple(parameter(*formal) for formal in entry["outputs"]),
        {name: _attribute(name, *spec) for name, spec in entry["attributes"].items()},
        constraints,
        entry["domain"],
        entry["since"],
        tuple(entry["input_range"]),
        # The one op whose schema lets other attributes pass.
        closed=entry["name"] != "LayerNormalization",
    )


def _attribute(name: str, type_number: int, required: bool, default_hex: str) -> AttributeSpec:
    default = read_attribute(message_type("onnx.AttributeProto").new.FromString(bytes.fromhex(default_hex)))
    return AttributeSpec(
        name, attribute_kind(type_number), required, None if default.kind == "none" else default
    )


def _type_name(text: str) -> str:
    """`seq(float32)` for `seq(tensor(float))`."""
    return re.sub(r"\btensor\((\w+)\)", lambda match: numpy_name(match[1]), text)
