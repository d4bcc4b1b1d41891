"""The edits that a user can ask for, as the command line, Python and the protocol all spell them."""

import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from graphdot.errors import InvalidOption
from graphdot.ir.types import Dim, Shape
from graphdot.text.wording import quoted

# Each edit's operands, and what it does.
KINDS = {
    "rename": (("OLD", "NEW"), "rename a tensor or a node, and every use"),
    "set-shape": (("NAME", "DIMS"), "change an input's shape, as to batch,3,224,224, and all that follows"),
    "set-attr": (("NODE", "ATTR", "VALUE"), "set an attribute to a JSON value; null removes it"),
    "remove": (("NODE",), "remove a node, and wire its first input to its readers"),
    "add-output": (("TENSOR",), "make a tensor an output"),
    "drop-output": (("TENSOR",), "drop an output, and what only it needed"),
    "from-text": (("TEXT",), "take the graph from an edited copy of `graphdot text FILE`"),
}
_OPEN = ("?", "-1", "None")
_LARGEST_SIZE = 2**63 - 1


class Step(NamedTuple):
    kind: str
    # A shape and an attribute's value are as such, and all else is a string.
    operands: tuple[Any, ...]


def read_steps(edits: object) -> list[Step]:
    """From lists such as `["rename", "x", "image"]`."""
    if not isinstance(edits, list | tuple) or not all(isinstance(e, list | tuple) and e for e in edits):
        raise InvalidOption('the edits must be a list of lists, such as [("rename", "x", "image")]')
    return [_read_step(str(kind).replace("_", "-"), operands) for kind, *operands in edits]


def _read_step(kind: str, operands: Sequence[Any]) -> Step:
    if kind not in KINDS:
        raise InvalidOption(f"unknown edit {quoted(kind)}; choose from {', '.join(KINDS)}")
    names = KINDS[kind][0]
    if len(operands) != len(names):
        raise InvalidOption(f"{kind} takes {' '.join(names)}")
    return Step(kind, tuple(_operand(kind, name, given) for name, given in zip(names, operands, strict=True)))


def _operand(kind: str, name: str, given: Any) -> object:
    if name == "DIMS":
        return _shape(given)
    if name == "VALUE":
        return _plain(given)
    given = os.fspath(given) if isinstance(given, os.PathLike) else given
    if not isinstance(given, str):
        raise InvalidOption(f"{kind} takes a string as {name}")
    return given


def _plain(value: Any) -> object:
    """Python's tuples and NumPy's values pass as JSON's."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if not isinstance(value, bool | int | float | str | None):
        raise InvalidOption(f"an attribute cannot hold a {type(value).__name__}")
    return value


def _shape(given: object) -> Shape:
    """`batch,3,224`, `1x3x224`, or a list. `?` is a size without a name, and `scalar` has no sizes."""
    items = given
    if isinstance(given, str):
        text = given.strip().removeprefix("[").removesuffix("]")
        text = text[1:-1] if re.fullmatch(r"\([^()]*\)", text) else text
        separator = "x" if re.fullmatch(r"([\d?]+x)+[\d?]+", text) else r"[,×](?![^(]*\))"
        items = [] if given.strip() in ("scalar", "[]", "()") else re.split(separator, text)
    if not isinstance(items, list | tuple):
        raise InvalidOption(f"bad shape {given!r}: give sizes and names such as batch,3,224,224")
    return tuple(_dim(str(item).strip(), given) for item in items)


def _dim(text: str, shape: object) -> Dim:
    if text in _OPEN:
        return None
    if re.fullmatch("[0-9]{1,19}", text) and int(text) <= _LARGEST_SIZE:
        return int(text)
    if not re.fullmatch(r"(\d+\*)?[^\W\d][\w.+\-*/(), ]*", text):
        raise InvalidOption(f"bad shape {shape!r}: give sizes and names such as batch,3,224,224")
    return text
