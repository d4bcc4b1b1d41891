"""Every render option. The fields of one class drive JSON, Python, the command line and toolbars."""

# ruff: noqa: RUF009 - `_option` gives a dataclass field

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, TypedDict

from graphdot.drawing.edge import Edge
from graphdot.drawing.measures import EDGE_COSTS, EDGE_LABELS, NODE_COSTS, NODE_LABELS
from graphdot.drawing.option_types import Option, OptionType, between, converted, matching, regular_expression
from graphdot.drawing.themes import THEMES
from graphdot.errors import InvalidOption
from graphdot.inference.pins import Pins
from graphdot.ir.members import Node
from graphdot.text.spelling import closest
from graphdot.view.request import PLANS, NodeFilter


def _option(default: Any, type: OptionType, description: str, *choices: str, **details: Any) -> Any:
    metadata = {"option": Option(type, description, choices, **details)}
    if type == "map":
        return field(default_factory=dict, metadata=metadata, hash=False)
    return field(default=default, metadata=metadata)


def _tensors_option(default: Any, type: OptionType, description: str, *choices: str, **details: Any) -> Any:
    return _option(default, type, description, *choices, styles=("tensors",), **details)


def _check_node_cost(value: str) -> None:
    if value not in NODE_COSTS and not value.lower().endswith(".json") and not os.path.isfile(value):
        raise ValueError(f"{', '.join(NODE_COSTS)} or the path of a JSON file")


_check_color = matching(r"#[0-9a-fA-F]{6}([0-9a-fA-F]{2})?|[a-zA-Z]+[0-9]*", "a colour's name or #rrggbb")
_check_inches = matching(r"\d*\.?\d+(,\d*\.?\d+)?!?", "inches, as 7 or 7,10")
_INCHES = between(0, 100)


