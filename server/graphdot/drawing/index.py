"""What a client is told about a picture besides its content. docs/protocol.md describes the fields."""

from typing import NotRequired, TypedDict


class Breadcrumb(TypedDict):
    id: str
    label: str


class GraphEntry(Breadcrumb):
    kind: str


class StackEntry(TypedDict):
    members: int
    # Whether it is open around what its first member holds, and not around its members.
    drawnOnce: bool


class BoxEntry(TypedDict):
    id: str
    key: str
    label: str
    kind: str
    parent: str | None
    open: bool | None
    graphs: list[str]
    # Only for a stack of repeats.
    stack: NotRequired[StackEntry]
    # Only in a picture of two models.
    status: NotRequired[str | None]


EdgeEntry = TypedDict("EdgeEntry", {"id": str, "from": str, "to": str})


class LegendEntry(TypedDict):
    label: str
    color: str


class PictureIndex(TypedDict):
    graph: str
    graphs: list[GraphEntry]
    breadcrumbs: list[Breadcrumb]
    boxes: list[BoxEntry]
    edges: list[EdgeEntry]
    start: str | None
    legend: list[LegendEntry]
    notes: list[str]
