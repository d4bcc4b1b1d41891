"""The key to a picture's colours, for a picture that is seen outside the preview."""

from collections.abc import Mapping, Sequence

from graphdot.drawing import markup
from graphdot.drawing.text import with_graph_attributes
from graphdot.drawing.themes import Theme

_ROW_CHARACTERS = 60
# A swatch and the gap before it are as wide as so many characters.
_SWATCH_CHARACTERS = 5


def with_legend(dot: str, colors: Mapping[str, str], theme: Theme, heading: Sequence[str] = ()) -> str:
    """As the graph's label, which moves no box. `heading` is what that label said until now."""
    if not colors:
        return dot
    cells = [
        f'<td>{_swatch(color)}</td><td align="left">{markup.font(label, theme.text, markup.SMALL)}</td>'
        for label, color in colors.items()
    ]
    columns = max(_ROW_CHARACTERS // (max(map(len, colors)) + _SWATCH_CHARACTERS), 1)
    rows = "".join(f"<tr>{''.join(cells[at : at + columns])}</tr>" for at in range(0, len(cells), columns))
    key = f'<tr><td colspan="2"><table border="0" cellspacing="4" cellpadding="0">{rows}</table></td></tr>'
    label = markup.table([*(markup.line(text, theme.text, None) for text in heading), key])
    return with_graph_attributes(dot, f"label={label}")


def _swatch(color: str) -> str:
    cell = f'<td bgcolor="{color}" fixedsize="true" width="9" height="9"></td>'
    return f'<table border="0" cellspacing="0" cellpadding="0"><tr>{cell}</tr></table>'
