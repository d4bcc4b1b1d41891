"""The JSON that several commands answer with."""

import base64
from typing import Any

from graphdot.drawing.output import Drawing
from graphdot.ide.details import Details, Row

# The most that one section of the details pane lists.
ROWS = 100


def drawing_json(drawing: Drawing, format: str) -> dict[str, Any]:
    content = (
        drawing.content if isinstance(drawing.content, str) else base64.b64encode(drawing.content).decode()
    )
    return {"format": format, "content": content, **drawing.index()}


def description_json(key: str, graph_id: str, path: list[str], details: Details) -> dict[str, Any]:
    """As for something that is no member of the model on show. A member fills in the rest."""
    rest: dict[str, Any] = {"range": None, "problems": [], "documentation": "", "hasValues": False}
    return {"key": key, "graph": graph_id, "path": path, **details_json(details), **rest}


def details_json(details: Details) -> dict[str, Any]:
    def row(of: Row) -> dict[str, Any]:
        key = of.graph.keys[of.member] if of.graph and of.member else None
        return {
            "label": of.label,
            "value": of.value,
            "detail": of.detail,
            "key": key,
            "graph": of.graph.id if of.graph and not key else None,
        }

    sections = [
        {"title": section.title, "rows": list(map(row, [*section.rows, *[Row("", "…")] * section.cut]))}
        for section in details.sections
    ]
    return {"title": details.title, "subtitle": details.subtitle, "sections": sections}
