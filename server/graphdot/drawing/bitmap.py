"""Paints a PNG at a size at which its text can be read, or says why there is none."""

import math
import re
import statistics

from graphdot.cancel import CancelToken
from graphdot.drawing.layout import lay_out
from graphdot.drawing.text import with_graph_attributes
from graphdot.errors import GraphDotError

_POINTS_PER_INCH = 72
_USUAL_DPI = 96
# Cairo paints nothing longer than 32,767 pixels, and takes four bytes for each.
_LONGEST_SIDE = 32_700
_MOST_PIXELS = 250e6
# A larger picture is painted smaller, for as long as its text stays so many pixels high.
_USUAL_PIXELS = 50e6
_SMALLEST_TEXT = 9
# Painting is given time of its own, since a deadline is for layout.
_PIXELS_PER_SECOND = 1e6


class PictureTooLarge(GraphDotError):
    """A picture that no PNG could hold legibly."""


def paint(dot: str, *, deadline: float, cancel: CancelToken) -> bytes:
    """Whatever `size` the DOT asks for. Raises `WorkerTimeout` after `deadline` seconds of layout."""
    dot = with_graph_attributes(dot, 'size=""')
    svg = lay_out(dot, "svg", deadline=deadline, cancel=cancel).decode()
    width, height = (int(side) / _POINTS_PER_INCH for side in re.findall(r'="(\d+)pt"', svg)[:2])
    text = statistics.mode(
        map(float, re.findall(r'<text [^>]*font-size="([\d.]+)"', svg) or [_SMALLEST_TEXT])
    )

    def fitting(pixels: float) -> float:
        return min(_LONGEST_SIDE / max(width, height), math.sqrt(pixels / (width * height)))

    legible = min(_SMALLEST_TEXT * _POINTS_PER_INCH / text, _USUAL_DPI)
    if fitting(_MOST_PIXELS) < legible:
        raise PictureTooLarge(
            f"a legible PNG of this picture would be {width * legible:,.0f}×{height * legible:,.0f} pixels, "
            "which is too large; save it as SVG or PDF, close some groups, or focus on a part"
        )
    dpi = max(min(fitting(_USUAL_PIXELS), _USUAL_DPI), legible)
    seconds = 2 * deadline + width * height * dpi**2 / _PIXELS_PER_SECOND
    return lay_out(with_graph_attributes(dot, f"dpi={dpi:.2f}"), "png", deadline=seconds, cancel=cancel)
