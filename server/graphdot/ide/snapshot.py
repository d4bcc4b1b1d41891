"""What an editor feature works on."""

from dataclasses import dataclass

from graphdot.formats.document import TextDocument
from graphdot.ir.facts import Facts
from graphdot.ir.model import Model
from graphdot.text.buffer import Buffer


@dataclass(frozen=True)
class Snapshot:
    """One version of an open text that holds a graph."""

    document: TextDocument
    facts: Facts

    @property
    def model(self) -> Model:
        return self.facts.model

    @property
    def text(self) -> Buffer:
        return self.document.text
