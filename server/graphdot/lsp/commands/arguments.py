"""The arguments that commands share, and how any is read from JSON. docs/protocol.md describes the fields."""

from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from types import NoneType, UnionType
from typing import TypeVar, get_args, get_origin

from graphdot.drawing.options import RenderOptions, camel_case
from graphdot.errors import InvalidOption
from graphdot.lsp.convert import path_of

T = TypeVar("T")

_JSON_TYPES = {
    str: "a string",
    int: "a whole number",
    float: "a number",
    dict: "an object",
    list: "a list",
    bool: "true or false",
}


def _default_options() -> RenderOptions:
    return RenderOptions.from_json({})


@dataclass(frozen=True, kw_only=True)
class NoArgument:
    pass


@dataclass(frozen=True, kw_only=True)
class FileArgument:
    uri: str


@dataclass(frozen=True, kw_only=True)
class ViewArgument(FileArgument):
    options: RenderOptions = field(default_factory=_default_options)


@dataclass(frozen=True, kw_only=True)
class RenderArgument(ViewArgument):
    format: str = "dot"
    preview: str = ""
    ahead: bool = False
    target: Path | None = None
    force: bool = False


@dataclass(frozen=True, kw_only=True)
class PinArgument(FileArgument):
    input_shapes: dict[str, str] = field(default_factory=dict)
    dims: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Position:
    line: int
    character: int


@dataclass(frozen=True, kw_only=True)
class DescribeArgument(ViewArgument):
    key: str | None = None
    position: Position | None = None


@dataclass(frozen=True, kw_only=True)
class SearchArgument(FileArgument):
    query: str
    limit: int = 100
    options: RenderOptions | None = None


@dataclass(frozen=True, kw_only=True)
class KeyArgument(FileArgument):
    key: str


@dataclass(frozen=True, kw_only=True)
class ActionArgument(FileArgument):
    version: int
    title: str
    start: int
    end: int


def read_argument(of_type: type[T], given: Mapping[str, object]) -> T:
    """Raises `InvalidOption`, naming the field. A null is a field left out, and unknown fields pass."""
    values = {}
    for declared in fields(of_type):  # type: ignore[arg-type]
        name = camel_case(declared.name.rstrip("_"))
        is_required = declared.default is MISSING and declared.default_factory is MISSING
        if is_required or given.get(name) is not None:
            values[declared.name] = _read(name, declared.type, given.get(name))
    return of_type(**values)


def _read(name: str, of_type: object, value: object) -> object:
    if isinstance(of_type, UnionType):
        (of_type,) = (choice for choice in get_args(of_type) if choice is not NoneType)
    if of_type is RenderOptions:
        return RenderOptions.from_json(_expect(name, dict, value))
    if of_type is Position:
        return read_argument(Position, _expect(name, dict, value))
    if of_type is Path:
        path = path_of(_expect(name, str, value))
        if path is None:
            raise InvalidOption(f"{name!r} must be the URI of a file on disk")
        return path
    if of_type is int and _expect(name, int, value) < 0:
        # Each is a count, a place or a seed.
        raise InvalidOption(f"{name!r} must be 0 or more, and is {value}")
    if of_type == list[str] and not all(isinstance(item, str) for item in _expect(name, list, value)):
        raise InvalidOption(f"{name!r} must be a list of strings")
    return _expect(name, get_origin(of_type) or of_type, value)  # type: ignore[arg-type]


def _expect(name: str, of_type: type[T], value: object) -> T:
    # Lua cannot tell an empty object from an empty list.
    if value == [] and of_type is dict:
        value = {}
    if type(value) is int and of_type is float:
        # Through its text, a number that is too large for a float becomes infinite.
        value = float(str(value))
    if not isinstance(value, of_type) or (of_type is int and isinstance(value, bool)):
        raise InvalidOption(f"{name!r} must be {_JSON_TYPES[of_type]}")
    return value
