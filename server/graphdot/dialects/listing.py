"""Writes and reads the parts of a text in protobuf's notation, for a format that has no text of its own."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from graphdot.ir.attributes import Attribute, Scalar, Tensor, item_kind
from graphdot.ir.elements import as_float32, numpy_type
from graphdot.ir.members import Mark, MarkRole
from graphdot.ir.types import Dim, Shape, ValueType
from graphdot.protobuf.build import string_value
from graphdot.protobuf.schemaless import scalar_text
from graphdot.protobuf.tokens import escape, parse_float, parse_integer
from graphdot.protobuf.tree import Field

# By the field that gives an attribute's value, which is named for its kind.
Readers = Mapping[str, Callable[[Field], object]]
READERS: Readers = {
    "int": lambda field: parse_integer(field.text) or 0,
    "float": lambda field: parse_float(field.text) or 0.0,
    "bool": lambda field: field.text == "true",
    **dict.fromkeys(("string", "type", "text"), string_value),
}


def attribute_line(message: str, name: str, attribute: Attribute) -> str:
    kind = "int" if attribute.kind == "list" else item_kind(attribute.kind)
    return line(message, name=name, **{kind: attribute.value})


def type_fields(of_type: ValueType) -> dict[str, object]:
    shape = of_type.shape and tuple(-1 if size is None else size for size in of_type.shape)
    return {"type": of_type.dtype, "shape": shape}


def shape_field(shape: Shape) -> str:
    """For a format whose free sizes have no names."""
    return f"shape: {_literal(tuple(size if isinstance(size, int) else -1 for size in shape))}"


def small_values(tensor: Tensor) -> tuple[Scalar, ...] | None:
    values = tensor.values
    if values is None or "complex" in str(tensor.type.dtype):
        return None
    if tensor.type.dtype == "float64":
        return values
    # Nine digits tell any two 32-bit floats apart.
    return tuple(float(f"{as_float32(n):.9g}") if isinstance(n, float) else n for n in values)


def line(message: str, /, **fields: object) -> str:
    """Without the fields that are None."""
    given = [f"{name}: {_literal(value)}" for name, value in fields.items() if value is not None]
    return " ".join([message, "{", *given, "}"])


def _literal(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_literal, value))}]"
    return f'"{escape(value)}"' if isinstance(value, str) else str(value).lower()


def read_attribute(argument: Field, readers: Readers = READERS) -> Attribute:
    given = [field for field in argument.children if field.name in readers]
    if not given:
        return Attribute("none", None)
    kind = given[0].name
    values = tuple(readers[kind](field) for field in given if field.name == kind and field.kind != "missing")
    if not values:
        return Attribute("list", ())
    return Attribute(f"list({kind})", values) if given[0].listed else Attribute(kind, values[0])


def read_type(field: Field) -> ValueType:
    sizes = [child for child in field.children if child.name == "shape"]
    shape = tuple(_size(size) for size in sizes if size.kind != "missing") if sizes else None
    return ValueType(text_of(field, "type") or None, shape)


def _size(field: Field) -> Dim:
    if field.kind == "string":
        return string_value(field) or None
    size = parse_integer(field.text)
    return size if size is not None and 0 <= size < 2**63 else None


def text_of(field: Field, name: str) -> str:
    return scalar_text(field.children, name)


def strings_of(field: Field, name: str) -> tuple[str, ...]:
    return tuple(map(string_value, field.all(name, "string")))


def integer_of(field: Field, name: str) -> int | None:
    word = field.last(name, "word")
    return parse_integer(word.text) if word else None


def marks_of(field: Field, name: str, role: MarkRole, key: int | str = 0) -> list[Mark]:
    string = field.last(name, "string")
    return [Mark(role, string.content, key)] if string else []


def read_values(field: Field, of_type: ValueType) -> bytes | None:
    """None if they are left out. Raises `ValueError`, saying why, if they do not fit the type."""
    import numpy as np

    if not any(child.name == "values" for child in field.children) or numpy_type(of_type.dtype) is None:
        return None
    read = parse_float if "float" in str(of_type.dtype) else parse_integer
    words = [word.text for word in field.all("values", "word")]
    numbers = [word == "true" if of_type.dtype == "bool" else read(word) for word in words]
    if len(numbers) != of_type.size:
        raise ValueError(f"it has {len(numbers):,} values, which do not fit its shape")
    with suppress(TypeError, ValueError, OverflowError), np.errstate(over="ignore"):
        if None not in numbers:
            return np.array(numbers, numpy_type(of_type.dtype)).tobytes()
    raise ValueError(f"not all its values are of type {of_type.dtype}")
