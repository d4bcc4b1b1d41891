"""A picture in each of its formats."""

import os
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Self

from graphdot.cancel import NEVER, CancelToken
from graphdot.drawing.index import PictureIndex
from graphdot.drawing.layout import lay_out
from graphdot.errors import GraphDotError, InvalidOption

FORMATS = ("dot", "svg", "png", "pdf")


class LayoutTooSlow(GraphDotError):
    """A picture that Graphviz could not lay out in time. The message says what to collapse."""


@dataclass(frozen=True, eq=False)
class Drawing(ABC):
    # Text for `dot` and `svg`, bytes for `png` and `pdf`.
    content: str | bytes
    dot: str
    notes: tuple[str, ...]

    @property
    def data(self) -> bytes:
        return self.content.encode() if isinstance(self.content, str) else self.content

    def converted(self, format: str, cancel: CancelToken = NEVER) -> Self:
        check_format(format)
        return replace(self, content=self.dot) if format == "dot" else self._laid_out_in_time(format, cancel)

    @abstractmethod
    def index(self) -> PictureIndex:
        """What `graphdot.renderGraph` says about the picture besides its content."""

    @abstractmethod
    def _laid_out_in_time(self, format: str, cancel: CancelToken) -> Self:
        """It or a coarser picture. Raises `LayoutTooSlow`."""

    def _laid_out(self, format: str, deadline: float, cancel: CancelToken) -> Self:
        picture = lay_out(self.dot, format, deadline=deadline, cancel=cancel)
        return replace(self, content=picture.decode() if format == "svg" else picture)


def check_format(format: str) -> None:
    if format not in FORMATS:
        raise InvalidOption(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")


def format_for(path: str | os.PathLike[str]) -> str:
    """The format that a file's extension asks for, else SVG."""
    extension = PurePath(path).suffix.lower().removeprefix(".")
    return "dot" if extension == "gv" else extension if extension in FORMATS else "svg"
