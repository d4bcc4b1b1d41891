"""A picture in each of its formats."""

import hashlib
import os
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Self

from graphdot.cancel import NEVER, CancelToken
from graphdot.drawing.bitmap import paint
from graphdot.drawing.index import PictureIndex
from graphdot.drawing.layout import lay_out
from graphdot.errors import GraphDotError, InvalidOption
from graphdot.workers.supervisor import WorkerTimeout

FORMATS = ("dot", "svg", "png", "pdf")
# A picture that is on show has been laid out once, so it is given the time to be so again.
_LEAST_STILL_SECONDS = 60.0


class LayoutTooSlow(GraphDotError):
    """A picture that Graphviz could not lay out in time. The message says what to collapse."""


@dataclass(frozen=True)
class Still:
    """All that it takes to save a picture later. It does not keep the model alive."""

    dot: str
    deadline: float
    # Whether the user has chosen its size, which a PNG then keeps.
    is_sized: bool = False

    @property
    def id(self) -> str:
        return hashlib.sha256(self.dot.encode()).hexdigest()[:16]

    def converted(self, format: str, cancel: CancelToken = NEVER) -> str | bytes:
        patient = replace(self, deadline=max(self.deadline, _LEAST_STILL_SECONDS))
        try:
            return self.dot if format == "dot" else patient.laid_out(format, cancel)
        except WorkerTimeout:
            raise LayoutTooSlow(f"the picture takes more than {patient.deadline:g} s to lay out") from None

    def laid_out(self, format: str, cancel: CancelToken) -> str | bytes:
        if format == "png" and not self.is_sized:
            return paint(self.dot, deadline=self.deadline, cancel=cancel)
        picture = lay_out(self.dot, format, deadline=self.deadline, cancel=cancel)
        return picture.decode() if format == "svg" else picture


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
    def still(self) -> Still:
        """With its legend."""

    @property
    def _is_sized(self) -> bool:
        return False

    @abstractmethod
    def _laid_out_in_time(self, format: str, cancel: CancelToken) -> Self:
        """It or a coarser picture. Raises `LayoutTooSlow`."""

    def _laid_out(self, format: str, deadline: float, cancel: CancelToken) -> Self:
        return replace(self, content=Still(self.dot, deadline, self._is_sized).laid_out(format, cancel))


def check_format(format: str) -> None:
    if format not in FORMATS:
        raise InvalidOption(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")


def format_for(path: str | os.PathLike[str]) -> str:
    """The format that a file's extension asks for, else SVG."""
    extension = PurePath(path).suffix.lower().removeprefix(".")
    return "dot" if extension == "gv" else extension if extension in FORMATS else "svg"
