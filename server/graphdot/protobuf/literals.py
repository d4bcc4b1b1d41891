"""Values in protobuf's notation, for a dialect whose text has no schema."""

import math
from collections.abc import Iterable, Iterator

from graphdot.ir.attributes import Scalar
from graphdot.ir.elements import as_float32
from graphdot.protobuf.tokens import escape, parse_float, parse_integer
from graphdot.protobuf.tree import Field


def block(name: str, lines: Iterable[str]) -> Iterator[str]:
    yield f"{name} {{"
    yield from (f"  {line}" for line in lines)
    yield "}"


def listed(values: Iterable[Scalar]) -> str:
    return f"[{', '.join(map(literal, values))}]"


def literal(value: Scalar) -> str:
    if isinstance(value, str):
        return f'"{escape(value)}"'
    if isinstance(value, float) and math.isfinite(value):
        return f"{value:.9g}" if value == as_float32(value) else repr(value)
    return str(value).lower()


def real(field: Field) -> float:
    """The reverse of `literal`: nine digits that a 32-bit float gives stand for that float."""
    number = parse_float(field.text) or 0.0
    return as_float32(number) if f"{as_float32(number):.9g}" == field.text else number


def integers(field: Field, name: str) -> list[int]:
    numbers = (parse_integer(word.text) for word in field.all(name, "word"))
    return [number for number in numbers if number is not None and abs(number) < 2**63]
