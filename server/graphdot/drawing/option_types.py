"""What kinds of value an option takes, and the checks on them."""

import os
import re
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

OptionType = Literal["choice", "boolean", "integer", "number", "string", "list", "map"]


class Option(NamedTuple):
    type: OptionType
    description: str
    choices: tuple[str, ...] = ()
    # Those that it affects; empty for all.
    styles: tuple[str, ...] = ()
    # Raises ValueError, saying what was expected, for a value of the right type that will not do.
    check: Callable[[Any], object] | None = None
    takes_callable: bool = False
    # Whether a list of values may stand in place of one. Either becomes a tuple.
    repeats: bool = False
    # Whether what a JSON file would give may stand in place of its path.
    takes_mapping: bool = False


def converted(option: Option, value: Any) -> Any:
    if (option.takes_callable and callable(value)) or (option.takes_mapping and isinstance(value, Mapping)):
        return value
    if option.repeats:
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(converted(option._replace(repeats=False), item) for item in items if item != "")
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    match option.type:
        case "choice" if not (isinstance(value, str) and value in option.choices):
            raise ValueError(f"one of {', '.join(option.choices)}")
        case "boolean" if not isinstance(value, bool):
            raise ValueError("true or false")
        case "integer" if not (is_number and isinstance(value, int)):
            raise ValueError("a whole number")
        case "number" if not is_number:
            raise ValueError("a number")
        case "string":
            value = value.pattern if isinstance(value, re.Pattern) else value
            value = str(value) if is_number or isinstance(value, os.PathLike) else value
            if not isinstance(value, str):
                raise ValueError("a string")
        case "list":
            if not isinstance(value, list | tuple | set) or not all(isinstance(item, str) for item in value):
                raise ValueError("a list of strings")
            value = tuple(sorted(set(value)))
        case "map":
            if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
                raise ValueError("a mapping from names")
            value = dict(value)
    if option.check:
        option.check(value)
    return value


def matching(pattern: str, expected: str) -> Callable[[Any], None]:
    def check(value: Any) -> None:
        if not isinstance(value, str) or not re.fullmatch(pattern, value, re.ASCII):
            raise ValueError(expected)

    return check


def between(low: float, high: float) -> Callable[[float], None]:
    def check(value: float) -> None:
        if not low <= value <= high:
            raise ValueError(f"a number from {low:g} to {high:g}")

    return check


def regular_expression(expected: str) -> Callable[[str], None]:
    def check(value: str) -> None:
        try:
            re.compile(value)
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"{expected} ({error})") from None

    return check
