"""Colours."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from graphdot.ir.graph import Graph


class Theme(NamedTuple):
    background: str
    text: str
    muted: str
    line: str
    border: str
    # The fill of an op, before its category tints it, and that of a closed group.
    box: str
    group: str
    error: str
    warning: str
    categories: Mapping[str, str]
    # How much of its category's colour is in an op's fill, and in its border.
    tint: float = 0.08
    outline: float = 0.55
    pen: float = 1.0


# Each reads at 4.5:1 or better on its theme's boxes.
_ON_LIGHT = {
    "layer": "#1d5bbf",
    "activation": "#b1460f",
    "normalization": "#0b7268",
    "pooling": "#39731a",
    "arithmetic": "#4a5568",
    "shape": "#7a4bb5",
    "quantization": "#85640a",
    "control": "#b02a78",
    "data": "#7a5a3c",
    "other": "#33404f",
}
_ON_DARK = {
    "layer": "#7db4ff",
    "activation": "#ffa56b",
    "normalization": "#56d4c4",
    "pooling": "#94d66c",
    "arithmetic": "#b9c3d1",
    "shape": "#c8a5ff",
    "quantization": "#e6c65c",
    "control": "#ff94cf",
    "data": "#d6b592",
    "other": "#d5dce5",
}

THEMES = {
    "light": Theme(
        "#ffffff",
        "#18212f",
        "#5b6675",
        "#6b7a90",
        "#b4bfce",
        "#ffffff",
        "#e9eef5",
        "#d11a1a",
        "#9a6700",
        _ON_LIGHT,
    ),
    "dark": Theme(
        "#1f1f1f",
        "#e8ecf1",
        "#a6b0bd",
        "#8794a6",
        "#566171",
        "#26292e",
        "#343b46",
        "#ff7b72",
        "#e3b341",
        _ON_DARK,
    ),
    "high-contrast": Theme(
        "#000000",
        "#ffffff",
        "#e0e0e0",
        "#ffffff",
        "#6fc3df",
        "#000000",
        "#000000",
        "#ff8080",
        "#ffd700",
        _ON_DARK,
        tint=0,
        outline=1,
        pen=1.5,
    ),
    "high-contrast-light": Theme(
        "#ffffff",
        "#000000",
        "#292929",
        "#000000",
        "#0f4a85",
        "#ffffff",
        "#ffffff",
        "#b5200d",
        "#6b4700",
        _ON_LIGHT,
        tint=0,
        outline=1,
        pen=1.5,
    ),
}

# White text reads on each.
DEVICE_PALETTE = ("#2f62b3", "#b8501a", "#2e7d32", "#8e3fa8", "#00777d", "#b3305f", "#7a6411", "#55606e")


def device_colors(graphs: Iterable[Graph]) -> dict[str, str]:
    """In the devices' sorted order."""
    devices = sorted({node.device for graph in graphs for node in graph.nodes} - {""})
    return {device: DEVICE_PALETTE[n % len(DEVICE_PALETTE)] for n, device in enumerate(devices)}


def mix(base: str, color: str, share: float) -> str:
    """`base` with `share` of `color` in it. Both are #rrggbb."""
    pairs = zip(bytes.fromhex(base[1:]), bytes.fromhex(color[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in pairs).hex()
