"""What an editor feature works on."""

from dataclasses import dataclass

from graphdot.dialects.naming import Naming
from graphdot.dialects.registry import dialect_of
from graphdot.dialects.text_form import TextForm
from graphdot.ir.analysis import Analysis
from graphdot.ir.graph import Model
from graphdot.reading.document import TextDocument
from graphdot.text.buffer import Buffer
from graphdot.text.edits import Edit
from graphdot.text.span import Span


@dataclass(frozen=True)
class Snapshot:
    """One version of an open text that holds a graph."""

    document: TextDocument
    analysis: Analysis

    @property
    def model(self) -> Model:
        return self.analysis.model

    @property
    def text(self) -> Buffer:
        return self.document.text

    @property
    def form(self) -> TextForm:
        assert self.document.form
        return self.document.form

    @property
    def naming(self) -> Naming:
        return dialect_of(self.model).naming

    def name_edit(self, span: Span, name: str) -> Edit:
        """Puts `name` where a name stands at `span`."""
        return Edit(span, self.form.written(self.text, span, name))
