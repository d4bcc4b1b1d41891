"""TensorFlow Lite's FlatBuffer schema, from the shipped table."""

import json
from collections.abc import Mapping
from importlib.resources import files
from typing import NamedTuple

# The `struct` code of each scalar type.
SCALARS = {
    "bool": "?",
    "int8": "b",
    "uint8": "B",
    "int16": "h",
    "uint16": "H",
    "int32": "i",
    "uint32": "I",
    "int64": "q",
    "uint64": "Q",
    "float32": "f",
    "float64": "d",
}


class FieldSpec(NamedTuple):
    name: str
    slot: int
    # A scalar type, `string`, a table's name, `[ITEM]` for a vector, or `union NAME`.
    type: str
    default: float


_SCHEMA = json.loads(files(__package__).joinpath("schema.json").read_bytes())

TABLES: Mapping[str, Mapping[str, FieldSpec]] = {
    table: {entry[0]: FieldSpec(*entry) for entry in entries} for table, entries in _SCHEMA["tables"].items()
}
# A union is an enum of its tables' names.
ENUMS: Mapping[str, Mapping[int, str]] = {
    enum: {int(number): name for number, name in members.items()}
    for enum, members in _SCHEMA["enums"].items()
}


def dtype_name(tensor_type: int) -> str | None:
    """NumPy's name for a `TensorType`."""
    name = ENUMS["TensorType"].get(tensor_type)
    return name.lower() if name else None
