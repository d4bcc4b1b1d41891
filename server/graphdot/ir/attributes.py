"""Attributes and constant tensors, and how each reads to a person."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from graphdot.ir.types import ValueType, format_shape
from graphdot.text.wording import cut, printable

Scalar = bool | int | float | complex | str
# What JSON can hold, but for complex numbers and floats that are not finite.
Plain: TypeAlias = "Scalar | list[Plain] | dict[str, Plain] | None"

_SHOWN_ITEMS = 8


class Payload(NamedTuple):
    """Where the contents of a tensor that was not loaded lie.

    With a `location`, they are bytes of that file, which is relative to the model's folder. Without,
    they are bytes of a binary model, or characters of a text counted from the origin of the member that
    holds the tensor. `field` is the dialect's name for them. A `length` of -1 means to the end.
    """

    offset: int
    length: int
    field: str = ""
    location: str = ""
    # Where `offset` counts within a part of the file, such as an archive's member, the name of that.
    part: str = ""


class Compression(NamedTuple):
    # Such as `int4`, or `sparse 3-bit palette`.
    way: str
    # In the file, with any scales, palettes and masks.
    bytes: int


@dataclass(frozen=True)
class Tensor:
    """A constant. A weight is only a type and a `payload`."""

    type: ValueType
    payload: Payload | None = None
    sparse: bool = False
    decode: Callable[[], tuple[Scalar, ...] | None] | None = field(default=None, compare=False, repr=False)
    # What it was read from, in a form that only its dialect knows.
    stored: Any = field(default=None, compare=False, repr=False)
    # Set where `type` is that of the values which are restored from the file's.
    compression: Compression | None = None

    @property
    def proto(self) -> Any:
        """The name by which programs know `stored`."""
        return self.stored

    @property
    def values(self) -> tuple[Scalar, ...] | None:
        """The first elements, flattened: all of a small tensor's. None if stripped or left on disk."""
        return self.decode() if self.decode else None

    def describe_values(self) -> str:
        values = self.values
        if values is None:
            return ""
        if self.type.shape == () and values:
            return format_scalar(values[0])
        return _format_items([format_scalar(value) for value in values[:_SHOWN_ITEMS]], self.type.size)

    def describe_type(self) -> str:
        way = f", as {self.compression.way}" if self.compression else ""
        return ("sparse " if self.sparse else "") + self.type.describe() + way

    def describe(self) -> str:
        summary = self.describe_type()
        if values := self.describe_values():
            return f"{summary} = {values}"
        if self.payload and self.payload.location:
            return f"{summary}, in {self.payload.location}"
        size = self.type.size
        return summary if size is None else f"{summary} ({size:,} values)"


class FunctionRef(NamedTuple):
    name: str
    attributes: "Mapping[str, Attribute]"


class Attribute(NamedTuple):
    """A value and its kind.

    | kind | value |
    |---|---|
    | `int`, `float`, `bool`, `string` | the Python value |
    | `type` | a dtype's name |
    | `shape` | a `Shape`, or None for an unknown rank |
    | `tensor` | a `Tensor` |
    | `valuetype` | a `ValueType` |
    | `function` | a `FunctionRef` |
    | `graph` | the subgraph's name; `Graph.subgraphs_of` gives the graph |
    | `reference` | the name of the enclosing function's attribute that stands here |
    | `text` | source text that has no finer kind |
    | `list(KIND)` | a tuple of those; an empty list of no stated kind is just `list` |
    | `none` | None |
    """

    kind: str
    value: Any

    @property
    def is_list(self) -> bool:
        return self.kind.startswith("list")

    @property
    def items(self) -> tuple[Any, ...]:
        """The values of a list, or else the one value."""
        return self.value if self.is_list else (self.value,)

    @property
    def plain(self) -> Plain:
        """The value as numbers, strings, lists and dicts. docs/python.md says how each kind looks."""
        if self.is_list:
            return [_plain(item_kind(self.kind), item) for item in self.value]
        return _plain(self.kind, self.value)

    def describe(self, limit: int = 200) -> str:
        """One line of at most `limit` characters."""
        if self.is_list:
            kind = item_kind(self.kind)
            text = _format_items([_format(kind, item) for item in self.value[:_SHOWN_ITEMS]], len(self.value))
        else:
            text = _format(self.kind, self.value[:limit] if self.kind in ("string", "text") else self.value)
        return cut(text, limit)


def item_kind(kind: str) -> str:
    """`int` for both `int` and `list(int)`."""
    return kind.removeprefix("list(").removesuffix(")")


def format_scalar(value: Scalar) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float | complex):
        return f"{value:.7g}"
    if isinstance(value, str):
        return '"' + printable(value[:200]) + ('…"' if len(value) > 200 else '"')
    return str(value)


def _plain(kind: str, value: Any) -> Plain:
    match kind:
        case "shape":
            return None if value is None else list(value)
        case "valuetype":
            return _plain_type(value)
        case "tensor":
            values = value.values
            is_whole = values is not None and len(values) >= (value.type.size or 0)
            return {
                **_plain_type(value.type),
                "values": list(values[: value.type.size]) if is_whole else None,
            }
        case "function":
            attributes = {name: attribute.plain for name, attribute in value.attributes.items()}
            return {"function": value.name, "attributes": attributes}
        case "graph" | "reference":
            return {kind: value}
    plain: Plain = value
    return plain


def _plain_type(of_type: ValueType) -> dict[str, Plain]:
    element = {"element": _plain_type(of_type.element)} if of_type.element else {}
    return {"dtype": of_type.dtype, "shape": _plain("shape", of_type.shape), **element}


def _format_items(shown: list[str], count: int | None) -> str:
    more = f", … {count:,} in all" if count is not None and count > len(shown) else ""
    return f"[{', '.join(shown)}{more}]"


def _format(kind: str, value: Any) -> str:
    match kind:
        case "shape":
            return format_shape(value) or "unknown rank"
        case "tensor" | "valuetype":
            return str(value.describe())
        case "function":
            return printable(value.name)
        case "graph":
            return f"graph {printable(value)}".strip()
        case "reference":
            return f"@{printable(value)}"
        case "type" | "text":
            return printable(value)
        case "none":
            return "no value"
    return format_scalar(value)
