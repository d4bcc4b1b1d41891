"""What a view is asked to show, and the choices that a style makes about it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from graphdot.ir.members import Node

NodeFilter = str | Callable[[Node], object]

# About as many boxes as a person will scroll through, and as Graphviz lays out in a fraction of a second.
BOX_BUDGET = 300
# Graphviz recurses on clusters. Calls below this depth are reached by drilling down.
MAX_CALL_DEPTH = 16


class ViewOptions(Protocol):
    """The render options that decide what is visible."""

    @property
    def style(self) -> str: ...
    @property
    def graph(self) -> str: ...
    @property
    def collapse(self) -> str | None: ...
    @property
    def levels(self) -> int | None: ...
    @property
    def open(self) -> tuple[str, ...]: ...
    @property
    def closed(self) -> tuple[str, ...]: ...
    @property
    def reveal(self) -> tuple[str, ...]: ...
    @property
    def focus(self) -> tuple[str, ...] | None: ...
    @property
    def depth(self) -> int | None: ...
    @property
    def trace(self) -> str: ...
    @property
    def include(self) -> NodeFilter | None: ...
    @property
    def fold_shapes(self) -> bool: ...
    @property
    def recursive(self) -> bool: ...


@dataclass(frozen=True)
class StylePlan:
    """What a style shows."""

    # `readable` tidies the scopes and adds sections; `scopes` takes them as they are; `top` the outermost.
    grouping: Literal["readable", "scopes", "top"]
    collapse: str
    control_edges: bool = True
    # Whether each value is a box. Open scopes then have no frame.
    tensors: bool = False

    @property
    def readable(self) -> bool:
        """Whether constants are folded, long edges cut, and calls opened in place."""
        return self.grouping == "readable"


PLANS = {
    "default": StylePlan("readable", "auto"),
    "scopes": StylePlan("scopes", "none", control_edges=False),
    "devices": StylePlan("top", "all"),
    "tensors": StylePlan("scopes", "none", tensors=True),
}
