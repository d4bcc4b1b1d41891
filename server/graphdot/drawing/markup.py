"""The tables that label boxes."""

from graphdot.drawing.text import escape

# Graphviz rounds each glyph to a whole pixel. At these sizes that is within 2% of a browser's width.
TITLE, SMALL = 12, 11


def table(rows: list[str]) -> str:
    return (
        f'<<table border="0" cellspacing="0" cellpadding="1">{"".join(rows) or "<tr><td></td></tr>"}</table>>'
    )


def line(text: str, color: str, size: int | None, *, bold: bool = False) -> str:
    return f'<tr><td colspan="2">{font(text, color, size, bold=bold)}</td></tr>' if text.strip() else ""


def flush_left(row: str) -> str:
    return row.replace('<td colspan="2">', '<td colspan="2" align="left">')


def font(text: str, color: str, size: int | None, *, bold: bool = False) -> str:
    """Without a size it has the node's, which a cost may set."""
    text = escape(text, markup=True) or " "
    sized = f' point-size="{size}"' if size else ""
    return f'<font color="{color}"{sized}>{f"<b>{text}</b>" if bold else text}</font>'