@dataclass(frozen=True)
class RenderOptions:
    """Make one with `from_json` or `from_python`, which check the values."""

    style: str = _option("default", "choice", "The kind of picture.", *PLANS)
    rankdir: str | None = _option(
        None, "choice", "The direction of flow: TB, or BT for devices.", "TB", "LR", "BT", "RL"
    )
    collapse: str | None = _option(
        None,
        "string",
        "Which groups are closed: auto, all, none, or those whose path a regular expression finds.",
        check=regular_expression("auto, all, none or a regular expression"),
    )
    levels: int | None = _option(
        None, "integer", "Open just so many levels of groups.", check=between(0, math.inf)
    )
    graph: str = _option("", "string", "The function, subgraph or signature to draw.")
    shapes: str = _option(
        "wait",
        "choice",
        "Draw the shapes known now, wait for inference, or draw none.",
        "ready",
        "wait",
        "off",
    )
    input_shapes: Mapping[str, str | Sequence[int | str | None]] = _option(
        None, "map", "Shapes to assume for inputs, by name."
    )
    dims: Mapping[str, int] = _option(None, "map", "Sizes to assume for symbolic dimensions, by name.")
    theme: str = _option("light", "choice", "The colours.", *THEMES)
    color_by: str = _option(
        "category",
        "choice",
        "What an op's colour says: its kind, its device, or a cost or node data as a heat map.",
        *("category", "device", "flops", "parameters", "bytes", "data"),
        styles=("default",),
    )
    fold_shapes: bool = _option(
        True, "boolean", "Fold shape arithmetic into the op that uses it.", styles=("default",)
    )
    open: tuple[str, ...] = _option((), "list", "Names or keys of groups to open, whatever collapse says.")
    closed: tuple[str, ...] = _option((), "list", "Names or keys of groups to close, whatever else is asked.")
    reveal: tuple[str, ...] = _option((), "list", "Keys of nodes that must be boxes of their own.")
    focus: tuple[str, ...] | None = _option(
        None,
        "string",
        "Show only what is connected to this node, scope or key. Several add up.",
        repeats=True,
    )
    depth: int | None = _option(
        None, "integer", "How many steps from the focus to show.", check=between(0, math.inf)
    )
    trace: str = _option(
        "both", "choice", "Which way to go from the focus.", "both", "upstream", "downstream"
    )
    include: NodeFilter | None = _option(
        None,
        "string",
        "Show only the nodes whose name this regular expression finds.",
        check=regular_expression("a regular expression"),
        takes_callable=True,
    )
    node_label: str | Callable[[Node], object] | None = _option(
        None, "choice", "A further line for each op.", *NODE_LABELS, takes_callable=True
    )
    edge_label: str | Callable[[Edge], object] | None = _option(
        None, "choice", "A label for each edge.", *EDGE_LABELS, takes_callable=True
    )
    node_cost: str | Callable[[Node], float | None] | None = _option(
        None,
        "string",
        f"What sizes ops: {', '.join(NODE_COSTS)}, or a JSON file of node names and numbers.",
        check=_check_node_cost,
        takes_callable=True,
    )
    edge_cost: str | Callable[[Edge], float | None] | None = _option(
        None, "choice", "What makes edges thick and short.", *EDGE_COSTS, takes_callable=True
    )
    deadline: float = _option(10.0, "number", "Seconds that layout may take.", check=between(0.001, 86_400))
    legend: bool = _option(False, "boolean", "Draw the key to the colours into the picture.")
    display_width: str = _option(
        "100%",
        "string",
        "The picture's width in a notebook.",
        check=matching(r"\d*\.?\d+(%|px|pt|em|rem|vw|cm|in)?", "a CSS width, as 60% or 400px"),
    )
    colors: Mapping[str, str] = _option(
        None,
        "map",
        "Fills, by op type.",
        styles=("scopes",),
        check=lambda colors: [_check_color(color) for color in colors.values()],
    )
    recursive: bool = _tensors_option(False, "boolean", "Draw subgraphs as clusters.")
    plain: bool = _tensors_option(False, "boolean", "Ops in one colour with their inputs and outputs listed.")
    inplace: bool = _tensors_option(False, "boolean", "Mark tensors that their consumer could overwrite.")
    op_color: str = _tensors_option("orange", "string", "The colour of ops.", check=_check_color)
    prefix: str = _tensors_option(
        "",
        "string",
        "Put before every DOT id.",
        check=matching(r"[\w.-]{0,64}", "letters, digits, _, . or -"),
    )
    orientation: str = _tensors_option("portrait", "choice", "The page's turn.", "portrait", "landscape")
    ranksep: float = _tensors_option(0.25, "number", "Inches between rows.", check=_INCHES)
    nodesep: float = _tensors_option(0.05, "number", "Inches between neighbours in a row.", check=_INCHES)
    size: str = _tensors_option("7", "string", "The picture's greatest size in inches.", check=_check_inches)
    pad: str | None = _tensors_option(None, "string", "Inches around the picture.", check=_check_inches)
    width: float = _tensors_option(0.5, "number", "A box's least width in inches.", check=_INCHES)
    height: float = _tensors_option(0.1, "number", "A box's least height in inches.", check=_INCHES)
    fontsize: float = _tensors_option(10, "number", "The size of text in points.", check=between(1, 200))
    node_data: str | Mapping[str, Any] | None = _option(
        None,
        "string",
        "A file of numbers to colour by: a profile, a table, or what `run --json` printed.",
        styles=("default",),
        takes_mapping=True,
    )
    measure: str | None = _option(
        None, "string", "Which of the node data's columns or measures, if not its first.", styles=("default",)
    )

    @property
    def pins(self) -> Pins:
        return Pins.parse(self.input_shapes, self.dims)

    @classmethod
    def from_json(cls, values: Mapping[str, Any] | None) -> "RenderOptions":
        """Names are in camelCase, and null means the default."""
        if not isinstance(values, Mapping | None):
            raise InvalidOption(f"options must be an object, not {values!r}")
        return cls(**{"shapes": "ready", **_checked(values or {}, camel_case)})

    @classmethod
    def from_python(cls, **values: Any) -> "RenderOptions":
        return cls(**_checked(values, str))

    @classmethod
    def from_flags(cls, values: Mapping[str, Any]) -> "RenderOptions":
        return cls(**_checked(values, flag))


OPTIONS: Mapping[str, Option] = {each.name: each.metadata["option"] for each in fields(RenderOptions)}


class OptionJson(TypedDict):
    name: str
    type: str
    choices: list[str]
    default: object
    styles: list[str]
    description: str


def list_options() -> list[OptionJson]:
    """The result of `graphdot.listOptions`."""
    defaults = RenderOptions.from_json({})
    return [
        {
            "name": camel_case(name),
            "type": option.type,
            "choices": list(option.choices),
            "default": [] if option.type == "list" else getattr(defaults, name),
            "styles": list(option.styles),
            "description": option.description,
        }
        for name, option in OPTIONS.items()
    ]


def camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _checked(values: Mapping[str, Any], spell: Callable[[str], str]) -> dict[str, Any]:
    names = {spell(name): name for name in OPTIONS}
    checked = {}
    for spelling, value in values.items():
        if spelling not in names:
            close = f"did you mean {near}? " if (near := closest(str(spelling), names)) else ""
            raise InvalidOption(f"unknown option {spelling!r}; {close}choose from {', '.join(names)}")
        # A toolbar's empty field is no value either.
        if value is None or (isinstance(value, str) and not value):
            continue
        try:
            checked[names[spelling]] = converted(OPTIONS[names[spelling]], value)
        except ValueError as error:
            raise InvalidOption(f"bad value {value!r:.80} for {spelling}: expected {error}") from None
    return {"color_by": "data", **checked} if "node_data" in checked else checked
